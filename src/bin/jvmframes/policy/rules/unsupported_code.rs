//! `unsupported-code`: the value is the length of the bytecode.

use jvmframes::Refusal;

use super::invalid_code;
use crate::policy::rule::{Candidate, Definition, Reading, Rule};
use crate::policy::{Level, Status};

pub const RULE: Rule = Rule(&DEFINITION);

pub(super) const DEFINITION: Definition = Definition {
    name: "unsupported-code",
    default_level: Level::Warning,
    description: "The method is in a preview or newer class format, so it cannot be measured",
    advice: "compile without --enable-preview, or try a newer jvmframes",
    status: Status::Unknown,
    split_from: Some(invalid_code::DEFINITION.name),
    read,
    ..Definition::PLAIN
};

fn read(method: &Candidate<'_>) -> Option<Reading> {
    let Err(Refusal::Unsupported(what)) = &method.report.writer else { return None };
    method.reading(RULE, method.report.size.bytes.into(), |_, _| {
        format!("cannot be measured, as {what} are unsupported")
    })
}
