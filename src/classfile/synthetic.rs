//! Code that is in no class file, such as a method in the middle of a compiler's optimizer.
//!
//! It has no bytes and no constants, so it serves only analyses of its flow.

use super::opcode::{self, Effect, OPCODES};
use super::{Body, InsnId, Instruction, Kind};

impl Instruction {
    /// One that needs no constant. A jump gets its target from [`Body::push`].
    pub fn plain(opcode: u8) -> Self {
        let opcode::Opcode { action, effect, .. } = OPCODES[usize::from(opcode)];
        Self { offset: 0, opcode, action, effect, operand: 0 }
    }

    /// `first` is `iload` or `istore`.
    pub fn local(first: u8, kind: Kind, slot: u16) -> Self {
        let variant = match kind {
            Kind::Void | Kind::Int => 0,
            Kind::Long => 1,
            Kind::Float => 2,
            Kind::Double => 3,
            Kind::Reference => 4,
        };
        Self { operand: slot, ..Self::plain(first + variant) }
    }

    pub fn pop(kind: Kind) -> Self {
        Self::plain(opcode::POP + u8::from(kind.words() == 2))
    }

    /// The call of a static method. It takes at most 255 words, as in a class file.
    pub fn call(parameters: &[Kind], push: Kind) -> Self {
        let pop_words = parameters.iter().map(|kind| kind.words()).fold(0, u8::saturating_add);
        let effect = Effect { pop_values: parameters.len() as u8, pop_words, push };
        Self { effect, ..Self::plain(opcode::INVOKESTATIC) }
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
