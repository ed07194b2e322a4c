//! scalac with its optimizer.
//!
//! The optimizer goes over a method in rounds until nothing changes. Several steps of each round
//! ask which instructions produce each value, and each runs the analyzer anew to find out.
//!
//! The guards are `AsmAnalyzer.sizeOKFor…` in Scala 2, and `Limits` in Scala 3.

use std::time::Duration;

use super::compiler::Compiler;
use super::context::{Context, Runs};
use super::definition::{Definition, Role};
use super::guards::{self, Row};
use super::{optimized, scalac, tuple_match};
use crate::asm::{Engine, MethodMetrics, SourceCounts, WriterFlag};
use crate::classfile::numbers::JAVA_17;
use crate::classfile::{Body, Method};

const FIRST_SCALA_3_WITH_OPTIMIZER: [u32; 3] = [3, 8, 3];

/// Nullness is tracked once and types twice, each at 20 ns a slot.
const TYPED_NANOS_PER_SLOT: u64 = 3 * 20;

const BASIC_VALUE: &str = "inlining and most optimizations";
const SOURCE_VALUE: &str = "closure, box and store elimination";
const NULLNESS: &str = "nullness tracking and copy propagation";

pub(super) const DEFINITION: Definition = Definition {
    name: "scalac-opt",
    title: "scalac -opt",
    summary: "all that scalac runs, and the analyzer with a SourceInterpreter several times, \
              behind size guards; Scala 3 has an optimizer from 3.8.3 on",
    role: Role::CompilerOption(scalac::COMPILERS),
    releases: scalac::RELEASES,
    assess,
};

fn assess(context: &mut Context<'_, '_>) {
    if has_optimizer(context) {
        for &(method, ref metrics) in context.methods {
            assess_method(context, method, metrics);
        }
        if context.is_named {
            finish_named(context);
        }
    } else if context.is_named {
        // The user who names only this tool must still hear of what the compiler pays.
        (scalac::DEFINITION.assess)(context);
    }
}

/// Adds what plain scalac would report, and what keeps the optimizer from being predicted.
pub(super) fn finish_named(context: &mut Context<'_, '_>) {
    context.replay_second_pass(WriterFlag::Frames);
    optimized::report(context);
}

pub(super) fn has_optimizer(context: &Context<'_, '_>) -> bool {
    // Scala 3.8 and later make classes for no older Java than 17.
    let is_old_scala_3 = ([3, 0, 0]..FIRST_SCALA_3_WITH_OPTIMIZER)
        .contains(&context.release.numbers())
        || context.compiler == Some(Compiler::Scala3) && context.class.major_version < JAVA_17;
    !is_old_scala_3
}

pub(super) fn assess_method<'class>(
    context: &mut Context<'_, 'class>,
    method: Method<'class>,
    metrics: &MethodMetrics,
) {
    let release = context.release.numbers();
    let guards = Guards::new(release, nodes_in_compiler(release, metrics), metrics.max_locals);
    guards.report(context, method);
    if guards.allow_only_types() {
        let mut runs = scalac::replay(context, method);
        add_types(context, method, metrics, &mut runs);
        context.report_runs(method, runs);
    } else {
        assess_producers(context, method, metrics, guards.allow_producers());
    }
}

/// Adds the analyses of types and nullness. They matter only at the few sizes at which a guard
/// stops the analysis of producers, which otherwise costs far more. Their frames change where the
/// writer's do, but they have a frame for each node where the writer has one for each block, so its
/// count is scaled up.
pub(super) fn add_types<'class>(
    context: &mut Context<'_, 'class>,
    method: Method<'class>,
    metrics: &MethodMetrics,
    runs: &mut Runs,
) {
    if let Ok(run) = context.run_writer(method) {
        let slots = run.work.slots.saturating_mul(metrics.nodes.into()) / u64::from(metrics.blocks);
        let time = Duration::from_nanos(slots.saturating_mul(TYPED_NANOS_PER_SLOT));
        runs.add(Engine::Writer, time, run.exact);
    }
}

