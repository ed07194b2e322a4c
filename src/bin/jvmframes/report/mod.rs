//! Results as text, one file a format.

mod causes;
pub mod check;
pub mod csv;
pub mod diff;
pub mod dot;
pub mod explanation;
pub mod fixes;
pub mod html;
pub mod json;
pub mod oversized;
mod remedies;
pub mod repro;
mod sections;
pub mod table;
pub mod tools;
