//! Replays ASM on every class of the input.

use super::summary::ClassTotals;
use super::{Filter, Record, Summary};
use jvmframes::archive::{self, Inputs, Level, Observer, Origin, Problem};
use jvmframes::{Class, ClassReport, Method, MethodReport, Options, Replayer};

/// What to analyze, and how.
#[derive(Debug, Clone)]
pub struct Batch {
    /// The paths to read.
    pub inputs: Inputs,
    /// The release of ASM and the budgets.
    pub options: Options,
    /// The methods to analyze.
    pub filter: Filter,
}

/// A class that has just been analyzed, still on its worker thread.
pub struct AnalyzedClass<'a> {
    /// Where it is.
    pub origin: &'a Origin,
    /// The class file.
    pub bytes: &'a [u8],
    /// The same, parsed.
    pub class: &'a Class<'a>,
    /// The methods that the filter took.
    pub report: ClassReport,
    /// The method of each of the report's entries.
    pub methods: Vec<Method<'a>>,
}

impl AnalyzedClass<'_> {
    /// A record for each method in the report.
    pub fn records(&self) -> impl Iterator<Item = Record> {
        self.report.methods.iter().map(Record::maker(self.origin, &self.report))
    }
}

impl Batch {
    /// Analyzes every class and calls `work` on it, on several threads. The results go to `sink`
    /// on the calling thread, in input order, until it fails.
    pub fn run<T: Send, E>(
        &self,
        observer: &mut dyn Observer,
        work: impl Fn(AnalyzedClass<'_>) -> T + Sync,
        sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<Summary, E> {
        self.run_keeping(observer, |_| true, work, sink)
    }

    /// As [`Batch::run`], but methods whose figures `keep` rejects count only in the summary.
    pub(super) fn run_keeping<T: Send, E>(
        &self,
        observer: &mut dyn Observer,
        keep: impl Fn(&MethodReport) -> bool + Sync,
        work: impl Fn(AnalyzedClass<'_>) -> T + Sync,
        sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<Summary, E> {
        let (summary, filtered_out) = self.run_part(observer, keep, work, sink)?;
        if filtered_out && summary.methods == 0 {
            self.report_empty_filter(observer);
        }
        Ok(summary)
    }

    /// A mistyped `include` must not pass for a clean result. An `exclude` has at least matched.
    pub(crate) fn report_empty_filter(&self, observer: &mut dyn Observer) {
        let Filter { include, exclude } = &self.filter;
        let fails = !include.is_empty() && !self.inputs.allow_empty;
        let globs = [("include", include), ("exclude", exclude)].into_iter();
        let globs =
            globs.flat_map(|(key, list)| list.iter().map(move |it| format!("{key} `{it}`")));
        let hint = "; a glob must match a whole name, as `*.Router$` and `*.Router*.route` do";
        let remark = format!("no method is left{}", if include.is_empty() { "" } else { hint });
        let problem = Problem::remark(Vec::from_iter(globs).join(", "), remark);
        observer.problem(if fails { Level::Error } else { Level::Warning }, &problem);
    }

    /// As [`Batch::run_keeping`], for a part of the input, of which the filter may well leave
    /// nothing. Also returns whether it left out a class.
    pub(crate) fn run_part<T: Send, E>(
        &self,
        observer: &mut dyn Observer,
        keep: impl Fn(&MethodReport) -> bool + Sync,
        work: impl Fn(AnalyzedClass<'_>) -> T + Sync,
        mut sink: impl FnMut(T) -> Result<(), E>,
    ) -> Result<(Summary, bool), E> {
        let analyze = |replayer: &mut Replayer, origin: &Origin, bytes: &[u8]| {
            let class = Class::parse(bytes)?;
            let remark = |warning: &jvmframes::Warning| Problem::remark(origin, warning);
            let remarks: Vec<Problem> = class.warnings().iter().map(remark).collect();
            let result = self.replay(replayer, &class, &keep).map(|(totals, report, methods)| {
                (totals, work(AnalyzedClass { origin, bytes, class: &class, report, methods }))
            });
            Ok((remarks, result))
        };
        let (mut summary, mut filtered_out) = (Summary::default(), false);
        let init = || Replayer::new(self.options);
        let unreadable =
            archive::scan(&self.inputs, observer, init, analyze, |(remarks, result), observer| {
                remarks.iter().for_each(|remark| observer.problem(Level::Warning, remark));
                let Some((totals, result)) = result else {
                    filtered_out = true;
                    return Ok(());
                };
                summary.add(&totals);
                sink(result)
            })?;
        Ok((Summary { unreadable, ..summary }, filtered_out))
    }

    /// `None` if a filter leaves nothing of the class.
    fn replay<'a>(
        &self,
        replayer: &mut Replayer,
        class: &'a Class<'a>,
        keep: impl Fn(&MethodReport) -> bool,
    ) -> Option<(Summary, ClassReport, Vec<Method<'a>>)> {
        let (name, takes_all) = (class.name(), self.filter.takes_all());
        let wanted = |method: &Method<'_>| takes_all || self.filter.takes(&name, &method.name());
        let mut totals = ClassTotals::default();
        let (mut replay, mut methods, mut reports) = (replayer.open(class), Vec::new(), Vec::new());
        for method in class.methods().filter(wanted) {
            let report = replay.measure(method);
            totals.add(report);
            if keep(report) {
                methods.push(method);
                reports.push(report.clone());
            }
        }
        let summary = totals.summary();
        (takes_all || summary.methods > 0)
            .then(|| (summary, ClassReport::new(class, reports), methods))
    }
}
