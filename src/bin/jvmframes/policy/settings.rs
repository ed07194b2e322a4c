//! What a team has decided about its checks.

use std::collections::BTreeMap;
use std::path::PathBuf;

use super::rule::Judgement;
use super::rules::{merge_cost, tool_stall};
use super::{FailOn, Level, Limit, Rule};
use super::{Filter, Keyword, Pattern};
use jvmframes::archive::path_text;
use jvmframes::tools::Tool;
use jvmframes::{AsmVersion, Options};

/// The defaults, overlaid first by the configuration file and then by flags.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The release of ASM and the budgets.
    pub options: Options,
    /// The tools that count. None stands for all, and for the generic rules too.
    pub tools: Vec<Tool>,
    /// The configuration file, if the user named it.
    pub config: Option<PathBuf>,
    /// The methods to check.
    pub filter: Filter,
    /// The rules whose level is not the default.
    pub levels: BTreeMap<Rule, Level>,
    /// The limits whose value is not the default.
    pub limits: BTreeMap<Limit, u64>,
    /// The lowest level that fails.
    pub fail_on: FailOn,
    /// The file of known findings.
    pub baseline: Option<PathBuf>,
    /// By how many per cent a known finding may grow.
    pub tolerance: u32,
    /// Where to look for source files.
    pub source_roots: Vec<PathBuf>,
    pub(super) ignores: Vec<Ignore>,
}

/// Findings that are never reported.
#[derive(Debug, Clone)]
pub(super) struct Ignore {
    pub methods: Vec<Pattern>,
    /// `None` stands for all.
    pub rules: Option<Vec<Rule>>,
}

impl Settings {
    /// Enough for reformatting, which moves labels; too little for one more case of a cubic shape.
    pub const DEFAULT_TOLERANCE: u32 = 1;

    /// The highest level that the rule's findings get.
    pub fn level(&self, rule: Rule) -> Level {
        if rule.is_generic && !self.tools.is_empty() {
            return Level::Off;
        }
        // A team that has relaxed `merge-cost` means the stalls too.
        let inherited = (rule == tool_stall::RULE).then(|| self.levels.get(&merge_cost::RULE));
        self.levels.get(&rule).or(inherited.flatten()).copied().unwrap_or(rule.default_level)
    }

    /// The flags with which another command gives the same verdict, for one tool or for all.
    pub fn flags(&self, tool: Option<Tool>) -> Vec<String> {
        let asm = Some(self.options.asm).filter(|&asm| asm != AsmVersion::default());
        let tools = tool.as_ref().map_or(&self.tools[..], std::slice::from_ref);
        let flags = (self.config.iter().map(|path| ("--config", path_text(path).into_owned())))
            .chain(asm.map(|asm| ("--asm", asm.to_string())))
            .chain(tools.iter().map(|tool| ("--tool", tool.to_string())));
        flags.flat_map(|(flag, value)| [flag.to_owned(), value]).collect()
    }

    pub(super) fn limit(&self, limit: Limit) -> u64 {
        self.limits.get(&limit).copied().unwrap_or(limit.default)
    }

    /// For a rule with one limit, which a value may reach but not pass.
    pub(super) fn above(&self, limit: Limit, value: u64) -> Judgement {
        let limit = self.limit(limit);
        (value > limit).then_some((Level::Error, Some(limit)))
    }

    /// The rule's own judgement, held to its level.
    pub(super) fn judge(&self, rule: Rule, value: u64) -> Judgement {
        let (ceiling, limit) = (rule.judge)(value, self)?;
        let level = self.level(rule).min(ceiling);
        (level != Level::Off).then_some((level, limit))
    }

    pub(super) fn ignores(&self, rule: Rule, class: &str, method: &str) -> bool {
        let covers = |&named: &Rule| named == rule || rule.refines.contains(&named.word());
        self.ignores.iter().any(|ignore| {
            ignore.rules.as_ref().is_none_or(|rules| rules.iter().any(covers))
                && ignore.methods.iter().any(|pattern| pattern.matches(class, method))
        })
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            options: Options::default(),
            tools: Vec::new(),
            config: None,
            filter: Filter::default(),
            levels: BTreeMap::new(),
            limits: BTreeMap::new(),
            fail_on: FailOn::Error,
            baseline: None,
            tolerance: Self::DEFAULT_TOLERANCE,
            source_roots: Vec::new(),
            ignores: Vec::new(),
        }
    }
}
