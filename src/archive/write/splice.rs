//! Copies an archive with new data for some entries.
//!
//! Zip writers make every header anew. Here only checksums, sizes and offsets are patched, so all
//! else stays byte for byte. Positions follow PKWARE's APPNOTE, 4.3 and 4.5.3.

use std::io::{self, Write};
use std::sync::Arc;

use libdeflater::Compressor;

use super::signatures::{is_signature, refusal};
use crate::archive::read::Cause;
use crate::archive::read::reader::{LOCAL_HEADER_BYTES, packed_range};
use crate::archive::read::source::number;
use crate::archive::read::stamp::Stamp;
use crate::archive::read::zip::{Archive, Entry, ZIP64_LOCATOR_BYTES, ZIP64_LOCATOR_MAGIC};

/// In a 32-bit field, says that the value is in a zip64 record.
const IN_ZIP64: u64 = u32::MAX as u64;
const HAS_DESCRIPTOR: u8 = 1 << 3;
const LONGEST_DESCRIPTOR: u64 = 24;

/// New content for an entry, packed as the old was.
pub(super) struct Edit {
    old: Entry,
    packed: Vec<u8>,
    bytes: u64,
    crc: u32,
}

impl Edit {
    pub fn new(old: &Entry, content: Vec<u8>, deflater: &mut Compressor) -> io::Result<Self> {
        let (bytes, crc) = (content.len() as u64, libdeflater::crc32(&content));
        let mut packed = content;
        if !old.is_stored() {
            let mut deflated = vec![0; deflater.deflate_compress_bound(packed.len())];
            let len =
                deflater.deflate_compress(&packed, &mut deflated).map_err(io::Error::other)?;
            packed = deflated[..len].to_vec();
        }
        Ok(Self { old: old.clone(), packed, bytes, crc })
    }
}

/// An archive that can take its edits.
pub(super) struct Splice {
    archive: Arc<Archive>,
    edits: Vec<Edit>,
    /// For each entry in file order, where its local header and its directory record are.
    records: Vec<(u64, u64)>,
}

impl Splice {
    /// `edits` are in file order.
    pub fn new(archive: Arc<Archive>, edits: Vec<Edit>) -> io::Result<Self> {
        let mut entries = Vec::new();
        let mut buffer = vec![0; rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE];
        let listed = archive.for_each_record(&mut buffer, |record| {
            entries.push((Entry::new(record), record.central_directory_offset()));
            Ok(())
        });
        listed.map_err(io::Error::other)?;
        if let Some((signature, _)) = entries.iter().find(|(entry, _)| is_signature(&entry.name)) {
            return Err(refusal("the jar", &signature.name));
        }
        entries.sort_by_key(|(entry, _)| entry.header_offset);
        let starts = entries.iter().map(|(entry, _)| entry.header_offset);
        for ((entry, _), next) in
            entries.iter().zip(starts.skip(1).chain([archive.zip.directory_offset()]))
        {
            if packed_range(&archive, entry).map_err(io::Error::other)?.end > next {
                return Err(io::Error::other(Cause::CorruptArchive("its entries overlap")));
            }
        }
        let records =
            entries.iter().map(|(entry, record)| (entry.header_offset, *record)).collect();
        Ok(Self { archive, edits, records })
    }

    /// The archive's file as it was opened, unless it has been unpacked from another.
    pub fn stamp(&self) -> Option<Stamp> {
        self.archive.body().stamp
    }

    /// Nothing can be written afterwards.
    pub fn close_input(&self) {
        self.archive.body().close();
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let (body, directory) = (self.archive.body(), self.archive.zip.directory_offset());
        let mut tail = body.slice(directory..u64::MAX).to_vec()?;
        self.archive.prefix.copy_to(out)?;

        // Everything before `copied` is written, and what follows moves by `growth`.
        let (mut copied, mut growth) = (0, 0);
        let mut edits = self.edits.iter().peekable();
        for (index, &(header, record)) in self.records.iter().enumerate() {
            let edit = edits.next_if(|edit| edit.old.header_offset == header);
            let record = tail.get_mut((record - directory) as usize..).unwrap_or_default();
            CENTRAL.patch(record, edit, header.wrapping_add_signed(growth)).ok_or_else(unfit)?;
            let Some(edit) = edit else { continue };

            let data = packed_range(&self.archive, &edit.old).map_err(io::Error::other)?;
            let mut local = body.slice(header..data.start).to_vec()?;
            LOCAL.patch(&mut local, Some(edit), 0).ok_or_else(unfit)?;
            body.slice(copied..header).copy_to(out)?;
            out.write_all(&local)?;
            out.write_all(&edit.packed)?;
            // The header now has the sizes, so the descriptor after the old data goes with it.
            let next = self.records.get(index + 1).map_or(directory, |&(next, _)| next);
            copied =
                if next.saturating_sub(data.end) <= LONGEST_DESCRIPTOR { next } else { data.end };
            growth += edit.packed.len() as i64 - copied.saturating_sub(data.start) as i64;
        }
        body.slice(copied..directory).copy_to(out)?;

        let end_record = (self.archive.zip.eocd_offset() - directory) as usize;
        patch_end(&mut tail, end_record, directory, growth).ok_or_else(unfit)?;
        out.write_all(&tail)
    }
}

