//! Finds a zip archive in a file and lists its entries. Offsets follow PKWARE's APPNOTE, 4.3.

use std::sync::Arc;

use rawzip::{CompressionMethod, ErrorKind, ZipArchive, ZipFileHeaderRecord, ZipLocator};

use super::kind::ENTRY_MAGIC;
use super::origin::text;
use super::problem::other_format;
use super::source::{Source, number};
use super::{Cause, Origin};
use crate::classfile::MAGIC;

pub(crate) const ZIP64_END_BYTES: u64 = 56;
pub(crate) const ZIP64_LOCATOR_BYTES: u64 = 20;
pub(crate) const ZIP64_LOCATOR_MAGIC: &[u8] = b"PK\x06\x07";
const BAD_DIRECTORY: Cause = Cause::CorruptArchive("its central directory cannot be read");

pub(crate) struct Archive {
    pub origin: Origin,
    /// A launch script or a jmod's header, unless the archive's offsets count it.
    pub prefix: Source,
    /// The archive proper: its offsets count from the start of this.
    pub zip: ZipArchive<Source>,
    /// The entry that this is in another archive.
    pub entry: Option<Entry>,
}

/// What the central directory says about an entry.
#[derive(Debug, Clone)]
pub(crate) struct Entry {
    /// With forward slashes. It is only ever shown and compared, never used as a path.
    pub name: Arc<str>,
    pub header_offset: u64,
    pub packed_bytes: u64,
    pub bytes: u64,
    pub crc: u32,
    pub method: CompressionMethod,
    pub encrypted: bool,
}

impl Archive {
    /// `buffer` is scratch space of [`rawzip::MAX_CENTRAL_DIRECTORY_RECORD_SIZE`] bytes.
    pub fn open(
        origin: Origin,
        source: &Source,
        entry: Option<Entry>,
        buffer: &mut [u8],
    ) -> Result<Self, Cause> {
        let mut locate = |source: Source| {
            let len = source.len();
            ZipLocator::new().locate_in_reader(source, buffer, len).map_err(|(_, error)| error)
        };
        let end_record = match locate(source.clone()) {
            Ok(zip) => zip.eocd_offset(),
            Err(error) => error.eocd_offset().ok_or_else(|| match error.into_kind() {
                ErrorKind::IO(error) => error.into(),
                _ => why_no_archive(source),
            })?,
        };
        let start = start_of(source, end_record).ok_or_else(|| why_no_archive(source))?;
        let zip = locate(source.slice(start..u64::MAX)).map_err(|_| why_no_archive(source))?;
        // In a cut-off archive the search ends at an inner one, and takes the rest for a prefix.
        let before = source.slice(start.saturating_sub(1 << 10)..start).to_vec()?;
        if start > 0 && (source.has(ENTRY_MAGIC, 0) || has_entry_header(&before)) {
            return Err(Cause::CutOffArchive);
        }
        Ok(Self { origin, prefix: source.slice(0..start), zip, entry })
    }

    pub fn body(&self) -> &Source {
        self.zip.get_ref()
    }

    /// Visits the central directory in its own order.
    pub fn for_each_record(
        &self,
        buffer: &mut [u8],
        mut visit: impl FnMut(&ZipFileHeaderRecord<'_>) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let mut records = self.zip.entries(buffer);
        while let Some(record) = records.next_entry().map_err(|_| BAD_DIRECTORY)? {
            visit(&record)?;
        }
        Ok(())
    }
}

impl Entry {
    pub fn new(record: &ZipFileHeaderRecord<'_>) -> Self {
        let path = record.file_path();
        let name = path.as_bytes();
        // Some Windows tools write backslashes.
        let name = if name.contains(&b'\\') {
            let forward = name.iter().map(|&byte| if byte == b'\\' { b'/' } else { byte });
            text(&forward.collect::<Vec<_>>()).into()
        } else {
            text(name).into()
        };
        Self {
            name,
            header_offset: record.local_header_offset(),
            packed_bytes: record.compressed_size_hint(),
            bytes: record.uncompressed_size_hint(),
            crc: record.crc32(),
            method: record.compression_method(),
            encrypted: record.flags().is_encrypted(),
        }
    }

    pub fn is_stored(&self) -> bool {
        self.method == CompressionMethod::STORE
    }
}

/// Where the archive's offsets count from. Putting a script in front of a jar moves everything
/// without telling it, so this is the distance between where a record is and where it should be.
fn start_of(source: &Source, end_record: u64) -> Option<u64> {
    let locator = end_record.checked_sub(ZIP64_LOCATOR_BYTES);
    if let Some(locator) = locator.filter(|&locator| source.has(ZIP64_LOCATOR_MAGIC, locator)) {
        let stated = number(&source.array::<8>(locator + 8).ok()?);
        return match locator.checked_sub(ZIP64_END_BYTES) {
            Some(found) if source.has(b"PK\x06\x06", found) => found.checked_sub(stated),
            _ => Some(0),
        };
    }
    let record = source.array::<22>(end_record).ok()?;
    let (directory_bytes, stated) = (number(&record[12..16]), number(&record[16..20]));
    end_record.checked_sub(directory_bytes)?.checked_sub(stated)
}

fn why_no_archive(source: &Source) -> Cause {
    // Enough to see past any launch script.
    let start = match source.slice(0..64 << 10).to_vec() {
        Ok(start) => start,
        Err(error) => return error.into(),
    };
    if let Some(cause) = other_format(&start) {
        cause
    } else if start.starts_with(&MAGIC) {
        Cause::OtherFormat("a class file under the name of an archive")
    } else if start.starts_with(b"PK") || has_entry_header(&start) {
        Cause::CutOffArchive
    } else {
        Cause::UnknownFormat
    }
}

fn has_entry_header(bytes: &[u8]) -> bool {
    bytes.windows(ENTRY_MAGIC.len()).any(|window| window == ENTRY_MAGIC)
}
