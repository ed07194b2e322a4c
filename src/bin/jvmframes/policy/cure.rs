//! The findings that no longer fail a build in which the agent's cure is on.

use std::collections::BTreeMap;

use jvmframes::check::{Finding, Level};
use jvmframes::split::split_class;
use jvmframes::tools::{FailureKind, Harm, Tool};
use jvmframes::{Budget, Class, Counts, Engine, MethodReport};

use super::compilers;

/// A method that can be cut to this has room for any tool's probes.
const ROOMY_BYTES: u32 = 8000;

/// Makes a note of a finding of one of the `cured` tools, if the cure will take the harm away.
pub fn apply(
    cured: &[Tool],
    finding: &mut Finding,
    (class, report): (&Class<'_>, &MethodReport),
    budget: Budget,
) {
    let (Some(verdict), Some(method)) = (&finding.verdict, &finding.method) else { return };
    let is_cured = cured.iter().any(|&tool| compilers::is_same_program(tool, verdict.tool));
    let how = match &verdict.harm {
        _ if !is_cured => return,
        Harm::Delay(delay) if better_order_helps(delay.engine, verdict.tool, report) => {
            "takes a quicker order"
        }
        Harm::Failure(failure)
            if failure.kind == FailureKind::MethodTooLarge
                && can_be_split(class, method.index, budget) =>
        {
            "splits the method"
        }
        Harm::Failure(failure) if failure.kind == FailureKind::LongJump => "widens its jumps",
        _ => return,
    };
    finding.level = finding.level.min(Level::Note);
    finding.message.push_str(&format!("; but the cure is on, and {how}"));
    finding.remedy = "nothing, as long as the cure stays on";
}

fn better_order_helps(engine: Engine, tool: Tool, report: &MethodReport) -> bool {
    let counts = if engine == Engine::Writer { &report.writer } else { &report.analyzer };
    let width = u64::from(report.size.max_locals + report.size.max_stack);
    let is_cheap = |it: &Counts| {
        it.exact && it.ordered_merges.saturating_mul(width) < MethodReport::ERROR_COST
    };
    // The analyzer of this one release gives handlers frames that depend on the order.
    let is_bound_to_its_order =
        engine != Engine::Writer && report.size.handlers > 0 && tool.asm().to_string() == "9.7";
    !is_bound_to_its_order && counts.as_ref().is_ok_and(is_cheap)
}

fn can_be_split(class: &Class<'_>, method: usize, budget: Budget) -> bool {
    let split = split_class(class, &BTreeMap::from([(method, ROOMY_BYTES)]), budget);
    split.methods.get(&method).is_some_and(|it| it.as_ref().is_ok_and(|it| !it.parts.is_empty()))
}
