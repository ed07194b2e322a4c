//! How each opcode is encoded, as a table: the decoder then needs no branch for each opcode,
//! which a processor cannot predict.

use super::opcode::{self as op, Action, OPCODES};
use super::{Instruction, Kind};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operand {
    /// None, or one that needs no check.
    Plain,
    Jump,
    Loadable,
    Class,
    Member,
    /// Of varying length or rare, and left to the general parser.
    Irregular,
}

/// Aligned, so that finding one takes a shift and it lies in one cache line.
#[derive(Debug, Clone, Copy)]
#[repr(align(16))]
pub(super) struct Form {
    /// In its general form, with any slot that the opcode implies as the operand.
    pub instruction: Instruction,
    pub length: u8,
    pub operand: Operand,
    /// Shifts the two bytes after the opcode down to the operand: 0, 8, or 16 to leave nothing.
    pub shift: u8,
    /// How many slots the instruction names.
    pub slot_words: u8,
}

/// Indexed by the first byte of an instruction.
pub(super) static FORMS: [Form; 256] = {
    let mut forms = [form(op::WIDE); 256];
    let mut opcode = 0;
    while opcode < OPCODES.len() {
        forms[opcode] = form(opcode as u8);
        opcode += 1;
    }
    forms
};

const fn form(raw: u8) -> Form {
    let (opcode, slot) = match raw {
        op::ILOAD_0..=op::ALOAD_3 => (op::ILOAD + (raw - op::ILOAD_0) / 4, (raw - op::ILOAD_0) % 4),
        op::ISTORE_0..=op::ASTORE_3 => {
            (op::ISTORE + (raw - op::ISTORE_0) / 4, (raw - op::ISTORE_0) % 4)
        }
        op::LDC_W | op::LDC2_W => (op::LDC, 0),
        op::GOTO_W => (op::GOTO, 0),
        op::JSR_W => (op::JSR, 0),
        _ => (raw, 0),
    };
    let (operand, length, operand_bytes) = match raw {
        op::ILOAD..=op::ALOAD | op::ISTORE..=op::ASTORE | op::RET => (Operand::Plain, 2, 1),
        op::IINC => (Operand::Plain, 3, 1),
        op::BIPUSH => (Operand::Plain, 2, 0),
        op::SIPUSH => (Operand::Plain, 3, 0),
        op::IFEQ..=op::JSR | op::IFNULL | op::IFNONNULL => (Operand::Jump, 3, 2),
        op::LDC => (Operand::Loadable, 2, 1),
        op::LDC_W | op::LDC2_W => (Operand::Loadable, 3, 2),
        op::NEW | op::ANEWARRAY | op::CHECKCAST | op::INSTANCEOF => (Operand::Class, 3, 2),
        op::GETSTATIC..=op::INVOKESTATIC => (Operand::Member, 3, 2),
        op::INVOKEINTERFACE | op::INVOKEDYNAMIC => (Operand::Member, 5, 2),
        op::TABLESWITCH | op::LOOKUPSWITCH | op::NEWARRAY | op::MULTIANEWARRAY => {
            (Operand::Irregular, 0, 0)
        }
        op::WIDE | op::GOTO_W | op::JSR_W => (Operand::Irregular, 0, 0),
        _ => (Operand::Plain, 1, 0),
    };
    let op::Opcode { action, effect, .. } = OPCODES[opcode as usize];
    Form {
        instruction: Instruction { offset: 0, opcode, action, effect, operand: slot as u16 },
        length,
        operand,
        shift: 16 - 8 * operand_bytes,
        slot_words: match action {
            Action::Load => effect.push.words(),
            Action::Store => effect.pop_words,
            Action::Increment | Action::Ret => Kind::Int.words(),
            _ => 0,
        },
    }
}
