//! A finding as `check` reports it: with its place in the input and its state in the baseline.

use std::ops::Deref;
use std::path::PathBuf;

use jvmframes::archive::Origin;
use jvmframes::check::{Finding, Rule};
use jvmframes::diagnose::Shape;
use serde::Serialize;

use super::pairing::Identity;

/// The tool under which a baseline has what `watch` has counted.
pub const WATCH: &str = "watch";

#[derive(Debug)]
pub struct LocatedFinding {
    pub finding: Finding,
    /// The method. For a finding about the whole class, its name and descriptor are empty.
    pub identity: Identity,
    pub origin: Origin,
    /// The source file on disk, if a source root holds it.
    pub file: Option<PathBuf>,
    /// What makes the method costly, for a finding of `merge-cost`.
    pub shape: Option<Shape>,
    /// The method's own cost, whatever the rule.
    pub cost: u64,
    /// `None` without a baseline.
    pub state: Option<BaselineState>,
    /// The value that the baseline has for this finding.
    pub baseline_value: Option<u64>,
}

impl Deref for LocatedFinding {
    type Target = Finding;

    fn deref(&self) -> &Finding {
        &self.finding
    }
}

impl LocatedFinding {
    /// The tool by which a baseline knows it. Guards have none there, as a class has one compiler.
    pub fn baseline_tool(&self) -> Option<&'static str> {
        let verdict = self.verdict.as_ref().filter(|_| self.rule != Rule::OPTIMIZER_GUARD);
        verdict.map(|verdict| verdict.tool.name()).or(self.is_observed().then_some(WATCH))
    }

    /// Whether it comes from a running tool. A prediction for these rules always has a verdict.
    pub fn is_observed(&self) -> bool {
        self.verdict.is_none() && [Rule::TOOL_STALL, Rule::TOOL_FAILURE].contains(&self.rule)
    }

    /// Whether the baseline lets it pass.
    pub fn is_known(&self) -> bool {
        self.state == Some(BaselineState::Known)
    }
}

/// How a finding compares with the baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum BaselineState {
    /// It has no entry.
    New,
    /// It has outgrown its entry.
    Worse,
    /// It passes.
    Known,
}
