//! What a caller can change about a check.

use std::collections::BTreeMap;
use std::fmt;

use super::level::Level;
use crate::asm::Options;
use crate::tools::Tool;

/// The tools, levels and limits of a check. Start from `Settings::default()`.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Settings {
    /// The release of ASM and the budgets.
    pub options: Options,
    /// The tools that are run on the classes. If there are none, all tools are predicted and the
    /// general rules apply too.
    pub tools: Vec<Tool>,
    /// Whether scalac's optimizer is known to have made the Scala classes. If not, that is told from
    /// their code, where it shows.
    pub is_optimized: bool,
    /// The levels that are not the default, by the rule's name.
    pub(super) levels: BTreeMap<&'static str, Level>,
    limits: BTreeMap<Limit, u64>,
}

impl Settings {
    /// The value that is in force for a limit.
    pub fn limit(&self, limit: Limit) -> u64 {
        self.limits.get(&limit).copied().unwrap_or(limit.default)
    }

    /// Whether [`Self::set_limit`] has been called for the limit.
    pub fn has_limit(&self, limit: Limit) -> bool {
        self.limits.contains_key(&limit)
    }

    /// Moves a limit.
    pub fn set_limit(&mut self, limit: Limit, value: u64) {
        self.limits.insert(limit, value);
    }
}

/// A threshold of a rule that a caller can move. It displays as its name, such as `cost-warning`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Limit {
    pub(super) name: &'static str,
    pub(super) default: u64,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name)
    }
}
