//! Passes that change a method, the checker that vets them, and anonymous copies.

mod checker;
mod coverage;
mod fixer;
mod judge;
mod locks;
mod pass_manager;
mod passes;
mod pinning;
mod remainder;
pub(crate) mod repro;
mod retention;
mod slot_reuse;
mod store_graph;
mod stored_types;
mod straighten;
#[cfg(test)]
mod tests;
mod trials;
pub(crate) mod webs;

pub use fixer::{FixOptions, Fixed, Fixer, MethodFix, Outcome, fix};
pub use judge::{Interest, Judge, Review};
pub(crate) use pass_manager::PassManager;
pub(crate) use passes::Passes;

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
    #[error(
        "the budget for rewriting it ran out; raise --method-work, --class-work and --method-memory"
    )]
    OutOfBudget,
    #[error("the checker could not confirm the rewrite: {0}")]
    Unconfirmed(&'static str),
    #[error("{0}")]
    Refused(Refusal),
    #[error("no rewrite makes it cheaper")]
    NoGain,
    #[error("a rewrite that makes it cheaper was refused, because {0}")]
    Harmful(String),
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
