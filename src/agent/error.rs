//! Why a class cannot be patched.

use crate::classfile;
use crate::edit;

/// Why a class cannot be patched.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a class file.
    #[error(transparent)]
    Unreadable(#[from] classfile::Error),
    /// The class is one of ASM's engines, but lacks this kind of member with this name.
    #[error("it has no {0} {1}, so it is older than ASM 6.1 or was changed")]
    Lacks(&'static str, &'static str),
    /// The class is ASM's analyzer, but does not take the last entry of its worklist first.
    #[error("its worklist is not a stack")]
    UnknownWorklist,
    /// The class is ASM's `ClassWriter`, but an optimizer has given the slot of `this` to another value.
    #[error("its toByteArray reuses the slot of `this`")]
    ReusesThis,
    /// The code cannot be read, or cannot be written with the hooks in it.
    #[error(transparent)]
    Unwritable(#[from] edit::Error),
}
