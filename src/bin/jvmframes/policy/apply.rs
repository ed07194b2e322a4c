//! Applies the rules to one class, on the thread that analyzed it.

use std::cell::LazyCell;
use std::sync::Arc;

use jvmframes::SourceMap;
use jvmframes::diagnose::Diagnoser;
use jvmframes::tools::Compiler;

use super::rule::{Candidate, Reading};
use super::{Finding, Identity, Keyword, Rule, Settings};
use crate::batch::AnalyzedClass;

/// The findings of a class, less those that are ignored.
pub(super) fn apply_rules(settings: &Settings, analyzed: &AnalyzedClass<'_>) -> Vec<Finding> {
    let AnalyzedClass { origin, class, report, .. } = analyzed;
    let compiler = Compiler::of(class, report.source.as_deref());
    let source_map = LazyCell::new(|| SourceMap::of(class));
    let identify = LazyCell::new(|| Identity::maker(origin, &report.name));
    let mut diagnoser = Diagnoser::new(class, settings.options);

    let mut findings = Vec::new();
    for (&method, measured) in analyzed.methods.iter().zip(&report.methods) {
        let candidate = Candidate { settings, method, report: measured, compiler };
        for rule in Rule::all() {
            let Some(Reading { level, value, limit, exact, fact }) = (rule.read)(&candidate) else {
                continue;
            };
            if settings.ignores(rule, &report.name, &measured.name) {
                continue;
            }
            // Generated code has line 0, which no file has.
            let place = measured.line.filter(|&line| line > 0).map(|line| source_map.locate(line));
            let source =
                place.as_ref().and_then(|place| place.file.as_deref()).or(report.source.as_deref());
            let shape = rule.has_shape.then(|| diagnoser.shape(method, measured)).flatten();
            findings.push(Finding {
                rule,
                level,
                identity: identify(measured),
                origin: (*origin).clone(),
                source: source.map(Arc::from),
                file: None,
                line: place.as_ref().map(|place| place.line).filter(|&line| line > 0),
                value,
                limit,
                exact,
                shape: shape.map(|shape| shape.to_string()),
                fact,
                standing: None,
                baseline_value: None,
            });
        }
    }
    findings
}
