//! The whole explanation of one method: its diagnosis and the advice.

use std::cell::LazyCell;

use super::concern::{Concern, Measurement};
use super::diagnoser::{self, Diagnoser};
use super::{Explanation, advice, heat, inlining};
use crate::asm::{MethodReport, Options, Replayer};
use crate::classfile::Method;
use crate::rewrite::PassManager;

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
    explain_each(method, report, options, &[concern]).pop()?
}

/// As [`explain`] for each of `concerns`, in their order. Those about the same engine share one replay.
pub fn explain_each(
    method: Method<'_>,
    report: &MethodReport,
    options: Options,
    concerns: &[Concern<'_>],
) -> Vec<Option<Explanation>> {
    let cost_after_reuse = LazyCell::new(|| {
        PassManager::new(method.class, &mut Replayer::new(options)).cost_after_reuse(method, report)
    });
    let release = |index: usize| concerns[index].release(report).unwrap_or(options.asm);
    let measured = |(index, &concern)| Some((index, Measurement::of(report, concern)?));
    let mut pending: Vec<_> = concerns.iter().enumerate().filter_map(measured).collect();
    let mut found = vec![None; concerns.len()];
    while let Some(&(first, Measurement { engine, .. })) = pending.first() {
        let alike: Vec<_>;
        (alike, pending) = pending.into_iter().partition(|&(index, measurement)| {
            measurement.engine == engine && release(index).counts_like(release(first))
        });
        // The diagnoser is dropped at once, so that its buffers are free before any rewrite.
        let gathered = Diagnoser::with_whole_budget(method.class, options).gather(
            method,
            report,
            concerns[first],
        );
        let Some(mut evidence) = gathered else { continue };
        for (index, measurement) in alike {
            evidence.measurement = measurement;
            evidence.inlining = diagnoser::inlining(concerns[index]);
            let diagnosis = diagnoser::conclude(&evidence);
            let inlined = inlining::functions(method, &evidence.body);
            found[index] = Some(Explanation {
                advice: advice::give(&evidence, &diagnosis, &inlined, || *cost_after_reuse),
                graph: heat::hot_region(&evidence, &diagnosis.joins),
                inlined,
                diagnosis,
            });
        }
    }
    found
}
