//! `asm-limits`: the value is the percentage used of the tightest of ASM's compute limits.

use std::cmp::Reverse;
use std::fmt;

use jvmframes::{Engine, Usage};

use crate::policy::quantity::percent;
use crate::policy::rule::{Candidate, Definition, Limit, Reading, Rule};
use crate::policy::{Level, Status};
use crate::text::figures::grouped;

pub const RULE: Rule = Rule(&DEFINITION);
/// Above this, the headroom gets a note.
const PERCENT: Limit = Limit { name: "asm-limits-percent", default: 80 };

pub(super) const DEFINITION: Definition = Definition {
    name: "asm-limits",
    default_level: Level::Warning,
    description: "ASM 9.11 and later throw LimitExceededException, or come close",
    advice: "split the method before a tool that computes frames moves to this ASM",
    limits: &[PERCENT],
    unit: "%",
    status: Status::Fails,
    is_generic: true,
    lower: |settings, it| it.limits_percent = settings.limit(PERCENT).min(100),
    judge: |value, settings| {
        let tiers = [(Level::Error, 100), (Level::Note, settings.limit(PERCENT))];
        tiers
            .into_iter()
            .find(|&(_, limit)| value > limit)
            .map(|(level, limit)| (level, Some(limit)))
    },
    read,
    ..Definition::PLAIN
};

fn read(method: &Candidate<'_>) -> Option<Reading> {
    let limits = method.report.limits.as_deref()?;
    let engines = [(Engine::Writer, limits.writer), (Engine::Analyzer, limits.analyzer)];
    let gauges =
        engines.into_iter().filter_map(|(engine, usage)| Some(Gauge::both(engine, usage?)));
    let mut gauges: Vec<Gauge> = gauges
        .flatten()
        .filter(|gauge| method.settings.judge(RULE, gauge.percent()).is_some())
        .collect();
    gauges.sort_by_key(|gauge| Reverse(gauge.percent()));
    let (fullest, asm) = (*gauges.first()?, limits.asm);
    let is_exceeded = fullest.percent() > 100;
    gauges.retain(|gauge| !is_exceeded || gauge.percent() > 100);
    let uses = gauges.iter().map(Gauge::to_string).collect::<Vec<_>>().join("; ");
    let reading = method.reading(RULE, fullest.percent(), |_, _| {
        if is_exceeded {
            return format!("makes ASM {asm} throw LimitExceededException: {uses}");
        }
        let at_most = if fullest.exact { "" } else { "at most " };
        let headroom = 100 - fullest.percent();
        format!("has {at_most}{headroom}% headroom under the limits of ASM {asm}: {uses}")
    })?;
    Some(Reading { exact: fullest.exact, ..reading })
}

/// A method's use of one of ASM's four limits.
#[derive(Debug, Clone, Copy)]
struct Gauge {
    engine: Engine,
    verb: &'static str,
    unit: &'static str,
    used: u64,
    allowed: u64,
    /// False if `used` is a lower bound.
    exact: bool,
}

impl Gauge {
    fn both(engine: Engine, usage: Usage) -> [Self; 2] {
        let gauge = |verb, unit, used, allowed| Self {
            engine,
            verb,
            unit,
            used,
            allowed,
            exact: usage.exact,
        };
        [
            gauge("allocates", "bytes", usage.bytes, usage.max_bytes),
            gauge("does", "operations", usage.operations, usage.max_operations),
        ]
    }

    /// Over 100 exactly when ASM throws.
    fn percent(&self) -> u64 {
        percent(self.used, self.allowed)
    }
}

impl fmt::Display for Gauge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { engine, verb, unit, .. } = self;
        let at_least = if self.exact { "" } else { "at least " };
        let (used, allowed) = (grouped(self.used), grouped(self.allowed));
        write!(f, "the {engine} {verb} {at_least}{used} {unit} of {allowed} allowed")
    }
}
