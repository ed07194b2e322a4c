use super::method_too_large::{self, MAX_CODE_BYTES};
use crate::check::Limit;
use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::diagnose::Concern;
use crate::text::grouped;

impl Limit {
    /// The longest method that is taken to leave tools enough room.
    pub const METHOD_SIZE: Self = Self { name: "method-size", default: 60_000 };
}

impl Rule {
    /// The method is close to the JVM's limit. The value is the length of the bytecode.
    pub const METHOD_SIZE: Self = Self(&Definition {
        name: "method-size",
        description: "The method is close to 65,535 bytes, past which nothing can be added to it",
        remedy: "split the method",
        limits: &[Limit::METHOD_SIZE],
        is_general: true,
        lower_thresholds: |settings, it| {
            it.bytes = it.bytes.min(settings.limit(Limit::METHOD_SIZE))
        },
        grade: |value, settings| settings.above(Limit::METHOD_SIZE, value),
        find,
        concern: Some(|percent| Concern::Size { percent }),
        ..Definition::DEFAULT
    });
}

fn find(method: &Candidate<'_>) -> Option<Violation> {
    if method_too_large::reports(method) {
        return None;
    }
    let length = method.report.size.bytes.into();
    method.violation(length, |bytes, limit| {
        let room = grouped(MAX_CODE_BYTES.saturating_sub(length));
        format!(
            "has {bytes} bytes of code, {room} short of the JVM's maximum; the limit is {limit}"
        )
    })
}
