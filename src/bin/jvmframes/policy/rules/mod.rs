//! The rules of `check`, one file each. `docs/check.md` explains them.

use super::rule::Definition;

macro_rules! rules {
    ($($name:ident,)+) => {
        $(pub mod $name;)+
        /// In the order in which findings of one level are listed.
        pub(super) const ALL: &[&Definition] = &[$(&$name::DEFINITION),+];
    };
}

rules! {
    tool_failure,
    tool_stall,
    merge_cost,
    out_of_budget,
    asm_limits,
    frame_memory,
    method_size,
    invalid_code,
    jit_size,
    optimizer_guard,
}
