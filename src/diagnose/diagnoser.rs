//! Profiles the methods of one class, within one budget for them all.

use std::cell::OnceCell;

use super::evidence::{Evidence, Totals, sorted_variables, source_lines};
use super::{Diagnosis, Engine, Shape, heat, joins, shape};
use crate::asm::ClassState;
use crate::classfile::Body;
use crate::dataflow::Meter;
use crate::rewrite::webs::Webs;
use crate::{Class, Method, MethodReport, Options, Replayer, SourceMap};

/// Diagnoses come on top of a survey, and a step of a profile is slower than one of a replay, so
/// they get only this part of a class's budget.
const BUDGET_DIVISOR: u64 = 3;

/// Finds why the flagged methods of a class are costly. It costs nothing until it is used.
pub struct Diagnoser<'class> {
    class: &'class Class<'class>,
    options: Options,
    bench: Option<Box<Bench<'class>>>,
    source_map: OnceCell<SourceMap>,
}

struct Bench<'class> {
    replayer: Replayer,
    state: ClassState<'class>,
    /// Has no budget, so that measuring with it does little more than load a method.
    loading: ClassState<'class>,
}

impl<'class> Diagnoser<'class> {
    /// For the methods of `class`, which were measured with `options`.
    pub fn new(class: &'class Class<'class>, mut options: Options) -> Self {
        options.budget.class_work /= BUDGET_DIVISOR;
        Self::with_whole_budget(class, options)
    }

    pub(super) fn with_whole_budget(class: &'class Class<'class>, options: Options) -> Self {
        Self { class, options, bench: None, source_map: OnceCell::new() }
    }

    /// `None` if the method is not flagged, if both engines refuse it, or once the budget is spent.
    pub fn diagnose(&mut self, method: Method<'class>, report: &MethodReport) -> Option<Diagnosis> {
        let min_cost = MethodReport::WARNING_COST;
        if report.cost() < min_cost {
            return None;
        }
        Some(conclude(&self.gather(method, report)?, min_cost))
    }

    /// The main shape of [`Self::diagnose`].
    pub fn shape(&mut self, method: Method<'class>, report: &MethodReport) -> Option<Shape> {
        Some(self.diagnose(method, report)?.shape())
    }

    pub(super) fn gather<'a>(
        &mut self,
        method: Method<'class>,
        report: &'a MethodReport,
    ) -> Option<Evidence<'a>>
    where
        'class: 'a,
    {
        let Bench { replayer, state, loading } = &mut **self.bench.get_or_insert_with(|| {
            let mut penniless = self.options;
            penniless.budget.class_work = 0;
            Box::new(Bench {
                replayer: Replayer::new(self.options),
                state: ClassState::new(self.class, self.options),
                loading: ClassState::new(self.class, penniless),
            })
        });
        if state.purse.is_empty() {
            return None;
        }
        let engines = [(Engine::Writer, &report.writer), (Engine::Analyzer, &report.analyzer)];
        let (engine, counts) = (engines.into_iter())
            .filter_map(|(engine, counts)| Some((engine, counts.as_ref().ok()?)))
            .max_by_key(|(_, counts)| counts.slots)?;
        replayer.measure(method, method.code_attribute(), loading);
        let profile = match engine {
            Engine::Analyzer => replayer.profile_analyzer(method, state),
            Engine::Writer => replayer.profile_writer(method, state),
        }?;
        let is_complete = counts.exact && !state.purse.is_empty();

        let body = Body::of(method).ok()?;
        let allowance = state.purse.allowance(report.size.nodes);
        let mut meter = Meter::new(allowance);
        let webs = (!body.uses_subroutines)
            .then(|| Webs::find(&body, &[], allowance, &mut meter).ok())
            .flatten();
        // Graphs are built and walked outside any meter.
        state.purse.pay(meter.work_done() + 4 * profile.graph.built_edges() as u64);

        let source_map = self.source_map.get_or_init(|| SourceMap::of(self.class));
        Some(Evidence {
            totals: Totals::of(&profile),
            lines: source_lines(method, &body, source_map)?,
            variables: sorted_variables(&body),
            method,
            report,
            body,
            engine,
            profile,
            is_complete,
            webs,
        })
    }
}

pub(super) fn conclude(evidence: &Evidence<'_>, min_cost: u64) -> Diagnosis {
    let joins = joins::group(evidence);
    Diagnosis {
        engine: evidence.engine,
        shapes: shape::decide(evidence, &joins, min_cost),
        repeated_percent: evidence.percent(evidence.totals.repeated),
        handler_percent: evidence.percent(evidence.totals.handlers),
        most_live: evidence.most_live(),
        heat: heat::strip(evidence, &joins),
        joins,
    }
}
