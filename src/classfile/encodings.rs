//! How each opcode is encoded, as a table: the decoder then needs no branch for each opcode,
//! which a processor cannot predict.

use super::body::Instruction;
use super::descriptor::Kind;
use super::opcode::{self as op, Action, Effect, OPCODES};
use super::summary::{Summary, part, role};

/// Aligned, so that finding one takes a shift and it lies in one cache line.
#[derive(Debug, Clone, Copy)]
#[repr(align(32))]
pub(super) struct Encoding {
    /// In its general form, with any slot that the opcode implies as the operand.
    pub instruction: Instruction,
    /// 0 if it varies or the instruction is rare, and so left to the general parser.
    pub length: u8,
    /// What its constant must be, and which parts of that constant's summary add to the effect. With
    /// a length of 0, no constant fits.
    pub role: u8,
    pub parts: u32,
    /// The effect of `instruction` alone, to which those parts are added.
    pub summary: Summary,
    /// Shifts the two bytes after the opcode down to the operand: 0, 8, or 16 to leave nothing.
    pub shift: u8,
    /// How many slots the instruction names.
    pub slot_words: u8,
    /// All ones if the operand is a constant, or a slot; otherwise 0.
    pub if_constant: u16,
    pub if_slot: u16,
    /// 0 if the instruction writes its slot; otherwise all ones.
    pub unless_written: u16,
    /// Two counters that the decoder adds up in one step. The low half is 1 if the instruction writes
    /// its slot, and the high half is 1 if it names a long or a double.
    pub uses: u32,
}

impl Encoding {
    /// From the two bytes after the opcode.
    #[inline]
    pub fn operand(&self, next: [u8; 2]) -> u16 {
        self.instruction.operand | (u32::from(u16::from_be_bytes(next)) >> self.shift) as u16
    }
}

const _: () = assert!(size_of::<Encoding>() == 32);

/// Indexed by the first byte of an instruction.
pub(super) static ENCODINGS: [Encoding; 256] = {
    let mut encodings = [encoding(op::WIDE); 256];
    let mut opcode = 0;
    while opcode < OPCODES.len() {
        encodings[opcode] = encoding(opcode as u8);
        opcode += 1;
    }
    encodings
};

/// Whether an instruction in its general form is no more than its opcode.
#[inline]
pub(crate) fn is_one_byte(opcode: u8) -> bool {
    ENCODINGS[usize::from(opcode)].length == 1
}

/// The effect of an instruction that names a constant. `summary` is given the role that the
/// constant must have. `None` if it does not have it, or the instruction names none.
#[inline]
pub(crate) fn effect_with(
    opcode: u8,
    summary: impl FnOnce(u8) -> Option<Summary>,
) -> Option<Effect> {
    let encoding = &ENCODINGS[usize::from(opcode)];
    let summary =
        summary(encoding.role).filter(|it| encoding.role != role::NONE && it.has(encoding.role))?;
    Some(summary.added_to(encoding.summary, encoding.parts))
}

const fn encoding(raw: u8) -> Encoding {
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
    let (role, parts) = match raw {
        op::LDC..=op::LDC2_W => (role::LOADABLE, part::PUSH),
        op::NEW | op::ANEWARRAY | op::CHECKCAST | op::INSTANCEOF => (role::CLASS, 0),
        op::GETSTATIC | op::GETFIELD => (role::FIELD, part::PUSH),
        op::PUTSTATIC | op::PUTFIELD => (role::FIELD, part::POPS),
        op::INVOKESTATIC => (role::METHOD, part::POPS | part::PUSH),
        op::INVOKEDYNAMIC => (role::CALL_SITE, part::POPS | part::PUSH),
        op::INVOKEVIRTUAL..=op::INVOKEINTERFACE => (role::INSTANCE_METHOD, part::POPS | part::PUSH),
        _ => (role::NONE, 0),
    };
    let is_jump = matches!(raw, op::IFEQ..=op::JSR | op::IFNULL | op::IFNONNULL);
    let (length, operand_bytes) = match raw {
        op::ILOAD..=op::ALOAD | op::ISTORE..=op::ASTORE | op::RET | op::LDC => (2, 1),
        op::IINC => (3, 1),
        op::BIPUSH => (2, 0),
        op::SIPUSH => (3, 0),
        op::INVOKEINTERFACE | op::INVOKEDYNAMIC => (5, 2),
        op::TABLESWITCH | op::LOOKUPSWITCH | op::NEWARRAY | op::MULTIANEWARRAY => (0, 0),
        op::WIDE | op::GOTO_W | op::JSR_W => (0, 0),
        _ if is_jump || role != role::NONE => (3, 2),
        _ => (1, 0),
    };
    let op::Opcode { action, effect, .. } = OPCODES[opcode as usize];
    let slot_words = match action {
        Action::Load => effect.push.words(),
        Action::Store => effect.pop_words,
        Action::Increment | Action::Ret => Kind::Int.words(),
        _ => 0,
    };
    let writes = matches!(action, Action::Store | Action::Increment);
    Encoding {
        instruction: Instruction { offset: 0, opcode, action, effect, operand: slot as u16 },
        length,
        role: if length == 0 { 0 } else { role },
        parts,
        summary: Summary::new(effect, 0),
        shift: 16 - 8 * operand_bytes,
        slot_words,
        if_constant: mask(role != role::NONE),
        if_slot: mask(slot_words > 0),
        unless_written: mask(!writes),
        uses: writes as u32 | ((slot_words == 2) as u32) << 16,
    }
}

const fn mask(is_set: bool) -> u16 {
    if is_set { u16::MAX } else { 0 }
}
