//! Why frames cannot be computed.

use std::fmt;

use super::frame::{FrameType, list};
use crate::classfile::{Error, InvalidCode, Method, pool};
use crate::code::{AssemblyError, Code, Constants, Layout};
use crate::dataflow::Halt;

/// Why frames cannot be computed, and where.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameError {
    /// The method's name and descriptor, such as `sum([[I)I`, if the fault lies in one.
    pub method: Option<String>,
    /// The offset of the instruction at fault, or of the one at which paths meet.
    pub offset: Option<u32>,
    /// What is wrong.
    pub kind: FrameErrorKind,
}

/// What a [`FrameError`] is about.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum FrameErrorKind {
    /// The class cannot be read, breaks a rule that is not about types, or exhausts the budget.
    #[error(transparent)]
    Class(Error),
    /// An instruction finds a value that it cannot use.
    #[error("{instruction} needs {expected}, but finds {}", found.as_ref().map_or("an empty stack".into(), FrameType::to_string))]
    #[non_exhaustive]
    WrongType {
        /// Its mnemonic.
        instruction: &'static str,
        /// What it needs, in words.
        expected: &'static str,
        /// `None` if the stack has nothing left.
        found: Option<FrameType>,
    },
    /// Paths meet with stacks that do not match. Of a high stack, only 16 words are given: up to
    /// the highest that does not match.
    #[error("paths meet with the stacks {} and {}", list(.0), list(.1))]
    Stacks(Vec<FrameType>, Vec<FrameType>),
    /// The [`Hierarchy`](super::Hierarchy) does not know the class of this name.
    #[error("class {0} is needed to find a common superclass, and is missing")]
    MissingClass(String),
    /// The [`Hierarchy`](super::Hierarchy) failed, or makes a class its own superclass.
    #[error("cannot find the superclass of {class}: {reason}")]
    #[non_exhaustive]
    Hierarchy {
        /// The class that was asked about.
        class: String,
        /// The text of the hierarchy's error.
        reason: String,
    },
}

impl fmt::Display for FrameError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.method, self.offset) {
            (Some(method), Some(offset)) => write!(f, "{method}, offset {offset}: ")?,
            (Some(method), None) => write!(f, "{method}: ")?,
            (None, _) => {}
        }
        self.kind.fmt(f)
    }
}

impl std::error::Error for FrameError {}

impl From<Error> for FrameError {
    fn from(error: Error) -> Self {
        *Fault::from(FrameErrorKind::Class(error)).0
    }
}

/// A [`FrameError`] that is small enough for the interpreter's loop to return.
#[derive(Debug, Clone)]
pub(crate) struct Fault(Box<FrameError>);

impl Fault {
    /// Names the place, unless a more precise one is known. While code is analyzed, a place is the
    /// position of an element.
    #[cold]
    pub(super) fn at(mut self, place: usize) -> Self {
        self.0.offset.get_or_insert(place as u32);
        self
    }

    /// Turns the positions that it names into offsets.
    #[cold]
    pub fn in_code(self, code: &Code, constants: &Constants<'_>) -> FrameError {
        let mut error = *self.0;
        let offsets = Layout::of(code, constants).map(|it| it.offsets).unwrap_or_default();
        error.offset = error.offset.and_then(|position| offsets.get(position as usize).copied());
        let relocate = |value: &mut FrameType| value.relocate(&offsets);
        match &mut error.kind {
            FrameErrorKind::WrongType { found, .. } => found.iter_mut().for_each(relocate),
            FrameErrorKind::Stacks(a, b) => a.iter_mut().chain(b).for_each(relocate),
            _ => {}
        }
        let text = |symbol| pool::text(constants.utf8(symbol).unwrap_or_default());
        FrameError {
            method: Some(format!("{}{}", text(code.name), text(code.descriptor))),
            ..error
        }
    }

    /// For a fault in the method's bytes, which names an offset already.
    pub(super) fn in_method(self, method: Method<'_>) -> FrameError {
        FrameError { method: Some(format!("{}{}", method.name(), method.descriptor())), ..*self.0 }
    }
}

impl From<FrameErrorKind> for Fault {
    #[cold]
    fn from(kind: FrameErrorKind) -> Self {
        Self(Box::new(FrameError { method: None, offset: None, kind }))
    }
}

impl From<Error> for Fault {
    #[cold]
    fn from(error: Error) -> Self {
        FrameErrorKind::Class(error).into()
    }
}

impl From<InvalidCode> for Fault {
    #[cold]
    fn from(invalid: InvalidCode) -> Self {
        let error = Error::from(InvalidCode { offset: None, ..invalid });
        invalid.offset.into_iter().map(usize::from).fold(error.into(), Self::at)
    }
}

impl From<Halt> for Fault {
    #[cold]
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Invalid(invalid) => invalid.into(),
            Halt::OutOfBudget => Error::from(halt).into(),
        }
    }
}

impl From<AssemblyError> for Fault {
    #[cold]
    fn from(error: AssemblyError) -> Self {
        Error::from(error).into()
    }
}
