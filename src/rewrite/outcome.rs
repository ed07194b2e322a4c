//! What became of a method that was tried.

use super::obstacle::Obstacle;
use crate::asm::MethodReport;

/// What became of a method.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MethodFix {
    /// Its position in [`Class::methods`](crate::Class::methods).
    pub index: usize,
    /// The method as it was.
    pub before: MethodReport,
    /// Whether it changed.
    pub outcome: Outcome,
    /// If it was rewritten but is still flagged, why. Without a [`Judge`](super::Judge), a method is flagged from
    /// [`MethodReport::WARNING_COST`] on.
    pub still_flagged: Option<Obstacle>,
}

/// The result of trying to rewrite a method.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It was rewritten, and now measures as given.
    Rewritten(Box<MethodReport>),
    /// It stays byte for byte, for the reason given.
    LeftAlone(Obstacle),
}
