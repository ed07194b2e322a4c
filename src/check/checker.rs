//! Replays a class, asks the tools about it and applies the rules.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};

use super::finding::Finding;
use super::level::Level;
use super::rule::{Candidate, Rule, Violation};
use super::rules::tool_stall;
use super::settings::Settings;
use crate::asm::{MeasuredMethod, MethodReport, Replayer, Screening, Thresholds};
use crate::classfile::{Class, Location, Method, SourceMap};
use crate::text;
use crate::tools::{MethodRef, Predictor, Verdict};

/// A method with its counts and its findings.
#[derive(Debug)]
#[non_exhaustive]
pub struct CheckedMethod<'class> {
    /// Its position in [`Class::methods`].
    pub index: usize,
    /// The method itself.
    pub method: Method<'class>,
    /// What it costs ASM.
    pub report: MethodReport,
    /// The most severe first. A finding about the whole class is given to its longest method.
    pub findings: Vec<Finding>,
}

/// Checks classes. It keeps its buffers, so use one for many classes, and one on each thread.
#[derive(Debug)]
pub struct Checker {
    settings: Settings,
    thresholds: Thresholds,
    replayer: Replayer,
    predictor: Predictor,
}

impl Checker {
    /// A checker with these tools, levels and limits.
    pub fn new(settings: Settings) -> Self {
        let mut thresholds = Thresholds::default();
        for rule in Rule::all().filter(|&rule| settings.level(rule) != Level::Off) {
            (rule.0.lower_thresholds)(&settings, &mut thresholds);
        }
        let mut predictor = Predictor::new(&settings.tools, tool_stall::min_time(&settings));
        predictor.is_optimized = settings.is_optimized;
        Self { thresholds, replayer: Replayer::new(settings.options), predictor, settings }
    }

    /// Gives a tool that inlines other classes to copy from, as [`Predictor::inlining_from`] does.
    #[must_use]
    pub fn inlining_from(
        self,
        find: impl Fn(&str) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        Self { predictor: self.predictor.inlining_from(find), ..self }
    }

    /// The findings of a class, the most severe first.
    pub fn check(&mut self, class: &Class<'_>) -> Vec<Finding> {
        let methods = self.check_methods(class, Screening::SkipCleared, |_| true, |_| false);
        let mut findings: Vec<_> = methods.into_iter().flat_map(|it| it.findings).collect();
        findings.extend(self.check_declarations(class));
        findings.sort_by_key(Finding::rank);
        findings
    }

    /// The findings of the abstract and native methods, which [`Self::check_methods`] cannot give.
    pub fn check_declarations(&self, class: &Class<'_>) -> Vec<Finding> {
        let declared = (class.methods().len()..).zip(class.long_declarations());
        let check = |(index, declaration)| {
            let report = MethodReport::of_declaration(declaration);
            self.apply_rules(class, (index, &report), None, &[])
        };
        let findings = declared.flat_map(check);
        findings.filter(|finding| finding.rule == Rule::TOO_MANY_PARAMETERS).collect()
    }

    /// Checks the methods that `is_taken` accepts. Returns, in the order of the class, those that
    /// have a finding or that `is_wanted` accepts.
    ///
    /// `is_wanted` sees each method that is taken: `None` if the screening has skipped it, and
    /// otherwise a draft of its report, which may still lack the names, `ordered_merges` and `bound`.
    pub fn check_methods<'class>(
        &mut self,
        class: &'class Class<'class>,
        screening: Screening,
        is_taken: impl Fn(&Method<'class>) -> bool,
        is_wanted: impl FnMut(Option<&MethodReport>) -> bool,
    ) -> Vec<CheckedMethod<'class>> {
        let mut screened =
            self.replayer.screen(class, &self.thresholds, screening, &is_taken, is_wanted);
        if screened.is_empty() {
            return Vec::new();
        }
        let longest = LazyCell::new(|| {
            let taken = class.methods().enumerate().filter(|(_, method)| is_taken(method));
            taken.max_by_key(|(_, method)| method.code_length()).map_or(0, |(index, _)| index)
        });
        let mut verdicts = BTreeMap::<usize, Vec<Verdict>>::new();
        for verdict in self.predictor.predict_screened(&mut screened) {
            let index = verdict.method.as_ref().map_or_else(|| *longest, |method| method.index);
            verdicts.entry(index).or_default().push(verdict);
        }
        let mut measured = screened.measured;
        self.measure_missing(class, &mut measured, verdicts.keys().copied().collect());

