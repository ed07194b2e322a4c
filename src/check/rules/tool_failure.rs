use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::check::{Level, Status};
use crate::text::terminal;
use crate::tools::{Harm, Verdict};

impl Rule {
    /// A tool throws. The value is what it needs, as a percentage of what it may have.
    pub const TOOL_FAILURE: Self = Self(&Definition {
        name: "tool-failure",
        default_level: Level::Error,
        description: "A compiler or another tool will throw on the class, or give it up",
        remedy: "split the method or the class, or keep the class from the tool",
        unit: "%",
        status: Status::Fails,
        refines: &[Self::MERGE_COST, Self::ASM_LIMITS, Self::METHOD_SIZE],
        find_in_verdict,
        ..Definition::DEFAULT
    });
}

fn find_in_verdict(method: &Candidate<'_>, verdict: &Verdict) -> Option<Violation> {
    let Harm::Failure(failure) = &verdict.harm else { return None };
    let reason = format!(": {}", terminal(&failure.reason));
    let found = method.tool_violation(failure.percent, verdict, "will fail on", &reason)?;
    Some(Violation { remedy: failure.remedy, exact: failure.exact, ..found })
}
