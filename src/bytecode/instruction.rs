//! One instruction, and what it does to the locals and the stack.

use std::fmt;
use std::ops::Range;

use super::opcode::Opcode;
use super::operand::{self, Operand};
use crate::classfile::constant::Constants;
use crate::classfile::{self, Action, Body, InsnId, Pool};

/// An instruction of some [`Code`](super::Code). Displays as `aload 3`.
#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub(super) body: &'a Body,
    pub(super) pool: &'a Pool<'a>,
    pub(super) line: Option<u16>,
    pub(super) id: InsnId,
}

impl<'a> Instruction<'a> {
    /// Where it starts in the method's code, as `javap -c` shows it.
    pub fn offset(self) -> u32 {
        self.decoded().offset.into()
    }

    /// What it does.
    pub fn opcode(self) -> Opcode {
        Opcode(self.decoded().opcode)
    }

    /// What it does that to, also where the opcode implies it, as in `iload_0` and `iconst_1`.
    pub fn operand(self) -> Operand<'a> {
        // `Code::of` has checked every reference.
        operand::resolve(self.body, self.id, Constants::of(self.pool)).unwrap_or(Operand::None)
    }

    /// Its line in the source, if the class has a table of lines.
    pub fn line(self) -> Option<u16> {
        self.line
    }

    /// Its encoding in the class file.
    pub fn bytes(self) -> &'a [u8] {
        self.body.bytes_of(self.id)
    }

    /// The local slots that it reads, as a load, `iinc` or `ret`: two for a `long` or a `double`,
    /// and none for any other instruction.
    pub fn reads(self) -> Range<usize> {
        let decoded = self.decoded();
        decoded.slots().filter(|_| decoded.action != Action::Store).unwrap_or_default()
    }

    /// The local slots that it writes, as a store or `iinc`.
    pub fn writes(self) -> Range<usize> {
        let decoded = self.decoded();
        decoded.slots().filter(|_| decoded.action.writes_local()).unwrap_or_default()
    }

    /// How many words it takes from the stack. A `long` or a `double` is two, and `dup` takes one.
    pub fn pops(self) -> usize {
        self.stack_words().0
    }

    /// How many words it then leaves on the stack. `dup` leaves two.
    pub fn pushes(self) -> usize {
        self.stack_words().1
    }

    fn stack_words(self) -> (usize, usize) {
        self.decoded().stack_words()
    }

    pub(crate) fn decoded(self) -> &'a classfile::Instruction {
        &self.body[self.id]
    }
}

impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let opcode = self.opcode();
        match self.operand() {
            Operand::None => opcode.fmt(f),
            _ if opcode <= Opcode::DCONST_1 => opcode.fmt(f),
            operand => f.pad(&format!("{opcode} {operand}")),
        }
    }
}

impl fmt::Debug for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {self}", self.offset())
    }
}
