//! From paths to a record for each method.

mod document;
mod failures;
mod filter;
mod limits;
mod overview;
mod ranking;
mod record;
mod repair;
mod run;
mod selector;
mod summary;

pub use document::{Document, DocumentError};
pub use failures::FailureTracker;
pub use filter::{Filter, Pattern};
pub use limits::Limits;
pub use overview::{Cloud, Flagged, Overview};
pub use ranking::SortKey;
pub use record::Record;
pub(crate) use record::waste;
pub use repair::{Repair, Repairs};
pub use run::{AnalyzedClass, Batch};
pub use selector::{NoSelection, Selected, Selector};
pub use summary::Summary;
