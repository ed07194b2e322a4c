//! The words for a finding, the same in every format. Every result is already safe for a terminal.

use std::env;
use std::path::{Path, PathBuf};

use crate::batch::Checked;
use crate::policy::{BaselineState, Entry, Identity, LocatedFinding, Policy};
use crate::text::escape::terminal;
use crate::text::figures::{counted, grouped};
use crate::text::{commands, names};
use jvmframes::archive::path_text;
use jvmframes::check::Rule;
use jvmframes::diagnose::Cause;

/// With longer flags than this, a command for people refers to those of the run.
const FLAG_COLUMNS: usize = 200;
const RUN: &str = "for the cause and a remedy, run: ";

/// A note on a line of the baseline or the configuration that no longer does anything.
pub struct Note<'a> {
    /// What stands in place of a rule's name.
    pub kind: &'static str,
    pub file: &'a Path,
    pub line: Option<u32>,
    pub message: String,
}

/// `demo.Router$.route(Object)`.
pub fn method(identity: &Identity) -> String {
    names::method(&identity.class, &identity.method, &identity.descriptor)
}

/// The best name for a finding's file: the source on disk, else its name, else the class.
pub fn file(finding: &LocatedFinding) -> PathBuf {
    let named = || {
        finding.source.as_deref().map_or_else(|| finding.origin.to_string(), str::to_owned).into()
    };
    finding.file.clone().unwrap_or_else(named)
}

/// The line in [`file`]. A class file has no lines.
pub fn line(finding: &LocatedFinding) -> Option<u32> {
    finding.line.filter(|_| finding.source.is_some())
}

/// Code hosts want paths from the repository's root, where CI runs.
pub fn repository_path(path: &Path) -> String {
    let path = dunce::simplified(path);
    let relative = env::current_dir().ok().and_then(|folder| path.strip_prefix(folder).ok());
    path_text(relative.unwrap_or(path)).into_owned()
}

/// The method, the measured figure and the limit.
pub fn message(finding: &LocatedFinding) -> String {
    let value = grouped(finding.value);
    let shape = finding.shape.map(|shape| format!(" (shape: {shape})"));
    let growth = finding.baseline_value.filter(|_| finding.state == Some(BaselineState::Worse));
    let growth = growth.map(|known| {
        let unit = finding.rule.unit();
        format!(" (worse than the baseline: {value}{unit}, up from {}{unit})", grouped(known))
    });
    format!("{}{}{}", finding.message, shape.unwrap_or_default(), growth.unwrap_or_default())
}

/// The same for people, without the most of a long list of parameters.
pub fn brief_message(finding: &LocatedFinding) -> String {
    names::brief_message(&message(finding))
}

/// Only a trial shows whether a method can be split, and `explain` makes that trial.
fn ask_explain(flag: &str) -> String {
    format!("`jvmframes explain` says how to split it, and whether `jvmframes fix {flag}` can")
}

/// What to do about any finding of a rule. The library's remedies cannot name commands and flags.
pub fn rule_help(rule: Rule) -> String {
    let remedy = rule.remedy();
    match rule.name() {
        _ if is_explained(rule) => format!("{RUN}jvmframes explain PATH METHOD"),
        "frame-memory" => format!("{remedy}; `jvmframes explain` says what makes them wide"),
        "jit-size" => format!("{remedy}; {}", ask_explain("--split-above 8000")),
        "method-size" => format!(
            "{}; `--tool jacoco` and the like tell whether a tool still has room in it",
            ask_explain("--split")
        ),
        "out-of-budget" => {
            "split the method, or raise --method-work, --method-memory and --class-work".into()
        }
        _ => remedy.into(),
    }
}

/// Whether the help for the rule's findings is to run `explain`.
pub fn is_explained(rule: Rule) -> bool {
    [Rule::MERGE_COST, Rule::TOOL_STALL].contains(&rule)
}

