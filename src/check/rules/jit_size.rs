use super::method_too_large;
use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::check::{Level, Limit};
use crate::diagnose::Concern;

impl Limit {
    /// The longest method that is compiled. The default is HotSpot's `HugeMethodLimit`.
    pub const JIT_SIZE: Self = Self { name: "jit-size", default: 8000 };
}

impl Rule {
    /// HotSpot will only interpret the method. The value is the length of the bytecode.
    pub const JIT_SIZE: Self = Self(&Definition {
        name: "jit-size",
        default_level: Level::Note,
        description: "The method is too long for HotSpot to compile",
        remedy: "split the method if it is hot, or run with -XX:-DontCompileHugeMethods",
        limits: &[Limit::JIT_SIZE],
        lower_thresholds: |settings, it| it.bytes = it.bytes.min(settings.limit(Limit::JIT_SIZE)),
        grade: |value, settings| settings.above(Limit::JIT_SIZE, value),
        find,
        concern: Some(|percent| Concern::Size { percent }),
        ..Definition::DEFAULT
    });
}

fn find(method: &Candidate<'_>) -> Option<Violation> {
    // A static initializer runs once, so nothing is gained by compiling it.
    if method.report.name == "<clinit>" || method_too_large::reports(method) {
        return None;
    }
    method.violation(method.report.size.bytes.into(), |bytes, limit| {
        format!("has {bytes} bytes of code, too many for HotSpot to compile; the limit is {limit}")
    })
}
