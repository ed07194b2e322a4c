//! Stack maps and maximums, as a JVM's verifier wants them: `COMPUTE_FRAMES`, with a bound.
//!
//! Write your class without a `StackMapTable` and with `max_stack` and `max_locals` at zero, and
//! let [`reframe`] fill them in. Where two classes meet in one slot it has to know their common
//! superclass, which it asks of a [`Hierarchy`].
//!
//! ```
//! use jvmframes::frames::reframe;
//!
//! let hierarchy = |class: &str| match class {
//!     "demo/Circle" | "demo/Square" => Some("demo/Shape".to_string()),
//!     _ => Some("java/lang/Object".to_string()),
//! };
//! let bytes = std::fs::read("classfiles/java/demo/Assorted.class")?;
//! let verifiable = reframe(&bytes, &hierarchy)?;
//! # assert_eq!(reframe(&verifiable, &hierarchy)?, verifiable);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! With the `archive` feature, `ClassPath` is a hierarchy over folders, jars and jmods.
//! [`TypedFrames`] gives the types before any instruction, and writes nothing.
//!
//! # What is checked
//!
//! Code that a path reaches is refused, with a [`FrameError`] that has the offset and the types, if:
//!
//! - an instruction finds too few values on the stack, or one of the wrong kind (`int`, `float`,
//!   `long`, `double` or reference) there or in a local, or splits a `long` or a `double`;
//! - an array instruction finds no array, or one with other elements;
//! - a return does not fit the method's descriptor, or the code runs past its end;
//! - an object is used before its constructor has run, or is given the wrong class's constructor,
//!   or a constructor returns without having called another;
//! - paths meet with stacks that do not match.
//!
//! This is less than a verifier checks. Above all, nothing checks that a reference is of the class
//! that a call, a field, a return or `athrow` needs, which would take most of the class path.

#[cfg(feature = "archive")]
mod class_path;
mod computer;
mod dead_code;
mod error;
mod frame;
mod heights;
mod hierarchy;
mod inference;
mod interpreter;
mod join;
mod pool_map;
mod reframer;
mod regions;
mod type_pool;
mod typed_frames;
mod value;
mod verifier_types;

#[cfg(feature = "archive")]
pub use class_path::ClassPath;
pub(crate) use computer::FrameComputer;
pub use error::{FrameError, FrameErrorKind};
pub use frame::{Frame, FrameType};
pub(crate) use heights::{raise_maximums, stack_heights};
pub use hierarchy::{Hierarchy, HierarchyError};
pub use reframer::{Reframer, reframe};
pub(crate) use type_pool::TypePool;
pub use typed_frames::TypedFrames;
pub use verifier_types::VerifierTypes;
