//! The colours of all terminal output. The stream drops them where they are not wanted.

use anstyle::{AnsiColor, Style};

/// What fails a run.
pub const ERROR: Style = AnsiColor::Red.on_default().bold();
/// What deserves a look.
pub const WARNING: Style = AnsiColor::Yellow.on_default().bold();
/// What is fine.
pub const GOOD: Style = AnsiColor::Green.on_default();
/// Headings.
pub const HEADING: Style = Style::new().bold();
/// Secondary detail.
pub const DETAIL: Style = Style::new().dimmed();
