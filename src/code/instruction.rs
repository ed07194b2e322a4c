//! An instruction with labels and symbols for operands, and its encodings (§6.5).

use super::constants::Constants;
use super::entry::{Entry, Symbol};
use super::label::Label;
use crate::bytecode::Opcode;
use crate::classfile::opcode::{self as op, Effect, OPCODES};
use crate::classfile::pool::tag;
use crate::classfile::{Action, Kind, encodings};

/// One instruction. The assembler chooses among its encodings, such as `iload_1` and `wide iload`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Instruction {
    /// What it does.
    pub opcode: Opcode,
    /// What it does that to. The assembler refuses an operand that does not suit the opcode.
    pub operand: Operand,
    /// The assembler takes the shortest encoding of at least so many bytes. This is 0 unless the
    /// instruction was read from a longer encoding than it needs, so that unchanged code keeps its offsets.
    pub min_length: u8,
}

/// The operand of an [`Instruction`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Operand {
    /// The opcode says it all, as with `iadd` and `iconst_1`.
    None,
    /// The slot of a load, a store or `ret`.
    Local(u16),
    /// The slot of an `iinc`, and how much it adds.
    Increment(u16, i16),
    /// The number of `bipush` or `sipush`, or the type code of `newarray`, such as 10 for `int`.
    Immediate(i16),
    /// The constant of `ldc`, a field, a method, a call site or a class.
    Constant(Symbol),
    /// The array class of `multianewarray`, and how many lengths it takes from the stack.
    Dimensions(Symbol, u8),
    /// Where a conditional jump, `goto` or `jsr` leads.
    Target(Label),
    /// The cases of either kind of switch.
    Switch(Box<Switch>),
}

/// The operand of a `tableswitch` or a `lookupswitch`.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Switch {
    /// Where other values lead.
    pub default: Label,
    /// Each value with its target. The values rise, and in a `tableswitch` they rise by one.
    pub cases: Vec<(i32, Label)>,
}

impl From<Symbol> for Operand {
    fn from(constant: Symbol) -> Self {
        Self::Constant(constant)
    }
}

impl From<Label> for Operand {
    fn from(target: Label) -> Self {
        Self::Target(target)
    }
}

impl From<Opcode> for Instruction {
    fn from(opcode: Opcode) -> Self {
        Self::new(opcode, Operand::None)
    }
}

impl Instruction {
    /// A [`Symbol`] or a [`Label`] serves as an operand. For none, use `opcode.into()`.
    pub fn new(opcode: Opcode, operand: impl Into<Operand>) -> Self {
        Self { opcode, operand: operand.into(), min_length: 0 }
    }

    /// The shortest instruction that pushes an `int`.
    pub fn int(value: i32, constants: &mut Constants<'_>) -> Self {
        match i16::try_from(value) {
            Ok(small @ -1..=5) => Opcode((i16::from(op::ICONST_0) + small) as u8).into(),
            Ok(byte @ -128..=127) => Self::new(Opcode::BIPUSH, Operand::Immediate(byte)),
            Ok(short) => Self::new(Opcode::SIPUSH, Operand::Immediate(short)),
            Err(_) => Self::new(Opcode::LDC, constants.add(Entry::Int(value))),
        }
    }

    /// A switch over cases in any order: a `tableswitch` if their values have no gap.
    pub fn switch(mut cases: Vec<(i32, Label)>, default: Label) -> Self {
        cases.sort_by_key(|&(value, _)| value);
        let is_dense = !cases.is_empty() && rises(&cases, true);
        let opcode = if is_dense { Opcode::TABLESWITCH } else { Opcode::LOOKUPSWITCH };
        Self::new(opcode, Operand::Switch(Box::new(Switch { default, cases })))
    }

    /// Where it can jump to: for a switch, the default and then each case.
    pub fn targets(&self) -> impl DoubleEndedIterator<Item = Label> {
        let (first, cases) = match &self.operand {
            Operand::Target(target) => (Some(*target), &[][..]),
            Operand::Switch(switch) => (Some(switch.default), &switch.cases[..]),
            _ => (None, &[][..]),
        };
        first.into_iter().chain(cases.iter().map(|&(_, target)| target))
    }

    /// Replaces each of its [targets](Self::targets), in that order.
    pub fn retarget(&mut self, mut replace: impl FnMut(Label) -> Label) {
        match &mut self.operand {
            Operand::Target(target) => *target = replace(*target),
            Operand::Switch(switch) => {
                switch.default = replace(switch.default);
                switch.cases.iter_mut().for_each(|(_, target)| *target = replace(*target));
            }
            _ => {}
        }
    }

