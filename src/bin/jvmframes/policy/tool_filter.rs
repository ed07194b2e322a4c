//! The includes and excludes that a build gives to a tool, in that tool's own syntax.

use std::fmt;
use std::str::FromStr;

use jvmframes::tools::Tool;
use regex::bytes::{Regex, RegexBuilder};

use super::ToolChoice;

const ANY_TEXT: &str = "(?su:.*)";
const ANY_CHARACTER: &str = "(?su:.)";

/// How a tool writes its patterns.
#[derive(Debug, Clone, Copy)]
enum Syntax {
    Jacoco,
    Kover,
    Pit,
    Ant,
}

impl Syntax {
    fn of(tool: Tool) -> Option<Self> {
        match tool.name() {
            "jacoco" => Some(Self::Jacoco),
            "kover" => Some(Self::Kover),
            "pit" => Some(Self::Pit),
            "shade" | "shadow" => Some(Self::Ant),
            _ => None,
        }
    }

    /// What the tool matches its patterns against, for the class with this internal name.
    fn subject(self, class: &str) -> String {
        match self {
            Self::Jacoco => class.to_owned(),
            Self::Kover | Self::Pit => class.replace('/', "."),
            Self::Ant => format!("{class}.class"),
        }
    }

    fn regex(self, pattern: &str) -> String {
        let usual = [("*", ANY_TEXT), ("?", ANY_CHARACTER)];
        match self {
            Self::Jacoco => expand(pattern, &[usual[0], usual[1], (":", "|"), (".", "/")]),
            Self::Kover => expand(pattern, &[usual[0], usual[1], ("#", "(?u:[^.]*)")]),
            Self::Pit => match pattern.strip_prefix('~') {
                // PIT takes a plus for itself even in a regular expression.
                Some(regex) => regex.replace('+', r"\+"),
                None => expand(pattern, &[("**.", r"(?su:.*\.)?"), usual[0], usual[1]]),
            },
            Self::Ant => {
                let within = |prefix| pattern.strip_prefix(prefix)?.strip_suffix(']');
                let ant = || ant_regex(within("%ant[").unwrap_or(pattern));
                within("%regex[").map_or_else(ant, str::to_owned)
            }
        }
    }
}

/// Puts a regular expression in place of each wildcard, and quotes all else.
fn expand(mut pattern: &str, wildcards: &[(&str, &str)]) -> String {
    let mut regex = String::new();
    while let Some(first) = pattern.chars().next() {
        let (taken, meaning) = match wildcards.iter().find(|it| pattern.starts_with(it.0)) {
            Some(&(wildcard, meaning)) => (wildcard.len(), meaning.to_owned()),
            None => (first.len_utf8(), regex::escape(&first.to_string())),
        };
        regex.push_str(&meaning);
        pattern = &pattern[taken..];
    }
    regex
}

/// Only `**` as a whole part of the path crosses folders, and it is implied after a last separator.
fn ant_regex(pattern: &str) -> String {
    let mut parts: Vec<_> = pattern.split(['/', '\\']).filter(|it| !it.is_empty()).collect();
    parts.extend(pattern.ends_with(['/', '\\']).then_some("**"));
    let part = |(index, &part): (usize, &&str)| match (part, index + 1 == parts.len()) {
        ("**", true) => ANY_TEXT.to_owned(),
        ("**", false) => "(?su:.*/)?".to_owned(),
        (_, is_last) => {
            expand(part, &[("*", "(?u:[^/]*)"), ("?", "(?u:[^/])")])
                + if is_last { "" } else { "/" }
        }
    };
    parts.iter().enumerate().map(part).collect()
}

/// `TOOL=PATTERN` on the command line.
#[derive(Debug, Clone)]
pub struct ToolPattern {
    pub tool: Tool,
    text: String,
    syntax: Syntax,
    /// `None` for a regular expression that only Java can read, which must not fail the build.
    regex: Option<Regex>,
}

impl ToolPattern {
    pub fn is_understood(&self) -> bool {
        self.regex.is_some()
    }

    fn matches(&self, class: &str) -> Option<bool> {
        Some(self.regex.as_ref()?.is_match(self.syntax.subject(class).as_bytes()))
    }
}

impl FromStr for ToolPattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (name, pattern) = text.split_once('=').ok_or("expected a tool, `=` and a pattern")?;
        let tool = name.parse::<ToolChoice>()?.tool;
        let syntax = Syntax::of(tool).ok_or("a compiler has no includes or excludes")?;
        // Java's classes of characters, such as `\w`, are those of ASCII.
        let whole = format!("^(?:{})$", syntax.regex(pattern));
        let regex = RegexBuilder::new(&whole).unicode(false).build().ok();
        Ok(Self { tool, text: pattern.to_owned(), syntax, regex })
    }
}

impl fmt::Display for ToolPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.tool.name(), self.text)
    }
}

/// Which classes each tool takes. By default, each takes all.
#[derive(Debug, Clone, Default)]
pub struct ToolFilter {
    /// If a tool has any, a class must match one of them.
    pub include: Vec<ToolPattern>,
    /// A class must match none of the tool's.
    pub exclude: Vec<ToolPattern>,
}

impl ToolFilter {
    /// Whether the tool takes the class with this internal name. A pattern that is not understood
    /// keeps no class from it.
    pub fn takes(&self, tool: Tool, class: &str) -> bool {
        let is_own = |pattern: &&ToolPattern| pattern.tool.name() == tool.name();
        let mut include = self.include.iter().filter(is_own).peekable();
        (include.peek().is_none() || include.any(|it| it.matches(class).unwrap_or(true)))
            && !self.exclude.iter().filter(is_own).any(|it| it.matches(class).unwrap_or(false))
    }
}
