//! ASM's two fixpoint engines, each as a graph, a lattice and an order; its versions and limits.

mod options;
mod results;
mod version;

pub use options::{Budget, Options};
pub use results::{ClassReport, Counts, LimitUsage, MethodReport, Refusal, Size, Usage};
pub use version::{AsmVersion, UnknownAsmVersion};
