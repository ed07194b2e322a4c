//! The values at one place in a method.

use crate::bytecode::Instruction;
use crate::classfile::{Action, opcode};

/// What an [`Analysis`](super::Analysis) knows at one place.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct State<V> {
    /// Usually a value for each local slot, but it can be any facts. There must be as many of them
    /// everywhere as at the start.
    pub locals: Box<[V]>,
    /// A value for each word of the stack, from the bottom up. Paths that meet must agree on its
    /// height. An analysis that does not care about the stack leaves it empty.
    pub stack: Vec<V>,
}

impl<V: Copy> State<V> {
    /// A state with an empty stack.
    pub fn new(locals: Vec<V>) -> Self {
        Self { locals: locals.into(), stack: Vec::new() }
    }

    /// Moves values as the instruction does, for a forward analysis with a value for each slot and
    /// each word of the stack.
    ///
    /// Loads, stores, `dup` and its kin copy values. Any other instruction pops its operands and
    /// pushes `result`, twice for a `long` or a `double`; `iinc` stores it. `result` also stands in
    /// for whatever is missing from the stack or the locals in invalid code.
    pub fn execute(&mut self, instruction: Instruction<'_>, result: V) {
        let (decoded, Self { locals, stack }) = (instruction.decoded(), self);
        let pops = instruction.pops();
        while stack.len() < pops {
            stack.insert(0, result);
        }
        match decoded.action {
            Action::Shuffle => opcode::shuffle(decoded.opcode).apply(stack),
            Action::Load => {
                stack.extend(
                    instruction.reads().map(|slot| locals.get(slot).copied().unwrap_or(result)),
                );
            }
            _ => {
                let mut operands = stack.drain(stack.len() - pops..);
                for local in locals.get_mut(instruction.writes()).unwrap_or_default() {
                    *local = operands.next().unwrap_or(result);
                }
                drop(operands);
                stack.resize(stack.len() + instruction.pushes(), result);
            }
        }
    }
}
