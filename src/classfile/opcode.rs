//! The instruction set (§6.5): each opcode's name, what it does to control flow and to the stack.

use self::Action::{
    Branch, Compute, Exit, Goto, Increment, Jsr, Load, Ret, Shuffle, Store, Switch,
};
use super::descriptor::Kind;

pub const NOP: u8 = 0;
pub const ACONST_NULL: u8 = 1;
pub const ICONST_M1: u8 = 2;
pub const ICONST_0: u8 = 3;
pub const ICONST_5: u8 = 8;
pub const LCONST_0: u8 = 9;
pub const LCONST_1: u8 = 10;
pub const FCONST_0: u8 = 11;
pub const FCONST_2: u8 = 13;
pub const DCONST_0: u8 = 14;
pub const DCONST_1: u8 = 15;
pub const BIPUSH: u8 = 16;
pub const SIPUSH: u8 = 17;
pub const LDC: u8 = 18;
pub const LDC_W: u8 = 19;
pub const LDC2_W: u8 = 20;
pub const ILOAD: u8 = 21;
pub const ALOAD: u8 = 25;
pub const ILOAD_0: u8 = 26;
pub const ALOAD_3: u8 = 45;
pub const IALOAD: u8 = 46;
pub const AALOAD: u8 = 50;
pub const SALOAD: u8 = 53;
pub const ISTORE: u8 = 54;
pub const ASTORE: u8 = 58;
pub const ISTORE_0: u8 = 59;
pub const ASTORE_3: u8 = 78;
pub const IASTORE: u8 = 79;
pub const SASTORE: u8 = 86;
pub const POP: u8 = 87;
pub const POP2: u8 = 88;
pub const DUP: u8 = 89;
pub const DUP2_X2: u8 = 94;
pub const SWAP: u8 = 95;
pub const IADD: u8 = 96;
pub const INEG: u8 = 116;
pub const DNEG: u8 = 119;
pub const IINC: u8 = 132;
pub const I2B: u8 = 145;
pub const I2S: u8 = 147;
pub const IFEQ: u8 = 153;
pub const IFLT: u8 = 155;
pub const IFLE: u8 = 158;
pub const IF_ICMPLT: u8 = 161;
pub const IF_ICMPLE: u8 = 164;
pub const IF_ACMPEQ: u8 = 165;
pub const IF_ACMPNE: u8 = 166;
pub const GOTO: u8 = 167;
pub const JSR: u8 = 168;
pub const RET: u8 = 169;
pub const TABLESWITCH: u8 = 170;
pub const LOOKUPSWITCH: u8 = 171;
pub const ARETURN: u8 = 176;
pub const IRETURN: u8 = 172;
pub const RETURN: u8 = 177;
pub const GETSTATIC: u8 = 178;
pub const PUTSTATIC: u8 = 179;
pub const GETFIELD: u8 = 180;
pub const PUTFIELD: u8 = 181;
pub const INVOKEVIRTUAL: u8 = 182;
pub const INVOKESPECIAL: u8 = 183;
pub const INVOKESTATIC: u8 = 184;
pub const INVOKEINTERFACE: u8 = 185;
pub const INVOKEDYNAMIC: u8 = 186;
pub const NEW: u8 = 187;
pub const NEWARRAY: u8 = 188;
pub const ANEWARRAY: u8 = 189;
pub const ARRAYLENGTH: u8 = 190;
pub const ATHROW: u8 = 191;
pub const CHECKCAST: u8 = 192;
pub const INSTANCEOF: u8 = 193;
pub const MONITORENTER: u8 = 194;
pub const MONITOREXIT: u8 = 195;
pub const WIDE: u8 = 196;
pub const MULTIANEWARRAY: u8 = 197;
pub const IFNULL: u8 = 198;
pub const IFNONNULL: u8 = 199;
pub const GOTO_W: u8 = 200;
pub const JSR_W: u8 = 201;

/// The descriptor letters for the type codes of `newarray`, which start at 4.
pub(crate) const ARRAY_LETTERS: &[u8; 8] = b"ZCFDBSIJ";

/// What an instruction does, as far as dataflow is concerned.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    /// Only what its [`Effect`] says.
    Compute,
    Load,
    Store,
    Increment,
    /// Rearranges the stack: see [`shuffle`].
    Shuffle,
    /// A conditional jump.
    Branch,
    Goto,
    Switch,
    Jsr,
    Ret,
    /// A return or `athrow`.
    Exit,
}

impl Action {
    /// Whether the next instruction can run straight after this one.
    pub fn falls_through(self) -> bool {
        !matches!(self, Goto | Switch | Jsr | Ret | Exit)
    }

