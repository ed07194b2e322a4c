//! Findings that are never reported.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::{Pattern, Rule};

/// One glob of an `[[ignore]]` table.
#[derive(Debug, Clone)]
pub struct Ignore {
    pub methods: Pattern,
    /// Where it is written.
    pub file: PathBuf,
    pub line: u32,
    /// `None` stands for all.
    pub(super) rules: Option<Vec<Rule>>,
    /// Shared by the copies on all threads.
    pub(super) used: Arc<AtomicBool>,
}

impl Ignore {
    pub(super) fn covers(&self, rule: Rule) -> bool {
        let means = |named: &Rule| {
            *named == rule
                || rule.split_from == Some(named.name)
                || rule.refines.contains(&named.name)
        };
        self.rules.as_ref().is_none_or(|rules| rules.iter().any(means))
    }

    pub(super) fn silences(&self, rule: Rule, class: &str, method: &str) -> bool {
        let silences = self.covers(rule) && self.methods.matches(class, method);
        self.used.fetch_or(silences, Ordering::Relaxed);
        silences
    }

    pub(super) fn is_used(&self) -> bool {
        self.used.load(Ordering::Relaxed)
    }
}
