use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::check::{Level, Status};
use crate::tools::{Harm, Verdict};

impl Rule {
    /// The code that the optimizer worked on is gone. The value is the length of the bytecode.
    pub const OPTIMIZED_CODE: Self = Self(&Definition {
        name: "optimized-code",
        default_level: Level::Note,
        description: "scalac's optimizer has been through the method, so its time there is unknown",
        remedy: Harm::REMEDY_IF_OPTIMIZED,
        status: Status::Unknown,
        find_in_verdict,
        ..Definition::DEFAULT
    });
}

fn find_in_verdict(method: &Candidate<'_>, verdict: &Verdict) -> Option<Violation> {
    let Harm::AlreadyOptimized = verdict.harm else { return None };
    let rest = ", as it was compiled with the optimizer: a prediction from what is left can be \
                far too low";
    let bytes = method.report.size.bytes.into();
    method.tool_violation(bytes, verdict, "cannot be predicted for", rest)
}
