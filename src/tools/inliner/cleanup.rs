//! Takes out the stores that the optimizer's first round removes. Its later runs are far cheaper
//! for it, as each store on one side of a branch makes the analyzer go over the rest again.

use super::draft::{Draft, Step};
use super::values::{self, Origin};
use crate::classfile::{Action, opcode};

#[derive(Debug, Clone, Copy, Default)]
struct Uses {
    /// Not counting the inliner's `null` after the last use.
    writes: u32,
    reads: u32,
    /// Whether the last write so far copies a local, or keeps a function literal.
    is_copy: bool,
    /// The run of loads, stores and pops in which the last write is, and that of the last read.
    written_in: usize,
    read_in: usize,
}

impl Uses {
    fn are_needless(self) -> bool {
        let could_stay_on_stack = self.reads == 1 && self.written_in == self.read_in;
        self.reads == 0 || self.writes == 1 && (self.is_copy || could_stay_on_stack)
    }
}

/// The loads stay, as they bring no news to a join.
pub(super) fn remove_needless_stores(draft: &mut Draft) {
    let mut uses = vec![Uses::default(); draft.max_locals.into()];
    let (mut run, mut previous) = (0, opcode::NOP);
    values::walk(draft, |_, Step { instruction, .. }, operands, _| {
        match (instruction.action, uses.get_mut(instruction.slot())) {
            (Action::Store, Some(local)) if previous == opcode::ACONST_NULL && local.writes > 0 => {
            }
            (Action::Store, Some(local)) => {
                let value = operands[0];
                local.is_copy = value.local.is_some() || matches!(value.origin, Origin::Closure(_));
                (local.writes, local.written_in) = (local.writes + 1, run);
            }
            (Action::Load, Some(local)) => (local.reads, local.read_in) = (local.reads + 1, run),
            (Action::Increment, Some(local)) => local.writes += 2,
            (Action::Shuffle, _) => {}
            // Boxing for the call of a literal goes as well.
            _ if instruction.opcode == opcode::INVOKESTATIC && operands.len() == 1 => {}
            _ => run += 1,
        }
        previous = instruction.opcode;
    });
    for Step { instruction, .. } in &mut draft.code.steps {
        let is_needless = |slot: usize| uses.get(slot).is_some_and(|local| local.are_needless());
        if instruction.action == Action::Store && is_needless(instruction.slot()) {
            *instruction = Step::pop(instruction.local_kind()).instruction;
        }
    }
}
