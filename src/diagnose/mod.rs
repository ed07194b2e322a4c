//! From counts to a cause, a place and a remedy.

mod advice;
mod diagnoser;
mod evidence;
mod explanation;
mod heat;
mod inlining;
mod joins;
mod listing;
mod repro;
mod shape;

pub use diagnoser::Diagnoser;
pub use explanation::*;
pub use repro::Repro;
pub use shape::Shape;

use crate::rewrite::{Passes, Workshop};
use crate::{Method, MethodReport, Options, Replayer};

/// Why the method costs what `report` says, and what to do about it unless that is less than
/// `min_cost`. `None` if both of ASM's engines refuse it, or the budget ends before one starts.
pub fn explain(
    method: Method<'_>,
    report: &MethodReport,
    options: Options,
    min_cost: u64,
) -> Option<Explanation> {
    let evidence = Diagnoser::with_whole_budget(method.class, options).gather(method, report)?;
    let diagnosis = diagnoser::conclude(&evidence, min_cost);
    let inlined = inlining::functions(method, &evidence.body);

    let mut replayer = Replayer::new(options);
    let mut workshop = Workshop::new(method.class, &mut replayer);
    let mut rewrite = |passes| workshop.improve(method, report, passes);
    let fix = match rewrite(Passes::BOTH) {
        Ok(done) => FixGain { cost: Some(done.report.cost()), reason: done.still_flagged },
        Err(obstacle) => FixGain { cost: None, reason: Some(obstacle.to_string()) },
    };
    Some(Explanation {
        advice: advice::give(&evidence, &diagnosis, &inlined, || {
            Some(rewrite(Passes::REUSE_SLOTS).ok()?.report.cost())
        }),
        fix,
        graph: heat::hot_region(&evidence, &diagnosis.joins),
        inlined,
        diagnosis,
    })
}
