//! Commands that a report suggests, ready to paste into a shell.

use super::escape::terminal;

/// Explains the very copy and overload that a report is about. `method` is from
/// [`super::names::method`].
pub fn explain(flags: &[String], origin: &str, method: &str) -> String {
    let flags: Vec<_> = flags.iter().map(|flag| terminal(flag)).collect();
    let origin = terminal(origin);
    let end_of_flags = (origin.starts_with('-') || method.starts_with('-')).then_some("--");
    let words = flags.iter().map(|flag| &**flag).chain(end_of_flags).chain([&*origin, method]);
    // Quoting fails only on a NUL, which has been spelled out.
    format!("jvmframes explain {}", shlex::try_join(words).unwrap_or_default())
}
