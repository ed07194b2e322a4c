use crate::asm::MethodReport;
use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::check::{Level, Status};

const MAX_WORDS: u64 = MethodReport::MAX_PARAMETER_WORDS as u64;

impl Rule {
    /// The value is the number of words that `this` and the parameters take.
    pub const TOO_MANY_PARAMETERS: Self = Self(&Definition {
        name: "too-many-parameters",
        default_level: Level::Error,
        description: "A JVM refuses the class, as a method has over 255 words of parameters",
        remedy: "group the parameters, or the variables that a lambda captures, into an object",
        status: Status::Invalid,
        grade: |words, _| (words > MAX_WORDS).then_some((Level::Error, Some(MAX_WORDS))),
        find,
        ..Definition::DEFAULT
    });
}

fn find(method: &Candidate<'_>) -> Option<Violation> {
    method.violation(method.report.parameter_words.into(), |words, limit| {
        format!("has {words} words of parameters, so a JVM refuses its class; the limit is {limit}")
    })
}
