use crate::asm::Refusal;
use crate::check::Status;
use crate::check::rule::{Candidate, Definition, Rule, Violation};

impl Rule {
    /// The class file's format is too new. The value is the length of the bytecode.
    pub const UNSUPPORTED_CODE: Self = Self(&Definition {
        name: "unsupported-code",
        description: "The method is in a preview or newer class format, so it cannot be measured",
        remedy: "compile without --enable-preview, or try a newer jvmframes",
        status: Status::Unknown,
        find,
        ..Definition::DEFAULT
    });
}

fn find(method: &Candidate<'_>) -> Option<Violation> {
    let Err(Refusal::Unsupported(what)) = &method.report.writer else { return None };
    method.violation(method.report.size.bytes.into(), |_, _| {
        format!("cannot be measured, as {what} are unsupported")
    })
}
