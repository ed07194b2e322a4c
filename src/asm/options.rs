//! What a caller can choose about a replay.

use super::AsmVersion;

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

/// Size guards, in deterministic units: the same input stops at the same point on any machine.
///
/// A unit of work is about one step of our own solver, at most 10 ns or so. It is not a count of
/// ASM's work, which is often thousands of times larger.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Budget {
    /// Work for one replay of one method. Each engine and each order is a replay of its own.
    pub method_work: u64,
    /// Bytes of frames and edges that one replay of one method may hold.
    pub method_memory: u64,
    /// Work for all replays of one class. Once it is spent, each remaining method still gets an
    /// allowance in proportion to its length, which is enough for ordinary code.
    pub class_work: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { method_work: 100_000_000, method_memory: 192 << 20, class_work: 200_000_000 }
    }
}
