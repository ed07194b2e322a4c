//! Replays a class, asks the tools about it and applies the rules. Every command's verdicts come
//! from here.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use jvmframes::archive::Origin;
use jvmframes::diagnose::Diagnoser;
use jvmframes::tools::{Predictor, Verdict};
use jvmframes::{
    Class, MeasuredMethod, Method, MethodReport, Replayer, Screening, SourceMap, Thresholds,
};

use super::rule::{Candidate, Reading};
use super::rules::{merge_cost, tool_stall};
use super::{Finding, Identity, Keyword, Level, Rule, Settings};
use crate::text::{commands, names};

/// How much of a class is replayed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Depth {
    /// Every method, for its counts.
    Counts,
    /// Only the methods that may have a finding. Costly ones get their shape named.
    Findings,
}

/// A method that has been replayed.
#[derive(Debug)]
pub struct CheckedMethod<'a> {
    /// Its position in [`Class::methods`].
    pub index: usize,
    pub method: Method<'a>,
    pub report: MethodReport,
    /// Gravest first. A finding about the whole class is given to its longest method.
    pub findings: Vec<Finding>,
}

/// It keeps its buffers, so use one for many classes, and one on each thread.
pub struct Checker<'s> {
    settings: &'s Settings,
    depth: Depth,
    thresholds: Thresholds,
    replayer: Replayer,
    predictor: Predictor,
}

impl<'s> Checker<'s> {
    pub fn new(settings: &'s Settings, depth: Depth) -> Self {
        let mut thresholds = Thresholds::default();
        for rule in Rule::all().filter(|&rule| settings.level(rule) != Level::Off) {
            (rule.lower)(settings, &mut thresholds);
        }
        let mut predictor = Predictor::new(&settings.tools, tool_stall::min_time(settings));
        if let Some(callees) = settings.callees.clone() {
            // scalac, too, copies nothing from a class that it cannot read.
            predictor = predictor.inlining_from(move |class| callees.read(class).ok()?);
        }
        Self { settings, depth, thresholds, replayer: Replayer::new(settings.options), predictor }
    }

