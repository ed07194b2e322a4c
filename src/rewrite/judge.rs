//! How a caller with rules of its own steers a [`Fixer`](super::Fixer).

use crate::asm::AsmVersion;
use crate::classfile::Class;

/// Chooses the methods that [`Fixer::fix_for`](super::Fixer::fix_for) tries, and has the last word
/// on each rewrite. A method is known by its position in [`Class::methods`].
pub trait Judge {
    /// Asked once for each method, in order.
    fn interest(&mut self, method: usize) -> Interest;

    /// Reviews the class as it would be written, and gives one answer for each of the methods that
    /// are `rewritten` in it, in their order. It is asked again as long as it finds one
    /// [`Review::Worse`], so its last answers are on the class that is returned, if one is. With any
    /// other number of answers, no method is changed: see [`Obstacle::Unreviewed`](super::Obstacle::Unreviewed).
    fn review(&mut self, class: &Class<'_>, rewritten: &[usize]) -> Vec<Review>;
}

/// Whether a method is to be tried.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Interest {
    /// It is not.
    None,
    /// If it costs [`FixOptions::min_cost`](super::FixOptions::min_cost), or may.
    IfCostly,
    /// Whatever it costs. Smaller frames and shorter code then count as a gain too, and so does less
    /// work under these releases of ASM.
    Flagged(Vec<AsmVersion>),
    /// Whatever it costs, and only shorter code counts as a gain.
    TooLong,
}

/// What a [`Judge`] makes of a rewritten method.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Review {
    /// Nothing is wrong with it now.
    Clear,
    /// It is no worse, but still flagged. The fixer then finds out why.
    StillFlagged,
    /// It is no worse, and only its length is still flagged.
    StillTooLong,
    /// It may not be kept, for this reason. The fixer tries fewer passes, and lastly none.
    Worse(String),
}
