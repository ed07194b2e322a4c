//! Why a method is not split, or not far enough.

use crate::classfile::{self, InvalidCode};
use crate::code::AssemblyError;
use crate::dataflow::Halt;
use crate::edit;
use crate::frames::FrameError;
use crate::split_checker::{Reason, Unproved};

/// Why a method cannot be split at all.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The code is invalid, or the result would pass a limit of the format.
    #[error(transparent)]
    Edit(#[from] edit::Error),
    /// A return address cannot be passed to another method.
    #[error("it uses jsr/ret subroutines")]
    Subroutines,
    /// Such an interface can have no method with code, other than its initializer.
    #[error("it is in an interface older than Java 8, which can have no further method")]
    OldInterface,
    /// The method reads the call stack by the call or the annotation named, and a part would add to that stack.
    #[error("it looks at its callers ({0}), and would see one more")]
    ReadsCaller(String),
    /// kotlinc copies the code of an inline function into other classes, where a part cannot be called.
    #[error("it is an inline function, and the classes that copy it could not call its parts")]
    InlineFunction,
    /// The checker found the difference named, or could not rule it out.
    #[error("the checker could not prove the split: {0}")]
    Unproved(String),
    /// A larger [`Budget`](crate::Budget) may help.
    #[error("the budget for splitting it ran out")]
    OutOfBudget,
}

/// What keeps most of a method's remaining code from moving into parts.
#[derive(Debug, Clone, PartialEq, Eq, Hash, thiserror::Error)]
#[non_exhaustive]
pub enum Remainder {
    /// So many stores to final fields are left.
    #[error("its {0} stores to final fields must stay in it, each with a call for its value")]
    FinalStores(usize),
    /// A lock is taken and released in one method.
    #[error("its locks must be taken and released in it")]
    Monitors,
    /// An object cannot be passed before its constructor has run.
    #[error("it holds objects whose constructors have not run, which cannot be passed")]
    Uninitialized,
    /// A value of this class would have to be passed. A cast to the class may fail, and naming it
    /// in a descriptor would make reflection load it.
    #[error("it holds a value of {0}, a class that a part cannot safely name")]
    UnnameableClass(String),
    /// A value whose class is not known, as classes meet in a method without a stack map.
    #[error("it has no stack map, so the class of a value is unknown where paths meet")]
    UnknownClass,
    /// A handler for errors would not see the method's state if the call of a part failed.
    #[error("a finally block or a handler of errors needs what a part would change")]
    Handlers,
    /// The calls would be about as long as the code that they replace.
    #[error("so many values and jumps cross each cut that the calls would be as long as the code")]
    Crossings,
    /// A larger [`Budget`](crate::Budget) may help.
    #[error("the budget for splitting it ran out")]
    OutOfBudget,
}

impl Error {
    pub(super) const UNDERFLOW: InvalidCode = InvalidCode::new("too few values on the stack");
    pub(super) const NO_FRAME: InvalidCode = InvalidCode::new("stack map does not fit the code");
}

impl From<AssemblyError> for Error {
    fn from(error: AssemblyError) -> Self {
        Self::Edit(error.into())
    }
}

impl From<FrameError> for Error {
    fn from(error: FrameError) -> Self {
        Self::Edit(error.into())
    }
}

impl From<InvalidCode> for Error {
    fn from(invalid: InvalidCode) -> Self {
        AssemblyError::from(classfile::Error::from(invalid)).into()
    }
}

impl From<Unproved> for Error {
    fn from(unproved: Unproved) -> Self {
        match unproved.reason {
            Reason::OutOfBudget => Self::OutOfBudget,
            _ => Self::Unproved(unproved.to_string()),
        }
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Invalid(invalid) => invalid.into(),
            Halt::OutOfBudget => Self::OutOfBudget,
        }
    }
}
