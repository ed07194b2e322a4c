//! Replays ASM on every class of the input.

use std::convert::Infallible;

use jvmframes::archive::{self, Inputs, Level, Origin, Problem};
use jvmframes::check::{CheckedMethod, Finding, Screening};
use jvmframes::{Class, MethodReport};

use super::summary::ClassTotals;
use super::{Record, Summary};
use crate::console::Console;
use crate::policy::{Filter, Policy, PolicyChecker};

/// What to analyze, and how.
#[derive(Debug, Clone)]
pub struct Batch {
    pub inputs: Inputs,
    pub policy: Policy,
    pub screening: Screening,
    /// Whether it is only a part of the input, of which the filter may well leave nothing.
    pub is_part: bool,
}

/// A class that has just been analyzed, still on its worker thread.
pub struct AnalyzedClass<'a> {
    pub origin: &'a Origin,
    pub bytes: &'a [u8],
    pub class: &'a Class<'a>,
    /// Of those that the filter took, the ones that were kept or have findings.
    pub methods: Vec<CheckedMethod<'a>>,
    /// The findings of the methods that have no code.
    pub declarations: Vec<Finding>,
    policy: &'a Policy,
}

impl<'a> AnalyzedClass<'a> {
    /// A function that makes the record of one of `methods`.
    pub fn recorder(&self) -> impl Fn(&CheckedMethod<'_>) -> Record + use<> {
        let (record, shows_limits) =
            (Record::maker(self.origin, self.class), self.policy.settings.options.predict_limits);
        move |method| {
            let record = record(&method.report, &method.findings);
            Record { limits: record.limits.filter(|_| shows_limits), ..record }
        }
    }

    pub fn records(&self) -> impl Iterator<Item = Record> {
        self.methods.iter().map(self.recorder())
    }
}

impl Batch {
    /// A batch that measures every method.
    pub fn new(inputs: Inputs, policy: Policy) -> Self {
        Self { inputs, policy, screening: Screening::MeasureAll, is_part: false }
    }

    /// Analyzes every class and calls `work` on it, on several threads. The results go to `sink` on
    /// the calling thread, in input order. A method that has no finding, and whose figures `keep`
    /// rejects, counts only in the summary.
    pub fn run<T: Send>(
        &self,
        console: &mut Console,
        keep: impl Fn(&MethodReport) -> bool + Sync,
        work: impl Fn(AnalyzedClass<'_>) -> T + Sync,
        mut sink: impl FnMut(T),
    ) -> Summary {
        let Ok(summary) = self.try_run(console, keep, work, |result| {
            sink(result);
            Ok::<(), Infallible>(())
        });
        summary
    }

    /// A mistyped `include` must not pass for a clean result, so it is an error. An `exclude` that
    /// leaves nothing has at least matched something, so it is only a warning.
    pub(crate) fn report_empty_filter(&self, console: &mut Console) {
        let Filter { include, exclude } = &self.policy.filter;
        let fails = !include.is_empty() && !self.inputs.allow_empty;
        let globs = [("include", include), ("exclude", exclude)].into_iter();
        let globs =
            globs.flat_map(|(key, list)| list.iter().map(move |it| format!("{key} `{it}`")));
        let hint = "; a glob must match a whole name, as `*.Router$` and `*.Router*.route` do";
        let remark = format!("no method is left{}", if include.is_empty() { "" } else { hint });
        let text = format!("{}: {remark}", Vec::from_iter(globs).join(", "));
        console.message(if fails { Level::Error } else { Level::Warning }, text);
    }

    /// As [`Batch::run`], until `sink` fails.
    pub fn try_run<T: Send, E>(
        &self,
        console: &mut Console,
        keep: impl Fn(&MethodReport) -> bool + Sync,
        work: impl Fn(AnalyzedClass<'_>) -> T + Sync,
        mut sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<Summary, E> {
        let policy = &self.policy;
        let analyze = |checker: &mut PolicyChecker<'_>, origin: &Origin, bytes: &[u8]| {
            let class = Class::parse(bytes)?;
            let remark = |warning: &jvmframes::Warning| Problem::remark(origin, warning);
            let remarks: Vec<Problem> = class.warnings().iter().map(remark).collect();
            let mut totals = ClassTotals::default();
            let methods = checker.check(&class, |report| {
                totals.add(report);
                report.is_some_and(&keep)
            });
            methods.iter().for_each(|method| totals.add_findings(&method.findings));
            let declarations = checker.check_declarations(&class);
            declarations.chunks(1).for_each(|findings| totals.add_findings(findings));
            let totals = totals.summary();
            let is_taken =
                policy.filter.takes_all() || totals.methods > 0 || !declarations.is_empty();
            let result = is_taken.then(|| {
                let class = &class;
                (
                    totals,
                    work(AnalyzedClass { origin, bytes, class, methods, declarations, policy }),
                )
            });
            Ok((remarks, result))
        };
        let (mut summary, mut filtered_out) = (Summary::default(), false);
        let init = || PolicyChecker::new(policy, self.screening);
        let unreadable =
            archive::scan(&self.inputs, console, init, analyze, |(remarks, result), observer| {
                remarks.iter().for_each(|remark| observer.problem(Level::Warning, remark));
                let Some((totals, result)) = result else {
                    filtered_out = true;
                    return Ok(());
                };
                summary.add(&totals);
                sink(result)
            })?;
        if filtered_out && summary.classes == 0 && !self.is_part {
            self.report_empty_filter(console);
        }
        summary.unreadable = unreadable;
        Ok(summary)
    }
}
