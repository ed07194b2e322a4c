//! `method-size`: the value is the length of the bytecode.

use crate::policy::Level;
use crate::policy::rule::{Candidate, Definition, Limit, Reading, Rule};
use crate::text::figures::grouped;

pub const RULE: Rule = Rule(&DEFINITION);
const LIMIT: Limit = Limit { name: "method-size", default: 60_000 };
const MAX_CODE_BYTES: u64 = 65_535;

pub(super) const DEFINITION: Definition = Definition {
    name: "method-size",
    default_level: Level::Warning,
    description: "The method is close to 65,535 bytes, past which nothing can be added to it",
    advice: "split the method; `--tool jacoco` and the like tell whether a tool still has room in it",
    limits: &[LIMIT],
    is_generic: true,
    lower: |settings, it| it.bytes = it.bytes.min(settings.limit(LIMIT)),
    judge: |value, settings| settings.above(LIMIT, value),
    read,
    ..Definition::PLAIN
};

fn read(method: &Candidate<'_>) -> Option<Reading> {
    let length = method.report.size.bytes.into();
    method.reading(RULE, length, |bytes, limit| {
        let room = grouped(MAX_CODE_BYTES.saturating_sub(length));
        format!(
            "has {bytes} bytes of code, {room} short of the JVM's maximum; the limit is {limit}"
        )
    })
}
