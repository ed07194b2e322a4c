//! Takes out the stores and branches that the optimizer's first round removes. Its later runs are far
//! cheaper for it, as each store on one side of a branch makes the analyzer go over the rest again.

use super::method_node::{MethodNode, pop};
use super::reference::Reference;
use super::values::{self, Origin};
use crate::bytecode::Opcode;
use crate::classfile::{Action, opcode};
use crate::code::Element;

#[derive(Debug, Clone, Copy, Default)]
struct Uses {
    /// The `null` that the inliner stores after the last use is not counted.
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

/// Generic code has a branch for each type of array, and where the type is known, scalac keeps only
/// one of them. They are all alike, so the one for arrays of references is kept here.
pub(super) fn decide_array_tests(method: &mut MethodNode) {
    let mut decided = Vec::new();
    values::walk(method, |position, instruction, operands, _| {
        if matches!(method.reference(instruction), Reference::ArrayTest)
            && matches!(operands[0].origin, Origin::Array | Origin::TaggedArray)
        {
            decided.push(position);
        }
    });
    for position in decided {
        if let [test, rest @ ..] = &mut method.code.elements[position..]
            && let Some(Element::Instruction(branch)) =
                rest.iter_mut().find(|it| it.instruction().is_some())
            && branch.opcode == Opcode::IFEQ
        {
            (*test, branch.opcode) = (Opcode::POP.into(), Opcode::GOTO);
        }
    }
}

/// The loads stay, because they do not change the frame at any join.
pub(super) fn remove_needless_stores(method: &mut MethodNode) {
    let mut uses = vec![Uses::default(); method.code.max_locals.into()];
    // Stores and loads cancel only if they nest like brackets, with nothing else between them.
    let (mut open_stores, mut previous) = (Vec::new(), Opcode::NOP);
    values::walk(method, |_, instruction, operands, _| {
        let slot = values::slot(instruction);
        match (instruction.action(), uses.get_mut(slot)) {
            (Action::Store, Some(local)) if previous == Opcode::ACONST_NULL && local.writes > 0 => {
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
            // The boxing of an argument for the call of a literal is removed as well.
            _ if instruction.opcode == Opcode::INVOKESTATIC && operands.len() == 1 => {}
            _ => open_stores.clear(),
        }
        previous = instruction.opcode;
    });
    for instruction in method.code.instructions_mut() {
        let is_needless = uses.get(values::slot(instruction)).is_some_and(|it| it.are_needless());
        if instruction.action() == Action::Store && is_needless {
            *instruction = pop(opcode::local_kind(instruction.opcode.0));
        }
    }
}