fn unfit() -> io::Error {
    io::Error::other("the archive's headers cannot hold the new sizes")
}

/// Where the fields are in one of the two headers of an entry.
struct Header {
    flags: usize,
    /// Followed by the packed size, the size, and the lengths of the name and the extra fields.
    crc: usize,
    offset: Option<usize>,
    name: usize,
}

const LOCAL: Header = Header { flags: 6, crc: 14, offset: None, name: LOCAL_HEADER_BYTES };
const CENTRAL: Header = Header { flags: 8, crc: 16, offset: Some(42), name: 46 };

impl Header {
    fn patch(&self, header: &mut [u8], edit: Option<&Edit>, offset: u64) -> Option<()> {
        if let Some(edit) = edit {
            *header.get_mut(self.flags)? &= !HAS_DESCRIPTOR;
            set(header, self.crc, 4, edit.crc.into())?;
        }
        // The zip64 extra field has a value for each field that points to it, in this order.
        let sizes = [
            (self.crc + 8, edit.map(|edit| edit.bytes)),
            (self.crc + 4, edit.map(|edit| edit.packed.len() as u64)),
        ];
        let mut wide = self.zip64_values(header).into_iter().flatten();
        for (field, value) in
            sizes.into_iter().chain(self.offset.map(|field| (field, Some(offset))))
        {
            let (field, len) =
                if get(header, field, 4)? == IN_ZIP64 { (wide.next()?, 8) } else { (field, 4) };
            match value {
                Some(IN_ZIP64..) if len == 4 => return None,
                Some(value) => set(header, field, len, value)?,
                None => {}
            }
        }
        Some(())
    }

    /// The positions of the values in the zip64 extra field.
    fn zip64_values(&self, header: &[u8]) -> Option<impl Iterator<Item = usize> + use<>> {
        let mut field = self.name + get(header, self.crc + 12, 2)? as usize;
        let end = field + get(header, self.crc + 14, 2)? as usize;
        while field + 4 <= end {
            let (id, len) = (get(header, field, 2)?, get(header, field + 2, 2)? as usize);
            if id == 1 {
                return Some((0..len / 8).map(move |index| field + 4 + 8 * index));
            }
            field += 4 + len;
        }
        None
    }
}

/// Moves the offsets in the end records. `tail` starts at the central directory.
fn patch_end(tail: &mut [u8], end_record: usize, directory: u64, growth: i64) -> Option<()> {
    let moved = directory.wrapping_add_signed(growth);
    let locator = end_record.checked_sub(ZIP64_LOCATOR_BYTES as usize);
    match locator.filter(|&locator| tail[locator..].starts_with(ZIP64_LOCATOR_MAGIC)) {
        Some(locator) => {
            let zip64_end = get(tail, locator + 8, 8)?;
            set(
                tail,
                usize::try_from(zip64_end.checked_sub(directory)?).ok()?.checked_add(48)?,
                8,
                moved,
            )?;
            set(tail, locator + 8, 8, zip64_end.wrapping_add_signed(growth))?;
        }
        None if moved >= IN_ZIP64 => return None,
        None => {}
    }
    match get(tail, end_record + 16, 4)? {
        IN_ZIP64 => Some(()),
        _ => set(tail, end_record + 16, 4, moved.min(IN_ZIP64)),
    }
}

fn get(bytes: &[u8], at: usize, len: usize) -> Option<u64> {
    bytes.get(at..)?.get(..len).map(number)
}

fn set(bytes: &mut [u8], at: usize, len: usize, value: u64) -> Option<()> {
    bytes.get_mut(at..)?.get_mut(..len)?.copy_from_slice(&value.to_le_bytes()[..len]);
    Some(())
}
