//! Why code cannot be read into the form, or written out of it.

use super::label::Label;
use crate::classfile::{Error, InvalidCode};

/// Why code cannot be read or assembled. A position is an index into
/// [`Code::elements`](super::Code::elements).
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AssemblyError {
    /// The code, a table or a constant breaks a rule of the class file format.
    #[error(transparent)]
    Invalid(#[from] Error),
    /// The code would have this many bytes, and a method can have 65,535.
    #[error("the code would grow past 65,535 bytes")]
    CodeTooLong(u32),
    /// The constant pool has no room for another constant.
    #[error("the constant pool is full")]
    PoolFull,
    /// A name or a string has over 65,535 bytes.
    #[error("a name is too long")]
    TextTooLong,
    /// There are more of the things named than the format or the form can count.
    #[error("there are too many {0}")]
    TooMany(&'static str),
    /// The frames take too much memory when each is spelled out.
    #[error("its stack map is too large")]
    FramesTooLarge,
    /// The code has an attribute of this name, which the form does not understand.
    /// [`Code::drop_unknown_attributes`](super::Code::drop_unknown_attributes) removes it.
    #[error("its code has a {0} attribute, which may refer to offsets or slots")]
    UnknownAttribute(String),
    /// The label is placed twice, or is used and not placed where its use needs it.
    #[error("label {} is missing or misplaced", .0.index())]
    MisplacedLabel(Label),
    /// The operand of the instruction at this position does not suit its opcode.
    #[error("the instruction at position {0} has an unsuitable operand")]
    UnsuitableOperand(usize),
    /// The verifier needs a frame before the instruction at this position.
    #[error("the instruction at position {0} needs a frame")]
    MissingFrame(usize),
    /// Two variables have the same name, slot and range, which HotSpot refuses.
    #[error("two entries of its variable table would be the same")]
    DuplicateVariable,
    /// A variable's range starts after the last instruction.
    #[error("a variable's range lies past its last instruction")]
    VariablePastEnd,
    /// The class already has a member of that name and descriptor.
    #[error("the class already has such a member")]
    DuplicateMember,
    /// The method belongs to another class, or the code was made for another signature.
    #[error("the code does not belong to that method of that class")]
    WrongMethod,
}

impl From<InvalidCode> for AssemblyError {
    fn from(invalid: InvalidCode) -> Self {
        Self::Invalid(invalid.into())
    }
}

/// For the operations that only have the errors of a class.
impl From<AssemblyError> for Error {
    fn from(error: AssemblyError) -> Self {
        match error {
            AssemblyError::Invalid(error) => error,
            AssemblyError::PoolFull => Self::TooLarge("the constant pool is full"),
            AssemblyError::TextTooLong => Self::TooLarge("a name is too long"),
            AssemblyError::FramesTooLarge => Self::TooLarge("its stack map is too large"),
            AssemblyError::TooMany(_) => Self::TooLarge("a table has too many entries"),
            other => Self::InvalidCode(other.to_string()),
        }
    }
}

/// The length of a table, which the format gives 16 bits.
pub(super) fn count(length: usize, things: &'static str) -> Result<u16, AssemblyError> {
    length.try_into().or(Err(AssemblyError::TooMany(things)))
}
