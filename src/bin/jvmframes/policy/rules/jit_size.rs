//! `jit-size`: the value is the length of the bytecode.

use crate::policy::Level;
use crate::policy::rule::{Candidate, Definition, Limit, Reading, Rule};

pub const RULE: Rule = Rule(&DEFINITION);
/// HotSpot's `HugeMethodLimit`.
const LIMIT: Limit = Limit { name: "jit-size", default: 8000 };

pub(super) const DEFINITION: Definition = Definition {
    name: "jit-size",
    default_level: Level::Note,
    description: "The method is too long for HotSpot to compile",
    advice: "split the method if it is hot, or run with -XX:-DontCompileHugeMethods",
    limits: &[LIMIT],
    lower: |settings, it| it.bytes = it.bytes.min(settings.limit(LIMIT)),
    judge: |value, settings| settings.above(LIMIT, value),
    read,
    ..Definition::PLAIN
};

fn read(method: &Candidate<'_>) -> Option<Reading> {
    // A static initializer runs once, so nothing is gained by compiling it.
    if method.report.name == "<clinit>" {
        return None;
    }
    method.reading(RULE, method.report.size.bytes.into(), |bytes, limit| {
        format!("has {bytes} bytes of code, too many for HotSpot to compile; the limit is {limit}")
    })
}
