//! From paths and archives to the bytes of classes, on all cores and in a fixed order.
//!
//! `arguments` expands classpaths and lists, `tree` finds the files, `walk` opens the archives
//! among them, and `scan` hands each class to a worker thread. `docs/inputs.md` has the rules.

pub(crate) mod archive;
pub(crate) mod arguments;
pub(crate) mod kind;
pub mod limits;
mod log;
pub(crate) mod origin;
mod parallel;
mod problem;
pub(crate) mod reader;
pub(crate) mod scan;
pub(crate) mod source;
pub(crate) mod tree;
pub(crate) mod walk;
mod watch;

pub use arguments::read_text;
pub use log::{Leniency, Level, Log, Observer};
pub use origin::{Origin, Placement};
pub use problem::{Cause, ClassError, Problem};
pub use scan::{Inputs, scan};
pub(crate) use watch::Watch;
