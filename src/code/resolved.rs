//! Checks that code hangs together, and finds where its labels are.

use super::constants::Constants;
use super::error::AssemblyError;
use super::form::{Code, Element};
use super::instruction::Instruction;
use super::label::Label;
use crate::classfile::{Action, InvalidCode};

const NOT_PLACED: u32 = u32::MAX;

/// Code in which each operand suits its opcode, and each jump and handler leads to an instruction.
/// It holds for as long as the code does not change.
#[derive(Debug, Default)]
pub(crate) struct Resolved {
    /// For each label, the position of its instruction, or the number of elements for the end.
    labels: Vec<u32>,
    /// The positions of the instructions that jump, switch, return or throw.
    pub(super) transfers: Vec<u32>,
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
        for target in resolved.entry_labels(code) {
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

    /// The instructions that jump, switch, return or throw, with their positions.
    pub fn transfers<'c>(&self, code: &'c Code) -> impl Iterator<Item = (usize, &'c Instruction)> {
        let positions = self.transfers.iter().map(|&position| position as usize);
        positions.filter_map(|position| Some((position, code.elements[position].instruction()?)))
    }

    fn entry_labels(&self, code: &Code) -> impl Iterator<Item = Label> {
        let jumps = self.transfers(code).flat_map(|(_, jump)| jump.targets());
        jumps.chain(code.handlers.iter().map(|handler| handler.target))
    }

    /// The positions to which a jump or an exception leads, with repeats.
    pub fn entry_points(&self, code: &Code) -> impl Iterator<Item = usize> {
        self.entry_labels(code).map(|label| self.position(label))
    }

    /// The positions that follow an instruction which does not fall through. One may be the end.
    pub fn after_exits(&self, code: &Code) -> impl Iterator<Item = usize> {
        let exits = self.transfers(code).filter(|(_, found)| !found.falls_through());
        exits.map(|(position, _)| code.next_instruction(position + 1))
    }

    /// Whether the code is one run of instructions that ends in a return or a throw.
    pub fn is_straight(&self, code: &Code) -> bool {
        let exits = code.instructions().next_back().is_some_and(|it| it.1.action() == Action::Exit);
        exits && self.transfers.len() == 1 && code.handlers.is_empty()
    }

    /// Whether a handler covers no instruction, which a JVM refuses.
    pub fn has_empty_handler(&self, code: &Code) -> bool {
        code.handlers.iter().any(|it| self.position(it.start) == self.position(it.end))
    }

    /// Refuses code that lacks a frame which the verifier needs (§4.10.1).
    pub fn require_frames(&self, code: &Code) -> Result<(), AssemblyError> {
        let mut needed: Vec<_> = self.entry_points(code).chain(self.after_exits(code)).collect();
        needed.sort_unstable();
        needed.dedup();
        let lacks = |&at: &usize| at < code.elements.len() && code.frame_before(at).is_none();
        needed.into_iter().find(lacks).map_or(Ok(()), |at| Err(AssemblyError::MissingFrame(at)))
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
