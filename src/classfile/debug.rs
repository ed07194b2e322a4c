//! The debug tables of a method: line numbers (§4.7.12) and local variables (§4.7.13, §4.7.14).

use std::ops::Range;

use super::reader::Reader;
use super::{InvalidCode, PoolIndex};

const CUT_OFF: InvalidCode = InvalidCode::new("a debug table is cut off");

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct LineEntry {
    pub offset: u16,
    pub line: u16,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct VariableEntry {
    /// In bytes. Nothing says that it lies within the code.
    pub range: Range<usize>,
    pub name: PoolIndex,
    /// The descriptor, or in a `LocalVariableTypeTable` the generic signature.
    pub descriptor: PoolIndex,
    pub slot: u16,
}

pub(crate) fn lines(table: &[u8]) -> Result<impl Iterator<Item = LineEntry>, InvalidCode> {
    let rows = Reader::new(table).table().ok_or(CUT_OFF)?;
    Ok(rows.map(|[offset, line]| LineEntry { offset, line }))
}

pub(crate) fn variables(table: &[u8]) -> Result<impl Iterator<Item = VariableEntry>, InvalidCode> {
    let rows = Reader::new(table).table().ok_or(CUT_OFF)?;
    Ok(
        rows.map(|[start, length, name, descriptor, slot]| VariableEntry {
            range: usize::from(start)..usize::from(start) + usize::from(length),
            name: PoolIndex(name),
            descriptor: PoolIndex(descriptor),
            slot,
        }),
    )
}
