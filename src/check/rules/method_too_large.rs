use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::check::{Level, Status};
use crate::diagnose::Concern;

pub(super) const MAX_CODE_BYTES: u64 = 65_535;

impl Rule {
    /// No JVM loads the class. The value is the length of the bytecode.
    pub const METHOD_TOO_LARGE: Self = Self(&Definition {
        name: "method-too-large",
        default_level: Level::Error,
        description: "A JVM refuses the class, as a method has over 65,535 bytes of code",
        remedy: "split the method",
        status: Status::Invalid,
        refines: &[Self::INVALID_CODE, Self::METHOD_SIZE],
        grade: |bytes, _| (bytes > MAX_CODE_BYTES).then_some((Level::Error, Some(MAX_CODE_BYTES))),
        find,
        concern: Some(|percent| Concern::Size { percent }),
        ..Definition::DEFAULT
    });
}

/// Whether this rule speaks for the method, so that those about less grave lengths need not.
pub(super) fn reports(method: &Candidate<'_>) -> bool {
    let bytes = method.report.size.bytes.into();
    method.settings.level_of_value(Rule::METHOD_TOO_LARGE, bytes) != Level::Off
}

fn find(method: &Candidate<'_>) -> Option<Violation> {
    method.violation(method.report.size.bytes.into(), |bytes, limit| {
        format!("has {bytes} bytes of code, so a JVM refuses its class; the limit is {limit}")
    })
}
