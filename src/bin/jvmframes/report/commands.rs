//! Commands that a report suggests, ready to paste into a shell.

use crate::text::escape::terminal;
use jvmframes::AsmVersion;

/// Explains the very copy and overload that a report is about. `method` is from [`crate::text::names::method`].
pub(super) fn explain(asm: AsmVersion, origin: &str, method: &str) -> String {
    let flag = if asm == AsmVersion::default() { String::new() } else { format!("--asm {asm} ") };
    // Quoting fails only on a NUL, which has been spelled out.
    let arguments = shlex::try_join([&*terminal(origin), method]).unwrap_or_default();
    format!("jvmframes explain {flag}{arguments}")
}
