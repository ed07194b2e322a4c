//! The flat lattice of ASM's `BasicInterpreter`, and what each instruction does to its frames.
//!
//! A long or a double is one value on the stack, and in the locals is followed by an unset slot.
//! Types are not checked: a load pushes whatever its local holds.

use std::hint::select_unpredictable;

use crate::classfile::opcode::{self, Effect, Rearrangement};
use crate::classfile::{Action, Body, Instruction, InvalidCode, Kind};
use crate::dataflow::{FrameRef, Lattice};

pub(crate) const UNDERFLOW: InvalidCode = InvalidCode::new("pop from an empty stack");
pub(crate) const NO_SUCH_LOCAL: InvalidCode = InvalidCode::new("local beyond max_locals");
const SPLIT_VALUE: InvalidCode = InvalidCode::new("stack instruction splits a long or double");
pub(crate) const OVERFLOW: InvalidCode = InvalidCode::new("stack beyond max_stack");

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[repr(u8)]
pub(crate) enum Basic {
    #[default]
    Unset,
    Int,
    Float,
    Long,
    Double,
    Reference,
    ReturnAddress,
}

impl Basic {
    fn of(kind: Kind) -> Self {
        match kind {
            Kind::Void => Self::Unset,
            Kind::Int => Self::Int,
            Kind::Float => Self::Float,
            Kind::Long => Self::Long,
            Kind::Double => Self::Double,
            Kind::Reference => Self::Reference,
        }
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Self::Long | Self::Double)
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct BasicLattice;

impl Lattice for BasicLattice {
    type Value = Basic;
    const TOP: Basic = Basic::Unset;

    #[inline]
    fn join_distinct(self, _: Basic, _: Basic) -> Basic {
        Basic::Unset
    }
}

/// A frame that instructions are executed on.
#[derive(Debug, Clone, Default)]
pub(crate) struct BasicFrame {
    pub locals: Vec<Basic>,
    pub stack: Vec<Basic>,
}

impl BasicFrame {
    pub fn view(&self) -> FrameRef<'_, Basic> {
        FrameRef { locals: &self.locals, stack: &self.stack }
    }

    pub fn set_to(&mut self, frame: FrameRef<'_, Basic>) {
        frame.locals.clone_into(&mut self.locals);
        frame.stack.clone_into(&mut self.stack);
    }

    pub fn set_to_entry(&mut self, body: &Body) -> Result<(), InvalidCode> {
        self.stack.clear();
        self.locals.clear();
        for &kind in &body.parameters {
            self.locals.push(Basic::of(kind));
            if kind.words() == 2 {
                self.locals.push(Basic::Unset);
            }
        }
        if self.locals.len() > usize::from(body.max_locals) {
            return Err(InvalidCode::new("parameters beyond max_locals"));
        }
        self.locals.resize(body.max_locals.into(), Basic::Unset);
        Ok(())
    }

    /// Calls `written` with each local that the instruction sets.
    #[inline]
    pub fn execute(
        &mut self,
        instruction: &Instruction,
        body: &Body,
        written: impl FnMut(usize),
    ) -> Result<(), InvalidCode> {
        self.apply(instruction, body, written).map_err(|invalid| invalid.at(instruction.offset))
    }

    #[inline]
    fn apply(
        &mut self,
        instruction: &Instruction,
        body: &Body,
        mut written: impl FnMut(usize),
    ) -> Result<(), InvalidCode> {
        let slot = instruction.slot();
        match instruction.action {
            Action::Store => self.store(slot, written)?,
            Action::Increment => {
                *self.locals.get_mut(slot).ok_or(NO_SUCH_LOCAL)? = Basic::Int;
                written(slot);
            }
            Action::Shuffle => shuffle_of_values(instruction.opcode, &self.stack, Basic::is_wide)?
                .apply(&mut self.stack),
            Action::Jsr => self.stack.push(Basic::ReturnAddress),
            Action::Exit if instruction.opcode == opcode::RETURN && body.returns_value => {
                return Err(InvalidCode::new("return without the declared result"));
            }
            // Most instructions come here, so it avoids branches that depend on which one it is.
            action => {
                let Effect { pop_values, push, .. } = instruction.effect;
                let kept = self.stack.len().checked_sub(pop_values.into()).ok_or(UNDERFLOW)?;
                let computed = Basic::of(push);
                let value = select_unpredictable(
                    action == Action::Load,
                    self.locals.as_slice(),
                    std::slice::from_ref(&computed),
                );
                let value = *value
                    .get(select_unpredictable(action == Action::Load, slot, 0))
                    .ok_or(NO_SUCH_LOCAL)?;
                self.stack.truncate(kept);
                self.stack.push(value);
                self.stack.truncate(kept + usize::from(push != Kind::Void));
            }
        }
        if self.stack.len() > usize::from(body.max_stack) { Err(OVERFLOW) } else { Ok(()) }
    }

    #[inline]
    fn store(&mut self, slot: usize, mut written: impl FnMut(usize)) -> Result<(), InvalidCode> {
        let value = self.stack.pop().ok_or(UNDERFLOW)?;
        let splits_previous =
            self.locals.get(slot.wrapping_sub(1)).is_some_and(|local| local.is_wide());
        let mut set = |slot: usize, value| {
            *self.locals.get_mut(slot).ok_or(NO_SUCH_LOCAL)? = value;
            written(slot);
            Ok(())
        };
        if splits_previous {
            set(slot - 1, Basic::Unset)?;
        }
        if value.is_wide() {
            set(slot + 1, Basic::Unset)?;
        }
        set(slot, value)
    }
}

/// Restates a shuffle, which the JVM defines on words, for a stack on which a long or a double is
/// one element.
#[inline]
pub(crate) fn shuffle_of_values<V: Copy>(
    opcode: u8,
    stack: &[V],
    is_wide: impl Fn(V) -> bool,
) -> Result<Rearrangement, InvalidCode> {
    let mut from_top = stack.iter().rev();
    let mut take = |mut words: usize| {
        let mut values = 0;
        while words > 0 {
            let size = 1 + usize::from(is_wide(*from_top.next().ok_or(UNDERFLOW)?));
            (words, values) = (words.checked_sub(size).ok_or(SPLIT_VALUE)?, values + 1);
        }
        Ok(values)
    };
    Ok(match opcode::shuffle(opcode) {
        Rearrangement::Drop { words } => Rearrangement::Drop { words: take(words)? },
        Rearrangement::Duplicate { words, under } => {
            Rearrangement::Duplicate { words: take(words)?, under: take(under)? }
        }
        Rearrangement::Swap => take(1).and_then(|_| take(1)).map(|_| Rearrangement::Swap)?,
    })
}
