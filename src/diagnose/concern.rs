//! What is to be explained: a cost, a tool's delay, or a failure.

use std::time::Duration;

use crate::asm::{AsmVersion, Engine, MethodReport};
use crate::tools::{Delay, FailureKind, Harm, Tool, Verdict};

/// A tool's delay counts as a cost at the rate that makes a stall the cost of an error.
const NANOS_PER_COST: u64 = Delay::STALL.as_nanos() as u64 / MethodReport::ERROR_COST;
/// What each piece of a split method may cost: half of what is flagged.
const PIECE_COST: f64 = MethodReport::WARNING_COST as f64 / 2.0;
/// How much of a limit each piece may use, in percent.
const PIECE_PERCENT: f64 = 75.0;

/// The cost that stands for a tool's delay.
pub(crate) fn cost_of_time(time: Duration) -> u64 {
    u64::try_from(time.as_nanos()).unwrap_or(u64::MAX) / NANOS_PER_COST
}

/// The delay that a cost stands for.
pub(crate) fn time_of_cost(cost: u64) -> Duration {
    Duration::from_nanos(cost.saturating_mul(NANOS_PER_COST))
}

/// What is wrong with a method, as the caller has judged it. [`explain`](super::explain) finds why.
#[derive(Debug, Clone, Copy)]
#[non_exhaustive]
pub enum Concern<'a> {
    /// Nothing: the method is healthy.
    Nothing,
    /// Its [cost](MethodReport::cost).
    Cost,
    /// Its use of the compute limits of ASM, which [`MethodReport::limits`] must hold.
    Limits,
    /// The memory that its frames take in the analyzer.
    FrameMemory {
        /// Of what is allowed.
        percent: u64,
    },
    /// The length of its code.
    Size {
        /// Of what is allowed.
        percent: u64,
    },
    /// The harm that a tool meets. The tool's engine and release of ASM are followed.
    Tool(&'a Verdict),
    /// Time that a real tool was seen to spend on it.
    Measured {
        /// Where it spent that time.
        engine: Engine,
        /// For all runs of that engine.
        time: Duration,
    },
    /// Something that the flow of its code has no part in.
    Other {
        /// What to do, in lower case and without a full stop.
        remedy: &'static str,
    },
}

/// What in a method is behind a [`Concern`]. Findings with one cause go by the same kind of change.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(rename_all = "kebab-case"))]
#[non_exhaustive]
pub enum Cause {
    /// Its frames are too wide, too many, or merged too often.
    Frames,
    /// Its code has too many bytes.
    Length,
    /// A jump in it skips too many bytes.
    LongJump,
    /// Nothing that a rewrite or a split of its code would change.
    Other,
}

impl Concern<'_> {
    pub(crate) fn cause(self) -> Cause {
        match self {
            Self::Nothing | Self::Other { .. } => Cause::Other,
            Self::Tool(Verdict { harm: Harm::AlreadyOptimized, .. }) => Cause::Other,
            Self::Size { .. } => Cause::Length,
            Self::Tool(Verdict { harm: Harm::Failure(failure), .. }) => match failure.kind {
                FailureKind::ComputeLimit => Cause::Frames,
                FailureKind::LongJump => Cause::LongJump,
                FailureKind::MethodTooLarge => Cause::Length,
                _ => Cause::Other,
            },
            _ => Cause::Frames,
        }
    }

    /// The release of ASM whose work it is about, if that is not the caller's to choose.
    pub(super) fn release(self, report: &MethodReport) -> Option<AsmVersion> {
        match self {
            Self::Tool(verdict) if self.cause() == Cause::Frames => Some(verdict.tool.asm()),
            Self::Limits => report.limits.as_ref().map(|limits| limits.asm),
            _ => None,
        }
    }
}

/// The figures behind a [`Concern`]: what is too high, in which engine, and at what cost.
#[derive(Debug, Clone, Copy)]
pub(super) struct Measurement {
    pub metric: Metric,
    pub engine: Engine,
    pub cost: u64,
    /// False if `cost` is a lower bound.
    pub exact: bool,
}

