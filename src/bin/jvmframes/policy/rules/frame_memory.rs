//! `frame-memory`: the value is the bytes that the analyzer's frames take.

use crate::policy::Level;
use crate::policy::rule::{Candidate, Definition, Limit, Reading, Rule};
use crate::text::figures::grouped;

pub const RULE: Rule = Rule(&DEFINITION);
const LIMIT: Limit = Limit { name: "frame-memory", default: 64 << 20 };
/// With compressed pointers, which a JVM uses for heaps below 32 GiB.
const REFERENCE_BYTES: u64 = 4;

pub(super) const DEFINITION: Definition = Definition {
    name: "frame-memory",
    default_level: Level::Warning,
    description: "ASM's analyzer holds much memory for the method's frames",
    advice: "split the method, or narrow its frames; `jvmframes explain` says what makes them wide",
    limits: &[LIMIT],
    is_generic: true,
    lower: |settings, it| it.frame_slots = settings.limit(LIMIT) / REFERENCE_BYTES,
    judge: |value, settings| settings.above(LIMIT, value),
    read,
    ..Definition::PLAIN
};

fn read(method: &Candidate<'_>) -> Option<Reading> {
    let size = method.report.size;
    let (frames, slots) = (u64::from(size.nodes), u64::from(size.max_locals + size.max_stack));
    method.reading(RULE, frames * slots * REFERENCE_BYTES, |bytes, limit| {
let (frames, slots) = (grouped(frames), grouped(slots));
format!("makes ASM's analyzer hold {bytes} bytes in {frames} frames of {slots} slots; the limit is {limit}")
})
}
