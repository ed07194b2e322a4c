//! What a rule of `check` is made of. Each is a file in `rules/`.

use std::cmp::Ordering;

use jvmframes::tools::Compiler;
use jvmframes::{Method, MethodReport};

use super::keyword::{Keyword, spelled_as_keyword};
use super::{Level, Settings, rules};
use crate::text::figures::grouped;

/// The highest level that a value earns, and the limit that it has reached, if the rule has one.
pub type Judgement = Option<(Level, Option<u64>)>;

/// All that there is to a rule.
#[derive(Debug)]
pub struct Definition {
    pub name: &'static str,
    /// The level without any configuration.
    pub default_level: Level,
    /// What the rule finds, in one sentence.
    pub description: &'static str,
    /// What to do about any finding.
    pub advice: &'static str,
    /// The thresholds that users can move.
    pub limits: &'static [Limit],
    /// What follows a value in a message.
    pub unit: &'static str,
    /// Whether a finding names the method's shape, and points to `explain`.
    pub has_shape: bool,
    /// It sees only the value, so that it can judge a baseline's too.
    pub judge: fn(u64, &Settings) -> Judgement,
    pub read: fn(&Candidate<'_>) -> Option<Reading>,
}

impl Definition {
    /// The fields that most rules leave as they are.
    pub const PLAIN: Self = Self {
        name: "",
        default_level: Level::Off,
        description: "",
        advice: "",
        limits: &[],
        unit: "",
        has_shape: false,
        judge: |_, _| None,
        read: |_| None,
    };
}

/// Something that can be wrong with a method.
#[derive(Debug, Clone, Copy)]
pub struct Rule(pub &'static Definition);

impl std::ops::Deref for Rule {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        self.0
    }
}

impl Keyword for Rule {
    const KIND: &str = "rule";

    fn all() -> impl Iterator<Item = Self> {
        rules::ALL.iter().copied().map(Self)
    }

    fn word(self) -> &'static str {
        self.0.name
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Rule {}

impl Ord for Rule {
    fn cmp(&self, other: &Self) -> Ordering {
        self.position().cmp(&other.position())
    }
}

impl PartialOrd for Rule {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// A threshold that users can move.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Limit {
    pub name: &'static str,
    pub default: u64,
}

impl Keyword for Limit {
    const KIND: &str = "limit";

    fn all() -> impl Iterator<Item = Self> {
        rules::ALL.iter().flat_map(|rule| rule.limits).copied()
    }

    fn word(self) -> &'static str {
        self.name
    }
}

spelled_as_keyword!(Rule);
spelled_as_keyword!(Limit);

/// A method that the rules look at.
pub struct Candidate<'a> {
    pub settings: &'a Settings,
    pub method: Method<'a>,
    pub report: &'a MethodReport,
    pub compiler: Option<Compiler>,
}

/// What a rule has found in a method.
pub struct Reading {
    pub level: Level,
    pub value: u64,
    pub limit: Option<u64>,
    /// False if a budget ended the replay behind it.
    pub exact: bool,
    /// What follows the method's name in the message.
    pub fact: String,
}

impl Candidate<'_> {
    /// `None` if `value` passes. `fact` gets the value and the limit as text.
    pub fn reading(
        &self,
        rule: Rule,
        value: u64,
        fact: impl FnOnce(String, String) -> String,
    ) -> Option<Reading> {
        let (level, limit) = self.settings.judge(rule, value)?;
        let fact = fact(grouped(value), grouped(limit.unwrap_or_default()));
        Some(Reading { level, value, limit, exact: true, fact })
    }
}
