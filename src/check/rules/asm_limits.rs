use std::cmp::Reverse;

use crate::asm::{Engine, Usage};
use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::check::{Level, Limit, Status};
use crate::diagnose::Concern;
use crate::text::grouped;

impl Limit {
    /// The use of one of ASM's compute limits, in per cent, above which the headroom gets a note.
    pub const ASM_LIMITS_PERCENT: Self = Self { name: "asm-limits-percent", default: 80 };
}

impl Rule {
    /// The value is the percentage that is used of the fullest of ASM's compute limits.
    pub const ASM_LIMITS: Self = Self(&Definition {
        name: "asm-limits",
        description: "ASM 9.11 and later throw LimitExceededException, or come close",
        remedy: "split the method before a tool that computes frames moves to this ASM",
        unit: "%",
        limits: &[Limit::ASM_LIMITS_PERCENT],
        status: Status::Fails,
        is_general: true,
        lower_thresholds: |settings, it| {
            it.limits_percent = settings.limit(Limit::ASM_LIMITS_PERCENT).min(100);
        },
        grade: |value, settings| match settings.limit(Limit::ASM_LIMITS_PERCENT) {
            _ if value > 100 => Some((Level::Error, Some(100))),
            limit => (value > limit).then_some((Level::Note, Some(limit))),
        },
        find,
        concern: Some(|_| Concern::Limits),
        ..Definition::DEFAULT
    });
}

fn find(method: &Candidate<'_>) -> Option<Violation> {
    let limits = method.report.limits.as_deref()?;
    let engines = [(Engine::Writer, limits.writer), (Engine::Analyzer, limits.analyzer)];
    let uses = engines.into_iter().filter_map(|(engine, usage)| Some(uses_of(engine, usage?)));
    let mut uses: Vec<LimitUse> = uses.flatten().collect();
    uses.sort_by_key(|it| Reverse(it.percent));
    let (&LimitUse { percent, exact, .. }, asm) = (uses.first()?, limits.asm);
    let shown_above =
        if percent > 100 { 100 } else { method.settings.limit(Limit::ASM_LIMITS_PERCENT) };
    let shown = uses.iter().filter(|it| it.percent > shown_above).map(|it| it.text.as_str());
    let shown = Vec::from_iter(shown).join("; ");
    let found = method.violation(percent, |_, _| {
        if percent > 100 {
            return format!("makes ASM {asm} throw LimitExceededException: {shown}");
        }
        let (at_most, headroom) = (if exact { "" } else { "at most " }, 100 - percent);
        format!("has {at_most}{headroom}% headroom under the limits of ASM {asm}: {shown}")
    })?;
    let status = if percent > 100 { found.status } else { Status::Large };
    Some(Violation { exact, status, ..found })
}

/// A method's use of one of ASM's four limits.
struct LimitUse {
    /// It is rounded up, so that it is over 100 exactly when ASM throws.
    percent: u64,
    /// False if the use is a lower bound.
    exact: bool,
    text: String,
}

fn uses_of(engine: Engine, usage: Usage) -> [LimitUse; 2] {
    let at_least = if usage.exact { "" } else { "at least " };
    let limit_use = |verb, used: u64, unit, allowed: u64| {
        let percent = used.saturating_mul(100).div_ceil(allowed.max(1));
        let (used, allowed) = (grouped(used), grouped(allowed));
        let text = format!("the {engine} {verb} {at_least}{used} {unit} of {allowed} allowed");
        LimitUse { percent, exact: usage.exact, text }
    };
    [
        limit_use("allocates", usage.bytes, "bytes", usage.max_bytes),
        limit_use("does", usage.operations, "operations", usage.max_operations),
    ]
}
