//! The sizes from which a compiler skips optimizations without a word.
//!
//! Compilers apply them before optimizing, so near a guard the finished class gives an estimate.

use super::harm::{Guard, Harm};

/// What is skipped, the formula, the method's size by it, and the smallest size that is skipped.
pub(super) type Row = (&'static str, &'static str, u64, u64);

/// Reports the first of `rows` that is reached, so the one that skips the most must come first.
pub(super) fn reached(rows: &[Row]) -> Option<Harm> {
    let &(skipped, formula, size, limit) = rows.iter().find(|(.., size, limit)| size >= limit)?;
    let percent = rows.iter().map(|(.., size, limit)| size.saturating_mul(100) / limit).max()?;
    Some(Harm::SkipsOptimizations(Guard { skipped, formula, size, limit, percent }))
}
