//! From paths and archives to the bytes of classes, on all cores and in a fixed order.
//!
//! `arguments` expands classpaths and lists, `tree` finds the files, `walk` opens the archives
//! among them, and `scan` hands each class to a worker thread. `docs/inputs.md` has the rules.

pub(crate) mod arguments;
pub(crate) mod index;
pub(crate) mod kind;
pub(crate) mod limits;
mod log;
pub(crate) mod origin;
mod parallel;
mod problem;
pub(crate) mod reader;
pub(crate) mod scan;
pub(crate) mod source;
pub(crate) mod stamp;
pub(crate) mod tree;
pub(crate) mod walk;
pub(crate) mod zip;

pub use arguments::Inputs;
pub(crate) use log::Log;
pub use log::{Level, Observer};
pub use origin::{Origin, Placement, path_text};
pub(crate) use problem::Cause;
pub use problem::{ClassError, Problem, ProblemKind, WriteRefusal};
pub use scan::scan;
