//! The fixed words of flags and files, with a suggestion for one that is misspelt.

use std::str::FromStr;

/// An enum whose values users spell out.
pub trait Word: Copy + 'static {
    /// What such a word is called in messages.
    const KIND: &str;
    /// Every value.
    const ALL: &[Self];

    /// The spelling.
    fn word(self) -> &'static str;

    /// Every spelling.
    fn words() -> Vec<&'static str> {
        Self::ALL.iter().map(|value| value.word()).collect()
    }

    /// The value with this spelling.
    fn parse(text: &str) -> Result<Self, String> {
        let found = Self::ALL.iter().find(|value| value.word() == text);
        found.copied().ok_or_else(|| unknown(Self::KIND, text, &Self::words()))
    }
}

/// Declares an enum that is a [`Word`], and is parsed, shown and stored as one.
macro_rules! words {
    ($(#[$doc:meta])* $name:ident, $kind:literal { $($(#[$each:meta])* $value:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(try_from = "String")]
        pub enum $name {
            $($(#[$each])* #[serde(rename = $word)] $value,)+
        }

        impl $crate::policy::Word for $name {
            const KIND: &str = $kind;
            const ALL: &[Self] = &[$(Self::$value),+];

            fn word(self) -> &'static str {
                match self {
                    $(Self::$value => $word,)+
                }
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $crate::policy::Word::parse(text)
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::policy::Word::word(*self))
            }
        }
    };
}
pub(super) use words;

/// The message for a word that is none of `known`.
pub(super) fn unknown(kind: &str, text: &str, known: &[&str]) -> String {
    const CLOSE_ENOUGH: f64 = 0.8;
    const LONGEST_TYPO: usize = 60;
    let text: String = text.chars().take(LONGEST_TYPO).collect();
    let plain = text.to_lowercase().replace('_', "-");
    let scored = known.iter().map(|word| (strsim::jaro_winkler(&plain, word), word));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((CLOSE_ENOUGH.., word)) => format!("unknown {kind} `{text}`; did you mean `{word}`?"),
        _ => format!("unknown {kind} `{text}`; use one of {}", known.join(", ")),
    }
}

/// `NAME=VALUE` on the command line.
#[derive(Debug, Clone, Copy)]
pub struct Assignment<Name, Value>(pub Name, pub Value);

impl<Name: Word, Value: FromStr<Err = String>> FromStr for Assignment<Name, Value> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
        Ok(Self(Name::parse(name.trim())?, value.trim().parse()?))
    }
}
