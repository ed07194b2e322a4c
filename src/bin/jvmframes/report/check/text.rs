//! Findings as a compiler prints them. Snapshot tools parse this, so its outline is promised:
//! `file[:line]: level[rule]: message`, then indented lines, and a summary line at the end.

use std::io::{self, Write};
use std::path::Path;

use super::wording;
use crate::batch::Checked;
use crate::policy::Level;
use crate::report::style::{DETAIL, ERROR, GOOD, HEADING, WARNING};
use crate::text::escape::terminal;
use jvmframes::archive::path_text;

/// Writes the findings that the baseline does not let pass, its stale entries, and the summary.
pub fn write(out: &mut dyn Write, checked: &Checked) -> io::Result<()> {
    for finding in checked.reported() {
        let style = match finding.level {
            Level::Error => ERROR,
            Level::Warning => WARNING,
            Level::Note | Level::Off => HEADING,
        };
        write!(out, "{}", line_start(&wording::file(finding)))?;
        if let Some(line) = wording::line(finding) {
            write!(out, ":{line}")?;
        }
        writeln!(
            out,
            ": {style}{}[{}]{style:#}: {}",
            finding.level,
            finding.rule,
            wording::message(finding)
        )?;
        // Without it, the copies of a class in several archives would look the same.
        if !finding.identity.container.is_empty() || finding.identity.release.is_some() {
            writeln!(out, "  {DETAIL}in {}{DETAIL:#}", terminal(&finding.origin.to_string()))?;
        }
        writeln!(out, "  {DETAIL}help: {}{DETAIL:#}", finding.help)?;
    }
    for (path, entry) in wording::stale_entries(checked) {
        let (path, message) = (line_start(path), wording::stale(entry));
        writeln!(out, "{path}: {HEADING}note[{}]{HEADING:#}: {message}", wording::STALE)?;
    }
    let style = if checked.tally.failing == 0 && checked.tally.complete { GOOD } else { ERROR };
    writeln!(out, "{style}{}{style:#}", wording::summary(checked))
}

/// A name must not make its line look like a continuation, or like a command to a CI runner.
fn line_start(file: &Path) -> String {
    let file = terminal(&path_text(file)).into_owned();
    let is_plain = file.starts_with(|first: char| !first.is_whitespace() && first != ':');
    if is_plain { file } else { format!("./{file}") }
}
