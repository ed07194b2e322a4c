//! Finds the JVM methods whose shape makes ASM's `Frame.merge` explode.

#![forbid(unsafe_code)]
#![warn(missing_docs)]
// Profiles, anonymous copies and single passes are only reached from `diagnose`.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod asm;
mod cfg;
mod classfile;
mod dataflow;
mod rewrite;

// These serve the binary alone, and are no part of the library's interface.
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod diagnose;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod input;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod output;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod policy;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod report;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod survey;

#[doc(hidden)]
pub use asm::stages;
pub use asm::{
    AsmVersion, Budget, ClassReport, Counts, Frame, FrameType, LimitUsage, MethodReport, Options,
    Refusal, Replayer, Size, TypedFrames, UnknownAsmVersion, Usage, analyze,
};
pub use cfg::{Block, ControlFlowGraph, EdgeKind, Loop};
pub use classfile::{Class, Error, Location, Method, SourceMap, Warning};
/// The version of `petgraph` whose types [`ControlFlowGraph`] uses.
pub use petgraph;
pub use rewrite::{FixOptions, Fixed, Fixer, MethodFix, Outcome, fix};
