//! Profiles the methods of one class, within one budget for them all.

use std::cell::OnceCell;

use super::concern::{Concern, Measurement, Metric};
use super::evidence::{Evidence, Totals, sorted_variables, source_lines};
use super::{Diagnosis, causes, heat, joins};
use crate::asm::{ClassState, MethodReport, Options, Replayer};
use crate::classfile::{Body, Class, Method, SourceMap};
use crate::dataflow::RunBudget;
use crate::rewrite::webs::Webs;

/// Diagnoses come on top of the counts, and a step of a profile is slower than one of a replay, so
/// they get only this part of a class's budget.
const BUDGET_DIVISOR: u64 = 3;

/// Finds why the flagged methods of a class are costly. It costs nothing until it is used.
pub struct Diagnoser<'class> {
    class: &'class Class<'class>,
    options: Options,
    profiler: Option<Box<Profiler<'class>>>,
    source_map: OnceCell<SourceMap>,
}

struct Profiler<'class> {
    replayer: Replayer,
    state: ClassState<'class>,
}

impl<'class> Diagnoser<'class> {
    /// For the methods of `class`, which were measured with `options`.
    pub fn new(class: &'class Class<'class>, mut options: Options) -> Self {
        options.budget.class_work /= BUDGET_DIVISOR;
        Self::with_whole_budget(class, options)
    }

    pub(super) fn with_whole_budget(class: &'class Class<'class>, options: Options) -> Self {
        Self { class, options, profiler: None, source_map: OnceCell::new() }
    }

    /// `None` if the method is not flagged, if both engines refuse it, or once the budget is spent.
    pub fn diagnose(&mut self, method: Method<'class>, report: &MethodReport) -> Option<Diagnosis> {
        if report.cost() < MethodReport::WARNING_COST {
            return None;
        }
        let measurement = Measurement::of(report, Concern::Cost)?;
        Some(conclude(&self.gather(method, report, measurement)?))
    }

    pub(super) fn gather<'a>(
        &mut self,
        method: Method<'class>,
        report: &'a MethodReport,
        measurement: Measurement,
    ) -> Option<Evidence<'a>>
    where
        'class: 'a,
    {
        let Profiler { replayer, state } = &mut **self.profiler.get_or_insert_with(|| {
            Box::new(Profiler {
                replayer: Replayer::new(self.options),
                state: ClassState::new(self.class, self.options),
            })
        });
        if state.budget.is_spent() {
            return None;
        }
        let profile = replayer.profile(method, measurement.engine, state)?;
        let is_complete = measurement.exact && !state.budget.is_spent();

        let body = Body::of(method).ok()?;
        let limit = state.budget.run_limit(report.size.nodes);
        let mut run_budget = RunBudget::new(limit);
        let webs = (!body.uses_subroutines)
            .then(|| Webs::find(&body, &[], limit, &mut run_budget).ok())
            .flatten();
        // Building and walking the graph is not counted anywhere else, so it is charged here.
        state.budget.spend(run_budget.work_done() + 4 * profile.graph.built_edges() as u64);

        let source_map = self.source_map.get_or_init(|| SourceMap::of(self.class));
        Some(Evidence {
            totals: Totals::of(&profile),
            lines: source_lines(method, &body, source_map)?,
            variables: sorted_variables(&body),
            method,
            report,
            body,
            measurement,
            inlining: None,
            heights: replayer.stack_heights(method).unwrap_or_default(),
            profile,
            is_complete,
            webs,
        })
    }
}

pub(super) fn conclude(evidence: &Evidence<'_>) -> Diagnosis {
    let joins = joins::group(evidence);
    Diagnosis {
        engine: evidence.measurement.engine,
        cost: evidence.measurement.cost,
        tool: match evidence.measurement.metric {
            Metric::Delay(tool) => Some(tool),
            _ => None,
        },
        shapes: causes::decide(evidence, &joins),
        repeated_percent: evidence.percent(evidence.totals.repeated),
        handler_percent: evidence.percent(evidence.totals.handlers),
        most_live: evidence.most_live(),
        heat: heat::strip(evidence, &joins),
        joins,
    }
}
