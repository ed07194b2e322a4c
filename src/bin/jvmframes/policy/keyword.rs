//! The fixed words of flags and files, with a suggestion for one that is misspelt.

use std::fmt::{self, Display};
use std::str::FromStr;

use jvmframes::check::{Level, Limit, Rule};
use serde::{Deserialize, Deserializer};

use crate::text::serde_text;

/// A type with a few values, each of which users spell as it displays.
pub trait Keyword: Display + Sized {
    /// What such a word is called in messages.
    const KIND: &str;

    fn values() -> Vec<Self>;

    fn words() -> Vec<String> {
        Self::values().iter().map(Self::to_string).collect()
    }
}

impl Keyword for Rule {
    const KIND: &str = "rule";

    fn values() -> Vec<Self> {
        Self::all().collect()
    }
}

impl Keyword for Limit {
    const KIND: &str = "limit";

    fn values() -> Vec<Self> {
        Self::all().collect()
    }
}

impl Keyword for Level {
    const KIND: &str = "level";

    fn values() -> Vec<Self> {
        vec![Self::Off, Self::Note, Self::Warning, Self::Error]
    }
}

/// The lowest level that fails a check, or `None` if nothing does.
#[derive(Debug, Clone, Copy)]
pub struct FailOn(Option<Level>);

impl FailOn {
    pub fn covers(self, level: Level) -> bool {
        self.0.is_some_and(|lowest| level >= lowest)
    }
}

impl Default for FailOn {
    fn default() -> Self {
        Self(Some(Level::Error))
    }
}

impl Display for FailOn {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            Some(level) => level.fmt(f),
            None => f.write_str("never"),
        }
    }
}

impl Keyword for FailOn {
    const KIND: &str = "level";

    fn values() -> Vec<Self> {
        [Some(Level::Note), Some(Level::Warning), Some(Level::Error), None].map(Self).into()
    }
}

/// Reads a [`Keyword`] from a flag or a file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Word<T>(pub T);

impl<T: Keyword> FromStr for Word<T> {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let found = T::values().into_iter().find(|value| value.to_string() == text);
        found.map(Self).ok_or_else(|| unknown(T::KIND, text, &T::words()))
    }
}

impl<'de, T: Keyword> Deserialize<'de> for Word<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_text::deserialize(deserializer)
    }
}

/// For `#[serde(deserialize_with)]`.
pub fn read_rule<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Rule, D::Error> {
    Ok(Word::deserialize(deserializer)?.0)
}

/// The message for a word that is none of `known`.
pub(super) fn unknown(kind: &str, text: &str, known: &[String]) -> String {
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
        Ok(Self(name.trim().parse::<Word<Name>>()?.0, value.trim().parse()?))
    }
}
