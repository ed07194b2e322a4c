//! scalac with its optimizer.
//!
//! The optimizer goes over a method in rounds until nothing changes. Several steps of each round
//! ask which instructions produce each value, and each runs the analyzer anew to find out.
//!
//! The guards are `AsmAnalyzer.sizeOKFor…` in Scala 2, and `Limits` in Scala 3.

use std::time::Duration;

use super::assessment::Assessment;
use super::compiler::Compiler;
use super::guards::{self, Row};
use super::scalac;
use super::tool::{Definition, Role};
use crate::asm::Outline;
use crate::{Engine, Method};

const FIRST_SCALA_3_WITH_OPTIMIZER: [u32; 3] = [3, 8, 3];
/// Scala 3.8 and later make classes for no older Java.
const JAVA_17: u16 = 61;

/// Real compiles make two runs when nothing can be optimized, and five to nine on most matches.
const SOURCE_RUNS: u32 = 4;

/// Nullness is tracked once and types twice, each at 20 ns a slot.
const TYPED_NANOS_PER_SLOT: u64 = 3 * 20;

const BASIC_VALUE: &str = "inlining and most optimizations";
const SOURCE_VALUE: &str = "closure, box and store elimination";
const NULLNESS: &str = "nullness tracking and copy propagation";

pub(super) const DEFINITION: Definition = Definition {
    name: "scalac-opt",
    title: "scalac -opt",
    summary: "all that scalac runs, and the analyzer with a SourceInterpreter several times, \
              behind size guards, but not the inliner; Scala 3 has an optimizer from 3.8.3 on",
    role: Role::CompilerOption(scalac::COMPILERS),
    releases: scalac::RELEASES,
    assess,
};

fn assess(class: &mut Assessment<'_, '_>) {
    let release = class.release.numbers();
    let is_old_scala_3 = ([3, 0, 0]..FIRST_SCALA_3_WITH_OPTIMIZER).contains(&release)
        || class.compiler == Some(Compiler::Scala3) && class.class.major_version < JAVA_17;
    if is_old_scala_3 {
        // The user who names only this tool must still hear of what the compiler pays.
        if class.is_named {
            (scalac::DEFINITION.assess)(class);
        }
        return;
    }
    for &(method, ref outline) in class.methods {
        let rows = guard_rows(release, outline);
        if let Some(harm) = guards::reached(&rows) {
            class.report(Some(method), harm);
        }
        let passes =
            |skipped| rows.iter().all(|&(it, _, size, limit)| it != skipped || size < limit);
        let finds_producers = passes(BASIC_VALUE) && passes(SOURCE_VALUE);
        if passes(BASIC_VALUE) && passes(NULLNESS) && !finds_producers {
            assess_types(class, method, outline);
        } else {
            assess_method(class, method, outline, finds_producers);
        }
    }
}

/// For the few sizes at which only the analyses of types and nullness run; elsewhere the producers
/// cost more. Their frames change where the writer's do, but they have one for each node.
fn assess_types<'class>(
    class: &mut Assessment<'_, 'class>,
    method: Method<'class>,
    outline: &Outline,
) {
    let mut runs = scalac::replay(class, method);
    if let Ok(run) = class.run_writer(method) {
        let slots = run.work.slots.saturating_mul(outline.nodes.into()) / u64::from(outline.blocks);
        let time = Duration::from_nanos(slots.saturating_mul(TYPED_NANOS_PER_SLOT));
        runs.add(Engine::Writer, time, run.exact);
    }
    class.report_runs(method, runs);
}

fn assess_method<'class>(
    class: &mut Assessment<'_, 'class>,
    method: Method<'class>,
    outline: &Outline,
    finds_producers: bool,
) {
    let plain_ceiling = scalac::ceiling(class.release.numbers(), outline);
    let time = |one_run: Duration| one_run * SOURCE_RUNS * u32::from(finds_producers);
    if plain_ceiling + time(outline.source_ceiling().time()) < class.min_time {
        return;
    }
    let Ok(ceiling) = class.replayer.source_ceiling(method) else { return };
    if plain_ceiling + time(ceiling.time()) < class.min_time {
        return;
    }
    let sources =
        finds_producers.then(|| class.replayer.run_sources(method, &mut class.state).ok());
    let sources = sources.flatten();
    let optimizer = sources.map_or(Duration::ZERO, |counts| time(counts.time()));
    if plain_ceiling + optimizer < class.min_time && sources.is_none_or(|counts| counts.exact) {
        return;
    }
    let mut runs = scalac::replay(class, method);
    let is_news = class.is_named || runs.total() < class.min_time;
    if let Some(counts) = sources {
        runs.add(Engine::SourceAnalyzer, optimizer, counts.exact);
    }
    // A stall that plain scalac has too is reported once.
    if is_news || optimizer >= class.min_time {
        class.report_runs(method, runs);
    }
}

fn guard_rows(release: [u32; 3], outline: &Outline) -> Vec<Row> {
    let (nodes, locals) = (u64::from(outline.nodes), u64::from(outline.max_locals));
    let cubic = |skipped, limit| (skipped, "nodes x locals^2", nodes * locals * locals, limit);
    // Scala 3 counts the label that it makes for each local and each jump, though few are written.
    let with_labels = nodes.max(u64::from(outline.instructions + outline.jumps) + locals);
    match release {
        [2, ..] => vec![
            cubic(BASIC_VALUE, 9000 * 1000 * 1000),
            cubic(SOURCE_VALUE, 8000 * 950 * 950),
            cubic(NULLNESS, 5000 * 600 * 600),
        ],
        _ => vec![
            (BASIC_VALUE, "nodes", with_labels, 3000),
            (BASIC_VALUE, "locals", locals, 600),
            (SOURCE_VALUE, "nodes", with_labels, 2500),
            (SOURCE_VALUE, "locals", locals, 500),
            (NULLNESS, "locals", locals, 300),
        ],
    }
}
