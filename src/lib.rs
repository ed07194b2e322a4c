//! Finds the JVM methods whose shape makes ASM's `Frame.merge` explode.
//!
//! It reads a class file, replays the dataflow of ASM's analyzer and of its `COMPUTE_FRAMES`
//! writer exactly, and reports how much work each method is for them.
//!
//! ```
//! let bytes = std::fs::read("classfiles/router-2.12.9/demo/Router$.class")?;
//! let report = jvmframes::analyze(&bytes)?;
//! let flagged = report.methods.iter().filter(|method| method.cost() >= jvmframes::MethodReport::WARNING_COST);
//! assert_eq!(flagged.map(|method| &method.name).collect::<Vec<_>>(), ["route"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! - [`analyze`] measures one class; a [`Replayer`] measures many, with [`Options`].
//! - [`ControlFlowGraph`] and [`TypedFrames`] look inside one [`Method`] of a [`Class`].
//! - [`fix`] and [`Fixer`] rewrite costly methods into equivalent cheap ones.
//!
//! Nothing here prints, exits or panics on any input, and a [`Budget`] bounds the work.
//! With `default-features = false` the crate pulls in nothing of the command line.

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
