//! Type annotations on code (§4.7.20): what each points at, with the rest left as bytes.

use std::ops::Range;

use super::constant_uses::skip_annotation;
use super::error::InvalidCode;
use super::reader::Reader;

/// A range of bytes over which an annotated variable is in a slot.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct VariableRange {
    pub range: Range<usize>,
    pub slot: u16,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Target {
    Variable(Vec<VariableRange>),
    /// An entry of the exception table.
    Handler(u16),
    /// The instruction at this offset.
    Instruction(u16),
}

#[derive(Debug, Clone)]
pub(crate) struct TypeAnnotation<'a> {
    pub target_type: u8,
    pub target: Target,
    /// Everything after the target: none of it refers to the code.
    pub rest: &'a [u8],
}

pub(crate) fn parse(contents: &[u8]) -> Result<Vec<TypeAnnotation<'_>>, InvalidCode> {
    let mut reader = Reader::new(contents);
    let annotations =
        reader.u16().and_then(|count| (0..count).map(|_| read(&mut reader)).collect());
    annotations.ok_or(InvalidCode::new("malformed type annotation"))
}

fn read<'a>(reader: &mut Reader<'a>) -> Option<TypeAnnotation<'a>> {
    let target_type = reader.u8()?;
    let target = match target_type {
        0x40 | 0x41 => {
            let ranges = reader.table()?.map(|[start, length, slot]| VariableRange {
                range: usize::from(start)..usize::from(start) + usize::from(length),
                slot,
            });
            Target::Variable(ranges.collect())
        }
        0x42 => Target::Handler(reader.u16()?),
        0x43..=0x4B => Target::Instruction(reader.u16()?),
        // Some releases of javac put annotations of a supertype, a bound or a `throws` clause
        // here. Their two bytes of target do not refer to the code.
        0x10..=0x12 | 0x17 => Target::Handler(reader.u16()?),
        _ => return None,
    };
    let rest = reader.rest;
    if target_type >= 0x47 {
        let _type_argument = reader.u8()?;
    }
    let path_length = reader.u8()?;
    reader.take(2 * usize::from(path_length))?;
    skip_annotation(reader)?;
    Some(TypeAnnotation { target_type, target, rest: &rest[..rest.len() - reader.rest.len()] })
}
