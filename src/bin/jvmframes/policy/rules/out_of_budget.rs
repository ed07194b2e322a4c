//! `out-of-budget`: the value is the length of the bytecode, since the cost is unknown.

use jvmframes::Usage;
use jvmframes::tools::{Harm, Verdict};

use super::{asm_limits, merge_cost, tool_stall};
use crate::policy::rule::{Candidate, Definition, Reading, Rule};
use crate::policy::{Level, Status};
use crate::text::figures::grouped;

pub const RULE: Rule = Rule(&DEFINITION);

pub(super) const DEFINITION: Definition = Definition {
    name: "out-of-budget",
    default_level: Level::Error,
    description: "The replay ran out of budget, so the method's true figures are unknown",
    advice: "split the method, or raise --method-work, --method-memory and --class-work",
    limits: &[],
    status: Status::Unknown,
    read,
    read_verdict,
    ..Definition::PLAIN
};

fn read(method: &Candidate<'_>) -> Option<Reading> {
    let Candidate { report, settings, .. } = method;
    let is_open = |usage: &Usage| !usage.exact && !usage.exceeds_limits();
    let limits = report.limits.as_deref();
    let verdict_is_open =
        limits.is_some_and(|it| it.analyzer.iter().chain(&it.writer).any(is_open));
    // An unknown figure is no graver than the rule that needs it.
    let unanswered = [(merge_cost::RULE, !report.is_exact()), (asm_limits::RULE, verdict_is_open)];
    let levels =
        unanswered.into_iter().filter(|&(_, open)| open).map(|(rule, _)| settings.level(rule));
    let ceiling = levels.max().filter(|&level| level != Level::Off)?;
    let reading =
        method.reading(RULE, report.size.bytes.into(), |_, _| match report.is_exact() {
            true => "ran out of budget before its use of ASM's limits was known".into(),
            false => format!(
                "ran out of budget at a cost of {} frame slots; its true cost is unknown",
                grouped(report.cost())
            ),
        })?;
    Some(Reading { level: reading.level.min(ceiling), exact: false, ..reading })
}

fn read_verdict(method: &Candidate<'_>, verdict: &Verdict) -> Option<Reading> {
    let Harm::Undecided(_) = verdict.harm else { return None };
    let ceiling = method.settings.level(tool_stall::RULE);
    // Without named tools, the method's own finding has said it already.
    if ceiling == Level::Off || method.settings.tools.is_empty() && !method.report.is_exact() {
        return None;
    }
    let rest = ": the replay ran out of budget first";
    let value = (RULE, method.report.size.bytes.into());
    let reading = method.tool_reading(value, verdict, "may or may not get through", rest)?;
    let ceiling = if method.runs(verdict) { ceiling } else { Level::Note };
    Some(Reading { level: reading.level.min(ceiling), exact: false, ..reading })
}
