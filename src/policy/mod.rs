//! Decides which methods are acceptable: rules, configuration, baselines, comparison of two builds.

mod baseline;
mod build;
mod check;
mod config;
mod diff;
mod finding;
mod guards;
mod inspect;
mod pairing;
mod quantity;
mod rule;
mod settings;
mod sources;
mod words;

pub use baseline::{BaselineError, Entry};
pub use build::{BuildError, Measured, Totals};
pub use check::{BaselineUse, Check, CheckError, Checked, Tally};
pub use config::ConfigError;
pub use diff::{Change, ChangeKind, Compared, Diff, Sensitivity};
pub use finding::{Detail, Engine, Finding, Gauge, Resource, Standing};
pub use guards::{Compiler, Guard};
pub use pairing::Identity;
pub use quantity::{Percent, Quantity};
pub use rule::{FailOn, Level, Limit, Rule};
pub use settings::Settings;
pub use words::{Assignment, Word};
