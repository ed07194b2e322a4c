//! Why a class cannot be changed as asked.

use crate::code::AssemblyError;
use crate::frames::FrameError;

/// Why a [`ClassEditor`](super::ClassEditor) refuses.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The code cannot be read, does not hang together, or passes a limit of the format.
    #[error(transparent)]
    Assembly(#[from] AssemblyError),
    /// The types of its values do not work out.
    #[error(transparent)]
    Frames(#[from] FrameError),
}
