//! What a team has decided about its checks.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use super::rule::Judgement;

use super::{FailOn, Level, Limit, Rule};
use super::{Filter, Ignore};
use jvmframes::archive::{Problem, path_text};
use jvmframes::frames::ClassPath;
use jvmframes::tools::Tool;
use jvmframes::{AsmVersion, Budget, Options};

/// The defaults, overlaid first by the configuration file and then by flags.
#[derive(Debug, Clone)]
pub struct Settings {
    /// The release of ASM and the budgets.
    pub options: Options,
    /// The tools that count. None stands for all, and for the generic rules too.
    pub tools: Vec<Tool>,
    /// Where a tool that inlines finds the methods to copy.
    pub inline_from: Vec<PathBuf>,
    /// The same, once it is open.
    pub(super) callees: Option<Arc<ClassPath>>,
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
    /// By how many per cent a known finding may grow, if not by what the baseline says.
    pub tolerance: Option<u32>,
    /// Where to look for source files.
    pub source_roots: Vec<PathBuf>,
    pub(super) ignores: Vec<Ignore>,
}

impl Settings {
    /// If a tool inlines, puts the `inputs` first among the places to copy from, and opens them all.
    pub fn open_callees(&mut self, inputs: &[PathBuf]) -> Result<(), Problem> {
        if self.tools.iter().any(|tool| tool.inlines()) {
            self.inline_from.retain(|path| !inputs.contains(path));
            self.inline_from.splice(..0, inputs.iter().cloned());
            self.callees = Some(Arc::new(ClassPath::open(&self.inline_from)?));
        }
        Ok(())
    }

    /// The highest level that the rule's findings get.
    pub fn level(&self, rule: Rule) -> Level {
        if rule.is_generic && !self.tools.is_empty() {
            return Level::Off;
        }
        let inherited =
            || self.levels.iter().find(|(older, _)| rule.split_from == Some(older.name));
        self.levels
            .get(&rule)
            .or_else(|| Some(inherited()?.1))
            .copied()
            .unwrap_or(rule.default_level)
    }

    /// The flags with which another command gives the same verdict, for one tool or for all.
    pub fn flags(&self, tool: Option<Tool>) -> Vec<String> {
        let asm = Some(self.options.asm).filter(|&asm| asm != AsmVersion::default());
        let tools = tool.as_ref().map_or(&self.tools[..], std::slice::from_ref);
        let callees = self.inline_from.iter().filter(|_| tools.iter().any(|tool| tool.inlines()));
        let (own, usual) = (self.options.budget, Budget::default());
        let budgets = [
            ("--method-work", own.method_work, usual.method_work),
            ("--method-memory", own.method_memory, usual.method_memory),
            ("--class-work", own.class_work, usual.class_work),
        ]
        .into_iter();
        let flags = (self.config.iter().map(|path| ("--config", path_text(path).into_owned())))
            .chain(asm.map(|asm| ("--asm", asm.to_string())))
            .chain(tools.iter().map(|tool| ("--tool", tool.to_string())))
            .chain(callees.map(|path| ("--inline-from", path_text(path).into_owned())))
            .chain(
                budgets.filter(|it| it.1 != it.2).map(|(flag, value, _)| (flag, value.to_string())),
            );
        let streaming = self.options.streaming.then(|| "--streaming".to_owned());
        flags.flat_map(|(flag, value)| [flag.to_owned(), value]).chain(streaming).collect()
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
    pub fn judge(&self, rule: Rule, value: u64) -> Judgement {
        let (ceiling, limit) = (rule.judge)(value, self)?;
        let level = self.level(rule).min(ceiling);
        (level != Level::Off).then_some((level, limit))
    }

    /// Every `[[ignore]]` that covers the finding is marked as used.
    pub(super) fn ignores(&self, rule: Rule, class: &str, method: &str) -> bool {
        self.ignores.iter().filter(|ignore| ignore.silences(rule, class, method)).count() > 0
    }

    /// The globs of `[[ignore]]` that have silenced nothing so far, though one of their rules is on.
    pub fn unused_ignores(&self) -> impl Iterator<Item = &Ignore> {
        let is_on = |ignore: &Ignore| {
            let rules = ignore.rules.as_ref();
            rules.is_none_or(|rules| rules.iter().any(|&rule| self.level(rule) != Level::Off))
        };
        self.ignores.iter().filter(move |ignore| !ignore.is_used() && is_on(ignore))
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            options: Options::default(),
            tools: Vec::new(),
            inline_from: Vec::new(),
            callees: None,
            config: None,
            filter: Filter::default(),
            levels: BTreeMap::new(),
            limits: BTreeMap::new(),
            fail_on: FailOn::Error,
            baseline: None,
            tolerance: None,
            source_roots: Vec::new(),
            ignores: Vec::new(),
        }
    }
}
