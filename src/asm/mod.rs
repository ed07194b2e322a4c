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
mod thresholds;
mod trace;
mod validity;
mod version;
mod work;
mod writer;

pub(crate) use ceiling::MethodMetrics;
pub(crate) use class_replay::{MeasuredMethod, ScreenedClass};
pub use class_replay::{Screening, analyze};
pub use encoding::{ClassSizes, MethodSizes, WriteFailure, WriterFlag, predict_sizes};
pub(crate) use engine_run::{EngineRun, Until, WriterInput};
pub(crate) use locals_sorter::LocalsSorter;
pub(crate) use nodes::nodes_before;
pub use options::{Budget, Options};
pub(crate) use replayer::ClassState;
pub use replayer::Replayer;
pub use results::{ClassReport, Counts, Engine, LimitUsage, MethodReport, Refusal, Size, Usage};
pub use source::SourceCounts;
pub(crate) use thresholds::Thresholds;
pub(crate) use trace::Profile;
pub(crate) use version::WriterBehaviour;
pub use version::{AsmVersion, UnknownAsmVersion};
pub(crate) use work::Work;
