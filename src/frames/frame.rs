//! Types and frames as a caller sees them.

use std::fmt;

/// The type of one local slot or one word of the stack.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub enum FrameType {
    /// Unusable: unset on some path, set to conflicting types, or the second half of a value.
    Top,
    /// Also `boolean`, `byte`, `char` and `short`.
    Int,
    /// A `float`.
    Float,
    /// A `long`. [`FrameType::Top`] follows it.
    Long,
    /// A `double`. [`FrameType::Top`] follows it.
    Double,
    /// The null reference on every path.
    Null,
    /// `this`, before a constructor has called another.
    UninitializedThis,
    /// The result of the `new` at this offset, before its constructor has run.
    Uninitialized(u32),
    /// A class's internal name, or an array's descriptor.
    Reference(String),
}

/// The locals and the stack before an instruction. Displays as `[demo/Router, int] [long, top]`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Frame {
    /// By slot.
    pub locals: Vec<FrameType>,
    /// From the bottom up.
    pub stack: Vec<FrameType>,
}

impl FrameType {
    /// Turns the position of an uninitialized object's `new` into its offset.
    pub(super) fn relocate(&mut self, offsets: &[u32]) {
        if let Self::Uninitialized(new) = self {
            *new = offsets.get(*new as usize).copied().unwrap_or_default();
        }
    }
}

impl fmt::Display for FrameType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Top => "top",
            Self::Int => "int",
            Self::Float => "float",
            Self::Long => "long",
            Self::Double => "double",
            Self::Null => "null",
            Self::UninitializedThis => "uninitializedThis",
            Self::Uninitialized(offset) => return f.pad(&format!("uninitialized({offset})")),
            Self::Reference(name) => name,
        })
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", list(&self.locals), list(&self.stack))
    }
}

pub(super) fn list(types: &[FrameType]) -> String {
    format!("[{}]", types.iter().map(FrameType::to_string).collect::<Vec<_>>().join(", "))
}
