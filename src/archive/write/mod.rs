//! Writes files so that nothing of the user's is lost.
//!
//! `rewrite` runs a closure on every class and collects the changes to each file, `splice` makes
//! the new archive, `layout` says where a copy goes, and `files` and `atomic` put it on disk.
//! `signatures` and `module_hashes` find the files that may not change.

mod atomic;
mod files;
mod layout;
mod module_hashes;
mod rewrite;
mod signatures;
mod splice;

pub use atomic::write_atomically;
pub use rewrite::{Change, Destination, Rewritten, rewrite};
