//! Why a method is left as it is, or stays flagged.

use crate::asm::Refusal;
use crate::classfile::InvalidCode;
use crate::code::AssemblyError;
use crate::dataflow::Halt;

/// Why a method is left as it is, or is rewritten no further.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    /// Its code is invalid, or the rewritten code would pass a limit of the format.
    #[error(transparent)]
    Unwritable(#[from] AssemblyError),
    /// The passes do not follow `jsr` and `ret`.
    #[error("it uses jsr/ret subroutines")]
    Subroutines,
    /// The rewritten code would have a long jump, for which ASM writes the whole class twice.
    #[error("a conditional jump would span more than 32 KB")]
    LongJump,
    /// The verifier knows that `this` is still uninitialized only from seeing it in some local.
    #[error("it moves the uninitialized `this` out of its slot")]
    MovesUninitializedThis,
    /// A larger [`Budget`](crate::Budget) may help.
    #[error("the budget for rewriting it ran out")]
    OutOfBudget,
    /// The checker found the difference named, or could not rule it out.
    #[error("the checker could not confirm the rewrite: {0}")]
    Unconfirmed(&'static str),
    /// ASM refuses the method as it is, so there is no cost to lower.
    #[error("{0}")]
    Refused(Refusal),
    /// The passes gain nothing.
    #[error("no rewrite makes it cheaper")]
    NoGain,
    /// The same for a flagged method, with what in its source keeps it costly.
    #[error("{0}")]
    Stuck(String),
    /// The [`Judge`](super::Judge) found the rewrite worse, for this reason.
    #[error("a rewrite that makes it cheaper was refused, because {0}")]
    Harmful(String),
    /// The [`Judge`](super::Judge) did not give one review for each rewritten method, or the
    /// rewritten class could not be read back for it. No method of the class is changed.
    #[error("the rewritten class could not be reviewed")]
    Unreviewed,
}

/// As its text.
#[cfg(feature = "serde")]
impl serde::Serialize for Obstacle {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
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

/// For the checker: refuses the rewrite unless something holds.
pub(super) fn confirm(holds: bool, otherwise: &'static str) -> Result<(), Obstacle> {
    if holds { Ok(()) } else { Err(Obstacle::Unconfirmed(otherwise)) }
}