        // A caller may go on to diagnose or rewrite such a method. Those have buffers of their own,
        // which must not come on top of the large ones that the replay has left.
        let is_large =
            |it: &MethodReport| it.cost() >= MethodReport::WARNING_COST || !it.is_exact();
        if measured.iter().any(|method| is_large(&method.report)) {
            self.replayer = Replayer::new(self.settings.options);
        }
        let source_map = LazyCell::new(|| SourceMap::of(class));
        let check = |measured: MeasuredMethod<'class>| {
            let verdicts = verdicts.remove(&measured.index).unwrap_or_default();
            let mut findings = Vec::new();
            if !verdicts.is_empty() || self.thresholds.are_reached_by(&measured.report) {
                // Generated code has line 0, which no file has.
                let line = measured.report.line.filter(|&line| line > 0);
                let location = line.map(|line| source_map.locate(line));
                let method = (measured.index, &measured.report);
                findings = self.apply_rules(class, method, location, &verdicts);
            }
            let MeasuredMethod { index, method, report, is_wanted } = measured;
            let is_kept = is_wanted || !findings.is_empty();
            is_kept.then_some(CheckedMethod { index, method, report, findings })
        };
        measured.into_iter().filter_map(check).collect()
    }

    /// Adds the `needed` methods that the screening has skipped or dropped. Their counts were exact,
    /// so a replay with a new budget gives the same ones.
    fn measure_missing<'class>(
        &mut self,
        class: &'class Class<'class>,
        measured: &mut Vec<MeasuredMethod<'class>>,
        mut needed: HashSet<usize>,
    ) {
        needed.retain(|index| measured.binary_search_by_key(index, |it| it.index).is_err());
        if needed.is_empty() {
            return;
        }
        let mut indices = 0..;
        let is_needed = |_: &Method<'_>| indices.next().is_some_and(|it| needed.contains(&it));
        let none = Thresholds::default();
        let again = self.replayer.screen(class, &none, Screening::MeasureAll, is_needed, |_| true);
        let unwanted = |method| MeasuredMethod { is_wanted: false, ..method };
        measured.extend(again.measured.into_iter().map(unwanted));
        measured.sort_by_key(|method| method.index);
    }

    fn apply_rules(
        &self,
        class: &Class<'_>,
        (index, report): (usize, &MethodReport),
        location: Option<Location>,
        verdicts: &[Verdict],
    ) -> Vec<Finding> {
        let line = location.as_ref().map(|location| location.line).filter(|&line| line > 0);
        let source = location.and_then(|location| location.file).or_else(|| class.source());
        let (name, descriptor) = (report.name.clone(), report.descriptor.clone());
        let own = Some(MethodRef { index, name, descriptor });
        let mut findings = Vec::new();
        for verdict in [None].into_iter().chain(verdicts.iter().map(Some)) {
            let method = verdict.map_or(&own, |verdict| &verdict.method);
            let (name, descriptor) =
                method.as_ref().map_or(("", ""), |it| (&it.name, &it.descriptor));
            let name = &text::method(&class.name(), name, descriptor);
            for rule in Rule::all() {
                let candidate = Candidate { rule, settings: &self.settings, report, name };
                let found = match verdict {
                    Some(verdict) => (rule.0.find_in_verdict)(&candidate, verdict),
                    None => (rule.0.find)(&candidate),
                };
                let Some(found) = found.filter(|it| it.level != Level::Off) else { continue };
                let Violation { level, status, value, limit, exact, message, remedy } = found;
                findings.push(Finding {
                    rule,
                    level,
                    status,
                    method: method.clone(),
                    source: source.clone(),
                    line,
                    value,
                    limit,
                    exact,
                    message,
                    remedy,
                    verdict: verdict.cloned(),
                });
            }
        }
        findings.sort_by_key(Finding::rank);
        findings
    }
}
