//! Passes that change a method, the checker that vets them, and anonymous copies.

mod fixer;
mod pass_manager;
mod remainder;
pub(crate) mod repro;
mod same_paths;
mod same_values;
mod slot_reuse;
mod straighten;
#[cfg(test)]
mod tests;
pub(crate) mod webs;

pub use fixer::{FixOptions, Fixed, Fixer, MethodFix, Outcome, fix};
pub(crate) use pass_manager::{PassManager, Passes};

use crate::asm::Refusal;
use crate::classfile::InvalidCode;
use crate::classfile::write::Unwritable;
use crate::dataflow::Halt;

/// Why a method is left as it is.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Obstacle {
    #[error(transparent)]
    Unwritable(#[from] Unwritable),
    #[error("it uses jsr/ret subroutines")]
    Subroutines,
    #[error("rewriting it would exceed the budget")]
    OutOfBudget,
    #[error("the checker could not confirm the rewrite: {0}")]
    Unconfirmed(&'static str),
    #[error("{0}")]
    Refused(Refusal),
    #[error("no rewrite makes it cheaper")]
    NoGain,
    /// As `NoGain`, for a flagged method, with the cause.
    #[error("{0}")]
    Stuck(String),
}

impl From<InvalidCode> for Obstacle {
    fn from(invalid: InvalidCode) -> Self {
        Self::Unwritable(invalid.into())
    }
}

impl From<Halt> for Obstacle {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Invalid(invalid) => invalid.into(),
            Halt::OutOfBudget => Self::OutOfBudget,
        }
    }
}
