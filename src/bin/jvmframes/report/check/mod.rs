//! The reports of `check`, one file a format.

pub mod github;
pub mod json;
pub mod sarif;
pub mod text;
pub mod wording;