    /// Whether the next instruction can run straight after this one. After a `jsr` it cannot.
    pub fn falls_through(&self) -> bool {
        self.action().falls_through()
    }

    /// The local slots that it reads or writes: two for a `long` or a `double`.
    pub fn slots(&self) -> Option<std::ops::Range<usize>> {
        let (Operand::Local(slot) | Operand::Increment(slot, _)) = self.operand else {
            return None;
        };
        Some(slot.into()..usize::from(slot) + usize::from(op::local_kind(self.opcode.0).words()))
    }

    /// The constant that it names.
    pub fn constant(&self) -> Option<Symbol> {
        match self.operand {
            Operand::Constant(symbol) | Operand::Dimensions(symbol, _) => Some(symbol),
            _ => None,
        }
    }

    /// How many words it takes from the stack, and how many it then leaves there. A `long` or a
    /// `double` is two, and `dup` takes one. `None` if the operand does not suit the opcode.
    pub fn stack_words(&self, constants: &Constants<'_>) -> Option<(usize, usize)> {
        Some(op::stack_words(self.opcode.0, self.effect(constants)?))
    }

    pub(crate) fn action(&self) -> Action {
        OPCODES[usize::from(self.opcode.0)].action
    }

    /// `None` if the operand does not suit the opcode.
    #[inline]
    pub(crate) fn effect(&self, constants: &Constants<'_>) -> Option<Effect> {
        let opcode = self.opcode.0;
        let op::Opcode { action, effect, .. } = OPCODES[usize::from(opcode)];
        let suits = match self.operand {
            Operand::None => encodings::is_one_byte(opcode),
            Operand::Local(_) => matches!(action, Action::Load | Action::Store | Action::Ret),
            Operand::Increment(..) => action == Action::Increment,
            Operand::Immediate(value) => {
                matches!(
                    (opcode, value),
                    (op::BIPUSH, -128..=127) | (op::SIPUSH, _) | (op::NEWARRAY, 4..=11)
                )
            }
            Operand::Constant(symbol) => {
                return encodings::effect_with(opcode, |role| constants.summary(symbol, role));
            }
            Operand::Dimensions(class, lengths) => {
                let suits = opcode == op::MULTIANEWARRAY && constants.tag(class) == tag::CLASS;
                let (pop_values, pop_words) = (lengths, lengths);
                return suits.then_some(Effect { pop_values, pop_words, push: Kind::Reference });
            }
            Operand::Target(_) => matches!(action, Action::Branch | Action::Goto | Action::Jsr),
            Operand::Switch(_) => action == Action::Switch,
        };
        suits.then_some(effect)
    }

    /// Its length at `offset`, if it is no jump past 32 KB. `fits_ldc` says whether the constant
    /// of an `ldc` is of one word and has an index below 256; it is asked about no other.
    #[inline]
    pub(crate) fn length(&self, offset: u32, fits_ldc: impl FnOnce(Symbol) -> bool) -> u32 {
        let (opcode, least) = (self.opcode.0, self.min_length);
        match self.operand {
            Operand::None => 1,
            Operand::Local(0..4) if opcode != op::RET && least <= 1 => 1,
            Operand::Local(0..256) if least <= 2 => 2,
            Operand::Local(_) | Operand::Dimensions(..) => 4,
            Operand::Increment(0..256, -128..=127) if least <= 3 => 3,
            Operand::Increment(..) => 6,
            Operand::Immediate(_) => 2 + u32::from(opcode == op::SIPUSH),
            Operand::Constant(symbol) => match opcode {
                op::LDC if fits_ldc(symbol) && least <= 2 => 2,
                op::INVOKEINTERFACE | op::INVOKEDYNAMIC => 5,
                _ => 3,
            },
            Operand::Target(_) if least > 3 && self.action() != Action::Branch => 5,
            Operand::Target(_) => 3,
            Operand::Switch(ref switch) => {
                let (head, case) = if opcode == op::TABLESWITCH { (12, 4) } else { (8, 8) };
                let bytes = switch.cases.len().saturating_mul(case).saturating_add(head);
                (4 - offset % 4).saturating_add(bytes.try_into().unwrap_or(u32::MAX))
            }
        }
    }
}

/// Whether each value is higher than the one before, and if `by_one`, only just.
pub(super) fn rises(cases: &[(i32, Label)], by_one: bool) -> bool {
    cases.is_sorted_by(|&(low, _), &(high, _)| low < high && (!by_one || low + 1 == high))
}
