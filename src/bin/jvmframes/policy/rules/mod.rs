//! The rules of `check`, one file each. `docs/check.md` explains them.

pub mod asm_limits;
pub mod frame_memory;
pub mod invalid_code;
pub mod jit_size;
pub mod merge_cost;
pub mod method_size;
pub mod optimizer_guard;
pub mod out_of_budget;
pub mod too_many_parameters;
pub mod tool_failure;
pub mod tool_stall;
pub mod unsupported_code;

use super::rule::Definition;

/// In the order in which findings of one level are listed.
pub(super) const ALL: &[&Definition] = &[
    &tool_failure::DEFINITION,
    &tool_stall::DEFINITION,
    &merge_cost::DEFINITION,
    &out_of_budget::DEFINITION,
    &asm_limits::DEFINITION,
    &frame_memory::DEFINITION,
    &method_size::DEFINITION,
    &too_many_parameters::DEFINITION,
    &invalid_code::DEFINITION,
    &unsupported_code::DEFINITION,
    &jit_size::DEFINITION,
    &optimizer_guard::DEFINITION,
];
