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
//! - [`check`] gives the findings of `jvmframes check` for a class.
//! - [`analyze`] measures one class; a [`Replayer`] measures many, with [`Options`].
//! - [`frames`] computes a class's stack maps and maximums, as `COMPUTE_FRAMES` does, with a bound.
//! - [`edit`] changes the code of a class, adds members to it, and writes it.
//! - [`bytecode`], [`ControlFlowGraph`] and [`TypedFrames`] look inside one [`Method`] of a [`Class`].
//! - [`analysis`] runs dataflow analyses of your own, forward or backward.
//! - [`tools`] predicts what scalac, JaCoCo and others will do with a class.
//! - [`diagnose`] says why a method is costly, and what to do.
//! - [`fix`] and [`Fixer`] rewrite costly methods into equivalent cheap ones.
//! - [`split`] cuts a long method into parts, and [`oversized`] reads one that ASM has refused.
//!
//! Nothing here prints, exits or panics on any input, and a [`Budget`] bounds the work.
//! With `default-features = false` the crate pulls in nothing of the command line. The
//! `archive` feature adds a reader of folders and jars, and `serde` makes the results serializable.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

pub mod agent;
pub mod analysis;
#[cfg(feature = "archive")]
pub mod archive;
mod asm;
pub mod bytecode;
mod cfg;
pub mod check;
mod classfile;
mod code;
mod dataflow;
pub mod diagnose;
pub mod edit;
pub mod frames;
pub mod oversized;
mod rewrite;
pub mod split;
mod split_checker;
pub mod text;
pub mod tools;

#[cfg(test)]
#[path = "../tests/common/assembler.rs"]
mod assembler;
#[cfg(test)]
#[path = "../tests/common/random_methods.rs"]
mod random_methods;

// Single stages of a replay, for the benchmarks.
#[doc(hidden)]
pub use asm::stages;
pub use asm::{
    AsmVersion, Budget, ClassReport, Counts, Engine, LimitUsage, MethodReport, Options, Refusal,
    Replayer, Size, SourceCounts, UnknownAsmVersion, Usage, analyze,
};
pub use asm::{ClassSizes, MethodSizes, WriteFailure, WriterFlag, predict_sizes};
pub use cfg::{Block, ControlFlowGraph, EdgeKind, Loop, Transition};
pub use classfile::{Class, Declaration, Error, Location, Method, SourceMap, Warning};
pub use frames::{Frame, FrameType, TypedFrames};
/// The version of `petgraph` whose types [`ControlFlowGraph`] uses.
pub use petgraph;
pub use rewrite::{
    FixOptions, Fixed, Fixer, Interest, Judge, MethodFix, Obstacle, Outcome, Review, fix,
};
