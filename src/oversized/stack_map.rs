//! Spells out the frames of a long method (§4.7.4), whose offsets can have more than 16 bits.

use std::sync::Arc;

use super::decode::Labels;
use super::error::Error;
use super::format::{Cursor, Vector};
use crate::classfile::PoolIndex;
use crate::classfile::stack_map::UNINITIALIZED_TAG;
use crate::code::{AssemblyError, Constants, Frame, MISPLACED, Type};

/// A table that is compact when stored can be vast when spelled out.
const MAX_TYPES: usize = 1 << 26;
/// By tag, the types that are no more than their tag.
const PLAIN_TYPES: [Type; 7] = [
    Type::Top,
    Type::Int,
    Type::Float,
    Type::Double,
    Type::Long,
    Type::Null,
    Type::UninitializedThis,
];

/// Each frame with its offset, in order.
pub(super) fn expand(
    table: &Vector<'_>,
    parameters: &Arc<[Type]>,
    labels: &mut Labels<'_>,
    constants: &Constants<'_>,
) -> Result<Vec<(u32, Frame)>, Error> {
    let mut types = |cursor: &mut Cursor<'_>, count: u16| {
        let list = (0..count).map(|_| match cursor.u8()? {
            plain @ 0..7 => Ok(PLAIN_TYPES[usize::from(plain)]),
            7 => Ok(Type::Object(constants.symbol(PoolIndex(cursor.u16()?)))),
            UNINITIALIZED_TAG => Ok(Type::Uninitialized(labels.of_new(cursor.offset()?))),
            _ => Err(Error::Damaged),
        });
        list.collect::<Result<Vec<_>, _>>()
    };
    let (mut cursor, mut frames) = (table.cursor(), Vec::new());
    let (mut locals, mut next_offset, mut total) = (parameters.clone(), 0u32, 0);
    while !cursor.is_at_end() {
        let form = cursor.u8()?;
        let delta = match form {
            0..=127 => u32::from(form % 64),
            128..=246 => return Err(Error::Damaged),
            _ => cursor.offset()?,
        };
        let changed = match form {
            248..=250 => {
                let kept = locals.len().checked_sub((251 - form).into()).ok_or(MISPLACED)?;
                Some(locals[..kept].to_vec())
            }
            252..=254 => Some([&locals[..], &types(&mut cursor, (form - 251).into())?].concat()),
            255 => Some(cursor.u16().and_then(|count| types(&mut cursor, count))?),
            _ => None,
        };
        if let Some(changed) = changed.filter(|it| it[..] != locals[..]) {
            total += changed.len();
            locals = changed.into();
        }
        let height = match form {
            64..=127 | 247 => 1,
            255 => cursor.u16()?,
            _ => 0,
        };
        let frame = Frame { locals: locals.clone(), stack: types(&mut cursor, height)? };
        total += frame.stack.len();
        if total > MAX_TYPES {
            return Err(AssemblyError::FramesTooLarge.into());
        }
        let offset = next_offset.saturating_add(delta);
        frames.push((offset, frame));
        next_offset = offset.saturating_add(1);
    }
    Ok(frames)
}
