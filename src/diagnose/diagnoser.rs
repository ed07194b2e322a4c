//! Profiles the methods of one class, within one budget for them all.

use std::cell::OnceCell;

use super::concern::{Concern, Measurement, Metric};
use super::evidence::{Evidence, Totals, sorted_variables, source_lines};
use super::{Diagnosis, causes, heat, joins, length};
use crate::asm::{AsmVersion, ClassState, MethodReport, Options, Replayer};
use crate::classfile::{Body, Class, Method, SourceMap};
use crate::dataflow::RunBudget;
use crate::rewrite::webs::Webs;
use crate::tools::{Harm, Inlining, Verdict};

/// Diagnoses come on top of the counts, and a step of a profile is slower than one of a replay, so
/// they get only this part of a class's budget.
const BUDGET_DIVISOR: u64 = 3;

/// Finds why the flagged methods of a class are costly. It costs nothing until it is used.
pub struct Diagnoser<'class> {
    class: &'class Class<'class>,
    options: Options,
    /// One for each way of counting that a concern has asked for.
    profilers: Vec<Profiler<'class>>,
    source_map: OnceCell<SourceMap>,
}

struct Profiler<'class> {
    asm: AsmVersion,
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
        Self { class, options, profilers: Vec::new(), source_map: OnceCell::new() }
    }

    /// `None` if the method is not flagged, if both engines refuse it, or once the budget is spent.
    pub fn diagnose(&mut self, method: Method<'class>, report: &MethodReport) -> Option<Diagnosis> {
        if report.cost() < MethodReport::WARNING_COST {
            return None;
        }
        self.diagnose_concern(method, report, Concern::Cost)
    }

    /// The cause of any concern, such as that of a finding. `None` if the engine in question refuses
    /// the method, or once the budget is spent.
    pub fn diagnose_concern(
        &mut self,
        method: Method<'class>,
        report: &MethodReport,
        concern: Concern<'_>,
    ) -> Option<Diagnosis> {
        Some(conclude(&self.gather(method, report, concern)?))
    }

    pub(super) fn gather<'a>(
        &mut self,
        method: Method<'class>,
        report: &'a MethodReport,
        concern: Concern<'a>,
    ) -> Option<Evidence<'a>>
    where
        'class: 'a,
    {
        let measurement = Measurement::of(report, concern)?;
        let asm = concern.release(report).unwrap_or(self.options.asm);
        let known = self.profilers.iter().position(|it| it.asm.counts_like(asm));
        let index = known.unwrap_or_else(|| {
            let options = Options { asm, ..self.options };
            let (replayer, state) = (Replayer::new(options), ClassState::new(self.class, options));
            self.profilers.push(Profiler { asm, replayer, state });
            self.profilers.len() - 1
        });
        let Profiler { replayer, state, .. } = &mut self.profilers[index];
        if state.budget.is_spent() {
            return None;
        }
        let profile = replayer.profile(method, measurement.engine, state)?;
        let is_complete = !state.budget.is_spent();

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
            inlining: inlining(concern),
            heights: replayer.stack_heights(method).unwrap_or_default(),
            profile,
            is_complete,
            webs,
        })
    }
}

/// What scalac's inliner adds to the method, if that causes the delay in question.
pub(super) fn inlining(concern: Concern<'_>) -> Option<&Inlining> {
    match concern {
        Concern::Tool(verdict @ Verdict { harm: Harm::Delay(_), .. }) => {
            verdict.inlining.as_deref()
        }
        _ => None,
    }
}

pub(super) fn conclude(evidence: &Evidence<'_>) -> Diagnosis {
    let (joins, longest_lines) = match evidence.measurement.metric {
        Metric::Size(_) => (Vec::new(), length::longest_lines(evidence)),
        Metric::Other(_) => (Vec::new(), Vec::new()),
        _ => (joins::group(evidence), Vec::new()),
    };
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
        longest_lines,
    }
}
