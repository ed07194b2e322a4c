//! Runs over the whole input: a record for each method, a check, a comparison or a repair.

mod check;
mod diff;
mod document;
mod failures;
mod limits;
mod overview;
mod ranking;
mod record;
mod repair;
mod review;
mod run;
mod selection;
mod selector;
mod snapshot;
mod summary;

pub use check::{Check, Checked, Tally};
pub use diff::{Change, ChangeKind, Compared, Diff, Sensitivity};
pub use document::{Document, DocumentError};
pub use failures::FailureTracker;
pub use limits::Limits;
pub use overview::{Cloud, Flagged, Overview};
pub use ranking::SortKey;
pub(crate) use record::waste;
pub use record::{Record, Remark};
pub use repair::{Repair, RepairTotals, Repairs};
pub use review::Scope;
pub use run::{AnalyzedClass, Batch};
pub use selection::{NoSelection, Selected, outer_archive};
pub use selector::Selector;
pub use snapshot::{Measured, SnapshotError, Totals};
pub use summary::Summary;
