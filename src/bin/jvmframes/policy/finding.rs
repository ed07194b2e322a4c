//! What `check` found in one method.

use std::path::PathBuf;
use std::sync::Arc;

use super::keyword::keywords;
use super::{Identity, Level, Rule};
use jvmframes::archive::Origin;

/// One rule that one method breaks.
#[derive(Debug, Clone)]
pub struct Finding {
    /// The rule.
    pub rule: Rule,
    /// Never [`Level::Off`].
    pub level: Level,
    /// The method.
    pub identity: Identity,
    /// Where its class is.
    pub origin: Origin,
    /// The source file as the class names it, such as `demo/Router.scala`.
    pub source: Option<Arc<str>>,
    /// The same file on disk, if a source root holds it.
    pub file: Option<PathBuf>,
    /// The method's first line in that file.
    pub line: Option<u32>,
    /// The figure that the rule measures; see [`Rule`].
    pub value: u64,
    /// The limit that `value` reached, if the rule has one.
    pub limit: Option<u64>,
    /// False if a budget ended the replay behind the finding.
    pub exact: bool,
    /// The name of the shape that makes the method costly, as `explain` gives it.
    pub shape: Option<String>,
    /// What follows the method's name in the message.
    pub fact: String,
    /// `None` without a baseline.
    pub standing: Option<Standing>,
    /// The value that the baseline has for this finding.
    pub baseline_value: Option<u64>,
}

impl Finding {
    /// Whether the baseline lets it pass.
    pub fn is_known(&self) -> bool {
        self.standing == Some(Standing::Known)
    }
}

keywords! {
    /// How a finding compares with the baseline.
    Standing, "standing" {
        /// It has no entry.
        New = "new",
        /// It has outgrown its entry.
        Worse = "worse",
        /// It passes.
        Known = "known",
    }
}
