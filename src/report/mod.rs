//! Results as text, one file a format.

mod causes;
pub mod check;
pub mod columns;
mod commands;
pub mod csv;
pub mod diff;
pub mod dot;
pub mod escape;
pub mod explanation;
pub mod figures;
pub mod fixes;
pub mod html;
pub mod json;
pub mod names;
pub mod repro;
pub mod style;
pub mod table;
