//! What a caller can choose about a replay.

use super::AsmVersion;
pub use crate::dataflow::Budget;

/// Settings of a replay. Start from [`Options::default`] and assign the fields you need.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The release of ASM to replay.
    pub asm: AsmVersion,
    /// The guards that keep a replay from hanging as ASM would.
    pub budget: Budget,
    /// Whether to fill in [`MethodReport::limits`](crate::MethodReport::limits).
    pub predict_limits: bool,
    /// Whether a `ClassReader` feeds the writer directly, rather than through a `ClassNode`. A
    /// label that only lines or variables need then starts no block.
    pub streaming: bool,
}
