//! Findings as a compiler prints them. Scripts parse this, so its outline is promised:
//! `file[:line]: level[rule]: message`, then indented lines, and a summary line at the end.

use std::io::{self, Write};
use std::path::Path;

use super::wording::{self, Note};
use crate::batch::Checked;
use crate::policy::{LocatedFinding, Policy};
use crate::text::escape::terminal;
use crate::text::names::brief;
use crate::text::style::{DETAIL, ERROR, GOOD, HEADING, WARNING};
use jvmframes::archive::path_text;
use jvmframes::check::Level;

/// Writes the findings that the baseline does not let pass, the notes, and the summary.
pub fn write(out: &mut dyn Write, checked: &Checked<'_>) -> io::Result<()> {
    checked.reported().try_for_each(|finding| write_finding(out, finding, checked.policy))?;
    wording::notes(checked).try_for_each(|note| write_note(out, &note))?;
    let style = if checked.totals.failing == 0 && checked.totals.complete { GOOD } else { ERROR };
    writeln!(out, "{style}{}{style:#}", wording::summary(checked))
}

pub(super) fn write_finding(
    out: &mut dyn Write,
    finding: &LocatedFinding,
    policy: &Policy,
) -> io::Result<()> {
    let (level, rule, identity) = (finding.level, finding.rule, &finding.identity);
    let style = match level {
        Level::Error => ERROR,
        Level::Warning => WARNING,
        _ => HEADING,
    };
    let place = place(&wording::file(finding), wording::line(finding));
    writeln!(out, "{place}: {style}{level}[{rule}]{style:#}: {}", wording::brief_message(finding))?;
    // Without it, the copies of a class in several archives would look the same.
    if !identity.container.is_empty() || identity.release.is_some() {
        writeln!(out, "  {DETAIL}in {}{DETAIL:#}", terminal(&finding.origin.to_string()))?;
    }
    writeln!(out, "  {DETAIL}help: {}{DETAIL:#}", wording::brief_help(finding, policy))
}

pub(super) fn write_note(out: &mut dyn Write, note: &Note<'_>) -> io::Result<()> {
    let Note { kind, file, line, message } = note;
    writeln!(out, "{}: {HEADING}note[{kind}]{HEADING:#}: {}", place(file, *line), brief(message))
}

/// A name must not make its line look like a continuation, or like a command to a CI runner.
fn place(file: &Path, line: Option<u32>) -> String {
    let file = terminal(&path_text(file)).into_owned();
    let is_plain = file.starts_with(|first: char| !first.is_whitespace() && first != ':');
    let line = line.map(|line| format!(":{line}")).unwrap_or_default();
    format!("{}{file}{line}", if is_plain { "" } else { "./" })
}
