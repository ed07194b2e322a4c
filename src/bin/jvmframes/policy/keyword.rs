//! The fixed words of flags and files, with a suggestion for one that is misspelt.

use std::str::FromStr;

/// An enum whose values users spell out.
pub trait Keyword: Copy + 'static {
    /// What such a word is called in messages.
    const KIND: &str;
    /// Every value.
    fn all() -> impl Iterator<Item = Self>;

    /// The spelling.
    fn word(self) -> &'static str;

    /// Every spelling.
    fn words() -> Vec<&'static str> {
        Self::all().map(Self::word).collect()
    }

    /// The place of this value in [`Self::all`].
    fn position(self) -> Option<usize> {
        Self::all().position(|value| value.word() == self.word())
    }

    /// The value with this spelling.
    fn parse(text: &str) -> Result<Self, String> {
        let found = Self::all().find(|value| value.word() == text);
        found.ok_or_else(|| unknown(Self::KIND, text, &Self::words()))
    }
}

/// Has a [`Keyword`] parsed, shown and stored as its word.
macro_rules! spelled_as_keyword {
    ($name:ident) => {
        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                $crate::policy::Keyword::parse(text)
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad($crate::policy::Keyword::word(*self))
            }
        }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}
pub(crate) use spelled_as_keyword;

/// Declares an enum that is a [`Keyword`].
macro_rules! keywords {
    ($(#[$doc:meta])* $name:ident, $kind:literal { $($(#[$each:meta])* $value:ident = $word:literal,)+ }) => {
        $(#[$doc])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub enum $name {
            $($(#[$each])* $value,)+
        }

        impl $crate::policy::Keyword for $name {
            const KIND: &str = $kind;

            fn all() -> impl Iterator<Item = Self> {
                [$(Self::$value),+].into_iter()
            }

            fn word(self) -> &'static str {
                match self {
                    $(Self::$value => $word,)+
                }
            }
        }

        $crate::policy::keyword::spelled_as_keyword!($name);
    };
}
pub(crate) use keywords;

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

impl<Name: Keyword, Value: FromStr<Err = String>> FromStr for Assignment<Name, Value> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, value) = text.split_once('=').ok_or("expected a name, `=` and a value")?;
        Ok(Self(Name::parse(name.trim())?, value.trim().parse()?))
    }
}
