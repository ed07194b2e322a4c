//! What the tools that people really run will do with a class: compilers, coverage and shading.
//!
//! No tool runs ASM as a [`Replayer`](crate::Replayer) does. Each runs some engines of some release
//! some number of times, so the same method can be harmless to one and stall another.
//!
//! ```
//! use jvmframes::tools::{Harm, Tool, predict};
//!
//! let bytes = std::fs::read("classfiles/router-2.12.9/demo/Router$.class")?;
//! let scalac: Tool = "scalac@2.12.9".parse()?;
//! let verdicts = predict(&bytes, &[scalac])?;
//! assert!(matches!(&verdicts[0].harm, Harm::Delay(delay) if delay.time.as_secs() > 10));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod compiler;
mod context;
mod definition;
mod groovyc;
mod guards;
mod harm;
mod inliner;
mod jacoco;
mod kotlinc;
mod kover;
mod optimized;
mod pit;
mod predictor;
mod probed;
mod release;
mod scalac;
mod scalac_inline;
mod scalac_opt;
mod shade;
mod shadow;
mod tool;
mod tuple_match;
mod verdict;
mod written;

pub use harm::{Delay, Failure, FailureKind, Guard, Harm};
pub(crate) use inliner::Inlining;
pub use predictor::{Predictor, predict};
pub use tool::{Tool, UnknownTool};
pub use verdict::{MethodRef, Verdict};