/// What to do about one finding.
pub fn help(finding: &LocatedFinding, policy: &Policy) -> String {
    if finding.is_observed() {
        "add `-o DIR` and run `jvmframes explain DIR` for the cause and a remedy, or add `--cure`"
            .into()
    } else if is_explained(finding.rule) {
        let flags = policy.flags(finding.verdict.as_ref().map(|verdict| verdict.tool));
        let (origin, method) = (finding.origin.to_string(), method(&finding.identity));
        format!("{RUN}{}", commands::explain(&flags, &origin, &method))
    } else if is_too_much_for_a_later_tool(finding) {
        format!("{}; {}", finding.remedy, ask_explain("--split"))
    } else if finding.remedy == finding.rule.remedy() {
        rule_help(finding.rule)
    } else {
        finding.remedy.into()
    }
}

/// The same for people, without a long list of parameters, tools or libraries.
pub fn brief_help(finding: &LocatedFinding, policy: &Policy) -> String {
    if !is_explained(finding.rule) || finding.is_observed() {
        return help(finding, policy);
    }
    let flags = policy.flags(finding.verdict.as_ref().map(|verdict| verdict.tool));
    let (origin, method) = (finding.origin.to_string(), names::brief(&method(&finding.identity)));
    match flags.iter().map(|flag| flag.len() + 1).sum::<usize>() {
        ..=FLAG_COLUMNS => format!("{RUN}{}", commands::explain(&flags, &origin, &method)),
        _ => format!(
            "for the cause and a remedy, give the tools, libraries and budgets of this run to: {}",
            commands::explain(&[], &origin, &method)
        ),
    }
}

/// A compiler starts from the source, so `fix` is no help to it.
fn is_too_much_for_a_later_tool(finding: &LocatedFinding) -> bool {
    finding.rule == Rule::TOOL_FAILURE
        && finding.cause() != Cause::Other
        && finding.verdict.as_ref().is_some_and(|verdict| !verdict.tool.is_compiler())
}

/// The unused ignores, and then the baseline's stale entries.
pub fn notes<'a>(checked: &'a Checked<'_>) -> impl Iterator<Item = Note<'a>> {
    let unused = checked.unused_ignores.iter().map(|ignore| Note {
        kind: "unused-ignore",
        file: &ignore.file,
        line: Some(ignore.line),
        message: format!(
            "`{}` matches no finding in these paths; correct the glob, or remove it",
            terminal(&ignore.methods.to_string())
        ),
    });
    unused.chain(stale_entries(checked).map(|(file, entry)| Note {
        kind: "stale-baseline",
        file,
        line: None,
        message: format!(
            "{} has no {} finding in these paths; --update-baseline removes the entry",
            method(&entry.identity),
            entry.rule
        ),
    }))
}

/// The entries to mention, with the baseline's path. An update leaves none.
pub fn stale_entries<'a>(checked: &'a Checked<'_>) -> impl Iterator<Item = (&'a Path, &'a Entry)> {
    let baseline = checked.baseline.iter().filter(|baseline| !baseline.updated);
    baseline.flat_map(|baseline| baseline.stale.iter().map(|entry| (baseline.path, entry)))
}

/// The verdict and the totals, on one line.
pub fn summary(checked: &Checked<'_>) -> String {
    let totals = &checked.totals;
    let verdict = match totals.failing {
        _ if !totals.complete => "Incomplete",
        0 => "Passed",
        _ => "Failed",
    };
    let mut parts = vec![format!(
        "{verdict}: {}, {} and {} in {} of {}",
        counted(totals.errors, "error", "errors"),
        counted(totals.warnings, "warning", "warnings"),
        counted(totals.notes, "note", "notes"),
        counted(totals.methods, "method", "methods"),
        counted(totals.classes, "class", "classes"),
    )];
    if let Some(baseline) = &checked.baseline {
        let known = counted(totals.known, "known finding", "known findings");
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
    if totals.inexact > 0 {
        parts.push(format!("{} ran out of budget", counted(totals.inexact, "method", "methods")));
    }
    if totals.unreadable > 0 {
        parts.push(format!("{} could not be read", counted(totals.unreadable, "file", "files")));
    }
    parts.join("; ") + "."
}
