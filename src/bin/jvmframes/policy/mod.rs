//! Decides which methods are acceptable: rules, configuration and baselines.

mod baseline;
mod checker;
mod config;
mod filter;
mod finding;
mod ignore;
pub mod keyword;
mod level;
pub mod pairing;
mod quantity;
mod rule;
pub mod rules;
mod settings;
mod sources;
mod tool_choice;

pub use baseline::{Baseline, BaselineError, Entry};
pub use checker::{CheckedMethod, Checker, Depth};
pub use config::Config;
pub use filter::{Filter, Pattern};
pub use finding::{Finding, Standing};
pub use ignore::Ignore;
pub use keyword::{Assignment, Keyword};
pub use level::{FailOn, Level, Status};
pub use pairing::Identity;
pub use quantity::{Percent, Quantity, exceeds_by};
pub use rule::{Limit, Rule};
pub use settings::Settings;
pub use sources::SourceRoots;
pub use tool_choice::ToolChoice;
