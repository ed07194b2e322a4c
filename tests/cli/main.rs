//! Runs the binary as a user would. One crate with a module for each topic links only once.

#[path = "../common/assembler.rs"]
mod assembler;
#[path = "../common/exercise_archive.rs"]
mod exercise_archive;

mod agreement;
mod analyze;
mod baseline;
mod build_plugins;
mod check;
mod check_formats;
mod class_formats;
mod class_path;
mod config;
mod coverage;
mod diff;
mod explain;
mod fix;
mod fix_findings;
mod inliner;
mod input_damage;
mod input_forms;
mod input_limits;
mod input_messages;
mod oversized;
mod pictures;
mod recorded_tools;
mod repro;
mod rewriting;
mod rewriting_refusals;
#[cfg(unix)]
mod rewriting_unix;
mod selectors;
mod splitting;
mod support;
mod tools;
mod verdicts;
#[cfg(unix)]
mod watch;
