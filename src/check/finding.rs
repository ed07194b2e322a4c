//! What a check finds.

use std::cmp::Reverse;

use super::level::{Level, Status};
use super::rule::Rule;
use crate::diagnose::{Cause, Concern};
use crate::tools::{MethodRef, Verdict};

/// One rule that one method, or a whole class, breaks.
#[derive(Debug, Clone, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Finding {
    /// The rule.
    pub rule: Rule,
    /// How much it matters. It is never [`Level::Off`].
    pub level: Level,
    /// The method's status, if this is its most severe finding.
    pub status: Status,
    /// `None` if no single method is the cause.
    pub method: Option<MethodRef>,
    /// The source file as the class names it, such as `demo/Router.scala`.
    pub source: Option<String>,
    /// The method's first line in that file.
    pub line: Option<u32>,
    /// The figure that the rule measures. The documentation of each [`Rule`] says what that is.
    pub value: u64,
    /// The limit that `value` has reached, if the rule has one.
    pub limit: Option<u64>,
    /// False if a budget ended the replay behind the finding.
    pub exact: bool,
    /// One sentence that names the method, and is safe for a terminal.
    pub message: String,
    /// What to do about it, in lower case and without a full stop.
    pub remedy: &'static str,
    /// For a finding about a tool, the prediction behind it.
    pub verdict: Option<Verdict>,
}

impl Finding {
    /// A key that sorts the most severe finding first.
    pub fn rank(&self) -> impl Ord + use<> {
        (Reverse(self.level), self.rule, Reverse(self.value))
    }

    /// What in the method must change for this finding to go.
    pub fn cause(&self) -> Cause {
        if self.method.is_some() { self.concern().cause() } else { Cause::Other }
    }

    /// What to pass to [`explain`](crate::diagnose::explain) to learn the cause of this finding.
    pub fn concern(&self) -> Concern<'_> {
        let percent = self.value.saturating_mul(100) / self.limit.unwrap_or(self.value).max(1);
        match (&self.verdict, self.rule.0.concern) {
            (Some(verdict), _) => Concern::Tool(verdict),
            (None, Some(concern)) => concern(percent),
            (None, None) => Concern::Other { remedy: self.remedy },
        }
    }
}
