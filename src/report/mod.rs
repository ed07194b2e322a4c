//! Results as text, one file a format.

pub mod check;
pub mod columns;
pub mod csv;
pub mod diff;
pub mod escape;
pub mod figures;
pub mod json;
pub mod names;
pub mod style;
pub mod table;
