//! What the readers refuse, so that no input can exhaust time or memory.

/// Bytes in one class file. Janino writes classes of 20 MB, nearly all of it one stack map.
pub const CLASS_BYTES: u64 = 64 << 20;

/// Archives inside one another, the outermost included.
pub const NESTING: usize = 8;

/// Classes and archives listed directly in one archive.
pub const ENTRIES: usize = 1_000_000;

/// Bytes of compressed inner archives that are held unpacked at one time.
pub const UNPACKED_ARCHIVE_BYTES: u64 = 512 << 20;

/// Each entry counts as at least this many inflated bytes, since empty ones take time too.
pub const LEAST_ENTRY_BYTES: u64 = 4 << 10;

/// Bytes that all the classes and archives inside a file of this size may inflate to. Growing with
/// the file keeps the time linear in the input without refusing any large, honest archive.
pub const fn inflated_bytes(file_bytes: u64) -> u64 {
    file_bytes.saturating_mul(100).saturating_add(256 << 20)
}
