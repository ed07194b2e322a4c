//! Derives a new `StackMapTable` from the old one, so that no class hierarchy is needed.

use super::instructions::Assembled;
use super::{Edit, NewConstants, Put, SlotMoves, Unwritable};
use crate::classfile::stack_map::{Declared, Locals, StackMap, UNINITIALIZED_TAG};
use crate::classfile::{Body, InsnId, InvalidCode, Kind, Method, descriptor};

const MISPLACED: InvalidCode = InvalidCode::new("stack map does not fit the code");
/// Frames times their locals. A table that is compact when stored can be vast when spelled out.
const MAX_TYPES: usize = 1 << 25;

pub(super) fn stack_map_table<'a>(
    method: Method<'a>,
    body: &Body,
    edit: &Edit,
    moves: Option<&dyn SlotMoves>,
    assembled: &Assembled,
    constants: &mut NewConstants<'a>,
) -> Result<Vec<u8>, Unwritable> {
    let (mut old, parameter_classes) = entry_locals(method)?;
    let mut table = Table {
        bytes: vec![0, 0],
        previous: old.clone(),
        next_offset: 0,
        body,
        assembled,
        parameter_classes,
        constants,
    };
    let (mut count, mut types_seen) = (0u16, 0);
    for entry in StackMap::of(body) {
        let entry = entry?;
        match entry.locals {
            Locals::Chop(gone) => {
                old.truncate(old.len().checked_sub(gone.into()).ok_or(MISPLACED)?)
            }
            Locals::Append(more) => old.extend(more.iter()),
            Locals::Full(all) => old = all.iter().collect(),
        }
        types_seen += old.len() + usize::from(edit.max_locals);
        if types_seen > MAX_TYPES {
            return Err(Unwritable::Because("its stack map is too large"));
        }
        let id = body
            .instruction_at(entry.offset)
            .filter(|&id| id < body.end())
            .ok_or(MISPLACED)?;
        if edit.instructions[id.index()].is_some() {
            let locals = moves.map_or_else(
                || Ok(old.clone()),
                |moves| move_locals(&old, id, edit, moves),
            )?;
            table.add(
                assembled.offset(id),
                locals,
                &entry.stack.iter().collect::<Vec<_>>(),
            )?;
            count += 1;
        }
    }
    table.bytes[..2].copy_from_slice(&count.to_be_bytes());
    Ok(table.bytes)
}

/// The frame that a method implies at its start (§4.10.1.6), and the classes that it mentions.
fn entry_locals(method: Method<'_>) -> Result<(Vec<Declared>, Vec<&[u8]>), InvalidCode> {
    let class = method.class;
    let (mut locals, mut classes) = (Vec::new(), Vec::new());
    if method.is_constructor() && class.raw_name != b"java/lang/Object" {
        locals.push(Declared::UninitializedThis);
    } else if !method.is_static() {
        locals.push(Declared::Object(class.this_class));
    }
    descriptor::parse_method(method.entry.descriptor, |parameter| {
        locals.push(match parameter.kind {
            Kind::Float => Declared::Float,
            Kind::Long => Declared::Long,
            Kind::Double => Declared::Double,
            Kind::Reference => {
                classes.push(
                    parameter
                        .element_class()
                        .filter(|_| parameter.dimensions == 0)
                        .unwrap_or(parameter.text),
                );
                Declared::Parameter(classes.len() as u16 - 1)
            }
            Kind::Int | Kind::Void => Declared::Int,
        });
    })?;
    Ok((locals, classes))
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
        if let Some(slots) = moves
            .slots_before(at, old_slot)
            .filter(|_| local != Declared::Top)
        {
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
        return Err(Unwritable::Because(
            "it moves the uninitialized `this` out of its slot",
        ));
    }
    let used = by_slot
        .iter()
        .rposition(|&local| local != Declared::Top)
        .map_or(0, |last| last + 1);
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
    parameter_classes: Vec<&'class [u8]>,
    constants: &'a mut NewConstants<'class>,
}

impl Table<'_, '_> {
    /// Writes a frame in the shortest of the forms of §4.7.4.
    fn add(
        &mut self,
        offset: u16,
        locals: Vec<Declared>,
        stack: &[Declared],
    ) -> Result<(), Unwritable> {
        let delta = offset - self.next_offset;
        self.next_offset = offset + 1;
        let shared = self.previous.len().min(locals.len());
        let growth = (self.previous[..shared] == locals[..shared])
            .then(|| locals.len() as i32 - self.previous.len() as i32);
        let form = match (growth, stack.len(), delta) {
            (Some(0), 0, 0..64) => delta as u8,
            (Some(0), 1, 0..64) => 64 + delta as u8,
            (Some(0), 1, _) => 247,
            (Some(growth @ -3..=3), 0, _) => (251 + growth) as u8,
            _ => 255,
        };
        self.bytes.push(form);
        if form >= 247 {
            self.bytes.u16(delta);
        }
        if form == 255 {
            for list in [&locals[..], stack] {
                self.bytes.u16(list.len() as u16);
                self.types(list)?;
            }
        } else {
            self.types(&locals[shared..])?;
            self.types(stack)?;
        }
        self.previous = locals;
        Ok(())
    }

    fn types(&mut self, types: &[Declared]) -> Result<(), Unwritable> {
        for &declared in types {
            let (tag, operand) = match declared {
                Declared::Top => (0, None),
                Declared::Int => (1, None),
                Declared::Float => (2, None),
                Declared::Double => (3, None),
                Declared::Long => (4, None),
                Declared::Null => (5, None),
                Declared::UninitializedThis => (6, None),
                Declared::Object(class) => (7, Some(class.0)),
                Declared::Parameter(index) => (
                    7,
                    Some(
                        self.constants
                            .class(self.parameter_classes[usize::from(index)])?
                            .0,
                    ),
                ),
                Declared::Uninitialized(offset) => {
                    let new = self.body.instruction_at(offset.into()).ok_or(MISPLACED)?;
                    (UNINITIALIZED_TAG, Some(self.assembled.offset(new)))
                }
            };
            self.bytes.push(tag);
            operand
                .into_iter()
                .for_each(|operand| self.bytes.u16(operand));
        }
        Ok(())
    }
}
