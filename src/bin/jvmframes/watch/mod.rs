//! Puts the agent into running JVMs, and tells the user what it sees there.
//!
//! The agent and this program share a private folder, the [`session`]. The agent reads its settings
//! from it and appends [`event`]s to it, so neither ever waits for the other.

mod attach;
pub mod child;
#[cfg_attr(not(target_os = "linux"), path = "connections_unknown.rs")]
mod connections;
mod daemons;
mod event;
mod family;
mod findings;
#[cfg_attr(not(unix), path = "folders_windows.rs")]
mod folders;
pub mod jar;
pub mod jvm;
pub mod launch;
mod lines;
mod observations;
mod options;
pub mod running;
mod saving;
pub mod session;
#[cfg_attr(not(unix), path = "signals_windows.rs")]
mod signals;
mod sizes;
mod watcher;
mod wording;

pub use saving::Saver;
pub use watcher::{Preferences, Watcher};
