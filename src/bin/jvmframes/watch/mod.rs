//! Puts the agent into running JVMs, and tells the user what it sees there.
//!
//! The agent and this program share a private folder, the [`session`]. The agent reads its settings
//! from it and appends [`event`]s to it, so neither ever waits for the other.

pub mod attach;
pub mod child;
mod daemons;
mod event;
mod findings;
pub mod jar;
mod saving;
pub mod session;
#[cfg_attr(not(unix), path = "signals_windows.rs")]
mod signals;
mod watcher;
mod wording;

pub use saving::Saver;
pub use watcher::Watcher;
