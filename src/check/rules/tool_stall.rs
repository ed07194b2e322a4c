use std::time::Duration;

use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::check::{Level, Limit, Settings, Status};
use crate::diagnose::{cost_of_time, time_of_cost};
use crate::text::duration;
use crate::tools::{Delay, Harm, Verdict};

impl Rule {
    /// A tool is slow. The value is its time, scaled so that the limits of [`Self::MERGE_COST`] apply.
    pub const TOOL_STALL: Self = Self(&Definition {
        name: "tool-stall",
        default_level: Level::Error,
        description: "A compiler or another tool will spend seconds on the method, inside ASM",
        remedy: Self::MERGE_COST.0.remedy,
        status: Status::Stalls,
        refines: &[Self::MERGE_COST],
        grade: Self::MERGE_COST.0.grade,
        find_in_verdict,
        ..Definition::DEFAULT
    });
}

/// The shortest delay that is a finding. Only a tool that the caller has named gets an early
/// warning, or is held to a lowered limit.
pub fn min_time(settings: &Settings) -> Duration {
    let error = settings.limit(Limit::COST_ERROR);
    time_of_cost(match (settings.level(Rule::TOOL_STALL), settings.tools.is_empty()) {
        (Level::Off, _) => u64::MAX,
        (_, true) => error.max(Limit::COST_ERROR.default),
        (_, false) => error.min(settings.limit(Limit::COST_WARNING)),
    })
}

fn find_in_verdict(method: &Candidate<'_>, verdict: &Verdict) -> Option<Violation> {
    let Harm::Delay(Delay { time, exact, .. }) = verdict.harm else { return None };
    let (cost, time) = (cost_of_time(time), duration(time.as_micros() as u64));
    let verb = format!("will spend {} {time} on", if exact { "about" } else { "at least" });
    let found = method.tool_violation(cost, verdict, &verb, "")?;
    let stalls = cost >= method.settings.limit(Limit::COST_ERROR);
    Some(Violation { exact, status: if stalls { found.status } else { Status::Costly }, ..found })
}
