//! A method as a `MethodVisitor` is given it: instructions without offsets, labels, lines and frames.

use std::rc::Rc;

use super::symbols::Symbol;
use crate::asm::lattice::typed::Type;
use crate::classfile::Action;
use crate::classfile::opcode::{self as op, OPCODES};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Label(pub u32);

impl Label {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An entry of a stack map, spelled out. A long or a double is one element.
#[derive(Debug, Clone, Default)]
pub(crate) struct MapFrame {
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
}

#[derive(Debug, Clone)]
pub(crate) enum Node {
    Label(Label),
    /// A line starts at the last label.
    Line(u16),
    Frame(Rc<MapFrame>),
    /// Where the second pass is to work out a frame.
    MissingFrame,
    Insn(Insn),
}

#[derive(Debug, Clone)]
pub(crate) struct Insn {
    /// In its general form, as in [`Instruction`](crate::classfile::Instruction).
    pub opcode: u8,
    pub pop_words: u8,
    /// What it pushes, unless that depends on the frame.
    pub result: Option<Type>,
    pub constant: Option<Symbol>,
    pub operand: Operand,
}

#[derive(Debug, Clone)]
pub(crate) enum Operand {
    /// The instruction always has this length.
    Fixed(u8),
    /// A constant of one word, which `ldc` loads if its index fits in a byte.
    Loadable,
    /// The class whose constructor is called.
    Constructor(Type),
    Local(u32),
    Increment {
        slot: u32,
        is_large: bool,
    },
    Jump {
        target: Label,
        reach: Reach,
    },
    /// The default and then the cases, and the length of what follows the padding.
    Switch {
        targets: Rc<[Label]>,
        length: u32,
    },
}

/// How a jump is encoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Reach {
    Near,
    /// `goto_w` or `jsr_w`.
    Wide,
    /// Written as a near one, before its target turned out to be too far.
    TooFar,
    /// A backward branch, written as its opposite over a `goto_w`, but with no frame after that.
    FarBack,
}

impl Insn {
    /// An instruction whose effect on the stack its opcode alone decides.
    pub fn new(opcode: u8, operand: Operand) -> Self {
        let effect = OPCODES[usize::from(opcode)].effect;
        let result =
            if opcode == op::ACONST_NULL { Some(Type::NULL) } else { Type::primitive(effect.push) };
        Self { opcode, pop_words: effect.pop_words, result, constant: None, operand }
    }

    /// An instruction of one byte.
    pub fn plain(opcode: u8) -> Self {
        Self::new(opcode, Operand::Fixed(1))
    }

    pub fn jump(opcode: u8, target: Label) -> Self {
        Self::new(opcode, Operand::Jump { target, reach: Reach::Near })
    }

    pub fn action(&self) -> Action {
        OPCODES[usize::from(self.opcode)].action
    }

    pub fn targets(&self) -> &[Label] {
        match &self.operand {
            Operand::Jump { target, .. } => std::slice::from_ref(target),
            Operand::Switch { targets, .. } => targets,
            _ => &[],
        }
    }

    /// The same instruction, with each of its targets replaced.
    pub fn retargeted(&self, mut replace: impl FnMut(Label) -> Label) -> Self {
        let mut insn = self.clone();
        match &mut insn.operand {
            Operand::Jump { target, .. } => *target = replace(*target),
            Operand::Switch { targets, .. } => {
                *targets = targets.iter().copied().map(replace).collect()
            }
            _ => {}
        }
        insn
    }
}

/// An entry of the exception table.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TryCatch {
    pub start: Label,
    pub end: Label,
    pub handler: Label,
    pub class: Option<Symbol>,
}

#[derive(Debug, Default)]
pub(crate) struct Code {
    /// The types of `this` and the parameters.
    pub parameters: Vec<Type>,
    pub max_locals: u32,
    pub nodes: Vec<Node>,
    pub handlers: Vec<TryCatch>,
    /// Every label lies below this.
    pub labels: u32,
}

impl Code {
    pub fn new_label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels - 1)
    }

    pub fn push(&mut self, insn: Insn) {
        self.nodes.push(Node::Insn(insn));
    }

    pub fn has_frames(&self) -> bool {
        self.nodes.iter().any(|node| matches!(node, Node::Frame(_)))
    }

    /// The same method without instructions or handlers. Its labels stay taken, and it has room for probes.
    pub fn emptied(&self) -> Self {
        Self {
            parameters: self.parameters.clone(),
            nodes: Vec::with_capacity(2 * self.nodes.len()),
            handlers: Vec::new(),
            ..*self
        }
    }
}
