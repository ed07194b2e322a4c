//! The Groovy compiler. It writes each method once, with `COMPUTE_FRAMES`.
//!
//! Groovy 6 carries an ASM that has compute limits, but lifts them unless its user sets some.

use super::compiler::Compiler;
use super::definition::{Definition, Role};
use super::release::Release;

pub(super) const DEFINITION: Definition = Definition {
    name: "groovyc",
    title: "groovyc",
    summary: "the writer, once for each method",
    role: Role::Compiler(&[Compiler::Groovy]),
    releases: &[
        Release::new("3.0.9", (9, 2, 0)),
        Release::new("3.0.25", (9, 8, 0)),
        Release::new("4.0.28", (9, 8, 0)),
        Release::new("5.1.3", (9, 10, 1)),
        Release::new("6.0.1", (9, 11, 1)),
    ],
    assess: |context| context.replay_compiler(),
};
