//! Applies the rules to one class, on the thread that analyzed it.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::sync::Arc;

use super::{Compiler, Detail, Engine, Finding, Gauge, Identity, Level, Resource, Rule, Settings};
use crate::diagnose::Diagnoser;
use crate::survey::Surveyed;
use crate::{LimitUsage, MethodReport, Refusal, SourceMap, Usage};

/// With compressed pointers, which a JVM uses for heaps below 32 GiB.
const REFERENCE_BYTES: u64 = 4;

/// A rule's figure for a method, not yet held against its limit.
struct Reading {
    value: u64,
    exact: bool,
    /// The highest level that it deserves, whatever its rule's level.
    ceiling: Level,
    detail: Detail,
}

impl Reading {
    fn new(value: impl Into<u64>, detail: Detail) -> Self {
        Self { value: value.into(), exact: true, ceiling: Level::Error, detail }
    }
}

/// The findings of a class, less those that are ignored.
pub(super) fn inspect(settings: &Settings, surveyed: &Surveyed<'_>) -> Vec<Finding> {
    let Surveyed { origin, class, report, .. } = surveyed;
    let guards_apply = settings.level(Rule::OptimizerGuard) != Level::Off;
    let compiler = guards_apply.then(|| Compiler::of(class, report.source.as_deref())).flatten();
    let source_map = LazyCell::new(|| SourceMap::of(class));
    let identify = LazyCell::new(|| Identity::maker(origin, &report.name));
    // The report has the methods in the class's order, so one pass finds all that are needed.
    let mut methods = class.methods();
    let mut diagnoser = Diagnoser::new(class, surveyed.replayer.options);
    let mut findings = Vec::new();
    for measured in &report.methods {
        let method = LazyCell::new(|| {
            methods.find(|method| {
                method.name() == measured.name && method.descriptor() == measured.descriptor
            })
        });
        let guard =
            compiler.and_then(|compiler| compiler.reached_guard(&measured.size, || *method));
        let guard =
            guard.map(|(guard, percent)| Reading::new(percent, Detail::OptimizerGuard(guard)));
        for reading in readings(settings, measured).chain(guard) {
            let rule = reading.detail.rule();
            let Some((level, limit)) = settings.judge(rule, reading.value) else {
                continue;
            };
            if settings.ignores(rule, &report.name, &measured.name) {
                continue;
            }
            // Generated code has line 0, which no file has.
            let place = measured.line.filter(|&line| line > 0).map(|line| source_map.locate(line));
            let source =
                place.as_ref().and_then(|place| place.file.as_deref()).or(report.source.as_deref());
            let shape =
                (rule == Rule::MergeCost).then(|| diagnoser.shape((*method)?, measured)).flatten();
            findings.push(Finding {
                rule,
                level: level.min(reading.ceiling),
                identity: identify(measured),
                origin: (*origin).clone(),
                source: source.map(Arc::from),
                file: None,
                line: place.as_ref().map(|place| place.line).filter(|&line| line > 0),
                value: reading.value,
                limit,
                exact: reading.exact,
                shape: shape.map(|shape| shape.to_string()),
                detail: reading.detail,
                standing: None,
                baseline_value: None,
            });
        }
    }
    findings
}

fn readings(settings: &Settings, method: &MethodReport) -> impl Iterator<Item = Reading> + use<> {
    let size = method.size;
    let estimated_micros = method.estimated_time().as_micros() as u64;
    let cost = Reading {
        exact: method.is_exact(),
        ..Reading::new(method.cost(), Detail::MergeCost { estimated_micros })
    };
    let frame_slots = u64::from(size.nodes) * u64::from(size.max_locals + size.max_stack);
    let invalid = [&method.analyzer, &method.writer].into_iter().find_map(|engine| match engine {
        Err(Refusal::InvalidCode(reason)) => {
            Some(Reading::new(size.bytes, Detail::InvalidCode(reason.clone())))
        }
        _ => None,
    });
    [
        Some(cost),
        out_of_budget(settings, method),
        method.limits.as_deref().and_then(|limits| asm_limits(settings, limits)),
        Some(Reading::new(frame_slots * REFERENCE_BYTES, Detail::FrameMemory(size))),
        Some(Reading::new(size.bytes, Detail::MethodSize)),
        invalid,
        // A static initializer runs once, so nothing is gained by compiling it.
        (method.name != "<clinit>").then(|| Reading::new(size.bytes, Detail::JitSize)),
    ]
    .into_iter()
    .flatten()
}

/// An unknown figure is no graver than the rule that needs it.
fn out_of_budget(settings: &Settings, method: &MethodReport) -> Option<Reading> {
    let is_open = |usage: &Usage| !usage.exact && !usage.exceeds_limits();
    let verdict_is_open = method
        .limits
        .as_deref()
        .is_some_and(|it| it.analyzer.iter().chain(&it.writer).any(is_open));
    let unanswered = [(Rule::MergeCost, !method.is_exact()), (Rule::AsmLimits, verdict_is_open)];
    let levels =
        unanswered.into_iter().filter(|&(_, open)| open).map(|(rule, _)| settings.level(rule));
    let ceiling = levels.max().filter(|&level| level != Level::Off)?;
    let detail = Detail::OutOfBudget { cost: (!method.is_exact()).then(|| method.cost()) };
    Some(Reading { value: method.size.bytes.into(), exact: false, ceiling, detail })
}

fn asm_limits(settings: &Settings, limits: &LimitUsage) -> Option<Reading> {
    let of_engine = |engine, usage: Usage| {
        let gauge =
            |resource, used, allowed| Gauge { engine, resource, used, allowed, exact: usage.exact };
        [
            gauge(Resource::Bytes, usage.bytes, usage.max_bytes),
            gauge(Resource::Operations, usage.operations, usage.max_operations),
        ]
    };
    let engines = [(Engine::Writer, limits.writer), (Engine::Analyzer, limits.analyzer)];
    let gauges =
        engines.into_iter().filter_map(|(engine, usage)| Some(of_engine(engine, usage?))).flatten();
    let mut gauges: Vec<Gauge> =
        gauges.filter(|gauge| settings.judge(Rule::AsmLimits, gauge.percent()).is_some()).collect();
    gauges.sort_by_key(|gauge| Reverse(gauge.percent()));
    let fullest = *gauges.first()?;
    Some(Reading {
        exact: fullest.exact,
        ..Reading::new(fullest.percent(), Detail::AsmLimits { asm: limits.asm, gauges })
    })
}
