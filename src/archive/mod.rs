//! From paths and archives to the bytes of classes, and back. Needs the `archive` feature.
//!
//! [`scan`] runs a closure on every class in some folders, jars and jmods, on all cores and with
//! results in a fixed order. [`rewrite`] also writes the classes that the closure changes. This is
//! the only part of the library that opens files or starts threads.

mod read;
mod write;

pub(crate) use read::index::ClassIndex;
pub use read::{
    ClassError, Inputs, Level, Observer, Origin, Placement, Problem, ProblemKind, WriteRefusal,
    path_text, scan,
};
pub use write::{Change, Destination, Rewritten, rewrite, write_atomically};
