//! The values that ASM's engines put in their frames, and what instructions do to them.

pub(crate) mod basic;
pub(crate) mod block_effect;
pub(crate) mod type_table;
pub(crate) mod typed;
