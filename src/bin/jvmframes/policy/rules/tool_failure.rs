//! `tool-failure`: the value is what the tool needs, as a percentage of what it may have.

use jvmframes::tools::{Harm, Verdict};

use super::{asm_limits, merge_cost, method_size};
use crate::policy::rule::{Candidate, Definition, Reading, Rule};
use crate::policy::{Level, Status};
use crate::text::escape::terminal;

pub const RULE: Rule = Rule(&DEFINITION);

pub(super) const DEFINITION: Definition = Definition {
    name: "tool-failure",
    default_level: Level::Error,
    description: "A compiler or another tool will throw on the class, or give it up",
    advice: "split the method or the class, or keep the class from the tool",
    unit: "%",
    status: Status::Fails,
    refines: &[
        merge_cost::DEFINITION.name,
        asm_limits::DEFINITION.name,
        method_size::DEFINITION.name,
    ],
    read_verdict,
    ..Definition::PLAIN
};

fn read_verdict(method: &Candidate<'_>, verdict: &Verdict) -> Option<Reading> {
    let Harm::Failure(failure) = &verdict.harm else { return None };
    let reason = format!(": {}", terminal(&failure.reason));
    let reading = method.tool_reading((RULE, failure.percent), verdict, "will fail on", &reason)?;
    Some(Reading { remedy: Some(failure.remedy), ..reading })
}
