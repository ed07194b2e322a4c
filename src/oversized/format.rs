//! The agent's copy of a class that ASM has refused. The agent's `LongMethod` writes it. Numbers are big-endian.
//!
//! ```text
//! copy:    "JFOV", u2 version, u2 count, that many records, a class file with a stub for each
//! record:  u2 name, u2 descriptor, u1 flags, five vectors, u4 count, that many handlers
//! vector:  u4 length, that many bytes, u4 count, that many (u4 position, u4 value)
//! handler: u4 start, u4 end, u4 target, u2 class
//! ```
//!
//! The vectors are ASM's own: the code, and the rows of the tables of lines, variables, generic variables
//! and frames. Their pairs give the numbers that did not fit at some position.

use std::borrow::Cow;

use super::error::Error;
use crate::classfile::PoolIndex;
use crate::code::Put;

const MAGIC: &[u8; 4] = b"JFOV";
const VERSION: u16 = 1;
const HAS_WRAPPED_TABLES: u8 = 1;
const LACKS_FRAMES: u8 = 2;

#[derive(Debug, Clone)]
pub(super) struct Record<'a> {
    /// The name and the descriptor.
    pub texts: [PoolIndex; 2],
    /// The agent came too late to see the lines and the variables, so their offsets have only 16 bits.
    pub has_wrapped_tables: bool,
    /// ASM was to compute the frames, but gave up first.
    pub lacks_frames: bool,
    pub code: Vector<'a>,
    pub lines: Vector<'a>,
    pub variables: Vector<'a>,
    pub variable_types: Vector<'a>,
    pub frames: Vector<'a>,
    pub handlers: Vec<([u32; 3], PoolIndex)>,
}

#[derive(Debug, Clone, Default)]
pub(super) struct Vector<'a> {
    pub bytes: Cow<'a, [u8]>,
    /// Positions with their values, sorted.
    pub overflows: Vec<(u32, u32)>,
}

impl Vector<'_> {
    pub fn cursor(&self) -> Cursor<'_> {
        Cursor { bytes: &self.bytes, overflows: &self.overflows, position: 0 }
    }
}

/// Every read past the end is [`Error::Damaged`].
#[derive(Debug)]
pub(super) struct Cursor<'a> {
    bytes: &'a [u8],
    overflows: &'a [(u32, u32)],
    pub position: usize,
}

impl<'a> Cursor<'a> {
    pub fn is_at_end(&self) -> bool {
        self.position >= self.bytes.len()
    }

    pub fn take(&mut self, length: usize) -> Result<&'a [u8], Error> {
        let taken = self.bytes.get(self.position..).and_then(|rest| rest.get(..length));
        taken.inspect(|_| self.position += length).ok_or(Error::Damaged)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        self.take(N)?.try_into().or(Err(Error::Damaged))
    }

    pub fn u8(&mut self) -> Result<u8, Error> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn u16(&mut self) -> Result<u16, Error> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn u32(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_be_bytes)
    }

    /// The value that did not fit at the current position, if any.
    pub fn overflow(&self) -> Option<u32> {
        let found = self.overflows.binary_search_by_key(&self.position, |it| it.0 as usize);
        found.ok().map(|index| self.overflows[index].1)
    }

    /// An offset or a length, for which the vector has two bytes.
    pub fn offset(&mut self) -> Result<u32, Error> {
        let whole = self.overflow();
        self.u16().map(|low| whole.unwrap_or(low.into()))
    }

    fn vector(&mut self) -> Result<Vector<'a>, Error> {
        let length = self.u32()?;
        let bytes = self.take(length as usize)?.into();
        let pairs = (0..self.u32()?).map(|_| Ok((self.u32()?, self.u32()?)));
        Ok(Vector { bytes, overflows: pairs.collect::<Result<_, Error>>()? })
    }

    fn record(&mut self) -> Result<Record<'a>, Error> {
        let (texts, flags) = ([self.u16()?, self.u16()?].map(PoolIndex), self.u8()?);
        Ok(Record {
            texts,
            has_wrapped_tables: flags & HAS_WRAPPED_TABLES != 0,
            lacks_frames: flags & LACKS_FRAMES != 0,
            code: self.vector()?,
            lines: self.vector()?,
            variables: self.vector()?,
            variable_types: self.vector()?,
            frames: self.vector()?,
            handlers: (0..self.u32()?)
                .map(|_| Ok(([self.u32()?, self.u32()?, self.u32()?], PoolIndex(self.u16()?))))
                .collect::<Result<_, Error>>()?,
        })
    }
}

/// The records, and the bytes of the class.
pub(super) fn parse(bytes: &[u8]) -> Result<(Vec<Record<'_>>, &[u8]), Error> {
    let bytes = bytes.strip_prefix(MAGIC).ok_or(Error::NotOversized)?;
    let mut cursor = Cursor { bytes, overflows: &[], position: 0 };
    match cursor.u16()? {
        VERSION => {}
        0 => return Err(Error::Damaged),
        newer => return Err(Error::NewerVersion(newer)),
    }
    let records = (0..cursor.u16()?).map(|_| cursor.record()).collect::<Result<_, _>>()?;
    Ok((records, &bytes[cursor.position..]))
}

/// A copy with one record.
pub(super) fn write(record: &Record<'_>, class: &[u8]) -> Vec<u8> {
    let mut bytes = MAGIC.to_vec();
    [VERSION, 1, record.texts[0].0, record.texts[1].0].into_iter().for_each(|it| bytes.u16(it));
    bytes.push(
        (u8::from(record.has_wrapped_tables) * HAS_WRAPPED_TABLES)
            | (u8::from(record.lacks_frames) * LACKS_FRAMES),
    );
    let Record { code, lines, variables, variable_types, frames, .. } = record;
    for vector in [code, lines, variables, variable_types, frames] {
        bytes.sized(&vector.bytes);
        bytes.u32(vector.overflows.len() as u32);
        vector.overflows.iter().flat_map(|it| [it.0, it.1]).for_each(|it| bytes.u32(it));
    }
    bytes.u32(record.handlers.len() as u32);
    for (offsets, class) in &record.handlers {
        offsets.iter().for_each(|&offset| bytes.u32(offset));
        bytes.u16(class.0);
    }
    bytes.extend_from_slice(class);
    bytes
}