/// What is too high. Each number is a percentage of what is allowed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Metric {
    None,
    Cost,
    Delay(Tool),
    /// A delay that was measured. It includes the warm-up of a JVM, so it predicts no other.
    Measured,
    Limit(u64),
    /// A limit, in the second pass of a writer.
    LongJump(u64),
    FrameMemory(u64),
    /// A guard of an optimizer, and the power of the method's length with which it grows.
    Guard(u64, i32),
    Size(u64),
    /// Nothing that can be measured. It holds the remedy.
    Other(&'static str),
}

impl Measurement {
    /// `None` if both engines refuse the method.
    pub fn of(report: &MethodReport, concern: Concern<'_>) -> Option<Self> {
        let engines = [(Engine::Writer, &report.writer), (Engine::Analyzer, &report.analyzer)];
        let (busier, _) = (engines.into_iter())
            .filter_map(|(engine, counts)| Some((engine, counts.as_ref().ok()?)))
            .max_by_key(|(_, counts)| counts.slots)?;
        let (metric, engine) = match concern {
            Concern::Nothing => (Metric::None, busier),
            Concern::Cost => (Metric::Cost, busier),
            Concern::Limits => fullest_limit(report).unwrap_or((Metric::Cost, busier)),
            Concern::FrameMemory { percent } => (Metric::FrameMemory(percent), busier),
            Concern::Size { percent } => (Metric::Size(percent), busier),
            Concern::Other { remedy } => (Metric::Other(remedy), busier),
            Concern::Measured { engine, time } => {
                let cost = cost_of_time(time);
                return Some(Self { metric: Metric::Measured, engine, cost, exact: true });
            }
            Concern::Tool(verdict) => match &verdict.harm {
                &(Harm::Delay(delay) | Harm::Undecided(delay)) => {
                    let (metric, cost) = (Metric::Delay(verdict.tool), cost_of_time(delay.time));
                    return Some(Self { metric, engine: delay.engine, cost, exact: delay.exact });
                }
                Harm::AlreadyOptimized => (Metric::Other(Harm::REMEDY_IF_OPTIMIZED), busier),
                Harm::SkipsOptimizations(guard) => {
                    // A guard is a product of sizes, each of which shrinks with the method.
                    let factors = guard.formula.matches(" x ").chain(guard.formula.matches("^2"));
                    (Metric::Guard(guard.percent, 1 + factors.count() as i32), busier)
                }
                Harm::Failure(failure) => match failure.kind {
                    FailureKind::ComputeLimit => (Metric::Limit(failure.percent), Engine::Writer),
                    FailureKind::LongJump => (Metric::LongJump(failure.percent), busier),
                    FailureKind::MethodTooLarge => (Metric::Size(failure.percent), busier),
                    _ => (Metric::Other(failure.remedy), busier),
                },
            },
        };
        Some(Self { metric, engine, cost: report.cost(), exact: report.is_exact() })
    }

    /// How many times the figure is above what one piece of the split method may have.
    pub fn excess(&self) -> f64 {
        match self.metric {
            Metric::Limit(percent)
            | Metric::LongJump(percent)
            | Metric::FrameMemory(percent)
            | Metric::Guard(percent, _)
            | Metric::Size(percent) => percent as f64 / PIECE_PERCENT,
            _ => self.cost as f64 / PIECE_COST,
        }
    }

    /// Whether a lower cost is the aim, and the cost is known. A fraction of a lower bound
    /// promises nothing.
    pub fn can_promise_costs(&self) -> bool {
        self.exact && matches!(self.metric, Metric::Cost | Metric::Delay(_))
    }
}

fn fullest_limit(report: &MethodReport) -> Option<(Metric, Engine)> {
    let limits = report.limits.as_deref()?;

    let usages = [(limits.analyzer, Engine::Analyzer), (limits.writer, Engine::Writer)];
    let used = usages.into_iter().filter_map(|(usage, engine)| Some((usage?.fullest().0, engine)));
    used.max().map(|(percent, engine)| (Metric::Limit(percent), engine))
}
