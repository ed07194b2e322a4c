//! The way back: from edited methods to the bytes of a class.

mod code;
mod constants;
mod frames;
mod instructions;
mod old_frames;
#[cfg(test)]
mod tests;

use std::ops::Range;

pub(crate) use code::{Edit, SlotMoves, code_attribute};
pub(crate) use constants::NewConstants;
pub(crate) use frames::put_frame;
pub(crate) use old_frames::{OBJECT, OldFrames};

use super::{Class, InvalidCode, PoolIndex};

/// Why an edit cannot be written.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Unwritable {
    #[error("invalid code: {0}")]
    Invalid(InvalidCode),
    #[error("its code has a {0} attribute, which may refer to offsets or slots")]
    Attribute(String),
    #[error("{0}")]
    Because(&'static str),
}

impl From<InvalidCode> for Unwritable {
    fn from(invalid: InvalidCode) -> Self {
        Self::Invalid(invalid)
    }
}

/// Appends big-endian values.
pub(crate) trait Put {
    fn u16(&mut self, value: u16);
    fn u32(&mut self, value: u32);

    /// A 16-bit count, then that many rows of 16-bit fields.
    fn table<const N: usize>(&mut self, rows: &[[u16; N]]) {
        self.u16(rows.len() as u16);
        rows.iter().flatten().for_each(|&field| self.u16(field));
    }

    /// A 32-bit length, then the bytes.
    fn sized(&mut self, contents: &[u8]);

    fn attributes(&mut self, attributes: &[(PoolIndex, Vec<u8>)]) {
        self.u16(attributes.len() as u16);
        for (name, contents) in attributes {
            self.u16(name.0);
            self.sized(contents);
        }
    }
}

impl Put for Vec<u8> {
    fn u16(&mut self, value: u16) {
        self.extend(value.to_be_bytes());
    }

    fn u32(&mut self, value: u32) {
        self.extend(value.to_be_bytes());
    }

    fn sized(&mut self, contents: &[u8]) {
        self.u32(contents.len() as u32);
        self.extend_from_slice(contents);
    }
}

/// The class with new contents for some `Code` attributes, given in order with the places of the
/// old. Apart from constants added at the end of the pool, every other byte stays.
pub(crate) fn patch_class(
    class: &Class<'_>,
    constants: &NewConstants<'_>,
    code: &[(Range<usize>, impl AsRef<[u8]>)],
) -> Vec<u8> {
    const POOL_COUNT: Range<usize> = 8..10;
    let mut bytes = Vec::with_capacity(class.bytes.len());
    bytes.extend_from_slice(&class.bytes[..POOL_COUNT.start]);
    bytes.u16(constants.pool_count());
    bytes.extend_from_slice(&class.bytes[POOL_COUNT.end..class.pool_end]);
    constants.write(&mut bytes);
    let mut copied = class.pool_end;
    for (old, new) in code {
        // The attribute's length stands just before its contents.
        bytes.extend_from_slice(&class.bytes[copied..old.start - 4]);
        bytes.sized(new.as_ref());
        copied = old.end;
    }
    bytes.extend_from_slice(&class.bytes[copied..]);
    bytes
}
