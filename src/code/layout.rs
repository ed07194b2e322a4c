//! Gives each element its offset, with room for the jumps that 16 bits cannot span.

use super::constants::Constants;
use super::error::AssemblyError;
use super::form::{Code, Element};
use super::instruction::{Instruction, Operand};
use super::label::Label;
use super::resolved::Resolved;
use crate::classfile::Action;

/// Each widening can push another jump out of reach. Real code settles in two or three rounds, and
/// after this many every jump is widened.
const MAX_ROUNDS: usize = 32;
const GOTO_W_BYTES: u32 = 5;
/// A conditional jump that is too far becomes its opposite, over a `goto_w`.
pub(super) const FAR_BRANCH_BYTES: u32 = 3 + GOTO_W_BYTES;

#[derive(Debug)]
pub(crate) struct Layout {
    pub resolved: Resolved,
    /// For each element, and for the end of the code.
    pub offsets: Vec<u32>,
    /// The positions of the conditional jumps that are too far, in order. The instruction after
    /// each is now the target of a jump, so the verifier needs a frame there.
    pub far_branches: Vec<usize>,
}

impl Layout {
    /// An `ldc` of a constant that has no index yet is taken to be wide.
    pub fn of(code: &Code, constants: &Constants<'_>) -> Result<Self, AssemblyError> {
        Ok(Self::of_resolved(code, Resolved::of(code, constants)?, constants))
    }

    pub fn of_resolved(code: &Code, resolved: Resolved, constants: &Constants<'_>) -> Self {
        let offsets = Vec::with_capacity(code.elements.len() + 1);
        let mut layout = Self { resolved, offsets, far_branches: Vec::new() };
        // The positions of all jumps that are too far, in order.
        let mut far = Vec::new();
        for round in 1.. {
            layout.place(code, &far, constants);
            if layout.length() <= i16::MAX as u32 {
                break;
            }
            let is_far = |&position: &usize| match code.elements[position].instruction() {
                Some(&Instruction { operand: Operand::Target(target), .. }) => {
                    round >= MAX_ROUNDS
                        || i16::try_from(layout.distance(position, target)).is_err()
                        || far.binary_search(&position).is_ok()
                }
                _ => false,
            };
            let jumps = layout.resolved.transfers.iter().map(|&position| position as usize);
            let now_far: Vec<_> = jumps.filter(is_far).collect();
            if now_far.len() == far.len() {
                break;
            }
            far = now_far;
        }
        far.retain(|&it| code.elements[it].instruction().is_some_and(Instruction::falls_through));
        Self { far_branches: far, ..layout }
    }

    fn place(&mut self, code: &Code, mut far: &[usize], constants: &Constants<'_>) {
        let mut offset = 0u32;
        self.offsets.clear();
        for (position, element) in code.elements.iter().enumerate() {
            self.offsets.push(offset);
            let Element::Instruction(instruction) = element else { continue };
            let length = if far.first() == Some(&position) {
                far = &far[1..];
                if instruction.action() == Action::Branch { FAR_BRANCH_BYTES } else { GOTO_W_BYTES }
            } else {
                instruction.length(offset, |constant| {
                    constants.known_index(constant).is_some_and(|index| index < 256)
                        && instruction.effect(constants).is_some_and(|it| it.push.words() == 1)
                })
            };
            offset = offset.saturating_add(length);
        }
        self.offsets.push(offset);
    }

    pub fn length(&self) -> u32 {
        self.offsets.last().copied().unwrap_or(0)
    }

    /// Refuses code that is too long for a method.
    pub fn require_fit(&self) -> Result<(), AssemblyError> {
        u16::try_from(self.length()).map(drop).or(Err(AssemblyError::CodeTooLong(self.length())))
    }

    /// From the instruction at `position` to one of its targets.
    pub(super) fn distance(&self, position: usize, target: Label) -> i64 {
        i64::from(self.offsets[self.resolved.position(target)]) - i64::from(self.offsets[position])
    }
}
