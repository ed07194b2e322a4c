//! scalac without its optimizer.

use super::assessment::{Assessment, Runs};
use super::compiler::Compiler;
use super::tool::{Definition, Release, Role};
use crate::Engine;

pub(super) const COMPILERS: &[Compiler] = &[Compiler::Scala2, Compiler::Scala3];
pub(super) const RELEASES: &[Release] = &[
    Release::new("2.12.9", (7, 0, 0)),
    Release::new("2.13.18", (9, 9, 0)),
    Release::new("3.9.0", (9, 9, 0)),
];

pub(super) const DEFINITION: Definition = Definition {
    name: "scalac",
    title: "scalac",
    summary: "the writer; in 2.12.9 the analyzer too",
    role: Role::Compiler(COMPILERS),
    releases: RELEASES,
    assess,
};

fn assess(class: &mut Assessment<'_, '_>) {
    let analyzes = class.release.numbers() == [2, 12, 9];
    for &(method, outline) in class.methods {
        let ceiling = outline.writer.writer_time() + outline.analyzer.analyzer_time();
        if ceiling < class.min_time {
            continue;
        }
        let mut runs = Runs::default();
        if let Ok(run) = class.run_writer(method) {
            runs.add(Engine::Writer, run.work.writer_time(), run.exact);
            class.report_limits(method, &run);
        }
        if analyzes && let Ok(run) = class.run_analyzer(method) {
            runs.add(Engine::Analyzer, run.work.analyzer_time(), run.exact);
        }
        class.report_runs(method, runs);
    }
    class.replay_second_pass(crate::WriterFlag::Frames);
}
