//! What can go wrong in a tool: a delay, a failure, or an optimization that is skipped.

use std::time::Duration;

use crate::asm::{Engine, Usage};
use crate::text::grouped;

/// What can go wrong in a tool.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "kebab-case"))]
pub enum Harm {
    /// It spends at least the [`Predictor`](super::Predictor)'s `min_time` in ASM.
    Delay(Delay),
    /// It throws, or gives up on the class.
    Failure(Failure),
    /// A budget ran out before either was certain. The delay is what was counted until then.
    Undecided(Delay),
    /// It leaves out optimizations without a word.
    SkipsOptimizations(Guard),
    /// It is scalac's optimizer and has made this method, so the code that it worked on is gone.
    AlreadyOptimized,
}

impl Harm {
    pub(crate) const REMEDY_IF_OPTIMIZED: &str =
        "check classes that were compiled without the optimizer, or measure the compile";
}

/// Time that a tool spends in ASM. It is computed from counts, so it is the same on every machine.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Delay {
    /// For all runs of all engines on the method.
    pub time: Duration,
    /// The engine that takes most of it.
    pub engine: Engine,
    /// False if a replay was not followed to its end, so that `time` is a lower bound.
    pub exact: bool,
}

impl Delay {
    /// The time from which a tool counts as stalled.
    pub const STALL: Duration = Duration::from_millis(1500);
}

/// Why a tool fails.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Failure {
    /// The kind of cause.
    pub kind: FailureKind,
    /// How much is needed, as a percentage of what is allowed, rounded up. 0 if nothing is measured.
    pub percent: u64,
    /// False if the replay was not followed to its end, so that `percent` is a lower bound.
    pub exact: bool,
    /// The cause with its figures, to follow "JaCoCo will fail on `A.run`: ".
    pub reason: String,
    /// What to do about it, in lower case and without a full stop.
    pub remedy: &'static str,
}

impl Failure {
    /// `None` if the writer keeps within its limits.
    pub(super) fn of_compute_limits(usage: Usage) -> Option<Self> {
        let (percent, resource) = usage.fullest();
        let at_least = if usage.exact { "" } else { "at least " };
        let reason = format!(
            "ASM throws LimitExceededException, as its frames take {at_least}{}% of the \
             {resource} allowed",
            grouped(percent)
        );
        let remedy = "split the method, or keep its class from the tool";
        usage.exceeds_limits().then_some(Self {
            kind: FailureKind::ComputeLimit,
            percent,
            exact: usage.exact,
            reason,
            remedy,
        })
    }
}

/// The kinds of [`Failure`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "kebab-case"))]
pub enum FailureKind {
    /// The method grows past 65,535 bytes.
    MethodTooLarge,
    /// The constant pool grows past 65,535 entries.
    PoolTooLarge,
    /// ASM throws `LimitExceededException`.
    ComputeLimit,
    /// The same, in the second pass that a jump past 32 KB forces.
    LongJump,
    /// The tool does not take such a class or such code.
    Refused,
}

/// A size from which a compiler skips optimizations, and which a method has reached.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Guard {
    /// What the compiler leaves out.
    pub skipped: &'static str,
    /// How it measures the method.
    pub formula: &'static str,
    /// The method's size by that formula.
    pub size: u64,
    /// The smallest size that is skipped.
    pub limit: u64,
    /// The method's size as a percentage of the compiler's tightest guard, rounded down.
    pub percent: u64,
}

pub(super) fn refusal(reason: String, remedy: &'static str) -> Harm {
    Harm::Failure(Failure { kind: FailureKind::Refused, percent: 0, exact: true, reason, remedy })
}
