//! What a team has decided about its checks: configuration, filters, ignores and baselines.

mod baseline;
mod checker;
pub mod compilers;
mod config;
mod cure;
mod filter;
mod finding;
pub mod idle;
mod ignore;
pub mod keyword;
pub mod pairing;
mod quantity;
mod settings;
mod sources;
mod tool_choice;
mod tool_filter;

pub use baseline::{Baseline, Entry};
pub use checker::PolicyChecker;
pub use config::Config;
pub use filter::{Filter, Pattern};
pub use finding::{BaselineState, LocatedFinding, WATCH};
pub use ignore::Ignore;
pub use keyword::{Assignment, FailOn, Word};
pub use pairing::Identity;
pub use quantity::{Percent, Quantity, exceeds_by};
pub use settings::Policy;
pub use sources::SourceRoots;
pub use tool_choice::ToolChoice;
pub use tool_filter::{ToolFilter, ToolPattern};
