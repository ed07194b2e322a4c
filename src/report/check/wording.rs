//! The words for a finding, the same in every format. Every result is already safe for a terminal.

use std::env;
use std::path::{Path, PathBuf};

use crate::AsmVersion;
use crate::input::origin::path_text;
use crate::policy::{Checked, Detail, Entry, Finding, Gauge, Identity, Resource, Rule, Standing};
use crate::report::escape::terminal;
use crate::report::figures::{counted, duration, grouped};
use crate::report::{commands, names};

/// What stands in place of a rule's name for a baseline entry that matches nothing.
pub const STALE: &str = "stale-baseline";
const MAX_CODE_BYTES: u64 = 65_535;

/// `demo.Router$.route(Object)`.
pub fn method(identity: &Identity) -> String {
    names::method(&identity.class, &identity.method, &identity.descriptor)
}

/// The best name for a finding's file: the source on disk, else its name, else the class.
pub fn file(finding: &Finding) -> PathBuf {
    let named = || {
        finding.source.as_deref().map_or_else(|| finding.origin.to_string(), str::to_owned).into()
    };
    finding.file.clone().unwrap_or_else(named)
}

/// The line in [`file`]. A class file has no lines.
pub fn line(finding: &Finding) -> Option<u32> {
    finding.line.filter(|_| finding.source.is_some())
}

/// Code hosts want paths from the repository's root, where CI runs, with forward slashes.
pub fn repository_path(path: &Path) -> String {
    let relative = env::current_dir().ok().and_then(|folder| path.strip_prefix(folder).ok());
    path_text(relative.unwrap_or(path)).replace(std::path::MAIN_SEPARATOR, "/")
}

/// The method, the measured figure and the limit.
pub fn message(finding: &Finding) -> String {
    let (value, limit) = (grouped(finding.value), grouped(finding.limit.unwrap_or_default()));
    let at_least = if finding.exact { "" } else { "at least " };
    let fact = match &finding.detail {
        Detail::MergeCost { estimated_micros } => {
            let time = match duration(*estimated_micros) {
                time if finding.exact && !time.starts_with('<') => format!(", about {time}"),
                _ => String::new(),
            };
            format!("costs ASM {at_least}{value} frame slots{time}; the limit is {limit}")
        }
        Detail::OutOfBudget { cost: Some(cost) } => {
            format!(
                "ran out of budget at a cost of {} frame slots; its true cost is unknown",
                grouped(*cost)
            )
        }
        Detail::OutOfBudget { cost: None } => {
            "ran out of budget before its use of ASM's limits was known".into()
        }
        Detail::AsmLimits { asm, gauges } => {
            let exceeded = |gauge: &&Gauge| gauge.used > gauge.allowed;
            if gauges.iter().any(|gauge| exceeded(&gauge)) {
                let uses: Vec<String> = gauges.iter().filter(exceeded).map(usage).collect();
                format!("makes ASM {asm} throw LimitExceededException: {}", uses.join("; "))
            } else {
                let uses: Vec<String> = gauges.iter().map(usage).collect();
                let at_most = if finding.exact { "" } else { "at most " };
                let headroom = 100_u64.saturating_sub(finding.value);
                format!(
                    "has {at_most}{headroom}% headroom under the limits of ASM {asm}: {}",
                    uses.join("; ")
                )
            }
        }
        Detail::FrameMemory(size) => format!(
            "makes ASM's analyzer hold {value} bytes in {} frames of {} slots; the limit is {limit}",
            grouped(size.nodes.into()),
            grouped((size.max_locals + size.max_stack).into()),
        ),
        Detail::MethodSize => format!(
            "has {value} bytes of code, {} short of the JVM's maximum; the limit is {limit}",
            grouped(MAX_CODE_BYTES.saturating_sub(finding.value)),
        ),
        Detail::InvalidCode(reason) => {
            format!("cannot be measured, as its code is invalid: {}", terminal(reason))
        }
        Detail::JitSize => format!(
            "has {value} bytes of code, too many for HotSpot to compile; the limit is {limit}"
        ),
        Detail::OptimizerGuard(guard) => format!(
            "is so large that {} skips {}: {} is {}, and the guard is {}",
            guard.compiler,
            guard.skipped,
            guard.formula,
            grouped(guard.size),
            grouped(guard.limit),
        ),
    };
    let shape = finding.shape.as_deref().map(|shape| format!(" (shape: {})", terminal(shape)));
    let growth = finding.baseline_value.filter(|_| finding.standing == Some(Standing::Worse));
    let growth = growth.map(|known| {
        let unit =
            if matches!(finding.rule, Rule::AsmLimits | Rule::OptimizerGuard) { "%" } else { "" };
        format!(" (worse than the baseline: {value}{unit}, up from {}{unit})", grouped(known))
    });
    format!(
        "{} {fact}{}{}",
        method(&finding.identity),
        shape.unwrap_or_default(),
        growth.unwrap_or_default()
    )
}

