//! Finds the settings that can have no effect beside the others, so that none is taken in silence.

use jvmframes::check::{Level, Limit, Rule};
use jvmframes::tools::Tool;

use super::Policy;

/// The rules that go by the replay of `--asm`. Each tool carries an ASM of its own.
const REPLAYING: [Rule; 3] = [Rule::MERGE_COST, Rule::ASM_LIMITS, Rule::FRAME_MEMORY];

pub fn message(setting: &str, reason: &str) -> String {
    format!("{setting} has no effect {reason}")
}

impl Policy {
    /// Whether `--asm` and `--streaming` can change a finding.
    pub fn replay_decides(&self) -> bool {
        REPLAYING.iter().any(|&rule| self.settings.level(rule) != Level::Off)
    }

    /// What to tell the user about rules, and about the limits that are given as `flags`. A
    /// configuration may well keep the limit of a rule that is off for now.
    pub fn idle_rules(&self, flags: impl Iterator<Item = Limit>) -> Vec<String> {
        let (settings, mut messages) = (&self.settings, Vec::new());
        let is_on = |rule| settings.level(rule) != Level::Off;
        for limit in flags {
            let rules = Vec::from_iter(Rule::all().filter(|rule| rule.goes_by(limit)));
            if !rules.iter().copied().any(is_on) {
                let names = Vec::from_iter(rules.iter().map(Rule::to_string)).join(" and ");
                messages.push(message(&format!("the limit {limit}"), &format!("with {names} off")));
            }
        }
        let [warning, error] = [Limit::COST_WARNING, Limit::COST_ERROR];
        if settings.has_limit(warning) && settings.limit(warning) > settings.limit(error) {
            messages.push(message("the limit cost-warning", "above cost-error"));
        }
        // Without named tools, all but those that count only when named are predicted.
        let tools = self.tools();
        let has = |names: &[&str]| tools.iter().any(|tool| names.contains(&tool.name()));
        let optimizes = has(&["scalac-opt", "scalac-inline"]);
        let has_guards = optimizes || has(&["kotlinc"]) || settings.tools.is_empty();
        for (rule, can_apply, reason) in [
            (Rule::OPTIMIZER_GUARD, has_guards, "without scalac-opt, scalac-inline or kotlinc"),
            (Rule::OPTIMIZED_CODE, optimizes, "without scalac-opt or scalac-inline"),
        ] {
            if settings.has_level(rule) && is_on(rule) && !can_apply {
                messages.push(message(&format!("the rule {rule}"), reason));
            }
        }
        messages
    }

    /// What to tell the user about the flags that are for a tool which is not predicted.
    pub fn idle_tool_flags(&self) -> Vec<String> {
        let tools = self.tools();
        let is_predicted = |tool: Tool| {
            tools.iter().any(|&it| super::compilers::is_same_program(it, tool))
                || self.settings.tools.is_empty() && tool.is_predicted_by_default()
        };
        let filter = &self.tool_filter;
        let flags = (filter.include.iter().map(|it| ("--tool-include", it.tool)))
            .chain(filter.exclude.iter().map(|it| ("--tool-exclude", it.tool)))
            .chain(self.cured.iter().map(|&tool| ("--cured", tool)));
        let idle = flags.filter(|&(_, tool)| !is_predicted(tool));
        let mut messages = Vec::from_iter(
            idle.map(|(flag, tool)| message(flag, &format!("without the tool {}", tool.name()))),
        );
        messages.dedup();
        messages
    }
}
