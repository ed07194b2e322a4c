//! A range of bytes in a file or in memory, which any number of threads can read at once.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, PoisonError, RwLock};

use rawzip::{FileReader, RangeReader, ReaderAt};

use super::stamp::Stamp;

/// Files are read by position and not mapped: mapped pages count as resident memory, and a build
/// that truncates a mapped jar would crash the process.
#[derive(Clone)]
pub(crate) struct Source {
    whole: Arc<Whole>,
    start: u64,
    len: u64,
    /// The file as it was when it was opened.
    pub stamp: Option<Stamp>,
}

enum Whole {
    /// `None` once it is closed.
    File(RwLock<Option<FileReader>>),
    Memory(Vec<u8>),
}

impl Source {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::open(path)?;
        let metadata = file.metadata()?;
        let (len, stamp) = (metadata.len(), Some(Stamp::of(&metadata)));
        let whole = Arc::new(Whole::File(RwLock::new(Some(file.into()))));
        Ok(Self { whole, start: 0, len, stamp })
    }

    pub fn in_memory(bytes: Vec<u8>) -> Self {
        Self {
            len: bytes.len() as u64,
            whole: Arc::new(Whole::Memory(bytes)),
            start: 0,
            stamp: None,
        }
    }

    /// Closes the file for every slice of it, whichever thread holds that.
    pub fn close(&self) {
        if let Whole::File(file) = &*self.whole {
            *file.write().unwrap_or_else(PoisonError::into_inner) = None;
        }
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// The part of `range` that exists.
    pub fn slice(&self, range: Range<u64>) -> Self {
        let end = range.end.min(self.len);
        let start = range.start.min(end);
        Self { start: self.start + start, len: end - start, ..self.clone() }
    }

    pub fn array<const N: usize>(&self, offset: u64) -> io::Result<[u8; N]> {
        let mut bytes = [0; N];
        self.read_exact_at(&mut bytes, offset)?;
        Ok(bytes)
    }

    pub fn has(&self, magic: &[u8], offset: u64) -> bool {
        self.array::<4>(offset).is_ok_and(|bytes| bytes.starts_with(magic))
    }

    pub fn to_vec(&self) -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.read_exact_at(room(&mut bytes, self.len)?, 0)?;
        Ok(bytes)
    }

    pub fn copy_to(&self, out: &mut dyn Write) -> io::Result<()> {
        let copied = io::copy(&mut RangeReader::new(self, 0..self.len).take(self.len), out)?;
        if copied == self.len { Ok(()) } else { Err(io::ErrorKind::UnexpectedEof.into()) }
    }
}

impl ReaderAt for Source {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match self.len.saturating_sub(offset).min(buffer.len() as u64) {
            0 => Ok(0),
            len => self.whole.read_at(&mut buffer[..len as usize], self.start + offset),
        }
    }
}

impl ReaderAt for Whole {
    fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        match self {
            Self::Memory(bytes) => bytes.read_at(buffer, offset),
            Self::File(file) => match &*file.read().unwrap_or_else(PoisonError::into_inner) {
                Some(file) => file.read_at(buffer, offset),
                None => Err(io::Error::other("the file has been closed")),
            },
        }
    }
}

/// The first `len` bytes of a reused buffer. Lack of memory is an error like any other.
pub(crate) fn room(buffer: &mut Vec<u8>, len: u64) -> io::Result<&mut [u8]> {
    let len = usize::try_from(len).map_err(|_| io::ErrorKind::OutOfMemory)?;
    if len > buffer.len() {
        buffer.try_reserve_exact(len - buffer.len())?;
        buffer.resize(len, 0);
    }
    Ok(&mut buffer[..len])
}

/// A little-endian number of up to eight bytes.
pub(crate) fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}
