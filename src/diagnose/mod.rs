//! From counts to a cause, a place and a remedy.
//!
//! [`explain`] gives the cause of a finding and what to change in the source, a
//! [`Diagnoser`] only the cause, for many, and a [`Repro`] is an anonymous copy for a bug report.

mod advice;
mod causes;
mod concern;
mod diagnoser;
mod evidence;
mod explain;
mod explanation;
mod final_stores;
mod heat;
mod inlined_calls;
mod inlining;
mod joins;
mod length;
mod listing;
mod long_jump;
mod producers;
mod repro;
mod shape;
mod split;
mod width;

pub use concern::{Cause, Concern};
pub(crate) use concern::{cost_of_time, time_of_cost};
pub use diagnoser::Diagnoser;
pub use explain::{explain, explain_each};
pub use explanation::*;
pub use repro::Repro;
pub use shape::Shape;
