//! Findings as workflow commands, which GitHub Actions turns into annotations.

use std::io::{self, Write};
use std::path::Path;

use super::wording;
use crate::batch::Checked;
use crate::policy::Level;
use crate::text::escape::terminal;

/// Writes a command for each finding and each stale entry, and then the summary.
pub fn write(out: &mut dyn Write, checked: &Checked) -> io::Result<()> {
    for finding in checked.reported() {
        let command = match finding.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Note | Level::Off => "notice",
        };
        let line = wording::line(finding).map(|line| format!(",line={line}")).unwrap_or_default();
        let (message, help) = (data(&wording::message(finding)), data(&finding.help));
        let (file, rule) = (file(&wording::file(finding)), finding.rule);
        writeln!(
            out,
            "::{command} file={file}{line},title=jvmframes {rule}::{message}%0Ahelp: {help}"
        )?;
    }
    for (path, entry) in wording::stale_entries(checked) {
        let message = data(&wording::stale(entry));
        writeln!(
            out,
            "::notice file={},title=jvmframes {}::{message}",
            file(path),
            wording::STALE
        )?;
    }
    writeln!(out, "{}", wording::summary(checked))
}

/// Line ends need no escape of the runner's, as they are spelled out like all control characters.
fn data(text: &str) -> String {
    terminal(text).replace('%', "%25")
}

fn file(path: &Path) -> String {
    data(&wording::repository_path(path)).replace(':', "%3A").replace(',', "%2C")
}
