//! `invalid-code`: the value is the length of the bytecode.

use jvmframes::Refusal;

use crate::policy::rule::{Candidate, Definition, Reading, Rule};
use crate::policy::{Level, Status};
use crate::text::escape::terminal;

pub const RULE: Rule = Rule(&DEFINITION);

pub(super) const DEFINITION: Definition = Definition {
    name: "invalid-code",
    default_level: Level::Warning,
    description: "The method's code is invalid, so it cannot be measured",
    advice: "rebuild the class; if that does not help, suspect the tool that wrote it",
    limits: &[],
    status: Status::Invalid,
    read,
    ..Definition::PLAIN
};

fn read(method: &Candidate<'_>) -> Option<Reading> {
    let report = method.report;
    let reason =
        [&report.analyzer, &report.writer].into_iter().find_map(|engine| match engine {
            Err(Refusal::InvalidCode(reason)) => Some(reason),
            _ => None,
        })?;
    method.reading(RULE, report.size.bytes.into(), |_, _| {
        format!("cannot be measured, as its code is invalid: {}", terminal(reason))
    })
}
