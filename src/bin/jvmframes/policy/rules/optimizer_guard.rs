//! `optimizer-guard`: the value is the method's size as a percentage of the tightest guard.

use jvmframes::tools::{Harm, Verdict};

use crate::policy::Level;
use crate::policy::rule::{Candidate, Definition, Reading, Rule};
use crate::text::figures::grouped;

pub const RULE: Rule = Rule(&DEFINITION);

pub(super) const DEFINITION: Definition = Definition {
    name: "optimizer-guard",
    default_level: Level::Note,
    description: "The method is too large for some optimizations of scalac or kotlinc",
    advice: "split the method if it is hot",
    limits: &[],
    unit: "%",
    judge: |value, _| (value >= 100).then_some((Level::Error, Some(100))),
    read_verdict,
    ..Definition::PLAIN
};

fn read_verdict(method: &Candidate<'_>, verdict: &Verdict) -> Option<Reading> {
    let Harm::SkipsOptimizations(guard) = verdict.harm else { return None };
    let is_scala_3 =
        verdict.tool.name().starts_with("scalac") && verdict.tool.version()?.starts_with("3.");
    let compiler = if is_scala_3 { "Scala 3's -opt" } else { verdict.tool.title() };
    method.reading(RULE, guard.percent, |_, _| {
let (skipped, formula) = (guard.skipped, guard.formula);
let (size, limit) = (grouped(guard.size), grouped(guard.limit));
format!("is so large that {compiler} skips {skipped}: {formula} is {size}, and the guard is {limit}")
})
}
