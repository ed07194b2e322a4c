//! The classes that a method's own stack map states, for when no hierarchy is at hand.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::error::Fault;
use super::interpreter::Machine;
use super::table::without_second_halves;
use super::type_pool::TypePool;
use super::value::Type;
use crate::classfile::stack_map::{Declared, Locals, StackMap};
use crate::classfile::{Body, InsnId, InvalidCode};
use crate::dataflow::RunBudget;

#[derive(Debug, Default)]
pub(super) struct DeclaredFrames {
    /// For each instruction that has a frame, where its locals and its stack lie in `words`.
    frames: FxHashMap<InsnId, [Range<usize>; 2]>,
    words: Vec<Type>,
}

impl DeclaredFrames {
    pub fn of(
        body: &Body,
        entry: &[Type],
        types: &mut TypePool<'_>,
        budget: &mut RunBudget,
    ) -> Result<Self, Fault> {
        let mut declared = Self::default();
        let mut locals = Vec::new();
        without_second_halves(&entry[..body.parameter_slots()], &mut locals);
        let mut resolve = |stated: Declared| -> Result<Type, InvalidCode> {
            match stated {
                Declared::Object(class) => types.class(class),
                // Only classes are of use, and the others only for their width.
                _ => Ok(if stated.words() == 2 { Type::LONG } else { Type::TOP }),
            }
        };
        let mut last_locals = None;
        for frame in StackMap::of(body) {
            let frame = frame?;
            let (kept, added) = match frame.locals {
                Locals::Chop(gone) => {
                    (locals.len().saturating_sub(gone.into()), Default::default())
                }
                Locals::Append(more) => (locals.len(), more),
                Locals::Full(all) => (0, all),
            };
            locals.truncate(kept);
            added.iter().try_for_each(|stated| resolve(stated).map(|found| locals.push(found)))?;
            let stack: Vec<_> = frame.stack.iter().map(&mut resolve).collect::<Result<_, _>>()?;
            let locals = match (last_locals, frame.locals) {
                (Some(same), Locals::Chop(0)) => same,
                _ => declared.add(&locals, budget)?,
            };
            last_locals = Some(locals.clone());
            let stack = declared.add(&stack, budget)?;
            declared
                .frames
                .extend(body.instruction_at(frame.offset).map(|id| (id, [locals, stack])));
        }
        Ok(declared)
    }

    fn add(&mut self, values: &[Type], budget: &mut RunBudget) -> Result<Range<usize>, Fault> {
        let start = self.words.len();
        values.iter().for_each(|&value| super::interpreter::push(&mut self.words, value));
        budget.spend(values.len())?;
        budget.hold(size_of_val(&self.words[start..]))?;
        Ok(start..self.words.len())
    }

    /// Where inference has only come to `Object`, or to an array of it, takes the class that the
    /// frame before this instruction states.
    pub fn refine(&self, at: InsnId, machine: &mut Machine) {
        let Some(stated) = self.frames.get(&at) else { return };
        for (values, stated) in [&mut machine.locals, &mut machine.stack].into_iter().zip(stated) {
            for (value, &stated) in values.iter_mut().zip(&self.words[stated.clone()]) {
                if value.element() == Type::OBJECT
                    && stated.is_object()
                    && stated.dimensions() >= value.dimensions()
                {
                    *value = stated;
                }
            }
        }
    }
}