fn usage(gauge: &Gauge) -> String {
    let at_least = if gauge.exact { "" } else { "at least " };
    let verb = if gauge.resource == Resource::Bytes { "allocates" } else { "does" };
    let (used, allowed) = (grouped(gauge.used), grouped(gauge.allowed));
    format!("the {} {verb} {at_least}{used} {} of {allowed} allowed", gauge.engine, gauge.resource)
}

/// What to do about it.
pub fn help(finding: &Finding, asm: AsmVersion) -> String {
    match finding.rule {
        Rule::MergeCost => {
            let command =
                commands::explain(asm, &finding.origin.to_string(), &method(&finding.identity));
            format!("for the cause and a remedy, run: {command}")
        }
        rule => advice(rule).into(),
    }
}

/// What to do about any finding of a rule.
pub fn advice(rule: Rule) -> &'static str {
    match rule {
        Rule::MergeCost => "for the cause and a remedy, run: jvmframes explain PATH METHOD",
        Rule::OutOfBudget => {
            "split the method, or raise --method-work, --method-memory and --class-work"
        }
        Rule::AsmLimits => {
            "split the method before a coverage, shading or agent tool moves to this ASM"
        }
        Rule::FrameMemory => "split the method, or give it fewer local variables",
        Rule::MethodSize => {
            "split the method, or keep it from coverage tools and agents, which add code to it"
        }
        Rule::InvalidCode => {
            "rebuild the class; if that does not help, suspect the tool that wrote it"
        }
        Rule::JitSize => "split the method if it is hot, or run with -XX:-DontCompileHugeMethods",
        Rule::OptimizerGuard => "split the method if it is hot",
    }
}

/// Why a baseline entry is mentioned.
pub fn stale(entry: &Entry) -> String {
    format!(
        "{} has no {} finding in these paths; --update-baseline removes the entry",
        method(&entry.identity),
        entry.rule
    )
}

/// The entries to mention, with the baseline's path. An update leaves none.
pub fn stale_entries(checked: &Checked) -> impl Iterator<Item = (&Path, &Entry)> {
    let baseline = checked.baseline.iter().filter(|baseline| !baseline.updated);
    baseline
        .flat_map(|baseline| baseline.stale.iter().map(|entry| (baseline.path.as_path(), entry)))
}

/// The verdict and the totals, on one line.
pub fn summary(checked: &Checked) -> String {
    let tally = &checked.tally;
    let verdict = match tally.failing {
        _ if !tally.complete => "Incomplete",
        0 => "Passed",
        _ => "Failed",
    };
    let mut parts = vec![format!(
        "{verdict}: {}, {} and {} in {} of {}",
        counted(tally.errors, "error", "errors"),
        counted(tally.warnings, "warning", "warnings"),
        counted(tally.notes, "note", "notes"),
        counted(tally.methods, "method", "methods"),
        counted(tally.classes, "class", "classes"),
    )];
    if let Some(baseline) = &checked.baseline {
        let known = counted(tally.known, "known finding", "known findings");
        parts.push(format!(
            "{known} in the {}baseline",
            if baseline.updated { "updated " } else { "" }
        ));
        if !baseline.stale.is_empty() {
            let stale = counted(baseline.stale.len() as u64, "stale entry", "stale entries");
            parts.push(if baseline.updated { stale + " removed" } else { stale });
        }
        if baseline.updated && baseline.not_checked > 0 {
            let others = counted(baseline.not_checked, "other entry", "other entries");
            parts.push(others + " kept");
        }
    }
    if tally.inexact > 0 {
        parts.push(format!("{} ran out of budget", counted(tally.inexact, "method", "methods")));
    }
    if tally.unreadable > 0 {
        parts.push(format!("{} could not be read", counted(tally.unreadable, "file", "files")));
    }
    parts.join("; ") + "."
}
