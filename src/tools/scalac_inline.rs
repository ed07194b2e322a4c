//! scalac with its inliner, which turns on the rest of the optimizer too.

use std::time::Duration;

use super::context::{Context, Runs};
use super::definition::{Definition, Role};
use super::inliner::{Callees, Generation, Inliner, Inlining, MethodNode, Stage};
use super::scalac;
use super::scalac_opt::{self, Guards, Weights};
use crate::asm::{Engine, MethodMetrics};
use crate::classfile::Method;
use crate::dataflow::RunBudget;

pub(super) const DEFINITION: Definition = Definition {
    name: "scalac-inline",
    title: "scalac -opt:inline",
    summary: "all that scalac-opt runs, on each method as it is with its callees copied in; \
              only when named",
    role: Role::CompilerOption(scalac::COMPILERS),
    releases: scalac::RELEASES,
    assess,
};

/// How often scalac runs the analysis of producers on the method at one stage. Once the call of a
/// function literal is rewritten, real compiles make nine or ten runs over all stages.
fn source_runs(stage: Stage, weights: Weights) -> u32 {
    match stage {
        Stage::Written | Stage::Round => 1,
        Stage::Inlined { has_rewritten: false } => weights.first,
        Stage::Inlined { has_rewritten: true } => 3,
        Stage::CleanedUp => 5,
    }
}

fn assess(context: &mut Context<'_, '_>) {
    if !scalac_opt::has_optimizer(context) {
        return (scalac::DEFINITION.assess)(context);
    }
    let mut callees = std::mem::take(context.callees);
    if !callees.enter(context.class) {
        context.report_undecided(Engine::SourceAnalyzer);
    }
    for &(method, ref metrics) in context.all_methods {
        if assess_inlined(context, method, metrics, &mut callees).is_none() {
            scalac_opt::assess_method(context, method, metrics);
        }
    }
    *context.callees = callees;
    scalac_opt::finish_named(context);
}

/// `None` if nothing is inlined into the method.
fn assess_inlined<'class>(
    context: &mut Context<'_, 'class>,
    method: Method<'class>,
    metrics: &MethodMetrics,
    callees: &mut Callees,
) -> Option<()> {
    let release = context.release.numbers();
    let generation = match release {
        [2, ..=12, _] => Generation::Scala212,
        [2, ..] => Generation::Scala213,
        _ => Generation::Scala3,
    };
    let nodes = scalac_opt::nodes_in_compiler(release, metrics);
    if !Guards::new(release, nodes, metrics.max_locals).allow_inlining() {
        return None;
    }

    let weights = Weights::of_method(method);
    let (mut time, mut exact) = (Duration::ZERO, true);
    let mut budget = RunBudget::new(context.state.budget.run_limit(nodes));
    let analyze = |stage, node: &MethodNode| {
        let guards = Guards::new(release, node.nodes(), node.code.max_locals.into());
        if stage != Stage::Written && !guards.allow_producers() {
            return;
        }
        let counts =
            node.to_body().map(|it| context.run_sources_on(method, it)).unwrap_or_default();
        (time, exact) = (time + counts.time() * source_runs(stage, weights), exact && counts.exact);
    };
    let outcome = Inliner::new(method, nodes, generation, callees, &mut budget)?.run(analyze);
    context.state.budget.spend(budget.work_done());
    let inlining = outcome.transpose()?.ok();

    let mut runs = Runs::default();
    if let Some(inlining) = &inlining {
        let guards = Guards::new(release, inlining.nodes[1], inlining.locals[1].into());
        guards.report(context, method);
        if guards.allow_only_types() {
            scalac_opt::add_types(context, method, metrics, &mut runs);
        } else if guards.allow_producers() {
            let later = weights.later_time(context, method);
            (time, exact) = (time + later.0, exact && later.1);
        }
    }
    if scalac::ceiling(release, metrics) + runs.total() + time >= context.min_time {
        runs.extend(scalac::replay(context, method));
    }
    let is_the_cause = time >= runs.total().max(context.min_time / 2);
    runs.add(Engine::SourceAnalyzer, time, exact && inlining.is_some());
    context.report_runs(method, runs);

    // `explain` blames inlining only if it takes most of the time and lengthens the method by half.
    let adds_much = |it: &Inlining| 2 * it.nodes[1] >= 3 * it.nodes[0];
    if let Some(mut inlining) = inlining.filter(|it| is_the_cause && adds_much(it)) {
        let mut budget = RunBudget::new(context.state.budget.run_limit(nodes));
        let again = Inliner::new(method, nodes, generation, callees, &mut budget);
        let unlimited = again.map_or(0, Inliner::nodes_without_limits);
        inlining.unlimited_nodes = inlining.unlimited_nodes.max(unlimited);
        context.state.budget.spend(budget.work_done());
        context.inlinings.push((method, inlining));
    }
    Some(())
}
