//! Decides which methods are acceptable: rules, configuration, baselines, comparison of two builds.

mod apply;
mod baseline;
mod check;
mod config;
mod diff;
mod finding;
mod keyword;
mod level;
mod pairing;
mod quantity;
mod rule;
mod rules;
mod settings;
mod snapshot;
mod sources;

pub use baseline::{BaselineError, Entry};
pub use check::{Check, Checked, Tally};
pub use diff::{Change, ChangeKind, Compared, Diff, Sensitivity};
pub use finding::{Finding, Standing};
pub use keyword::{Assignment, Keyword};
pub use level::{FailOn, Level};
pub use pairing::Identity;
pub use quantity::{Percent, Quantity};
pub use rule::{Limit, Rule};
pub use settings::Settings;
pub use snapshot::{Measured, SnapshotError, Totals};
