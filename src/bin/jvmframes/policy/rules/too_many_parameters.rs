//! `too-many-parameters`: the value is the words that `this` and the parameters take.

use jvmframes::MethodReport;

use super::invalid_code;
use crate::policy::rule::{Candidate, Definition, Reading, Rule};
use crate::policy::{Level, Status};

pub const RULE: Rule = Rule(&DEFINITION);
const MAX_WORDS: u64 = MethodReport::MAX_PARAMETER_WORDS as u64;

pub(super) const DEFINITION: Definition = Definition {
    name: "too-many-parameters",
    default_level: Level::Warning,
    description: "A JVM refuses the class, as a method has over 255 words of parameters",
    advice: "group the parameters, or the variables that a lambda captures, into an object",
    status: Status::Invalid,
    split_from: Some(invalid_code::DEFINITION.name),
    judge: |words, _| (words > MAX_WORDS).then_some((Level::Error, Some(MAX_WORDS))),
    read,
    ..Definition::PLAIN
};

fn read(method: &Candidate<'_>) -> Option<Reading> {
    method.reading(RULE, method.report.parameter_words.into(), |words, limit| {
        format!("has {words} words of parameters, so a JVM refuses its class; the limit is {limit}")
    })
}
