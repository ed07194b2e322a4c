//! The code that is added around the original instructions, before it has a place in a method.

use super::liveness::State;
use super::signature::{KINDS, Names, kind_index};
use crate::bytecode::Opcode;
use crate::code::{Instruction, Label, Operand, Symbol, Type};

/// The operands of `newarray` for the primitive [`KINDS`] (§6.5).
const ARRAY_CODES: [i16; 4] = [10, 11, 6, 7];
const CALL_BYTES: u32 = 3;

pub(super) enum Step {
    Instruction(Instruction),
    /// A place that a jump leads to, and its frame.
    Place(Label, State),
    /// The call of the part.
    Call,
    /// An `athrow` that leads straight to the handler of this row.
    Rethrow(usize),
}

#[derive(Default)]
pub(super) struct Glue {
    pub steps: Vec<Step>,
}

/// The opcode for a value of this type, among five that start with the one for an int.
fn for_kind(first: Opcode, value: Type) -> Opcode {
    Opcode(first.0 + kind_index(value) as u8)
}

impl Glue {
    pub fn push(&mut self, instruction: impl Into<Instruction>) {
        self.steps.push(Step::Instruction(instruction.into()));
    }

    pub fn jump(&mut self, opcode: Opcode, target: Label) {
        self.push(Instruction::new(opcode, target));
    }

    pub fn place(&mut self, label: Label, state: State) {
        self.steps.push(Step::Place(label, state));
    }

    pub fn load(&mut self, slot: usize, value: Type) {
        self.push(Instruction::new(for_kind(Opcode::ILOAD, value), Operand::Local(slot as u16)));
    }

    pub fn store(&mut self, slot: usize, value: Type) {
        self.push(Instruction::new(for_kind(Opcode::ISTORE, value), Operand::Local(slot as u16)));
    }

    /// Lets go of the object that a slot may hold.
    pub fn clear(&mut self, slot: usize) {
        self.push(Opcode::ACONST_NULL);
        self.store(slot, Type::Null);
    }

    pub fn cast(&mut self, class: Option<Symbol>) {
        class.inspect(|&class| self.push(Instruction::new(Opcode::CHECKCAST, class)));
    }

    pub fn pop(&mut self, value: Type) {
        self.push(if value.words() == 2 { Opcode::POP2 } else { Opcode::POP });
    }

    pub fn zero(&mut self, value: Type) {
        let zeros = [
            Opcode::ICONST_0,
            Opcode::LCONST_0,
            Opcode::FCONST_0,
            Opcode::DCONST_0,
            Opcode::ACONST_NULL,
        ];
        self.push(zeros[kind_index(value)]);
    }

    /// For a number that fits a `short`.
    pub fn int(&mut self, number: usize) {
        self.push(match number {
            0..=5 => Opcode(Opcode::ICONST_0.0 + number as u8).into(),
            6..=127 => Instruction::new(Opcode::BIPUSH, Operand::Immediate(number as i16)),
            _ => Instruction::new(Opcode::SIPUSH, Operand::Immediate(number as i16)),
        });
    }

    pub fn give_back(&mut self, value: Option<Type>) {
        self.push(value.map_or(Opcode::RETURN, |value| for_kind(Opcode::IRETURN, value)));
    }

    /// For the nth of [`KINDS`].
    pub fn new_carrier(&mut self, kind: usize, length: usize, names: &Names) {
        self.int(length);
        self.push(match ARRAY_CODES.get(kind) {
            Some(&code) => Instruction::new(Opcode::NEWARRAY, Operand::Immediate(code)),
            None => Instruction::new(Opcode::ANEWARRAY, names.object),
        });
    }

    /// Pushes the carrier for such a value, given the slots of the carriers, and an index in it.
    pub fn cell(&mut self, carriers: &[usize; KINDS.len()], value: Type, index: usize) {
        self.load(carriers[kind_index(value)], Type::Null);
        self.int(index);
    }

    pub fn read_cell(&mut self, value: Type) {
        self.push(for_kind(Opcode::IALOAD, value));
    }

    pub fn write_cell(&mut self, value: Type) {
        self.push(for_kind(Opcode::IASTORE, value));
    }

    /// Takes an int, which is one of the numbers of `cases`, and goes to its label. The first must be placed next.
    pub fn choose(&mut self, cases: &[(usize, Label)]) {
        match *cases {
            [] | [_] => self.push(Opcode::POP),
            [(0, _), (_, other)] => self.jump(Opcode::IFNE, other),
            [_, (0, other)] => self.jump(Opcode::IFEQ, other),
            [(_, first), ..] => {
                let mut cases: Vec<_> =
                    cases.iter().map(|&(number, label)| (number as i32, label)).collect();
                cases.sort_unstable();
                // The highest is the default, which keeps the others dense.
                let last = cases.pop().map_or(first, |case| case.1);
                self.push(Instruction::switch(cases, last));
            }
        }
    }

    /// At most so many bytes.
    pub fn length(&self) -> u32 {
        let lengths = self.steps.iter().map(|step| match step {
            Step::Instruction(instruction) => instruction.length(0, |_| false),
            Step::Call => CALL_BYTES,
            Step::Rethrow(_) => 1,
            Step::Place(..) => 0,
        });
        lengths.sum()
    }
}
