//! What `check` found in one method.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::Arc;

use super::keyword::keywords;
use super::rules::optimizer_guard;
use super::{Identity, Level, Rule, Status};
use jvmframes::archive::Origin;
use jvmframes::tools::Verdict;

/// One rule that one method breaks.
#[derive(Debug, Clone)]
pub struct Finding {
    /// The rule.
    pub rule: Rule,
    /// Never [`Level::Off`].
    pub level: Level,
    /// The method's verdict, if this is its gravest finding.
    pub status: Status,
    /// The method; for the whole class, its name and descriptor are empty.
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
    /// The method's own cost, whatever the rule.
    pub cost: u64,
    /// Safe for a terminal, as is `help`.
    pub message: String,
    /// What to do about it.
    pub help: String,
    /// For a finding about a tool, the prediction behind it.
    pub verdict: Option<Verdict>,
    /// `None` without a baseline.
    pub standing: Option<Standing>,
    /// The value that the baseline has for this finding.
    pub baseline_value: Option<u64>,
}

impl Finding {
    /// The gravest has the lowest.
    pub fn rank(&self) -> impl Ord + use<> {
        (Reverse(self.level), self.rule, Reverse(self.value))
    }

    /// The tool by which a baseline knows it. Guards have none there, as a class has one compiler.
    pub fn baseline_tool(&self) -> Option<&'static str> {
        let verdict = self.verdict.as_ref().filter(|_| self.rule != optimizer_guard::RULE);
        verdict.map(|verdict| verdict.tool.name())
    }

    /// Whether the baseline lets it pass.
    pub fn is_known(&self) -> bool {
        self.standing == Some(Standing::Known)
    }
}

keywords! {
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
