//! Numbers and names as people read them, and the text files that they edit.

pub mod columns;
pub mod commands;
pub mod escape;
pub mod figures;
pub mod file;
pub mod names;
pub mod obstacles;
pub mod serde_text;
pub mod style;
