//! Derives a new `StackMapTable` from the old one, so that no class hierarchy is needed.

use std::mem::take;

use super::instructions::Assembled;
use super::old_frames::{MISPLACED, OldFrames, TOO_LARGE};
use super::{Edit, NewConstants, Put, SlotMoves, Unwritable};
use crate::classfile::stack_map::{Declared, UNINITIALIZED_TAG};
use crate::classfile::{Body, InsnId, Method, PoolIndex};

/// Frames that were stored as differences may have to be written in full.
const MAX_BYTES: usize = 8 << 20;

pub(super) fn stack_map_table<'a>(
    method: Method<'a>,
    body: &Body,
    edit: &Edit,
    moves: Option<&dyn SlotMoves>,
    assembled: &Assembled,
    constants: &mut NewConstants<'a>,
) -> Result<Vec<u8>, Unwritable> {
    let frames = OldFrames::of(method, body)?;
    let mut table = Table {
        bytes: vec![0, 0],
        previous: frames.entry_locals.clone(),
        next_offset: 0,
        body,
        assembled,
        parameter_classes: &frames.parameter_classes,
        parameter_constants: vec![None; frames.parameter_classes.len()],
        constants,
    };
    let mut count = 0u16;
    frames.each(|id, old, stack| {
        if edit.instructions[id.index()].is_none() {
            return Ok(());
        }
        let locals = match moves {
            Some(moves) => move_locals(old, id, edit, moves)?,
            None => edit.retype(id, old),
        };
        table.add(assembled.offset(id), locals, stack)?;
        count += 1;
        (table.bytes.len() <= MAX_BYTES).then_some(()).ok_or(TOO_LARGE)
    })?;
    table.bytes[..2].copy_from_slice(&count.to_be_bytes());
    Ok(table.bytes)
}

fn move_locals(
    old: &[Declared],
    at: InsnId,
    edit: &Edit,
    moves: &dyn SlotMoves,
) -> Result<Vec<Declared>, Unwritable> {
    let mut by_slot = vec![Declared::Top; edit.max_locals.into()];
    let mut old_slot = 0;
    for &local in old {
        if let Some(slots) = moves.slots_before(at, old_slot).filter(|_| local != Declared::Top) {
            *by_slot
                .get_mut(slots.start)
                .filter(|_| local.words() <= slots.len())
                .ok_or(MISPLACED)? = local;
        }
        old_slot += local.words();
    }
    // The verifier knows that `this` is still uninitialized only from seeing it in some local.
    if old.contains(&Declared::UninitializedThis) && !by_slot.contains(&Declared::UninitializedThis)
    {
        return Err(Unwritable::Because("it moves the uninitialized `this` out of its slot"));
    }
    let used = by_slot.iter().rposition(|&local| local != Declared::Top).map_or(0, |last| last + 1);
    let (mut locals, mut slot) = (Vec::new(), 0);
    while slot < used {
        locals.push(by_slot[slot]);
        slot += by_slot[slot].words();
    }
    Ok(locals)
}

struct Table<'a, 'class> {
    bytes: Vec<u8>,
    previous: Vec<Declared>,
    next_offset: u16,
    body: &'a Body,
    assembled: &'a Assembled,
    parameter_classes: &'a [&'class [u8]],
    /// For each of those, its constant once it is needed.
    parameter_constants: Vec<Option<PoolIndex>>,
    constants: &'a mut NewConstants<'class>,
}

impl Table<'_, '_> {
    fn add(
        &mut self,
        offset: u16,
        locals: Vec<Declared>,
        stack: &[Declared],
    ) -> Result<(), Unwritable> {
        let delta = offset - self.next_offset;
        self.next_offset = offset + 1;
        let (mut bytes, previous) = (take(&mut self.bytes), take(&mut self.previous));
        put_frame(&mut bytes, delta, &previous, &locals, stack, |declared| self.moved(declared))?;
        (self.bytes, self.previous) = (bytes, locals);
        Ok(())
    }

    /// The type as the new code and the new pool spell it.
    fn moved(&mut self, declared: Declared) -> Result<Declared, Unwritable> {
        Ok(match declared {
            Declared::Parameter(index) => {
                let known = &mut self.parameter_constants[usize::from(index)];
                let name = self.parameter_classes[usize::from(index)];
                let class = known.map_or_else(|| self.constants.class(name), Ok)?;
                Declared::Object(*known.insert(class))
            }
            Declared::Uninitialized(offset) => {
                let new = self.body.instruction_at(offset.into()).ok_or(MISPLACED)?;
                Declared::Uninitialized(self.assembled.own_offset(new))
            }
            _ => declared,
        })
    }
}

/// Writes a frame in the shortest of the forms of §4.7.4. `previous` is the locals of the frame
/// before it, and `declare` is only asked about the types that have to be written.
pub(crate) fn put_frame<T: Copy + Eq>(
    bytes: &mut Vec<u8>,
    delta: u16,
    previous: &[T],
    locals: &[T],
    stack: &[T],
    mut declare: impl FnMut(T) -> Result<Declared, Unwritable>,
) -> Result<(), Unwritable> {
    let shared = previous.len().min(locals.len());
    let growth = (previous[..shared] == locals[..shared])
        .then(|| locals.len() as i32 - previous.len() as i32);
    let form = match (growth, stack.len(), delta) {
        (Some(0), 0, 0..64) => delta as u8,
        (Some(0), 1, 0..64) => 64 + delta as u8,
        (Some(0), 1, _) => 247,
        (Some(growth @ -3..=3), 0, _) => (251 + growth) as u8,
        _ => 255,
    };
    bytes.push(form);
    if form >= 247 {
        bytes.u16(delta);
    }
    let is_full = form == 255;
    for list in [if is_full { locals } else { &locals[shared..] }, stack] {
        if is_full {
            bytes.u16(list.len() as u16);
        }
        for &value in list {
            let (tag, operand) = match declare(value)? {
                Declared::Top => (0, None),
                Declared::Int => (1, None),
                Declared::Float => (2, None),
                Declared::Double => (3, None),
                Declared::Long => (4, None),
                Declared::Null => (5, None),
                Declared::UninitializedThis => (6, None),
                Declared::Object(class) => (7, Some(class.0)),
                Declared::Uninitialized(offset) => (UNINITIALIZED_TAG, Some(offset)),
                Declared::Parameter(_) => return Err(MISPLACED.into()),
            };
            bytes.push(tag);
            operand.into_iter().for_each(|operand| bytes.u16(operand));
        }
    }
    Ok(())
}