    /// Whether the next instruction is the only one that can run after this one.
    pub fn is_sequential(self) -> bool {
        matches!(self, Compute | Load | Store | Increment | Shuffle)
    }

    pub fn writes_local(self) -> bool {
        matches!(self, Store | Increment)
    }
}

/// What an instruction takes from the stack and leaves there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Effect {
    pub pop_values: u8,
    /// A long or a double is one value and two words.
    pub pop_words: u8,
    pub push: Kind,
}

/// How an instruction from `pop` to `swap` rearranges the words on top of the stack.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Rearrangement {
    Drop {
        words: usize,
    },
    /// Copies the top `words`, and inserts them `under` further words down.
    Duplicate {
        words: usize,
        under: usize,
    },
    Swap,
}

impl Rearrangement {
    /// How many words it takes from the stack, and how many it leaves there.
    pub const fn words(self) -> (usize, usize) {
        match self {
            Self::Drop { words } => (words, 0),
            Self::Duplicate { words, under } => (words + under, 2 * words + under),
            Self::Swap => (2, 2),
        }
    }

    /// The stack must hold the words that it takes.
    #[inline]
    pub fn apply<V: Copy>(self, stack: &mut Vec<V>) {
        let (taken, left) = self.words();
        let kept = stack.len() - taken;
        stack.resize(kept + left, stack[kept]);
        self.apply_in_place(&mut stack[kept..]);
    }

    /// `top` starts with the words that it takes, and has room for those that it leaves.
    #[inline]
    pub fn apply_in_place<V: Copy>(self, top: &mut [V]) {
        match self {
            Self::Drop { .. } => {}
            Self::Duplicate { words: 1, under: 0 } => top[1] = top[0],
            Self::Duplicate { words, under } => {
                top.copy_within(under..under + words, under + words);
                top[..under + words].rotate_right(words);
            }
            Self::Swap => top.swap(0, 1),
        }
    }
}

pub(crate) const fn shuffle(opcode: u8) -> Rearrangement {
    match opcode {
        POP | POP2 => Rearrangement::Drop { words: (opcode - POP) as usize + 1 },
        DUP..=DUP2_X2 => {
            let form = (opcode - DUP) as usize;
            Rearrangement::Duplicate { words: form / 3 + 1, under: form % 3 }
        }
        _ => Rearrangement::Swap,
    }
}

/// How many words an instruction with that effect pops, and how many it pushes.
#[inline]
pub(crate) fn stack_words(opcode: u8, effect: Effect) -> (usize, usize) {
    match opcode {
        POP..=SWAP => shuffle(opcode).words(),
        JSR => (0, 1),
        _ => (effect.pop_words.into(), effect.push.words().into()),
    }
}

