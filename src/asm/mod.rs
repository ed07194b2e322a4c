//! ASM's two fixpoint engines, each as a graph, a lattice and an order; its versions and limits.

mod analyzer;
mod nodes;
mod options;
mod profile;
mod purse;
mod replayer;
mod results;
pub mod stages;
mod straight;
#[cfg(test)]
mod tests;
mod typed_frames;
mod version;
mod writer;
mod writer_limits;

pub use options::{Budget, Options};
pub(crate) use profile::Profile;
pub(crate) use replayer::ClassState;
pub use replayer::{Replayer, analyze};
pub use results::{ClassReport, Counts, LimitUsage, MethodReport, Refusal, Size, Usage};
pub use typed_frames::{Frame, FrameType, TypedFrames};
pub use version::{AsmVersion, UnknownAsmVersion};
