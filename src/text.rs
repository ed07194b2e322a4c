//! Names and figures as findings spell them, for a caller's own reports.

use std::borrow::Cow;

use crate::classfile::parameter_types;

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

/// `Object` and `int[]` for `(Ljava/lang/Object;[I)V`. `None` if the descriptor is malformed.
pub fn parameter_names(descriptor: &str) -> Option<Vec<String>> {
    let simple = |name: &String| name.rsplit('/').next().unwrap_or(name).to_owned();
    Some(parameter_types(descriptor)?.iter().map(simple).collect())
}

/// `demo/Router$`, `route` and `(Ljava/lang/Object;[I)I` give `demo.Router$.route(Object, int[])`,
/// safe for a terminal. With an empty name and descriptor, it is the class alone.
pub fn method(class: &str, name: &str, descriptor: &str) -> String {
    if name.is_empty() && descriptor.is_empty() {
        return terminal(&class.replace('/', ".")).into_owned();
    }
    let parameters = parameter_names(descriptor)
        .map_or(descriptor.to_owned(), |list| format!("({})", list.join(", ")));
    terminal(&format!("{}.{name}{parameters}", class.replace('/', "."))).into_owned()
}

/// `1234567` is `1,234,567`.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

/// At most four characters: `987`, `1.2k`, `34M`, `7.6G`. It rounds down, so that a lower bound
/// stays one and no figure seems to have reached a limit that it has not.
pub fn compact(number: u64) -> String {
    let thousands = number.max(1).ilog10() / 3;
    let Some(suffix) = b"kMGTPE".get((thousands as usize).wrapping_sub(1)) else {
        return number.to_string();
    };
    let tenths = number / (1000_u64.pow(thousands) / 10);
    match tenths {
        ..100 => format!("{}.{}{}", tenths / 10, tenths % 10, char::from(*suffix)),
        _ => format!("{}{}", tenths / 10, char::from(*suffix)),
    }
}

/// A rough time: `<1 ms`, `12 ms`, `3.4 s`, `34 s`, `12 min`, `5 h`.
pub fn duration(micros: u64) -> String {
    let millis = micros / 1000;
    match millis {
        0 => "<1 ms".to_owned(),
        1..1000 => format!("{millis} ms"),
        1000..10_000 => format!("{}.{} s", millis / 1000, millis % 1000 / 100),
        10_000..600_000 => format!("{} s", millis / 1000),
        600_000..7_200_000 => format!("{} min", millis / 60_000),
        _ => format!("{} h", compact(millis / 3_600_000)),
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
    fn a_malformed_descriptor_is_shown_as_it_is() {
        for descriptor in ["", "(", "(Lx", "([)V", "(é)V"] {
            assert_eq!(method("A", "m", descriptor), format!("A.m{descriptor}"));
        }
    }

    #[test]
    fn figures_at_their_boundaries() {
        assert_eq!(
            [0, 999, 1000, 123_456, 1_234_567].map(grouped),
            ["0", "999", "1,000", "123,456", "1,234,567"]
        );
        assert_eq!(
            [0, 999, 1000, 9999, 24_999_999, 999_999, u64::MAX].map(compact),
            ["0", "999", "1.0k", "9.9k", "24M", "999k", "18E"]
        );
        assert_eq!(
            [999, 1000, 3_450_000, 34_000_000, 720_000_000, 18_000_000_000].map(duration),
            ["<1 ms", "1 ms", "3.4 s", "34 s", "12 min", "5 h"]
        );
    }
}
