//! From counts to a cause, a place and a remedy.
//!
//! [`explain`] gives all that `jvmframes explain` shows about one method, a [`Diagnoser`] only the
//! cause, for many, and a [`Repro`] is an anonymous copy to attach to a bug report.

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

use crate::rewrite::{PassManager, Passes};
use crate::{Method, MethodReport, Options, Replayer, Usage};

/// Why the method costs what `report` says, and what to do about it unless that is less than
/// `min_cost`. `None` if both of ASM's engines refuse it, or the budget ends before one starts.
pub fn explain(
    method: Method<'_>,
    report: &MethodReport,
    options: Options,
    min_cost: u64,
) -> Option<Explanation> {
    let evidence = Diagnoser::with_whole_budget(method.class, options).gather(method, report)?;
    let mut diagnosis = diagnoser::conclude(&evidence, min_cost);
    if let [ShapeFinding { shape: Shape::Healthy, text, .. }] = &mut diagnosis.shapes[..]
        && exceeds_limits(method, options)
    {
        text.push_str(
            " But it is past the limits that ASM has from 9.11 on, which throws \
             LimitExceededException. Split it; `jvmframes check` gives the figures.",
        );
    }
    let inlined = inlining::functions(method, &evidence.body);

    let mut replayer = Replayer::new(options);
    let mut manager = PassManager::new(method.class, &mut replayer);
    let mut rewrite = |passes| manager.improve(method, report, passes);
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

fn exceeds_limits(method: Method<'_>, options: Options) -> bool {
    let report = Replayer::new(Options { predict_limits: true, ..options })
        .analyze_where(method.class, |other| other.entry.code == method.entry.code);
    let limits = report.methods.iter().flat_map(|method| &method.limits);
    limits.flat_map(|it| it.analyzer.iter().chain(&it.writer)).any(Usage::exceeds_limits)
}
