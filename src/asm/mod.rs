//! ASM's fixpoint engines, each as a graph, a lattice and an order; its releases and limits.

mod analyzer;
mod ceiling;
mod charges;
mod class_budget;
mod class_replay;
pub(crate) mod encoding;
mod engine_run;
pub(crate) mod lattice;
mod locals_sorter;
mod nodes;
mod options;
mod profile;
mod recorder;
mod replayer;
mod results;
mod source;
pub mod stages;
mod steady;
mod straight;
#[cfg(test)]
mod tests;
mod trace;
mod validity;
mod version;
mod writer;

pub(crate) use ceiling::Outline;
pub use class_replay::{ClassReplay, Thresholds};
pub use encoding::{WriteFailure, WriterFlag, WrittenClass, WrittenMethod, write_class};
pub(crate) use engine_run::{EngineRun, Feed};
pub(crate) use locals_sorter::LocalsSorter;
pub(crate) use nodes::nodes_before;
pub use options::{Budget, Options};
pub(crate) use profile::Profile;
pub(crate) use recorder::Work;
pub(crate) use replayer::ClassState;
pub use replayer::{Replayer, analyze};
pub use results::{ClassReport, Counts, Engine, LimitUsage, MethodReport, Refusal, Size, Usage};
pub use source::SourceCounts;

pub use version::{AsmVersion, UnknownAsmVersion};
