use crate::check::Level;
use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::text::grouped;
use crate::tools::{Harm, Verdict};

impl Rule {
    /// The value is the method's size as a percentage of the compiler's tightest guard.
    pub const OPTIMIZER_GUARD: Self = Self(&Definition {
        name: "optimizer-guard",
        default_level: Level::Note,
        description: "The method is too large for some optimizations of scalac or kotlinc",
        remedy: "split the method if it is hot",
        unit: "%",
        grade: |value, _| (value >= 100).then_some((Level::Error, Some(100))),
        find_in_verdict,
        ..Definition::DEFAULT
    });
}

fn find_in_verdict(method: &Candidate<'_>, verdict: &Verdict) -> Option<Violation> {
    let Harm::SkipsOptimizations(guard) = verdict.harm else { return None };
    let is_scala_3 =
        verdict.tool.name().starts_with("scalac") && verdict.tool.version()?.starts_with("3.");
    let compiler = if is_scala_3 { "Scala 3's -opt" } else { verdict.tool.title() };
    let (size, limit) = (grouped(guard.size), grouped(guard.limit));
    let figures = format!("{} is {size}, and the guard is {limit}", guard.formula);
    method.violation(guard.percent, |_, _| {
        format!("is so large that {compiler} skips {}: {figures}", guard.skipped)
    })
}
