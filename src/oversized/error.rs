//! Why an oversized class cannot be read, or cannot be made to fit.

use super::MAX_SPLIT_LENGTH;
use crate::classfile::{self, InvalidCode};
use crate::code::AssemblyError;
use crate::edit;
use crate::split::{self, Remainder};
use crate::text::grouped;

/// Why an [`OversizedClass`](super::OversizedClass) or one of its methods cannot be read.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes do not start as the agent's copy does.
    #[error("it is not a method that `watch` saved as too large")]
    NotOversized,
    /// The version of the format, which is newer than this release.
    #[error("it has format version {0}, so it needs a later release of jvmframes")]
    NewerVersion(u16),
    /// The bytes end too soon, or their parts do not fit together.
    #[error("it is cut off or damaged")]
    Damaged,
    /// The class or the code breaks a rule of the class file format.
    #[error(transparent)]
    Invalid(#[from] edit::Error),
}

/// Why a class cannot be made to fit.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{method} cannot be split: {obstacle}")]
#[non_exhaustive]
pub struct NotSplit {
    /// The method that stands in the way, as people write its name.
    pub method: String,
    /// What is wrong with it.
    pub obstacle: Obstacle,
}

/// What keeps one method from fitting.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Obstacle {
    /// It is longer than [`MAX_SPLIT_LENGTH`].
    #[error("it is past the {} bytes that can be split", grouped(MAX_SPLIT_LENGTH.into()))]
    TooLong,
    /// The copy was made without the cure, from an ASM that computes no frames for a method that is too large.
    #[error("it was copied without its frames")]
    NoFrames,
    /// Its code cannot be read.
    #[error(transparent)]
    Unreadable(#[from] Error),
    /// It must stay whole, or the split was not proved.
    #[error(transparent)]
    Refused(#[from] split::Error),
    /// So many bytes are left after all that could move has moved, for this reason.
    #[error("{bytes} bytes would be left, as {1}", bytes = grouped((*.0).into()))]
    StillTooLong(u32, Remainder),
}

impl From<AssemblyError> for Error {
    fn from(error: AssemblyError) -> Self {
        Self::Invalid(error.into())
    }
}

impl From<classfile::Error> for Error {
    fn from(error: classfile::Error) -> Self {
        AssemblyError::from(error).into()
    }
}

impl From<InvalidCode> for Error {
    fn from(invalid: InvalidCode) -> Self {
        AssemblyError::from(invalid).into()
    }
}
