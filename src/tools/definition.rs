//! What each tool's file defines.

use super::compiler::Compiler;
use super::context::Context;
use super::release::Release;

/// One tool: its names, its releases, and how it is predicted.
#[derive(Debug)]
pub(super) struct Definition {
    /// As `--tool` spells it.
    pub name: &'static str,
    /// As a sentence names it.
    pub title: &'static str,
    /// What it runs, in one line.
    pub summary: &'static str,
    pub role: Role,
    /// Oldest first, and never empty.
    pub releases: &'static [Release],
    /// Gives the verdicts on a class. It runs on every class, so it starts with a ceiling.
    pub assess: fn(&mut Context<'_, '_>),
}

/// Which classes a tool meets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It made the classes of these compilers.
    Compiler(&'static [Compiler]),
    /// It is an option of these compilers, and a class does not say whether that was on.
    CompilerOption(&'static [Compiler]),
    /// It may be run on any class.
    PostProcessor,
}
