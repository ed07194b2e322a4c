//! Runs over the whole input: a record for each method, a check, a comparison or a repair.

mod check;
mod diff;
mod document;
mod limits;
mod oversized;
mod overview;
mod ranking;
mod record;
mod repair;
mod review;
mod run;
mod selection;
mod selector;
mod snapshot;
mod source_text;
mod splitting;
mod summary;

pub use check::{Check, CheckTotals, Checked};
pub use diff::{Change, ChangeKind, Compared, Diff, RegressionLimits};
pub use document::Document;
pub use limits::Limits;
pub use oversized::{OVERSIZED_EXTENSION, Oversized};
pub use overview::{Flagged, Histogram, Overview};
pub use ranking::SortKey;
pub(crate) use record::waste;
pub use record::{Record, RecordedFinding};
pub use repair::{Repair, RepairTotals, Repairs};
pub use review::Scope;
pub use run::{AnalyzedClass, Batch};
pub use selection::{Selected, outer_archive};
pub use selector::Selector;
pub use snapshot::{Measured, Totals};
pub use source_text::SourceText;
pub use splitting::{Parts, Prospect, Splitting};
pub use summary::Summary;
