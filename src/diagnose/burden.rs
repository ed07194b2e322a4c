//! What is to be explained: a cost, a tool's delay, or a failure.

use crate::tools::{Delay, FailureKind, Harm, Tool, Verdict};
use crate::{Engine, MethodReport};

/// A tool's delay counts as a cost at the rate that makes a stall the cost of an error.
pub(super) const NANOS_PER_COST: u64 = Delay::STALL.as_nanos() as u64 / MethodReport::ERROR_COST;
/// What each piece of a split method may cost: half of what is flagged.
const PIECE_COST: f64 = MethodReport::WARNING_COST as f64 / 2.0;
/// How much of a limit each piece may use, in percent.
const PIECE_PERCENT: f64 = 75.0;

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
    /// Something that the flow of its code has no part in.
    Other {
        /// What to do, in lower case and without a full stop.
        remedy: &'static str,
    },
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Burden {
    pub kind: BurdenKind,
    pub engine: Engine,
    pub cost: u64,
    /// False if `cost` is a lower bound.
    pub exact: bool,
}

/// Each number is a percentage of what is allowed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BurdenKind {
    None,
    Cost,
    Delay(Tool),
    Limit(u64),
    /// A limit, in the second pass of a writer.
    LongJump(u64),
    FrameMemory(u64),
    Size(u64),
    /// With the remedy.
    Other(&'static str),
}

impl Burden {
    /// `None` if both engines refuse the method.
    pub fn of(report: &MethodReport, concern: Concern<'_>) -> Option<Self> {
        let engines = [(Engine::Writer, &report.writer), (Engine::Analyzer, &report.analyzer)];
        let (busier, _) = (engines.into_iter())
            .filter_map(|(engine, counts)| Some((engine, counts.as_ref().ok()?)))
            .max_by_key(|(_, counts)| counts.slots)?;
        let (kind, engine) = match concern {
            Concern::Nothing => (BurdenKind::None, busier),
            Concern::Cost => (BurdenKind::Cost, busier),
            Concern::Limits => fullest_limit(report).unwrap_or((BurdenKind::Cost, busier)),
            Concern::FrameMemory { percent } => (BurdenKind::FrameMemory(percent), busier),
            Concern::Size { percent } => (BurdenKind::Size(percent), busier),
            Concern::Other { remedy } => (BurdenKind::Other(remedy), busier),
            Concern::Tool(verdict) => match &verdict.harm {
                Harm::Delay(delay) | Harm::Undecided(delay) => {
                    return Some(Self::of_delay(verdict.tool, delay));
                }
                Harm::SkipsOptimizations(guard) => (BurdenKind::Size(guard.percent), busier),
                Harm::Failure(failure) => match failure.kind {
                    FailureKind::ComputeLimit => {
                        (BurdenKind::Limit(failure.percent), Engine::Writer)
                    }
                    FailureKind::LongJump => (BurdenKind::LongJump(failure.percent), busier),
                    FailureKind::MethodTooLarge => (BurdenKind::Size(failure.percent), busier),
                    _ => (BurdenKind::Other(failure.remedy), busier),
                },
            },
        };
        Some(Self { kind, engine, cost: report.cost(), exact: report.is_exact() })
    }

    fn of_delay(tool: Tool, delay: &Delay) -> Self {
        let cost = delay.time.as_nanos() / u128::from(NANOS_PER_COST);
        Self {
            kind: BurdenKind::Delay(tool),
            engine: delay.engine,
            cost: cost.try_into().unwrap_or(u64::MAX),
            exact: delay.exact,
        }
    }

    /// How many times more than a piece of the method may have.
    pub fn excess(&self) -> f64 {
        match self.kind {
            BurdenKind::Limit(percent)
            | BurdenKind::LongJump(percent)
            | BurdenKind::FrameMemory(percent)
            | BurdenKind::Size(percent) => percent as f64 / PIECE_PERCENT,
            _ => self.cost as f64 / PIECE_COST,
        }
    }

    /// Whether a lower cost is the aim, and the cost is known. A fraction of a lower bound
    /// promises nothing.
    pub fn can_promise_costs(&self) -> bool {
        self.exact && matches!(self.kind, BurdenKind::Cost | BurdenKind::Delay(_))
    }
}

fn fullest_limit(report: &MethodReport) -> Option<(BurdenKind, Engine)> {
    let limits = report.limits.as_deref()?;

    let usages = [(limits.analyzer, Engine::Analyzer), (limits.writer, Engine::Writer)];
    let used = usages.into_iter().filter_map(|(usage, engine)| Some((usage?.fullest().0, engine)));
    used.max().map(|(percent, engine)| (BurdenKind::Limit(percent), engine))
}
