//! Findings as a compiler prints them. Build tools parse this, so its outline is promised:
//! `file[:line]: level[rule]: message`, then indented lines, and a summary line at the end.

use std::io::{self, Write};
use std::path::Path;

use super::wording::{self, Leftover};
use crate::batch::Checked;
use crate::policy::{Finding, Level};
use crate::report::style::{DETAIL, ERROR, GOOD, HEADING, WARNING};
use crate::text::escape::terminal;
use jvmframes::archive::path_text;

/// Writes the findings that the baseline does not let pass, the leftovers, and the summary.
pub fn write(out: &mut dyn Write, checked: &Checked) -> io::Result<()> {
    checked.reported().try_for_each(|finding| write_finding(out, finding))?;
    wording::leftovers(checked).try_for_each(|leftover| write_leftover(out, &leftover))?;
    let style = if checked.tally.failing == 0 && checked.tally.complete { GOOD } else { ERROR };
    writeln!(out, "{style}{}{style:#}", wording::summary(checked))
}

pub(super) fn write_finding(out: &mut dyn Write, finding: &Finding) -> io::Result<()> {
    let Finding { level, rule, identity, .. } = finding;
    let style = match level {
        Level::Error => ERROR,
        Level::Warning => WARNING,
        Level::Note | Level::Off => HEADING,
    };
    let place = place(&wording::file(finding), wording::line(finding));
    writeln!(out, "{place}: {style}{level}[{rule}]{style:#}: {}", wording::message(finding))?;
    // Without it, the copies of a class in several archives would look the same.
    if !identity.container.is_empty() || identity.release.is_some() {
        writeln!(out, "  {DETAIL}in {}{DETAIL:#}", terminal(&finding.origin.to_string()))?;
    }
    writeln!(out, "  {DETAIL}help: {}{DETAIL:#}", finding.help)
}

pub(super) fn write_leftover(out: &mut dyn Write, leftover: &Leftover<'_>) -> io::Result<()> {
    let Leftover { kind, file, line, message } = leftover;
    writeln!(out, "{}: {HEADING}note[{kind}]{HEADING:#}: {message}", place(file, *line))
}

/// A name must not make its line look like a continuation, or like a command to a CI runner.
fn place(file: &Path, line: Option<u32>) -> String {
    let file = terminal(&path_text(file)).into_owned();
    let is_plain = file.starts_with(|first: char| !first.is_whitespace() && first != ':');
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{}{file}{line}", if is_plain { "" } else { "./" })
}
