//! Keeps names from the input from acting as anything but text.

use std::borrow::Cow;

pub use jvmframes::text::{is_unsafe, terminal};

/// Like [`terminal`], with an apostrophe before what a spreadsheet would take for a formula.
pub fn spreadsheet(text: &str) -> Cow<'_, str> {
    let text = terminal(text);
    if text.trim_start().starts_with(['=', '+', '-', '@']) {
        format!("'{text}").into()
    } else {
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_become_text() {
        let cells = ["=1+1", " +x", "-x", "@x", "\t=x", "a=b"].map(spreadsheet);
        assert_eq!(cells, ["'=1+1", "' +x", "'-x", "'@x", r"\u{9}=x", "a=b"]);
    }
}
