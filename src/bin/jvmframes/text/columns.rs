//! Fits text to a terminal's columns.

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// The width of everything that is laid out. It does not follow the terminal, so that the same
/// input gives the same bytes everywhere.
pub const PAGE: usize = 100;

/// The columns that a text takes.
pub fn width(text: &str) -> usize {
    text.width()
}

/// A paragraph that starts with `lead`, and whose further lines are indented.
pub fn wrapped(lead: &str, text: &str) -> String {
    let indent = " ".repeat(width(lead).max(4));
    let options = textwrap::Options::new(PAGE).initial_indent(lead).subsequent_indent(&indent);
    textwrap::fill(text, options.word_splitter(textwrap::WordSplitter::NoHyphenation))
}

/// The bytes of as many of the characters as fit.
fn fitting(characters: impl Iterator<Item = char>, mut columns: usize) -> usize {
    let fits = |character: &char| {
        let left = columns.checked_sub(character.width().unwrap_or(0));
        left.inspect(|&left| columns = left).is_some()
    };
    characters.take_while(fits).map(char::len_utf8).sum()
}

/// Cuts the end off a text that is too wide.
pub fn truncate(text: &str, columns: usize) -> String {
    if width(text) <= columns {
        return text.to_owned();
    }
    format!("{}...", &text[..fitting(text.chars(), columns.saturating_sub(3))])
}

/// Cuts the middle out of a text that is too wide, keeping more of its end than of its start.
pub fn shorten(text: &str, columns: usize) -> String {
    if width(text) <= columns {
        return text.to_owned();
    }
    let kept = columns.saturating_sub(3);
    let start = fitting(text.chars(), kept / 3);
    let end = text.len() - fitting(text.chars().rev(), kept - kept / 3);
    format!("{}...{}", &text[..start], &text[end..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wide_characters_count_twice() {
        assert_eq!(shorten("一二三四五六七八", 16), "一二三四五六七八");
        assert_eq!(shorten("一二三四五六七八", 12), "一...六七八");
    }
}
