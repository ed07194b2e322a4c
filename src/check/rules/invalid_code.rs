use super::method_too_large;
use crate::asm::Refusal;
use crate::check::Status;
use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::text::terminal;

impl Rule {
    /// ASM refuses the method's code. The value is the length of the bytecode.
    pub const INVALID_CODE: Self = Self(&Definition {
        name: "invalid-code",
        description: "The method's code is invalid, so it cannot be measured",
        remedy: "rebuild the class; if that does not help, suspect the tool that wrote it",
        status: Status::Invalid,
        find,
        ..Definition::DEFAULT
    });
}

fn find(method: &Candidate<'_>) -> Option<Violation> {
    let ((Err(Refusal::InvalidCode(reason)), _) | (_, Err(Refusal::InvalidCode(reason)))) =
        (&method.report.analyzer, &method.report.writer)
    else {
        return None;
    };
    if method_too_large::reports(method) {
        return None;
    }
    method.violation(method.report.size.bytes.into(), |_, _| {
        format!("cannot be measured, as its code is invalid: {}", terminal(reason))
    })
}
