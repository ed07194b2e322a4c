//! What `check` found in one method. The words for it are in `report`.

use std::path::PathBuf;
use std::sync::Arc;

use super::quantity::percent;
use super::words::words;
use super::{Guard, Identity, Level, Rule};
use crate::input::Origin;
use crate::{AsmVersion, Size};

/// One rule that one method breaks.
#[derive(Debug, Clone)]
pub struct Finding {
    /// The rule.
    pub rule: Rule,
    /// Never [`Level::Off`].
    pub level: Level,
    /// The method.
    pub identity: Identity,
    /// Where its class is.
    pub origin: Origin,
    /// The source file as the class names it, such as `demo/Router.scala`.
    pub source: Option<Arc<str>>,
    /// The same file on disk, if a source root holds it.
    pub file: Option<PathBuf>,
    /// The method's first line in that file.
    pub line: Option<u32>,
    /// The figure that the rule measures; see [`Rule`].
    pub value: u64,
    /// The limit that `value` reached, if the rule has one.
    pub limit: Option<u64>,
    /// False if a budget ended the replay behind the finding.
    pub exact: bool,
    /// The name of the shape that makes the method costly, as `explain` gives it.
    pub shape: Option<String>,
    /// The figures behind `value`.
    pub detail: Detail,
    /// `None` without a baseline.
    pub standing: Option<Standing>,
    /// The value that the baseline has for this finding.
    pub baseline_value: Option<u64>,
}

impl Finding {
    /// Whether the baseline lets it pass.
    pub fn is_known(&self) -> bool {
        self.standing == Some(Standing::Known)
    }
}

words! {
    /// How a finding compares with the baseline.
    Standing, "standing" {
        /// It has no entry.
        New = "new",
        /// It has outgrown its entry.
        Worse = "worse",
        /// It passes.
        Known = "known",
    }
}

/// What a message needs beyond the value and the limit, for each [`Rule`].
#[derive(Debug, Clone)]
#[allow(missing_docs, reason = "the variants are those of `Rule`")]
pub enum Detail {
    MergeCost {
        estimated_micros: u64,
    },
    /// `cost` is a lower bound, or `None` if only the prediction of ASM's limits is unfinished.
    OutOfBudget {
        cost: Option<u64>,
    },
    /// The fullest gauge comes first.
    AsmLimits {
        asm: AsmVersion,
        gauges: Vec<Gauge>,
    },
    FrameMemory(Size),
    MethodSize,
    InvalidCode(String),
    JitSize,
    OptimizerGuard(Guard),
}

impl Detail {
    pub(super) fn rule(&self) -> Rule {
        match self {
            Self::MergeCost { .. } => Rule::MergeCost,
            Self::OutOfBudget { .. } => Rule::OutOfBudget,
            Self::AsmLimits { .. } => Rule::AsmLimits,
            Self::FrameMemory(_) => Rule::FrameMemory,
            Self::MethodSize => Rule::MethodSize,
            Self::InvalidCode(_) => Rule::InvalidCode,
            Self::JitSize => Rule::JitSize,
            Self::OptimizerGuard(_) => Rule::OptimizerGuard,
        }
    }
}

/// A method's use of one of ASM's four limits.
#[derive(Debug, Clone, Copy)]
pub struct Gauge {
    /// Whose limit it is.
    pub engine: Engine,
    /// What it limits.
    pub resource: Resource,
    /// What the method uses.
    pub used: u64,
    /// The most that ASM allows by default.
    pub allowed: u64,
    /// False if `used` is a lower bound.
    pub exact: bool,
}

impl Gauge {
    /// Over 100 exactly when ASM throws.
    pub fn percent(&self) -> u64 {
        percent(self.used, self.allowed)
    }
}

words! {
    /// One of ASM's fixpoint engines.
    Engine, "engine" {
        /// `tree.analysis.Analyzer`.
        Analyzer = "analyzer",
        /// `ClassWriter.COMPUTE_FRAMES`.
        Writer = "writer",
    }
}

words! {
    /// What ASM counts against a limit.
    Resource, "resource" {
        /// Bytes allocated.
        Bytes = "bytes",
        /// Elementary operations.
        Operations = "operations",
    }
}
