//! `tool-stall`: the value is a tool's work on the method, weighed so that the limits of
//! `merge-cost` stand for the same time in every tool.

use std::time::Duration;

use jvmframes::MethodReport;
use jvmframes::tools::{Delay, Harm, Verdict};

use super::merge_cost::{self, ERROR, WARNING};
use crate::policy::rule::{Candidate, Definition, Reading, Rule};
use crate::policy::{Level, Settings, Status};
use crate::text::figures::duration;

pub const RULE: Rule = Rule(&DEFINITION);
const NANOS_PER_COST: u64 = Delay::STALL.as_nanos() as u64 / MethodReport::ERROR_COST;

pub(super) const DEFINITION: Definition = Definition {
    name: "tool-stall",
    default_level: Level::Error,
    description: "A compiler or another tool will spend seconds on the method, inside ASM",
    advice: merge_cost::DEFINITION.advice,
    status: Status::Stalls,
    is_explained: true,
    split_from: Some(merge_cost::DEFINITION.name),
    refines: &[merge_cost::DEFINITION.name],
    judge: merge_cost::DEFINITION.judge,
    read_verdict,
    ..Definition::PLAIN
};

/// The shortest delay that is a finding. Only a tool that the user has named gets an early warning,
/// or is held to a lowered limit.
pub fn min_time(settings: &Settings) -> Duration {
    let cost = match (settings.level(RULE), settings.tools.is_empty()) {
        (Level::Off, _) => u64::MAX,
        (_, true) => settings.limit(ERROR).max(ERROR.default),
        (_, false) => settings.limit(ERROR).min(settings.limit(WARNING)),
    };
    Duration::from_nanos(cost.saturating_mul(NANOS_PER_COST))
}

fn read_verdict(method: &Candidate<'_>, verdict: &Verdict) -> Option<Reading> {
    let Harm::Delay(Delay { time, exact, .. }) = verdict.harm else { return None };
    let cost = u64::try_from(time.as_nanos()).unwrap_or(u64::MAX) / NANOS_PER_COST;
    let time = duration(time.as_micros() as u64);
    let verb = format!("will spend {} {time} on", if exact { "about" } else { "at least" });
    let reading = method.tool_reading((RULE, cost), verdict, &verb, "")?;
    let status = if cost >= method.settings.limit(ERROR) { reading.status } else { Status::Costly };
    Some(Reading { exact, status, ..reading })
}
