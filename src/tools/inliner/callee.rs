//! What the inliner knows of a class and its methods. It outlives the class file.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::method_node::MethodNode;
use super::reference::Signature;
use super::values;
use crate::classfile::inline_info::MethodInlineInfo;
use crate::classfile::opcode as op;

/// A Scala collection has some 50 supertypes, and a broken class path may have a cycle.
pub(super) const MAX_SUPERTYPES: usize = 256;

#[derive(Debug)]
pub(super) struct KnownClass {
    /// The superclass first.
    pub supertypes: Vec<String>,
    pub is_final: bool,
    pub is_function: bool,
    /// A ceiling on the memory that it takes.
    pub bytes: usize,
    /// By name and descriptor.
    pub methods: FxHashMap<String, Arc<Callee>>,
}

#[derive(Debug)]
pub(super) struct Callee {
    pub signature: Arc<Signature>,
    pub access: u16,
    pub info: MethodInlineInfo,
    pub source: Option<Arc<str>>,
    /// `None` if it has no code, or invalid code.
    pub node: Option<MethodNode>,
    /// The answer of [`Self::returns_cleanly`], as few methods are ever asked.
    pub returns_cleanly: OnceLock<bool>,
    pub private_uses: PrivateUses,
}

/// What a method uses that only its own class can.
#[derive(Debug, Default)]
pub(super) struct PrivateUses {
    /// Whether it uses a private field or a call site, which ties the code to its class.
    pub is_tied: bool,
    /// The private and inherited methods that it calls, each once. They tie the code to its class too,
    /// unless they are inlined along with it.
    pub calls: Vec<Arc<Signature>>,
}

impl Callee {
    /// Whether it has code, and no return leaves more than its result on the stack.
    pub fn returns_cleanly(&self) -> bool {
        *self.returns_cleanly.get_or_init(|| self.node.as_ref().is_some_and(returns_cleanly))
    }
}

fn returns_cleanly(method: &MethodNode) -> bool {
    /// This walk has no budget, so it is refused past a size that no compiler comes near.
    const MAX_WORDS_PER_INSTRUCTION: usize = 1000;
    if method.copied_words() > MAX_WORDS_PER_INSTRUCTION * method.instruction_count {
        return false;
    }
    let mut is_clean = true;
    values::walk(method, |_, instruction, _, below| {
        is_clean &= below == 0 || !matches!(instruction.opcode.0, op::IRETURN..=op::RETURN);
    });
    is_clean
}
