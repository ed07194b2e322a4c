//! The frame at each point of a method, read from top to bottom: each declared frame resets it.

use super::code::{Insn, MapFrame, Operand};
use crate::asm::lattice::type_table::TypeTable;
use crate::asm::lattice::typed::Type;
use crate::classfile::Action;
use crate::classfile::opcode::{self as op, Rearrangement};

/// Its lists hold words. That of the locals ends with the last one that was declared or stored.
#[derive(Debug)]
pub(crate) struct RunningFrame {
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
}

fn words(values: &[Type]) -> Vec<Type> {
    if !values.iter().fold(false, |any, value| any | value.is_wide()) {
        return values.to_vec();
    }
    let with_second_half =
        |&value: &Type| [value, Type::TOP].into_iter().take(1 + usize::from(value.is_wide()));
    values.iter().flat_map(with_second_half).collect()
}

impl RunningFrame {
    pub fn new(locals: &[Type], stack: &[Type]) -> Self {
        Self { locals: words(locals), stack: words(stack) }
    }

    pub fn to_map_frame(&self) -> MapFrame {
        MapFrame {
            locals: Type::values(&self.locals).collect(),
            stack: Type::values(&self.stack).collect(),
        }
    }

    /// The work of executing an instruction, for a budget.
    pub fn cost(&self, insn: &Insn) -> usize {
        match insn.operand {
            Operand::Constructor(_) => 1 + (self.locals.len() + self.stack.len()) / 8,
            Operand::Local(slot) | Operand::Increment { slot, .. } => {
                1 + (slot as usize).saturating_sub(self.locals.len()) / 8
            }
            _ => 1,
        }
    }

    /// `None` if the stack is too short, or for `jsr` and `ret`: ASM throws on these.
    pub fn execute(&mut self, insn: &Insn, types: &mut TypeTable<'_>) -> Option<()> {
        if insn.action() == Action::Shuffle {
            return self.rearrange(op::shuffle(insn.opcode));
        }
        let kept = self.stack.len().checked_sub(insn.pop_words.into())?;
        let deepest = self.stack.get(kept).copied().unwrap_or(Type::TOP);
        self.stack.truncate(kept);
        match (insn.action(), &insn.operand) {
            (Action::Jsr | Action::Ret, _) => return None,
            (Action::Store, &Operand::Local(slot)) => {
                self.store(slot as usize, deepest, insn.pop_words.into())
            }
            (_, &Operand::Increment { slot, .. }) => self.store(slot as usize, Type::INT, 1),
            (_, &Operand::Local(slot)) if insn.opcode == op::ALOAD => {
                self.stack.push(self.locals.get(slot as usize).copied().unwrap_or(Type::TOP));
            }
            (_, &Operand::Constructor(class)) => {
                let class =
                    if deepest == Type::UNINITIALIZED_THIS { types.this_class() } else { class };
                let all = self.locals.iter_mut().chain(&mut self.stack);
                all.filter(|value| **value == deepest).for_each(|value| *value = class);
            }
            _ if insn.opcode == op::AALOAD => {
                self.stack.push(if deepest == Type::NULL {
                    deepest
                } else {
                    types.lattice.deepen(deepest, -1)
                });
            }
            _ => {
                self.stack.extend(insn.result);
                self.stack
                    .extend(insn.result.filter(|result| result.is_wide()).and(Some(Type::TOP)));
            }
        }
        Some(())
    }

    fn store(&mut self, slot: usize, value: Type, words: usize) {
        self.locals.resize(self.locals.len().max(slot + words), Type::TOP);
        self.locals[slot + words - 1] = Type::TOP;
        self.locals[slot] = value;
        if let Some(split) = self.locals[..slot].last_mut().filter(|previous| previous.is_wide()) {
            *split = Type::TOP;
        }
    }

    fn rearrange(&mut self, rearrangement: Rearrangement) -> Option<()> {
        let (height, stack) = (self.stack.len(), &mut self.stack);
        match rearrangement {
            Rearrangement::Drop { words } => stack.truncate(height.checked_sub(words)?),
            Rearrangement::Duplicate { words, under } => {
                let bottom = height.checked_sub(words + under)?;
                stack.extend_from_within(height - words..);
                stack[bottom..].rotate_right(words);
            }
            Rearrangement::Swap => stack.last_chunk_mut::<2>()?.reverse(),
        }
        Some(())
    }
}
