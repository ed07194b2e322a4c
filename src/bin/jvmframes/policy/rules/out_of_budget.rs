//! `out-of-budget`: the value is the length of the bytecode, since the cost is unknown.

use jvmframes::Usage;

use super::{asm_limits, merge_cost};
use crate::text::figures::grouped;
use crate::policy::rule::{Candidate, Definition, Reading, Rule};
use crate::policy::Level;

pub const RULE: Rule = Rule(&DEFINITION);


pub(super) const DEFINITION: Definition = Definition {
    name: "out-of-budget",
    default_level: Level::Error,
    description: "The replay ran out of budget, so the method's true figures are unknown",
    advice: "split the method, or raise --method-work, --method-memory and --class-work",
    limits: &[],
    judge: |_, _| Some((Level::Error, None)),
    read,
    ..Definition::PLAIN
};

fn read(method: &Candidate<'_>) -> Option<Reading> {
let Candidate { report, settings, .. } = method;
let is_open = |usage: &Usage| !usage.exact && !usage.exceeds_limits();
let limits = report.limits.as_deref();
let verdict_is_open = limits.is_some_and(|it| it.analyzer.iter().chain(&it.writer).any(is_open));
// An unknown figure is no graver than the rule that needs it.
let unanswered = [(merge_cost::RULE, !report.is_exact()), (asm_limits::RULE, verdict_is_open)];
let levels = unanswered.into_iter().filter(|&(_, open)| open).map(|(rule, _)| settings.level(rule));
let ceiling = levels.max().filter(|&level| level != Level::Off)?;
let reading = method.reading(RULE, report.size.bytes.into(), |_, _| match report.is_exact() {
true => "ran out of budget before its use of ASM's limits was known".into(),
false => format!("ran out of budget at a cost of {} frame slots; its true cost is unknown", grouped(report.cost())),
})?;
Some(Reading { level: reading.level.min(ceiling), exact: false, ..reading })
}
