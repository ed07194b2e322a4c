use crate::asm::Usage;
use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::check::{Level, Status};
use crate::diagnose::Concern;
use crate::text::grouped;
use crate::tools::{Harm, Verdict};

impl Rule {
    /// A budget ended a replay. The value is the length of the bytecode, as the cost is unknown.
    pub const OUT_OF_BUDGET: Self = Self(&Definition {
        name: "out-of-budget",
        default_level: Level::Error,
        description: "The replay ran out of budget, so the method's true figures are unknown",
        remedy: "split the method, or raise the budgets",
        status: Status::Unknown,
        find,
        find_in_verdict,
        concern: Some(|_| Concern::Cost),
        ..Definition::DEFAULT
    });
}

fn find(method: &Candidate<'_>) -> Option<Violation> {
    let Candidate { report, settings, .. } = method;
    let is_undecided = |usage: &Usage| !usage.exact && !usage.exceeds_limits();
    let limits = report.limits.as_deref();
    let are_limits_undecided =
        limits.is_some_and(|it| it.analyzer.iter().chain(&it.writer).any(is_undecided));
    // An unknown figure matters no more than the rule that needs it.
    let rules = [(Rule::MERGE_COST, !report.is_exact()), (Rule::ASM_LIMITS, are_limits_undecided)];
    let undecided = rules.into_iter().filter(|&(_, is_undecided)| is_undecided);
    let highest = undecided.map(|(rule, _)| settings.level(rule)).max()?;
    let found = method.violation(report.size.bytes.into(), |_, _| match report.is_exact() {
        true => "ran out of budget before its use of ASM's limits was known".into(),
        false => format!(
            "ran out of budget at a cost of {} frame slots; its true cost is unknown",
            grouped(report.cost())
        ),
    })?;
    Some(Violation { level: found.level.min(highest), exact: false, ..found })
}

fn find_in_verdict(method: &Candidate<'_>, verdict: &Verdict) -> Option<Violation> {
    let Harm::Undecided(_) = verdict.harm else { return None };
    let highest = method.settings.level(Rule::TOOL_STALL);
    // Without named tools, the method's own finding has said it already.
    if highest == Level::Off || method.settings.tools.is_empty() && !method.report.is_exact() {
        return None;
    }
    let (verb, rest) = ("may or may not get through", ": the replay ran out of budget first");
    let found = method.tool_violation(method.report.size.bytes.into(), verdict, verb, rest)?;
    let highest = if method.is_run(verdict) { highest } else { Level::Note };
    Some(Violation { level: found.level.min(highest), exact: false, ..found })
}
