//! The rules, one file each. `docs/rules.md` explains them.

mod asm_limits;
mod frame_memory;
mod invalid_code;
mod jit_size;
mod merge_cost;
mod method_size;
mod method_too_large;
mod optimized_code;
mod optimizer_guard;
mod out_of_budget;
mod stack_map_size;
mod too_many_parameters;
mod tool_failure;
pub(super) mod tool_stall;
mod unsupported_code;

use std::cmp::Ordering;

use super::rule::Rule;
use super::settings::Limit;

const ALL: &[Rule] = &[
    Rule::METHOD_TOO_LARGE,
    Rule::TOO_MANY_PARAMETERS,
    Rule::STACK_MAP_SIZE,
    Rule::TOOL_FAILURE,
    Rule::TOOL_STALL,
    Rule::MERGE_COST,
    Rule::OUT_OF_BUDGET,
    Rule::ASM_LIMITS,
    Rule::FRAME_MEMORY,
    Rule::METHOD_SIZE,
    Rule::INVALID_CODE,
    Rule::UNSUPPORTED_CODE,
    Rule::OPTIMIZED_CODE,
    Rule::JIT_SIZE,
    Rule::OPTIMIZER_GUARD,
];

impl Rule {
    /// Every rule, in ascending order, which is the order of the findings of one level.
    pub fn all() -> impl Iterator<Item = Self> {
        ALL.iter().copied()
    }
}

impl Limit {
    /// The limits of every rule.
    pub fn all() -> impl Iterator<Item = Self> {
        Rule::all().flat_map(|rule| rule.0.limits).copied()
    }
}

impl PartialEq for Rule {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for Rule {}

impl Ord for Rule {
    fn cmp(&self, other: &Self) -> Ordering {
        let position = |rule| ALL.iter().position(|it| it == rule);
        position(self).cmp(&position(other))
    }
}

impl PartialOrd for Rule {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}
