//! Chooses methods by name.

use std::fmt;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};

/// A glob for a class, `demo.Router$`, or for a method, `demo.Router$.route`. A `*` also matches
/// dots, and slashes may stand for them.
#[derive(Debug, Clone)]
pub struct Pattern {
    text: String,
    matcher: GlobMatcher,
}

impl Pattern {
    /// Whether the pattern names the class, given by its internal name, or this method of it.
    pub fn matches(&self, class: &str, method: &str) -> bool {
        let mut name = class.replace('/', ".");
        self.matcher.is_match(&name) || {
            name.extend([".", method]);
            self.matcher.is_match(&name)
        }
    }
}

impl FromStr for Pattern {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Reports show parameters, so names get pasted with them.
        if text.ends_with(')') && !text.ends_with("\\)") {
            return Err("a glob names a method without its parameters".into());
        }
        let glob = GlobBuilder::new(&text.replace('/', ".")).backslash_escape(true).build();
        let glob = glob.map_err(|error| error.to_string())?;
        Ok(Self { text: text.to_owned(), matcher: glob.compile_matcher() })
    }
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Which methods to analyze. The default takes all.
#[derive(Debug, Clone, Default)]
pub struct Filter {
    /// If there are any, a method must match one.
    pub include: Vec<Pattern>,
    /// A method must match none.
    pub exclude: Vec<Pattern>,
}

impl Filter {
    /// Whether there are no patterns.
    pub fn takes_all(&self) -> bool {
        self.include.is_empty() && self.exclude.is_empty()
    }

    /// The patterns of `include` and of `exclude`, as they were written.
    pub fn texts(&self) -> [Vec<String>; 2] {
        [&self.include, &self.exclude].map(|list| list.iter().map(Pattern::to_string).collect())
    }

    /// Whether to analyze this method of the class with this internal name.
    pub fn takes(&self, class: &str, method: &str) -> bool {
        let any = |patterns: &[Pattern]| patterns.iter().any(|it| it.matches(class, method));
        (self.include.is_empty() || any(&self.include)) && !any(&self.exclude)
    }
}