fn assess_producers<'class>(
    context: &mut Context<'_, 'class>,
    method: Method<'class>,
    metrics: &MethodMetrics,
    finds_producers: bool,
) {
    let plain_ceiling = scalac::ceiling(context.release.numbers(), metrics);
    let allowed = context.min_time.saturating_sub(plain_ceiling);
    let mut optimizer = Runs::default();
    let most = Weights::with_later(tuple_match::most_later_runs(method));
    if finds_producers && most.can_reach(metrics.source_ceiling(), allowed) {
        let mut weights = most;
        let can_matter = |body: &Body, ceiling| {
            most.can_reach(ceiling, allowed) && {
                weights = Weights::of(method, body);
                weights.can_reach(ceiling, allowed)
            }
        };
        if let Ok(Some(first)) =
            context.replayer.run_sources(method, &mut context.state, can_matter)
        {
            let (later, exact) = weights.later_time(context, method);
            let time = first.time() * weights.first + later;
            optimizer.add(Engine::SourceAnalyzer, time, first.exact && exact);
        }
    }
    if optimizer.total() < allowed && optimizer.are_exact() {
        return;
    }
    let mut runs = scalac::replay(context, method);
    // Unless this tool is named, plain scalac is asked too, and reports a stall of its own itself.
    if context.is_named || runs.total() < context.min_time || optimizer.total() >= context.min_time
    {
        runs.extend(optimizer);
        context.report_runs(method, runs);
    }
}

/// The number of runs with a `SourceInterpreter` that the local optimizations amount to.
#[derive(Debug, Clone, Copy)]
pub(super) struct Weights {
    /// The runs on the method as the optimizer first finds it.
    pub first: u32,
    /// The runs in the rounds that a [`tuple_match`] adds.
    later: u32,
}

impl Weights {
    /// Real compiles make two runs when nothing can be optimized, and five to nine on most matches.
    const USUAL: Self = Self { first: 4, later: 0 };

    /// Decodes only a method that may have a tuple match.
    pub fn of_method(method: Method<'_>) -> Self {
        let body = (tuple_match::most_later_runs(method) > 0).then(|| Body::of(method).ok());
        body.flatten().map_or(Self::USUAL, |body| Self::of(method, &body))
    }

    fn of(method: Method<'_>, body: &Body) -> Self {
        Self::with_later(tuple_match::later_runs(method, body))
    }

    fn with_later(later: u32) -> Self {
        if later == 0 { Self::USUAL } else { Self { first: 2, later } }
    }

    /// Whether runs that are no longer than `ceiling` can add up to `time`.
    fn can_reach(self, ceiling: SourceCounts, time: Duration) -> bool {
        ceiling.time() * (self.first + self.later) >= time
    }

    /// The time of the later runs, and whether it is exact.
    pub fn later_time(self, context: &mut Context<'_, '_>, method: Method<'_>) -> (Duration, bool) {
        let code = (self.later > 0).then(|| tuple_match::later_code(method)).flatten();
        let run = |code| context.run_sources_on(method, code);
        code.map(run).map_or((Duration::ZERO, true), |it| (it.time() * self.later, it.exact))
    }
}

/// The length of the method's list inside the compiler, which its guards go by. Scala 3 keeps the
/// label that it makes for each local and each jump, though few of them reach the class file.
pub(super) fn nodes_in_compiler(release: [u32; 3], metrics: &MethodMetrics) -> u32 {
    match release {
        [2, ..] => metrics.nodes,
        _ => metrics.nodes.max(metrics.instructions + metrics.jumps + metrics.max_locals),
    }
}

/// The size guards of one release, applied to one method.
pub(super) struct Guards(Vec<Row>);

impl Guards {
    pub fn new(release: [u32; 3], nodes: u32, locals: u32) -> Self {
        let (nodes, locals) = (u64::from(nodes), u64::from(locals));
        let cubic = |skipped, limit| (skipped, "nodes x locals^2", nodes * locals * locals, limit);
        Self(match release {
            [2, ..] => vec![
                cubic(BASIC_VALUE, 9000 * 1000 * 1000),
                cubic(SOURCE_VALUE, 8000 * 950 * 950),
                cubic(NULLNESS, 5000 * 600 * 600),
            ],
            _ => vec![
                (BASIC_VALUE, "nodes", nodes, 3000),
                (BASIC_VALUE, "locals", locals, 600),
                (SOURCE_VALUE, "nodes", nodes, 2500),
                (SOURCE_VALUE, "locals", locals, 500),
                (NULLNESS, "locals", locals, 300),
            ],
        })
    }

    fn allow(&self, step: &str) -> bool {
        let applies = |skipped| skipped == step || skipped == BASIC_VALUE;
        self.0.iter().all(|&(skipped, _, size, limit)| !applies(skipped) || size < limit)
    }

    pub fn allow_inlining(&self) -> bool {
        self.allow(BASIC_VALUE)
    }

    pub fn allow_producers(&self) -> bool {
        self.allow(SOURCE_VALUE)
    }

    pub fn allow_only_types(&self) -> bool {
        self.allow(NULLNESS) && !self.allow_producers()
    }

    pub fn report<'class>(&self, context: &mut Context<'_, 'class>, method: Method<'class>) {
        if let Some(harm) = guards::reached(&self.0) {
            context.report(Some(method), harm);
        }
    }
}
