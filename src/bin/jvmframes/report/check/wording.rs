//! The words for a finding, the same in every format. Every result is already safe for a terminal.

use std::env;
use std::path::{Path, PathBuf};

use crate::batch::Checked;
use crate::policy::{Entry, Finding, Identity, Standing};
use crate::text::escape::terminal;
use crate::text::figures::{counted, grouped};
use crate::text::names;
use jvmframes::archive::path_text;

/// A note on a line of the baseline or the configuration that no longer does anything.
pub struct Leftover<'a> {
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

/// Code hosts want paths from the repository's root, where CI runs.
pub fn repository_path(path: &Path) -> String {
    let path = dunce::simplified(path);
    let relative = env::current_dir().ok().and_then(|folder| path.strip_prefix(folder).ok());
    path_text(relative.unwrap_or(path)).into_owned()
}

/// The method, the measured figure and the limit.
pub fn message(finding: &Finding) -> String {
    let value = grouped(finding.value);
    let shape = finding.shape.as_deref().map(|shape| format!(" (shape: {})", terminal(shape)));
    let growth = finding.baseline_value.filter(|_| finding.standing == Some(Standing::Worse));
    let growth = growth.map(|known| {
        let unit = finding.rule.unit;
        format!(" (worse than the baseline: {value}{unit}, up from {}{unit})", grouped(known))
    });
    format!("{}{}{}", finding.message, shape.unwrap_or_default(), growth.unwrap_or_default())
}

/// The unused ignores, and then the baseline's stale entries.
pub fn leftovers(checked: &Checked) -> impl Iterator<Item = Leftover<'_>> {
    let unused = checked.unused_ignores.iter().map(|ignore| Leftover {
        kind: "unused-ignore",
        file: &ignore.file,
        line: Some(ignore.line),
        message: format!(
            "`{}` matches no finding in these paths; correct the glob, or remove it",
            terminal(&ignore.methods.to_string())
        ),
    });
    unused.chain(stale_entries(checked).map(|(file, entry)| Leftover {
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
