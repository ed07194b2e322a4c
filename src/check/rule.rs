//! What a rule is made of. Each rule is a file in `rules/`.

use std::fmt;

use super::level::{Level, Status};
use super::settings::{Limit, Settings};
use crate::asm::{MethodReport, Thresholds};
use crate::diagnose::Concern;
use crate::text::grouped;
use crate::tools::Verdict;

/// The highest level that a value earns, and the limit that it has reached, if the rule has one.
type Grade = Option<(Level, Option<u64>)>;

/// Everything that defines a rule. The methods of [`Rule`] describe the fields that they return.
#[derive(Debug)]
pub(super) struct Definition {
    pub name: &'static str,
    pub default_level: Level,
    pub description: &'static str,
    pub remedy: &'static str,
    pub unit: &'static str,
    pub limits: &'static [Limit],
    pub status: Status,
    /// Whether it stands in for unknown tools, and so is off by default once the caller has named
    /// the tools.
    pub is_general: bool,
    pub refines: &'static [Rule],
    /// Lowers the thresholds so far that `find` has nothing to say of a method below them all.
    pub lower_thresholds: fn(&Settings, &mut Thresholds),
    /// It sees only the value, so that it can also grade a value from an earlier run.
    pub grade: fn(u64, &Settings) -> Grade,
    /// Looks at the method's own figures.
    pub find: fn(&Candidate<'_>) -> Option<Violation>,
    /// Looks at one tool's verdict on the method.
    pub find_in_verdict: fn(&Candidate<'_>, &Verdict) -> Option<Violation>,
    /// What to explain, given the value as a percentage of the limit. `None` if the remedy says all.
    pub concern: Option<fn(u64) -> Concern<'static>>,
}

impl Definition {
    /// The fields that most rules leave as they are.
    pub const DEFAULT: Self = Self {
        name: "",
        default_level: Level::Warning,
        description: "",
        remedy: "",
        unit: "",
        limits: &[],
        status: Status::Large,
        is_general: false,
        refines: &[],
        lower_thresholds: |_, _| (),
        grade: |_, _| Some((Level::Error, None)),
        find: |_| None,
        find_in_verdict: |_, _| None,
        concern: None,
    };
}

/// Something that can be wrong with a method. It displays as its name, such as `merge-cost`.
#[derive(Clone, Copy)]
pub struct Rule(pub(super) &'static Definition);

impl Rule {
    /// Its name in reports and configuration files.
    pub fn name(self) -> &'static str {
        self.0.name
    }

    /// Its level if the [`Settings`] give no other.
    pub fn default_level(self) -> Level {
        self.0.default_level
    }

    /// What it finds, in one sentence.
    pub fn description(self) -> &'static str {
        self.0.description
    }

    /// What to do about any of its findings, in lower case and without a full stop.
    pub fn remedy(self) -> &'static str {
        self.0.remedy
    }

    /// What follows the value of its findings in a sentence: `%`, or nothing.
    pub fn unit(self) -> &'static str {
        self.0.unit
    }

    /// Whether the limit decides which findings it has.
    pub fn goes_by(self, limit: Limit) -> bool {
        self.0.limits.contains(&limit)
            || self == Self::TOOL_STALL && Self::MERGE_COST.goes_by(limit)
    }

    /// The more general rules whose findings it states more precisely.
    pub fn refines(self) -> &'static [Self] {
        self.0.refines
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Rule {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl Settings {
    /// The highest level that the rule's findings get. Named tools turn a general rule off, unless
    /// its level has been set, or a limit that serves no other rule.
    pub fn level(&self, rule: Rule) -> Level {
        let asks_for_it =
            |&limit: &Limit| self.has_limit(limit) && !Rule::TOOL_STALL.goes_by(limit);
        let is_replaced =
            rule.0.is_general && !self.tools.is_empty() && !rule.0.limits.iter().any(asks_for_it);
        let default = if is_replaced { Level::Off } else { rule.default_level() };
        self.levels.get(rule.name()).copied().unwrap_or(default)
    }

    /// Whether [`Self::set_level`] has been called for the rule.
    pub fn has_level(&self, rule: Rule) -> bool {
        self.levels.contains_key(rule.name())
    }

    /// Changes the highest level that the rule's findings get.
    pub fn set_level(&mut self, rule: Rule, level: Level) {
        self.levels.insert(rule.name(), level);
    }

    /// The highest level that a finding with this value gets, or [`Level::Off`] if the value passes.
    pub fn level_of_value(&self, rule: Rule, value: u64) -> Level {
        (rule.0.grade)(value, self).map_or(Level::Off, |(level, _)| level.min(self.level(rule)))
    }

    /// Grades a value for a rule with one limit, which the value may reach but not pass.
    pub(super) fn above(&self, limit: Limit, value: u64) -> Grade {
        let limit = self.limit(limit);
        (value > limit).then_some((Level::Error, Some(limit)))
    }
}

/// A method that one rule is looking at.
pub(super) struct Candidate<'a> {
    pub rule: Rule,
    pub settings: &'a Settings,
    pub report: &'a MethodReport,
    /// What a message calls it. For a verdict on the whole class, this is the name of the class.
    pub name: &'a str,
}

/// The part of a [`Finding`](super::Finding) that the rule decides. One whose level is
/// [`Level::Off`] is dropped.
pub(super) struct Violation {
    pub level: Level,
    pub status: Status,
    pub value: u64,
    pub limit: Option<u64>,
    pub exact: bool,
    pub message: String,
    pub remedy: &'static str,
}

impl Candidate<'_> {
    /// `None` if `value` is within the limits. The message is the method's name and then what `predicate` makes
    /// of the value and the limit.
    pub fn violation(
        &self,
        value: u64,
        predicate: impl FnOnce(String, String) -> String,
    ) -> Option<Violation> {
        let Definition { grade, status, remedy, .. } = *self.rule.0;
        let (_, limit) = grade(value, self.settings)?;
        let level = self.settings.level_of_value(self.rule, value);
        let predicate = predicate(grouped(value), grouped(limit.unwrap_or_default()));
        let message = format!("{} {predicate}", self.name);
        Some(Violation { level, status, value, limit, exact: true, message, remedy })
    }

    /// The same for a message that starts with the tool: `verb` comes before the method's name, and
    /// `rest` after it. Only a tool that the caller is known to run can give an error.
    pub fn tool_violation(
        &self,
        value: u64,
        verdict: &Verdict,
        verb: &str,
        rest: &str,
    ) -> Option<Violation> {
        let found = self.violation(value, |_, _| String::new())?;
        let (tool, name) = (verdict.tool, self.name);
        let highest = if self.is_run(verdict) { Level::Error } else { Level::Warning };
        let named = tool.stands_in_for().map(|version| format!(", in place of {version}"));
        let (title, named) = (tool.title(), named.unwrap_or_default());
        let message = format!("{title} {verb} {name}{rest} (tool: {tool}{named})");
        Some(Violation { level: found.level.min(highest), message, ..found })
    }

    /// Whether the caller is known to run the verdict's tool.
    pub fn is_run(&self, verdict: &Verdict) -> bool {
        verdict.made_the_class || !self.settings.tools.is_empty()
    }
}
