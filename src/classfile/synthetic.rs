//! Code that is in no class file, such as a method in the middle of a compiler's optimizer.
//!
//! It has no bytes and no constants, so it serves only analyses of its flow.

use super::opcode::{self, Effect, OPCODES};
use super::{Body, InsnId, Instruction, Kind};

impl Instruction {
    /// `slot` is the local that it names, if any. A jump gets its target from [`Body::push`].
    pub fn synthetic(opcode: u8, effect: Effect, slot: u16) -> Self {
        let action = OPCODES[usize::from(opcode)].action;
        Self { offset: 0, opcode, action, effect, operand: slot }
    }

    pub fn pop(kind: Kind) -> Self {
        let opcode = opcode::POP + u8::from(kind.words() == 2);
        Self::synthetic(opcode, OPCODES[usize::from(opcode)].effect, 0)
    }
}

impl Body {
    /// Without instructions so far.
    pub fn synthetic(parameters: Vec<Kind>, max_locals: u16, max_stack: u16) -> Self {
        let parameter_slots = parameters.iter().map(|kind| usize::from(kind.words())).sum();
        let slots_named = parameter_slots;
        Self { max_locals, max_stack, parameters, parameter_slots, slots_named, ..Self::default() }
    }

    /// `targets` are as [`Body::jump_targets`] gives them.
    pub fn push(&mut self, mut instruction: Instruction, targets: impl Iterator<Item = InsnId>) {
        if instruction.action == opcode::Action::Switch {
            let start = self.switch_targets.len();
            self.switch_targets.extend(targets);
            instruction.operand = self.switches.len() as u16;
            self.switches.push(start..self.switch_targets.len());
        } else {
            targets.for_each(|target| instruction.set_target(target));
        }
        if !instruction.action.is_sequential() {
            self.transfers.push(self.end());
        }
        self.slots_named = self.slots_named.max(instruction.slots().map_or(0, |slots| slots.end));
        self.writes += u32::from(instruction.action.writes_local());
        self.instructions.push(instruction);
    }
}
