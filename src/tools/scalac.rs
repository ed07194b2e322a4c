//! scalac without its optimizer.
//!
//! It writes each method once, from a `ClassNode`, with `COMPUTE_FRAMES`. Before that it removes
//! unreachable code, for which older releases run the analyzer.

use std::time::Duration;

use super::compiler::Compiler;
use super::context::{Context, Runs};
use super::definition::{Definition, Role};
use super::release::Release;
use crate::asm::{Engine, MethodMetrics, WriterFlag};
use crate::classfile::Method;

pub(super) const COMPILERS: &[Compiler] = &[Compiler::Scala2, Compiler::Scala3];

/// Each release is listed with the ASM that its `scala-asm` is a copy of. Releases before these
/// have ASM 6.0 or older.
#[rustfmt::skip]
pub(super) const RELEASES: &[Release] = &[
    Release::new("2.12.7", (6, 2, 0)), Release::new("2.12.8", (6, 2, 0)),
    Release::new("2.12.9", (7, 0, 0)), Release::new("2.12.10", (7, 0, 0)),
    Release::new("2.12.11", (7, 3, 1)), Release::new("2.12.12", (7, 3, 1)),
    Release::new("2.12.13", (7, 3, 1)), Release::new("2.12.14", (9, 1, 0)),
    Release::new("2.12.15", (9, 2, 0)), Release::new("2.12.16", (9, 3, 0)),
    Release::new("2.12.17", (9, 3, 0)), Release::new("2.12.18", (9, 5, 0)),
    Release::new("2.12.19", (9, 6, 0)), Release::new("2.12.20", (9, 7, 0)),
    Release::new("2.12.21", (9, 9, 0)),
    Release::new("2.13.0", (7, 0, 0)), Release::new("2.13.1", (7, 0, 0)),
    Release::new("2.13.2", (7, 3, 1)), Release::new("2.13.3", (7, 3, 1)),
    Release::new("2.13.4", (7, 3, 1)), Release::new("2.13.5", (9, 1, 0)),
    Release::new("2.13.6", (9, 1, 0)), Release::new("2.13.7", (9, 2, 0)),
    Release::new("2.13.8", (9, 2, 0)), Release::new("2.13.9", (9, 3, 0)),
    Release::new("2.13.10", (9, 3, 0)), Release::new("2.13.11", (9, 5, 0)),
    Release::new("2.13.12", (9, 5, 0)), Release::new("2.13.13", (9, 6, 0)),
    Release::new("2.13.14", (9, 6, 0)), Release::new("2.13.15", (9, 7, 0)),
    Release::new("2.13.16", (9, 7, 1)), Release::new("2.13.17", (9, 8, 0)),
    Release::new("2.13.18", (9, 9, 0)),
    Release::new("3.0.2", (9, 1, 0)), Release::new("3.1.3", (9, 2, 0)),
    Release::new("3.2.2", (9, 3, 0)), Release::new("3.3.0", (9, 4, 0)),
    Release::new("3.3.1", (9, 5, 0)), Release::new("3.3.3", (9, 5, 0)),
    Release::new("3.3.4", (9, 6, 0)), Release::new("3.3.5", (9, 7, 0)),
    Release::new("3.3.6", (9, 8, 0)), Release::new("3.3.7", (9, 8, 0)),
    Release::new("3.3.8", (9, 9, 0)), Release::new("3.4.3", (9, 6, 0)),
    Release::new("3.5.1", (9, 6, 0)), Release::new("3.5.2", (9, 7, 0)),
    Release::new("3.6.3", (9, 7, 0)), Release::new("3.6.4", (9, 7, 1)),
    Release::new("3.7.0", (9, 7, 1)), Release::new("3.7.4", (9, 8, 0)),
    Release::new("3.8.0", (9, 9, 0)), Release::new("3.8.1", (9, 9, 0)),
    Release::new("3.8.2", (9, 9, 0)), Release::new("3.8.3", (9, 9, 0)),
    Release::new("3.8.4", (9, 9, 0)), Release::new("3.9.0", (9, 9, 0)),
];

pub(super) const DEFINITION: Definition = Definition {
    name: "scalac",
    title: "scalac",
    summary: "the writer; up to 2.12.11 and in 2.13.0 to 2.13.2 the analyzer too",
    role: Role::Compiler(COMPILERS),
    releases: RELEASES,
    assess,
};

fn assess(context: &mut Context<'_, '_>) {
    let release = context.release.numbers();
    for &(method, ref metrics) in context.methods {
        if ceiling(release, metrics) >= context.min_time {
            let runs = replay(context, method);
            context.report_runs(method, runs);
        }
    }
    context.replay_second_pass(WriterFlag::Frames);
}

/// Whether the release runs the analyzer to find unreachable code. Later ones just walk the
/// instructions. The run has a size guard, which never stops it: the guard reads the number of
/// locals before anything has computed it.
fn runs_analyzer(release: [u32; 3]) -> bool {
    matches!(release, [2, 12, ..=11] | [2, 13, ..=2])
}

/// A ceiling on the time that [`replay`] gives.
pub(super) fn ceiling(release: [u32; 3], metrics: &MethodMetrics) -> Duration {
    let analyzer = runs_analyzer(release).then(|| metrics.analyzer.analyzer_time());
    metrics.writer.writer_time() + analyzer.unwrap_or_default()
}

/// What every compile runs on the method, with the optimizer or without.
pub(super) fn replay<'class>(context: &mut Context<'_, 'class>, method: Method<'class>) -> Runs {
    let mut runs = Runs::default();
    if let Ok(run) = context.run_writer(method) {
        runs.add(Engine::Writer, run.work.writer_time(), run.exact);
        context.report_limits(method, &run);
    }
    if runs_analyzer(context.release.numbers())
        && let Ok(run) = context.run_analyzer(method)
    {
        runs.add(Engine::Analyzer, run.work.analyzer_time(), run.exact);
    }
    runs
}
