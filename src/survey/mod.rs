//! From paths to a record for each method.

mod document;
mod filter;
mod limits;
mod overview;
mod ranking;
mod record;
mod repair;
mod run;
mod selector;
mod signature;
mod summary;

pub use document::{Document, DocumentError, FORMAT_VERSION, Selection};
pub use filter::{Filter, Pattern};
pub use limits::Limits;
pub use overview::{Cloud, Flagged, Overview};
pub use ranking::SortKey;
pub use record::Record;
pub(crate) use record::waste;
pub use repair::{Repair, Repairs};
pub use run::{Survey, Surveyed};
pub use selector::{NoSelection, Selected, Selector};
pub(crate) use signature::{parameter_names, simple_name};
pub use summary::Summary;
