//! What real tools do with a class.

mod guards;

pub use guards::{Compiler, Guard};
