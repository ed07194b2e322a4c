//! `method-size`: the value is the length of the bytecode.

use crate::text::figures::grouped;
use crate::policy::rule::{Candidate, Definition, Reading, Limit, Rule};
use crate::policy::Level;

pub const RULE: Rule = Rule(&DEFINITION);
const LIMIT: Limit = Limit { name: "method-size", default: 60_000 };
const MAX_CODE_BYTES: u64 = 65_535;

pub(super) const DEFINITION: Definition = Definition {
    name: "method-size",
    default_level: Level::Warning,
    description: "The method is close to 65,535 bytes, where instrumentation fails",
    advice: "split the method, or keep it from coverage tools and agents, which add code to it",
    limits: &[LIMIT],
    judge: |value, settings| settings.above(LIMIT, value),
    read,
    ..Definition::PLAIN
};

fn read(method: &Candidate<'_>) -> Option<Reading> {
let length = method.report.size.bytes.into();
method.reading(RULE, length, |bytes, limit| {
let room = grouped(MAX_CODE_BYTES.saturating_sub(length));
format!("has {bytes} bytes of code, {room} short of the JVM's maximum; the limit is {limit}")
})
}
