//! Passes that change a method, the checker that vets them, and anonymous copies.

mod checker;
mod coverage;
mod declared_types;
mod fixer;
mod judge;
mod locks;
mod obstacle;
mod outcome;
mod pass_manager;
mod passes;
mod pinning;
mod remainder;
pub(crate) mod repro;
mod retention;
mod slot_reuse;
mod store_graph;
mod straighten;
#[cfg(test)]
mod tests;
mod trials;
pub(crate) mod webs;

pub use fixer::{FixOptions, Fixed, Fixer, fix};
pub use judge::{Interest, Judge, Review};
pub use obstacle::Obstacle;
pub use outcome::{MethodFix, Outcome};
pub(crate) use pass_manager::PassManager;
