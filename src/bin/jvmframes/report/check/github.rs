//! Findings as workflow commands, which GitHub Actions turns into annotations.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use jvmframes::check::Level;

use super::{text, wording};
use crate::batch::Checked;
use crate::text::escape::terminal;
use crate::text::figures::counted;
use crate::text::names::brief;

/// How many annotations of one level GitHub shows for a step.
const SHOWN: u64 = 10;

/// Writes a command for the worst findings of each level, the rest as text, and then the summary.
pub fn write(out: &mut dyn Write, checked: &Checked<'_>) -> io::Result<()> {
    let mut counts = BTreeMap::new();
    let mut has_room =
        |level| *counts.entry(level).and_modify(|count| *count += 1).or_insert(1) <= SHOWN;
    for finding in checked.reported() {
        if has_room(finding.level) {
            let (message, help) = (
                data(&wording::brief_message(finding)),
                data(&wording::brief_help(finding, checked.policy)),
            );
            let start = command(
                finding.level,
                &wording::file(finding),
                wording::line(finding),
                finding.rule.name(),
            );
            writeln!(out, "{start}{message}%0Ahelp: {help}")?;
        } else {
            text::write_finding(out, finding, checked.policy)?;
        }
    }
    for note in wording::notes(checked) {
        if has_room(Level::Note) {
            let start = command(Level::Note, note.file, note.line, note.kind);
            writeln!(out, "{start}{}", data(&brief(&note.message)))?;
        } else {
            text::write_note(out, &note)?;
        }
    }
    let unshown: u64 = counts.values().map(|count| count.saturating_sub(SHOWN)).sum();
    if unshown > 0 {
        let more = counted(unshown, "more is", "more are");
        writeln!(
            out,
            "GitHub shows only {SHOWN} annotations of each level; {more} in the log above."
        )?;
    }
    writeln!(out, "{}", wording::summary(checked))
}

/// All that comes before the message.
fn command(level: Level, path: &Path, line: Option<u32>, rule: &str) -> String {
    let name = match level {
        Level::Error => "error",
        Level::Warning => "warning",
        _ => "notice",
    };
    let line = line.map(|line| format!(",line={line}")).unwrap_or_default();
    format!("::{name} file={}{line},title=jvmframes {rule}::", file(path))
}

/// Line ends need no escape of the runner's, as they are spelled out like all control characters.
fn data(text: &str) -> String {
    terminal(text).replace('%', "%25")
}

fn file(path: &Path) -> String {
    data(&wording::repository_path(path)).replace(':', "%3A").replace(',', "%2C")
}