/// The kind of value that a load, a store or `iinc` moves.
#[inline]
pub(crate) fn local_kind(opcode: u8) -> Kind {
    const KINDS: [Kind; 5] = [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
    match opcode {
        ILOAD..=ALOAD => KINDS[usize::from(opcode - ILOAD)],
        ISTORE..=ASTORE => KINDS[usize::from(opcode - ISTORE)],
        _ => Kind::Int,
    }
}

/// Whether the operand of the instruction, in its general form, is an index of the constant pool.
pub(crate) fn names_constant(opcode: u8) -> bool {
    matches!(opcode, LDC | GETSTATIC..=NEW | ANEWARRAY | CHECKCAST | INSTANCEOF | MULTIANEWARRAY)
}

/// The conditional jump that is taken exactly when this one is not.
pub(crate) fn negated(opcode: u8) -> u8 {
    // Opposite conditions are neighbours.
    let first = if opcode >= IFNULL { IFNULL } else { IFEQ };
    first + ((opcode - first) ^ 1)
}

/// Whether the instruction is a call, other than an `invokedynamic`.
pub(crate) fn calls_method(opcode: u8) -> bool {
    matches!(opcode, INVOKEVIRTUAL..=INVOKEINTERFACE)
}

/// Whether the instruction replaces the value on top of the stack with one of the same kind.
pub(crate) const fn keeps_operand(opcode: u8) -> bool {
    matches!(opcode, INEG..=DNEG | I2B..=I2S)
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Opcode {
    pub mnemonic: &'static str,
    pub action: Action,
    /// Without the part that the operand decides: a member's descriptor, or a constant's type.
    pub effect: Effect,
    /// The kinds of the values that `effect` pops, from the bottom up.
    pub operands: [Kind; 3],
}

/// `signature` is the types popped, `>`, and the type pushed, in descriptor letters.
const fn op(mnemonic: &'static str, action: Action, signature: &str) -> Opcode {
    let letters = signature.as_bytes();
    let mut effect = Effect { pop_values: 0, pop_words: 0, push: Kind::Void };
    let mut operands = [Kind::Void; 3];
    let mut popping = true;
    let mut i = 0;
    while i < letters.len() {
        match Kind::from_letter(letters[i]) {
            None => popping = false,
            Some(kind) if popping => {
                operands[i] = kind;
                effect.pop_values += 1;
                effect.pop_words += kind.words();
            }
            Some(kind) => effect.push = kind,
        }
        i += 1;
    }
    Opcode { mnemonic, action, effect, operands }
}

/// Indexed by opcode.
#[rustfmt::skip]
pub(crate) static OPCODES: [Opcode; 202] = [
    op("nop", Compute, ">"), op("aconst_null", Compute, ">L"), op("iconst_m1", Compute, ">I"),
    op("iconst_0", Compute, ">I"), op("iconst_1", Compute, ">I"), op("iconst_2", Compute, ">I"),
    op("iconst_3", Compute, ">I"), op("iconst_4", Compute, ">I"), op("iconst_5", Compute, ">I"),
    op("lconst_0", Compute, ">J"), op("lconst_1", Compute, ">J"), op("fconst_0", Compute, ">F"),
    op("fconst_1", Compute, ">F"), op("fconst_2", Compute, ">F"), op("dconst_0", Compute, ">D"),
    op("dconst_1", Compute, ">D"), op("bipush", Compute, ">I"), op("sipush", Compute, ">I"),
    op("ldc", Compute, ">"), op("ldc_w", Compute, ">"), op("ldc2_w", Compute, ">"),
    op("iload", Load, ">I"), op("lload", Load, ">J"), op("fload", Load, ">F"),
    op("dload", Load, ">D"), op("aload", Load, ">L"), op("iload_0", Load, ">I"),
    op("iload_1", Load, ">I"), op("iload_2", Load, ">I"), op("iload_3", Load, ">I"),
    op("lload_0", Load, ">J"), op("lload_1", Load, ">J"), op("lload_2", Load, ">J"),
    op("lload_3", Load, ">J"), op("fload_0", Load, ">F"), op("fload_1", Load, ">F"),
    op("fload_2", Load, ">F"), op("fload_3", Load, ">F"), op("dload_0", Load, ">D"),
    op("dload_1", Load, ">D"), op("dload_2", Load, ">D"), op("dload_3", Load, ">D"),
    op("aload_0", Load, ">L"), op("aload_1", Load, ">L"), op("aload_2", Load, ">L"),
    op("aload_3", Load, ">L"), op("iaload", Compute, "LI>I"), op("laload", Compute, "LI>J"),
    op("faload", Compute, "LI>F"), op("daload", Compute, "LI>D"), op("aaload", Compute, "LI>L"),
    op("baload", Compute, "LI>I"), op("caload", Compute, "LI>I"), op("saload", Compute, "LI>I"),
    op("istore", Store, "I>"), op("lstore", Store, "J>"), op("fstore", Store, "F>"),
    op("dstore", Store, "D>"), op("astore", Store, "L>"), op("istore_0", Store, "I>"),
    op("istore_1", Store, "I>"), op("istore_2", Store, "I>"), op("istore_3", Store, "I>"),
    op("lstore_0", Store, "J>"), op("lstore_1", Store, "J>"), op("lstore_2", Store, "J>"),
    op("lstore_3", Store, "J>"), op("fstore_0", Store, "F>"), op("fstore_1", Store, "F>"),
    op("fstore_2", Store, "F>"), op("fstore_3", Store, "F>"), op("dstore_0", Store, "D>"),
    op("dstore_1", Store, "D>"), op("dstore_2", Store, "D>"), op("dstore_3", Store, "D>"),
    op("astore_0", Store, "L>"), op("astore_1", Store, "L>"), op("astore_2", Store, "L>"),
    op("astore_3", Store, "L>"), op("iastore", Compute, "LII>"), op("lastore", Compute, "LIJ>"),
    op("fastore", Compute, "LIF>"), op("dastore", Compute, "LID>"), op("aastore", Compute, "LIL>"),
    op("bastore", Compute, "LII>"), op("castore", Compute, "LII>"), op("sastore", Compute, "LII>"),
    op("pop", Shuffle, ">"), op("pop2", Shuffle, ">"), op("dup", Shuffle, ">"),
    op("dup_x1", Shuffle, ">"), op("dup_x2", Shuffle, ">"), op("dup2", Shuffle, ">"),
    op("dup2_x1", Shuffle, ">"), op("dup2_x2", Shuffle, ">"), op("swap", Shuffle, ">"),
    op("iadd", Compute, "II>I"), op("ladd", Compute, "JJ>J"), op("fadd", Compute, "FF>F"),
    op("dadd", Compute, "DD>D"), op("isub", Compute, "II>I"), op("lsub", Compute, "JJ>J"),
    op("fsub", Compute, "FF>F"), op("dsub", Compute, "DD>D"), op("imul", Compute, "II>I"),
    op("lmul", Compute, "JJ>J"), op("fmul", Compute, "FF>F"), op("dmul", Compute, "DD>D"),
    op("idiv", Compute, "II>I"), op("ldiv", Compute, "JJ>J"), op("fdiv", Compute, "FF>F"),
    op("ddiv", Compute, "DD>D"), op("irem", Compute, "II>I"), op("lrem", Compute, "JJ>J"),
    op("frem", Compute, "FF>F"), op("drem", Compute, "DD>D"), op("ineg", Compute, "I>I"),
    op("lneg", Compute, "J>J"), op("fneg", Compute, "F>F"), op("dneg", Compute, "D>D"),
    op("ishl", Compute, "II>I"), op("lshl", Compute, "JI>J"), op("ishr", Compute, "II>I"),
    op("lshr", Compute, "JI>J"), op("iushr", Compute, "II>I"), op("lushr", Compute, "JI>J"),
    op("iand", Compute, "II>I"), op("land", Compute, "JJ>J"), op("ior", Compute, "II>I"),
    op("lor", Compute, "JJ>J"), op("ixor", Compute, "II>I"), op("lxor", Compute, "JJ>J"),
    op("iinc", Increment, ">"), op("i2l", Compute, "I>J"), op("i2f", Compute, "I>F"),
    op("i2d", Compute, "I>D"), op("l2i", Compute, "J>I"), op("l2f", Compute, "J>F"),
    op("l2d", Compute, "J>D"), op("f2i", Compute, "F>I"), op("f2l", Compute, "F>J"),
    op("f2d", Compute, "F>D"), op("d2i", Compute, "D>I"), op("d2l", Compute, "D>J"),
    op("d2f", Compute, "D>F"), op("i2b", Compute, "I>I"), op("i2c", Compute, "I>I"),
    op("i2s", Compute, "I>I"), op("lcmp", Compute, "JJ>I"), op("fcmpl", Compute, "FF>I"),
    op("fcmpg", Compute, "FF>I"), op("dcmpl", Compute, "DD>I"), op("dcmpg", Compute, "DD>I"),
    op("ifeq", Branch, "I>"), op("ifne", Branch, "I>"), op("iflt", Branch, "I>"),
    op("ifge", Branch, "I>"), op("ifgt", Branch, "I>"), op("ifle", Branch, "I>"),
    op("if_icmpeq", Branch, "II>"), op("if_icmpne", Branch, "II>"), op("if_icmplt", Branch, "II>"),
    op("if_icmpge", Branch, "II>"), op("if_icmpgt", Branch, "II>"), op("if_icmple", Branch, "II>"),
    op("if_acmpeq", Branch, "LL>"), op("if_acmpne", Branch, "LL>"), op("goto", Goto, ">"),
    op("jsr", Jsr, ">"), op("ret", Ret, ">"), op("tableswitch", Switch, "I>"),
    op("lookupswitch", Switch, "I>"), op("ireturn", Exit, "I>"), op("lreturn", Exit, "J>"),
    op("freturn", Exit, "F>"), op("dreturn", Exit, "D>"), op("areturn", Exit, "L>"),
    op("return", Exit, ">"), op("getstatic", Compute, ">"), op("putstatic", Compute, ">"),
    op("getfield", Compute, "L>"), op("putfield", Compute, "L>"),
    op("invokevirtual", Compute, "L>"), op("invokespecial", Compute, "L>"),
    op("invokestatic", Compute, ">"), op("invokeinterface", Compute, "L>"),
    op("invokedynamic", Compute, ">"), op("new", Compute, ">L"), op("newarray", Compute, "I>L"),
    op("anewarray", Compute, "I>L"), op("arraylength", Compute, "L>I"), op("athrow", Exit, "L>"),
    op("checkcast", Compute, "L>L"), op("instanceof", Compute, "L>I"),
    op("monitorenter", Compute, "L>"), op("monitorexit", Compute, "L>"), op("wide", Compute, ">"),
    op("multianewarray", Compute, ">L"), op("ifnull", Branch, "L>"), op("ifnonnull", Branch, "L>"),
    op("goto_w", Goto, ">"), op("jsr_w", Jsr, ">"),
];
