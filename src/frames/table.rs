//! Writes the inferred frames as a `StackMapTable` (§4.7.4).

use std::mem::swap;
use std::ops::Range;

use super::error::Fault;
use super::inference::Inference;
use super::interpreter::is_under_construction;
use super::type_pool::TypePool;
use super::value::Type;
use crate::classfile::write::{NewConstants, put_frame};
use crate::classfile::{Body, InvalidCode};
use crate::dataflow::{FrameRef, RunBudget};

/// A verifier only knows that `this` is uninitialized from seeing it so in some local.
const THIS_IS_LOST: InvalidCode = InvalidCode::new(
    "paths meet while `this` may be uninitialized, and no local holds it so on all of them",
);

#[derive(Debug, Default)]
pub(super) struct Table {
    /// The attribute's contents. Empty if the method needs no frame.
    pub bytes: Vec<u8>,
    /// The runs of code that no path reaches, as offsets, in order.
    pub dead: Vec<Range<u16>>,
    previous: Vec<Type>,
    locals: Vec<Type>,
    stack: Vec<Type>,
}

impl Table {
    pub fn clear(&mut self) {
        self.bytes.clear();
        self.dead.clear();
    }

    pub fn write<'a>(
        &mut self,
        inference: &Inference,
        body: &Body,
        types: &mut TypePool<'a>,
        constants: &mut NewConstants<'a>,
        budget: &mut RunBudget,
    ) -> Result<(), Fault> {
        let Inference { regions, solver, entry, .. } = inference;
        without_second_halves(&entry[..body.parameter_slots()], &mut self.previous);
        let (mut count, mut next_offset) = (0u16, 0);
        self.bytes.extend([0, 0]);
        for region in regions.blocks.graph.nodes() {
            let range = regions.blocks.range(region);
            let (start, end) = (body.offset_of(range.start), body.offset_of(range.end));
            let thrown;
            let frame = match (solver.reached_frame(region), self.dead.last_mut()) {
                (Some(frame), _) if regions.is_target(region) => frame,
                (Some(_), _) => continue,
                (None, Some(dead)) if dead.end == start => {
                    dead.end = end;
                    continue;
                }
                (None, _) => {
                    self.dead.push(start..end);
                    thrown = [types.named(b"java/lang/Throwable")];
                    FrameRef { locals: &[], stack: &thrown }
                }
            };
            let locals = &frame.locals[..frame.locals.len().min(body.slots_named)];
            if is_under_construction(frame.locals, body)
                && !locals.contains(&Type::UNINITIALIZED_THIS)
            {
                return Err(THIS_IS_LOST.at(start).into());
            }
            without_second_halves(locals, &mut self.locals);
            without_second_halves(frame.stack, &mut self.stack);
            let written = self.bytes.len();
            let declare = |value| types.declare(value, body, constants);
            put_frame(
                &mut self.bytes,
                start - next_offset,
                &self.previous,
                &self.locals,
                &self.stack,
                declare,
            )?;
            budget.spend(frame.width() / 4 + (self.bytes.len() - written) / 2)?;
            budget.hold(self.bytes.len() - written)?;
            swap(&mut self.previous, &mut self.locals);
            (count, next_offset) = (count + 1, start + 1);
        }
        self.bytes[..2].copy_from_slice(&count.to_be_bytes());
        if count == 0 {
            self.bytes.clear();
        }
        Ok(())
    }
}

/// Lists slots as a stack map does: a long or a double once, and nothing for unusable slots at the end.
pub(super) fn without_second_halves(words: &[Type], values: &mut Vec<Type>) {
    let used = words.iter().rposition(|&word| word != Type::TOP).map_or(0, |last| last + 1);
    values.clear();
    values.extend_from_slice(&words[..used]);
    let mut follows_wide = false;
    values.retain(|word| !std::mem::replace(&mut follows_wide, word.is_wide()));
}
