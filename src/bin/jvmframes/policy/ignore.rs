//! Findings that are never reported.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use jvmframes::check::{Finding, Level, Rule, Settings};

use super::Pattern;

/// One glob of an `[[ignore]]` table.
#[derive(Debug, Clone)]
pub struct Ignore {
    pub methods: Pattern,
    /// Where it is written.
    pub file: PathBuf,
    pub line: u32,
    /// `None` stands for all rules.
    pub(super) rules: Option<Vec<Rule>>,
    /// The copies on all threads share this.
    pub(super) used: Arc<AtomicBool>,
}

impl Ignore {
    /// To ignore a general rule is also to ignore the rules that refine it.
    pub(super) fn silences(&self, class: &str, finding: &Finding) -> bool {
        let covers = |rule: &Rule| *rule == finding.rule || finding.rule.refines().contains(rule);
        let method = finding.method.as_ref().map_or("", |method| &method.name);
        let silences = self.rules.as_ref().is_none_or(|rules| rules.iter().any(covers))
            && self.methods.matches(class, method);
        self.used.fetch_or(silences, Ordering::Relaxed);
        silences
    }

    /// Whether it has silenced nothing so far, though one of its rules is on.
    pub fn is_unused(&self, settings: &Settings) -> bool {
        let is_on = |&rule: &Rule| settings.level(rule) != Level::Off;
        !self.used.load(Ordering::Relaxed)
            && self.rules.as_ref().is_none_or(|rules| rules.is_empty() || rules.iter().any(is_on))
    }
}
