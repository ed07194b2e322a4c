//! Keeps names from the input from acting as anything but text.

use std::borrow::Cow;

/// Whether a character could move the cursor, break a line, reorder text or hide in it.
pub fn is_unsafe(character: char) -> bool {
    character.is_control()
        || matches!(character,
            '\u{AD}' | '\u{61C}' | '\u{200B}'..='\u{200F}' | '\u{2028}'..='\u{202E}'
            | '\u{2060}'..='\u{206F}' | '\u{FEFF}' | '\u{FFF9}'..='\u{FFFB}')
}

/// Text for a terminal or a log: one line, with each unsafe character spelled as in `\u{1b}`.
pub fn terminal(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut safe = String::new();
    for character in text.chars() {
        if is_unsafe(character) {
            safe.extend(character.escape_unicode());
        } else {
            safe.push(character);
        }
    }
    safe.into()
}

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
    fn control_and_bidi_characters_are_spelled_out() {
        assert_eq!(terminal("a\x1b[2J\n\u{9b}\u{202e}é名"), r"a\u{1b}[2J\u{a}\u{9b}\u{202e}é名");
    }

    #[test]
    fn formulas_become_text() {
        let cells = ["=1+1", " +x", "-x", "@x", "\t=x", "a=b"].map(spreadsheet);
        assert_eq!(cells, ["'=1+1", "' +x", "'-x", "'@x", r"\u{9}=x", "a=b"]);
    }
}
