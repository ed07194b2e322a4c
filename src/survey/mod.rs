//! From paths to a record for each method.

mod document;
mod filter;
mod ranking;
mod record;
mod run;
mod summary;

pub use document::{Document, DocumentError, FORMAT_VERSION, Selection};
pub use filter::{Filter, Pattern};
pub use ranking::SortKey;
pub use record::Record;
pub use run::{Survey, Surveyed};
pub use summary::Summary;
