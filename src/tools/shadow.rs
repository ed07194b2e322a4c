//! The Shadow plugin for Gradle. It relocates a class as [`shade`] does, but with an ASM of its own,
//! and for much longer it wrote again even the classes in which it changed nothing.

use super::definition::{Definition, Role};
use super::release::Release;
use super::shade;

pub(super) const DEFINITION: Definition = Definition {
    name: "shadow",
    title: "Shadow",
    summary: "as shade, with the releases of Gradle's Shadow plugin; only when named",
    role: Role::PostProcessor,
    releases: &[
        Release::new("7.1.0", (9, 2, 0)),
        Release::new("8.0.0", (9, 4, 0)),
        Release::new("8.3.0", (9, 7, 0)),
        Release::new("8.3.4", (9, 7, 1)),
        Release::new("8.3.7", (9, 8, 0)),
        Release::new("8.3.10", (9, 9, 1)),
        Release::new("8.3.11", (9, 10, 1)),
        Release::new("9.0.0", (9, 8, 0)),
        Release::new("9.1.0", (9, 8, 0)),
        Release::new("9.3.0", (9, 9, 0)),
        Release::new("9.3.2", (9, 9, 1)),
        Release::new("9.4.2", (9, 10, 1)),
        Release::new("9.6.1", (9, 10, 1)),
    ],
    assess: |context| shade::relocate(context, [9, 1, 0]),
};
