//! What a rule of `check` is made of. Each is a file in `rules/`.

use std::cmp::Ordering;

use jvmframes::tools::Verdict;
use jvmframes::{MethodReport, Thresholds};

use super::keyword::{Keyword, spelled_as_keyword};
use super::{Level, Settings, Status, rules};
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
    /// What `analyze` and `explain` call a method whose gravest finding this is.
    pub status: Status,
    /// Whether a finding points to `explain`.
    pub is_explained: bool,
    /// Whether it stands in for the tools, and so is off when the user has named them.
    pub is_generic: bool,
    /// The generic rules that it makes precise. What ignores or accepts their findings covers its own.
    pub refines: &'static [&'static str],
    /// The older rule that gave its findings. What a team has said of that one holds for it too.
    pub split_from: Option<&'static str>,
    /// Lowers thresholds so far that a method below them all has no finding for `read`.
    pub lower: fn(&Settings, &mut Thresholds),
    /// It sees only the value, so that it can judge a baseline's too.
    pub judge: fn(u64, &Settings) -> Judgement,
    pub read: fn(&Candidate<'_>) -> Option<Reading>,
    pub read_verdict: fn(&Candidate<'_>, &Verdict) -> Option<Reading>,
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
        status: Status::Large,
        is_explained: false,
        is_generic: false,
        refines: &[],
        split_from: None,
        lower: |_, _| (),
        read_verdict: |_, _| None,
        judge: |_, _| Some((Level::Error, None)),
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
    pub report: &'a MethodReport,
}

/// What a rule has found in a method.
pub struct Reading {
    pub level: Level,
    pub value: u64,
    pub limit: Option<u64>,
    /// False if a budget ended the replay behind it.
    pub exact: bool,
    pub status: Status,
    /// The message is this, the method's name, and `fact`.
    pub lead: String,
    pub fact: String,
    /// In place of the rule's advice.
    pub remedy: Option<&'static str>,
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
        let fact = format!(" {}", fact(grouped(value), grouped(limit.unwrap_or_default())));
        let (status, lead) = (rule.status, String::new());
        Some(Reading { level, status, value, limit, exact: true, lead, fact, remedy: None })
    }

    /// A reading whose sentence starts with the tool: `verb` comes before the method, `rest` after.
    pub fn tool_reading(
        &self,
        (rule, value): (Rule, u64),
        verdict: &Verdict,
        verb: &str,
        rest: &str,
    ) -> Option<Reading> {
        let reading = self.reading(rule, value, |_, _| String::new())?;
        let (title, tool) = (verdict.tool.title(), verdict.tool);
        let ceiling = if self.runs(verdict) { Level::Error } else { Level::Warning };
        Some(Reading {
            level: reading.level.min(ceiling),
            lead: format!("{title} {verb} "),
            fact: format!("{rest} (tool: {tool})"),
            ..reading
        })
    }

    /// Whether the user is known to run the tool.
    pub fn runs(&self, verdict: &Verdict) -> bool {
        verdict.made_the_class || !self.settings.tools.is_empty()
    }
}
