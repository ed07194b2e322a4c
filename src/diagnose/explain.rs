//! The whole explanation of one method: its diagnosis, the advice, and what a rewrite gains.

use super::concern::{Concern, Measurement};
use super::diagnoser::{self, Diagnoser};
use super::{Explanation, FixGain, advice, heat, inlining};
use crate::asm::{MethodReport, Options, Replayer};
use crate::classfile::Method;
use crate::rewrite::{PassManager, Passes};
use crate::tools::{Harm, Verdict};

/// Why the method gives cause for that `concern`, and what to do about it. `report` is the method's,
/// measured with `options`. `None` if the engine in question refuses the method, or the budget ends
/// before it starts.
///
/// ```
/// use jvmframes::diagnose::{Concern, Shape, explain};
///
/// let bytes = std::fs::read("classfiles/java/demo/CopyChain.class")?;
/// let (class, report) = (jvmframes::Class::parse(&bytes)?, jvmframes::analyze(&bytes)?);
/// let (run, report) = class.methods().zip(&report.methods).max_by_key(|it| it.1.cost()).unwrap();
/// let found = explain(run, report, Default::default(), Concern::Cost).unwrap();
/// assert_eq!(found.diagnosis.shape(), Shape::CopyChain);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn explain(
    method: Method<'_>,
    report: &MethodReport,
    options: Options,
    concern: Concern<'_>,
) -> Option<Explanation> {
    let asm = match (concern, &report.limits) {
        (Concern::Tool(verdict), _) => verdict.tool.asm(),
        (Concern::Limits, Some(limits)) => limits.asm,
        _ => options.asm,
    };
    let (measurement, profiled_with) =
        (Measurement::of(report, concern)?, Options { asm, ..options });
    // The diagnoser is dropped at once, so that its buffers are free before the rewrites below.
    let mut evidence = Diagnoser::with_whole_budget(method.class, profiled_with).gather(
        method,
        report,
        measurement,
    )?;
    if let Concern::Tool(verdict @ Verdict { harm: Harm::Delay(_), .. }) = concern {
        evidence.inlining = verdict.inlining.as_deref();
    }
    let diagnosis = diagnoser::conclude(&evidence);
    let inlined = inlining::functions(method, &evidence.body);

    let mut replayer = Replayer::new(options);
    let mut manager = PassManager::new(method.class, &mut replayer);
    let mut rewrite = |passes| manager.improve(method, report, passes);
    let fix = match rewrite(Passes::ALL) {
        Ok(done) => FixGain { cost: Some(done.report.cost()), reason: done.still_flagged },
        Err(obstacle) => FixGain { cost: None, reason: Some(obstacle) },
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
