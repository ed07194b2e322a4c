//! Reads and inflates classes and inner archives, with buffers that a thread reuses.

use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Weak};

use libdeflater::Decompressor;
use rawzip::{CompressionMethod, ReaderAt};

use super::kind::ENTRY_MAGIC;
use super::problem::other_format;
use super::source::{Source, number, room};
use super::zip::{Archive, Entry};
use super::{Cause, limits};

pub(crate) const LOCAL_HEADER_BYTES: usize = 30;
/// Entries are read in file order, so one system call serves a dozen classes.
const READ_AHEAD: u64 = 32 << 10;
/// libdeflate leaves its fast loop this far before the end of its output.
const INFLATE_SLACK: u64 = 320;

#[derive(Default)]
pub(crate) struct Reader {
    inflater: Decompressor,
    /// The bytes at `window_range` of `window_archive`.
    window: Vec<u8>,
    window_archive: Weak<Archive>,
    window_range: Range<u64>,
    class: Vec<u8>,
}

impl Reader {
    pub fn class_file(&mut self, path: &Path) -> Result<&[u8], Cause> {
        let source = Source::open(path)?;
        if source.len() > limits::CLASS_BYTES {
            return Err(Cause::ClassTooLarge);
        }
        let class = room(&mut self.class, source.len())?;
        source.read_exact_at(class, 0)?;
        unless_other_format(class)
    }

    pub fn class_entry(&mut self, archive: &Arc<Archive>, entry: &Entry) -> Result<&[u8], Cause> {
        if entry.bytes.max(entry.packed_bytes) > limits::CLASS_BYTES {
            return Err(Cause::ClassTooLarge);
        }
        let header = header_range(archive, entry)?;
        let header = self.load(archive, header)?;
        let data = data_range(archive, entry, &self.window[header])?;
        let data = self.load(archive, data)?;
        let out = room(&mut self.class, entry.bytes + INFLATE_SLACK)?;
        unless_other_format(unpack(&mut self.inflater, entry, &self.window[data], out)?)
    }

    /// Makes the window cover `range`, and returns where in the window it is.
    fn load(&mut self, archive: &Arc<Archive>, range: Range<u64>) -> Result<Range<usize>, Cause> {
        let is_loaded = self.window_archive.as_ptr() == Arc::as_ptr(archive)
            && self.window_range.start <= range.start
            && range.end <= self.window_range.end;
        if !is_loaded {
            let end = range.end.max(range.start + READ_AHEAD).min(archive.body().len());
            self.window_archive = Weak::new();
            archive
                .body()
                .read_exact_at(room(&mut self.window, end - range.start)?, range.start)?;
            self.window_archive = Arc::downgrade(archive);
            self.window_range = range.start..end;
        }
        let start = self.window_range.start;
        Ok((range.start - start) as usize..(range.end - start) as usize)
    }
}

/// A stored archive is read where it lies, and the checksums of its classes stand in for its own.
pub(crate) fn inner_archive(outer: &Archive, entry: &Entry) -> Result<Source, Cause> {
    let packed = outer.body().slice(packed_range(outer, entry)?);
    if entry.is_stored() && !entry.encrypted {
        return Ok(packed);
    }
    let mut bytes = Vec::new();
    unpack(&mut Decompressor::new(), entry, &packed.to_vec()?, room(&mut bytes, entry.bytes)?)?;
    Ok(Source::in_memory(bytes))
}

/// Where the entry's data is, after its local header.
pub(crate) fn packed_range(archive: &Archive, entry: &Entry) -> Result<Range<u64>, Cause> {
    let header = archive.body().array::<LOCAL_HEADER_BYTES>(header_range(archive, entry)?.start)?;
    data_range(archive, entry, &header)
}

fn header_range(archive: &Archive, entry: &Entry) -> Result<Range<u64>, Cause> {
    within(archive, entry.header_offset, LOCAL_HEADER_BYTES as u64)
}

fn data_range(archive: &Archive, entry: &Entry, header: &[u8]) -> Result<Range<u64>, Cause> {
    if !header.starts_with(ENTRY_MAGIC) {
        return Err(Cause::CorruptArchive("the entry is not where the directory says"));
    }
    let name_and_extra = number(&header[26..28]) + number(&header[28..30]);
    within(archive, entry.header_offset + header.len() as u64 + name_and_extra, entry.packed_bytes)
}

fn within(archive: &Archive, start: u64, len: u64) -> Result<Range<u64>, Cause> {
    match start.checked_add(len) {
        Some(end) if end <= archive.body().len() => Ok(start..end),
        _ => Err(Cause::CorruptArchive("the entry reaches past the end of the file")),
    }
}

/// `out` must have room for the entry.
fn unpack<'a>(
    inflater: &mut Decompressor,
    entry: &Entry,
    packed: &[u8],
    out: &'a mut [u8],
) -> Result<&'a [u8], Cause> {
    let len = entry.bytes as usize;
    if entry.encrypted {
        return Err(Cause::Encrypted);
    }
    match entry.method {
        CompressionMethod::STORE if packed.len() == len => out[..len].copy_from_slice(packed),
        CompressionMethod::DEFLATE if inflater.deflate_decompress(packed, out) == Ok(len) => {}
        CompressionMethod::STORE | CompressionMethod::DEFLATE => {
            return Err(Cause::CorruptArchive("the entry does not unpack to its stated size"));
        }
        other => return Err(Cause::Compression(other)),
    }
    if libdeflater::crc32(&out[..len]) != entry.crc {
        return Err(Cause::CorruptArchive("the entry's checksum is wrong"));
    }
    Ok(&out[..len])
}

fn unless_other_format(class: &[u8]) -> Result<&[u8], Cause> {
    other_format(class).map_or(Ok(class), Err)
}
