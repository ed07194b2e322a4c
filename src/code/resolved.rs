//! Checks that code hangs together, and finds where its labels are.

use super::constants::Constants;
use super::error::AssemblyError;
use super::form::{Code, Element};
use super::instruction::Label;
use crate::classfile::{Action, InvalidCode};

const NOT_PLACED: u32 = u32::MAX;

/// Code in which each operand suits its opcode, and each jump and handler leads to an instruction.
/// It holds for as long as the code does not change.
#[derive(Debug, Default)]
pub(crate) struct Resolved {
    /// For each label, the position of its instruction, or the number of elements for the end.
    labels: Vec<u32>,
    /// The positions of the instructions that jump, switch, return or throw.
    pub transfers: Vec<u32>,
    /// The position of the first instruction.
    pub first: usize,
    /// Every slot that the parameters take or an instruction names lies below this.
    pub slots_named: usize,
    pub uses_subroutines: bool,
}

impl Resolved {
    /// That is at least 4 MB of code, and leaves a position small enough to be part of a type.
    pub const MAX_ELEMENTS: usize = 1 << 23;

    pub fn of(code: &Code, constants: &Constants<'_>) -> Result<Self, AssemblyError> {
        let end = code.elements.len();
        if end >= Self::MAX_ELEMENTS || code.handlers.len() > u16::MAX.into() {
            return Err(AssemblyError::TooMany("instructions or handlers"));
        }
        let mut resolved = Self {
            labels: vec![NOT_PLACED; code.label_count()],
            first: end,
            slots_named: code.parameters.iter().map(|it| it.words()).sum(),
            ..Self::default()
        };
        for (position, element) in code.elements.iter().enumerate().rev() {
            match element {
                Element::Instruction(instruction) => {
                    let unsuitable = || AssemblyError::UnsuitableOperand(position);
                    instruction.effect(constants).ok_or_else(unsuitable)?;
                    resolved.first = position;
                    let (slots, action) = (instruction.slots(), instruction.action());
                    resolved.slots_named = resolved.slots_named.max(slots.map_or(0, |it| it.end));
                    if !action.is_sequential() {
                        resolved.transfers.push(position as u32);
                        resolved.uses_subroutines |= matches!(action, Action::Jsr | Action::Ret);
                    }
                }
                Element::Label(label) => {
                    let place = resolved.labels.get_mut(label.index());
                    let free = place.filter(|place| **place == NOT_PLACED);
                    *free.ok_or(AssemblyError::MisplacedLabel(*label))? = resolved.first as u32;
                }
                Element::Line(_) | Element::Frame(_) => {}
            }
        }
        resolved.transfers.reverse();
        if resolved.first == end {
            return Err(InvalidCode::new("the method has no instruction").into());
        }
        for target in resolved.jump_targets(code).chain(code.handlers.iter().map(|it| it.target)) {
            if resolved.checked_position(target)? == end {
                return Err(AssemblyError::MisplacedLabel(target));
            }
        }
        for handler in &code.handlers {
            if resolved.checked_position(handler.start)? > resolved.checked_position(handler.end)? {
                return Err(AssemblyError::MisplacedLabel(handler.end));
            }
        }
        Ok(resolved)
    }

    /// Every place that any instruction can jump to, with repeats.
    pub fn jump_targets(&self, code: &Code) -> impl Iterator<Item = Label> {
        let jumps =
            self.transfers.iter().filter_map(|&it| code.elements[it as usize].instruction());
        jumps.flat_map(|jump| jump.targets())
    }

    /// For the label of a jump or a handler, which is known to be placed.
    #[inline]
    pub fn position(&self, label: Label) -> usize {
        self.labels[label.index()] as usize
    }

    pub fn checked_position(&self, label: Label) -> Result<usize, AssemblyError> {
        let position = self.labels.get(label.index()).filter(|&&it| it != NOT_PLACED);
        position.map(|&it| it as usize).ok_or(AssemblyError::MisplacedLabel(label))
    }
}
