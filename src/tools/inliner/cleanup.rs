//! Takes out the stores and branches that the optimizer's first round removes. Its later runs are far
//! cheaper for it, as each store on one side of a branch makes the analyzer go over the rest again.

use super::draft::{Draft, Operand, Step};
use super::values::{self, Origin};
use crate::classfile::{Action, Instruction, opcode};

#[derive(Debug, Clone, Copy, Default)]
struct Uses {
    /// Not counting the inliner's `null` after the last use.
    writes: u32,
    reads: u32,
    /// Whether the last write so far copies a local, or keeps a function literal.
    is_copy: bool,
    /// Whether the last read so far takes the value straight from a write.
    could_stay_on_stack: bool,
}

impl Uses {
    fn are_needless(self) -> bool {
        let is_passed_on = self.reads == 1 && self.could_stay_on_stack;
        self.reads == 0 || self.writes == 1 && (self.is_copy || is_passed_on)
    }
}

/// Generic code has a branch for each type of array, and a known type leaves one. They are all alike, so
/// that for references stands for it.
pub(super) fn decide_array_tests(draft: &mut Draft) {
    let mut decided = Vec::new();
    values::walk(draft, |index, step, operands, _| {
        if matches!(step.operand, Operand::ArrayTest)
            && matches!(operands[0].origin, Origin::Array | Origin::TaggedArray)
        {
            decided.push(index);
        }
    });
    for index in decided {
        if let [test, branch, ..] = &mut draft.code.steps[index..]
            && branch.instruction.opcode == opcode::IFEQ
        {
            *test = Step { before: test.before, ..Step::plain(opcode::POP) };
            branch.instruction = Instruction::plain(opcode::GOTO);
        }
    }
}

/// The loads stay, as they bring no news to a join.
pub(super) fn remove_needless_stores(draft: &mut Draft) {
    let mut uses = vec![Uses::default(); draft.max_locals.into()];
    // Stores and loads cancel only if they nest like brackets, with nothing else between them.
    let (mut open_stores, mut previous) = (Vec::new(), opcode::NOP);
    values::walk(draft, |_, Step { instruction, .. }, operands, _| {
        let slot = instruction.slot();
        match (instruction.action, uses.get_mut(slot)) {
            (Action::Store, Some(local)) if previous == opcode::ACONST_NULL && local.writes > 0 => {
            }
            (Action::Store, Some(local)) => {
                let value = operands[0];
                local.is_copy = value.local.is_some() || matches!(value.origin, Origin::Closure(_));
                local.writes += 1;
                open_stores.push(slot);
            }
            (Action::Load, Some(local)) => {
                local.reads += 1;
                local.could_stay_on_stack = open_stores.pop() == Some(slot);
                if !local.could_stay_on_stack {
                    open_stores.clear();
                }
            }
            (Action::Increment, Some(local)) => local.writes += 2,
            (Action::Shuffle, _) => {}
            // Boxing for the call of a literal goes as well.
            _ if instruction.opcode == opcode::INVOKESTATIC && operands.len() == 1 => {}
            _ => open_stores.clear(),
        }
        previous = instruction.opcode;
    });
    for Step { instruction, .. } in &mut draft.code.steps {
        let is_needless = |slot: usize| uses.get(slot).is_some_and(|local| local.are_needless());
        if instruction.action == Action::Store && is_needless(instruction.slot()) {
            *instruction = Instruction::pop(instruction.local_kind());
        }
    }
}