    /// The methods that have a finding or that `keep` accepts, in the class's order. `keep` sees
    /// each method that the filter takes, with a draft of its report unless a ceiling has cleared it.
    pub fn check<'a>(
        &mut self,
        origin: &Origin,
        class: &'a Class<'a>,
        keep: impl FnMut(Option<&MethodReport>) -> bool,
    ) -> Vec<CheckedMethod<'a>> {
        let (name, filter) = (LazyCell::new(|| class.name()), &self.settings.filter);
        let is_taken =
            |method: &Method<'_>| filter.takes_all() || filter.takes(&name, &method.name());
        self.check_where(origin, class, is_taken, keep)
    }

    /// As [`Self::check`], with `is_taken` in place of the filter.
    pub fn check_where<'a>(
        &mut self,
        origin: &Origin,
        class: &'a Class<'a>,
        is_taken: impl Fn(&Method<'_>) -> bool,
        keep: impl FnMut(Option<&MethodReport>) -> bool,
    ) -> Vec<CheckedMethod<'a>> {
        let screening = match self.depth {
            Depth::Counts => Screening::MeasureAll,
            Depth::Findings => Screening::SkipCleared,
        };
        let mut screened =
            self.replayer.screen(class, &self.thresholds, screening, &is_taken, keep);
        if screened.is_empty() {
            return Vec::new();
        }
        let verdicts = self.predictor.predict_screened(&mut screened);
        let mut entries = BTreeMap::<usize, Entry<'a>>::new();
        for MeasuredMethod { index, method, report, is_wanted } in screened.measured {
            entries
                .insert(index, Entry { method, report, is_kept: is_wanted, verdicts: Vec::new() });
        }
        if !verdicts.is_empty() {
            let taken = class.methods().enumerate().filter(|(_, method)| is_taken(method));
            let longest =
                taken.max_by_key(|(_, it)| it.code_length()).map_or(0, |(index, _)| index);
            let index_of =
                |verdict: &Verdict| verdict.method.as_ref().map_or(longest, |it| it.index);
            // A report that was dropped was exact, so a new budget gives it again.
            let missing = verdicts.iter().map(index_of).filter(|it| !entries.contains_key(it));
            let (missing, mut indices) = (BTreeSet::from_iter(missing), 0..);
            let is_missing =
                |_: &Method<'a>| indices.next().is_some_and(|it| missing.contains(&it));
            let (none, all) = (Thresholds::default(), Screening::MeasureAll);
            let again = self.replayer.screen(class, &none, all, is_missing, |_| true);
            for MeasuredMethod { index, method, report, .. } in again.measured {
                entries
                    .insert(index, Entry { method, report, is_kept: false, verdicts: Vec::new() });
            }
            for verdict in verdicts {
                entries.entry(index_of(&verdict)).and_modify(|entry| entry.verdicts.push(verdict));
            }
        }
        if entries.is_empty() {
            return Vec::new();
        }
        // A diagnosis or a rewrite has buffers of its own, which must not come on top of large ones.
        let is_large =
            |it: &MethodReport| it.cost() >= MethodReport::WARNING_COST || !it.is_exact();
        if entries.values().any(|entry| is_large(&entry.report)) {
            self.replayer = Replayer::new(self.settings.options);
        }
        self.apply_rules(origin, class, entries.into_iter())
    }

    fn apply_rules<'a>(
        &self,
        origin: &Origin,
        class: &'a Class<'a>,
        entries: impl Iterator<Item = (usize, Entry<'a>)>,
    ) -> Vec<CheckedMethod<'a>> {
        let settings = self.settings;
        let (class_name, own_source) = (class.name(), LazyCell::new(|| class.source()));
        let source_map = LazyCell::new(|| SourceMap::of(class));
        let identify = LazyCell::new(|| Identity::maker(origin, &class_name));
        let mut diagnoser = Diagnoser::new(class, settings.options);

        let mut finding = |entry: &Entry<'a>, rule: Rule, verdict: Option<&Verdict>, reading| {
            let Reading { level, status, value, limit, exact, lead, fact, remedy } = reading;
            let Entry { method, report, .. } = entry;
            let identity = match verdict {
                Some(Verdict { method: None, .. }) => identify("", ""),
                _ => identify(&report.name, &report.descriptor),
            };
            if settings.ignores(rule, &class_name, &identity.method) {
                return None;
            }
            // Generated code has line 0, which no file has.
            let place = report.line.filter(|&line| line > 0).map(|line| source_map.locate(line));
            let source = place.as_ref().and_then(|it| it.file.as_deref()).or(own_source.as_deref());
            let has_shape = rule == merge_cost::RULE && self.depth == Depth::Findings;
            let shape = has_shape.then(|| diagnoser.shape(*method, report)).flatten();
            let name = names::method(&class_name, &identity.method, &identity.descriptor);
            let help = match rule.is_explained {
                true => {
                    let flags = settings.flags(verdict.map(|verdict| verdict.tool));
                    let command = commands::explain(&flags, &origin.to_string(), &name);
                    format!("for the cause and a remedy, run: {command}")
                }
                false => remedy.unwrap_or(rule.advice).to_owned(),
            };
            Some(Finding {
                rule,
                level,
                status,
                identity,
                origin: origin.clone(),
                source: source.map(Arc::from),
                file: None,
                line: place.as_ref().map(|place| place.line).filter(|&line| line > 0),
                value,
                limit,
                exact,
                cost: report.cost(),
                shape: shape.map(|shape| shape.to_string()),
                message: format!("{lead}{name}{fact}"),
                help,
                verdict: verdict.cloned(),
                standing: None,
                baseline_value: None,
            })
        };
        let checked = entries.filter_map(|(index, entry)| {
            let mut findings = Vec::new();
            if !entry.verdicts.is_empty() || self.thresholds.are_reached_by(&entry.report) {
                let candidate = Candidate { settings, report: &entry.report };
                for rule in Rule::all() {
                    let own = (rule.read)(&candidate).map(|reading| (None, reading));
                    let of_tools = entry.verdicts.iter().filter_map(|verdict| {
                        Some((Some(verdict), (rule.read_verdict)(&candidate, verdict)?))
                    });
                    let readings = own.into_iter().chain(of_tools);
                    findings.extend(
                        readings.filter_map(|(verdict, it)| finding(&entry, rule, verdict, it)),
                    );
                }
                findings.sort_by_key(Finding::rank);
            }
            let Entry { method, report, is_kept, .. } = entry;
            (is_kept || !findings.is_empty()).then_some(CheckedMethod {
                index,
                method,
                report,
                findings,
            })
        });
        checked.collect()
    }
}

/// A method on its way to the rules.
struct Entry<'a> {
    method: Method<'a>,
    report: MethodReport,
    is_kept: bool,
    verdicts: Vec<Verdict>,
}
