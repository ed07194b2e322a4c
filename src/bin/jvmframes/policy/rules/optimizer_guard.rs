//! `optimizer-guard`: the value is the method's size as a percentage of the tightest guard.

use jvmframes::tools::Compiler;

use crate::text::figures::grouped;
use crate::policy::rule::{Candidate, Definition, Reading, Rule};
use crate::policy::Level;

pub const RULE: Rule = Rule(&DEFINITION);


pub(super) const DEFINITION: Definition = Definition {
    name: "optimizer-guard",
    default_level: Level::Note,
    description: "The method is too large for some optimizations of scalac or kotlinc",
    advice: "split the method if it is hot",
    limits: &[],
    unit: "%",
judge: |value, _| (value >= 100).then_some((Level::Error, Some(100))),
    read,
    ..Definition::PLAIN
};

fn read(method: &Candidate<'_>) -> Option<Reading> {
let (guard, percent) = method.compiler?.reached_guard(&method.report.size, || Some(method.method))?;
let compiler = match guard.compiler {
Compiler::Scala2 => "scalac -opt",
Compiler::Scala3 => "Scala 3's -opt",
_ => "kotlinc",
};
method.reading(RULE, percent, |_, _| {
let (skipped, formula) = (guard.skipped, guard.formula);
let (size, limit) = (grouped(guard.size), grouped(guard.limit));
format!("is so large that {compiler} skips {skipped}: {formula} is {size}, and the guard is {limit}")
})
}
