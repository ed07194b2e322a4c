//! How much a finding matters, and what it says of its method.

use std::fmt;

/// How much a finding matters, least first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Level {
    /// The rule is not applied.
    Off,
    /// Worth knowing.
    Note,
    /// Worth correcting.
    Warning,
    /// Worth failing a build for.
    Error,
}

/// A method's state in one word, which is that of its most severe finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "lowercase"))]
#[non_exhaustive]
pub enum Status {
    /// A tool throws an exception on it.
    Fails,
    /// A tool takes seconds for it.
    Stalls,
    /// ASM's two engines together take about a second or more for it.
    Explodes,
    /// It is slow, but below the limit for an error.
    Costly,
    /// The replay did not get through it.
    Unknown,
    /// ASM or a JVM refuses it.
    Invalid,
    /// Its code or its frames are too large.
    Large,
    /// It has no finding.
    Healthy,
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&format!("{self:?}").to_lowercase())
    }
}
