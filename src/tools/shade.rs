//! maven-shade-plugin.
//!
//! To leave no old name behind, it writes a class into a new constant pool. Constants that the
//! compiler had among the first 255 constants can then come after the names of the fields, and each
//! `ldc` of such a constant grows by a byte.

use super::context::Context;
use super::definition::{Definition, Role};
use super::release::Release;
use super::written::Wording;
use crate::asm::encoding::write_with_new_pool;

pub(super) const DEFINITION: Definition = Definition {
    name: "shade",
    title: "shading",
    summary: "rebuilds the constant pool of a class that it relocates, which can lengthen methods",
    role: Role::PostProcessor,
    releases: &[
        Release::new("3.2.4", (8, 0, 0)),
        Release::new("3.3.0", (9, 2, 0)),
        Release::new("3.4.0", (9, 3, 0)),
        Release::new("3.4.1", (9, 4, 0)),
        Release::new("3.5.0", (9, 5, 0)),
        Release::new("3.5.1", (9, 5, 0)),
        Release::new("3.5.2", (9, 6, 0)),
        Release::new("3.5.3", (9, 7, 0)),
        Release::new("3.6.0", (9, 7, 0)),
        Release::new("3.6.1", (9, 8, 0)),
        Release::new("3.6.2", (9, 9, 1)),
    ],
    assess: |context| relocate(context, [3, 3, 0]),
};

const WORDING: Wording = Wording {
    growth: "if it relocates a name that the class uses, the renumbered constants take",
    for_method: "split the method, or relocate no name that the class uses",
    for_class: "split the class, or relocate no name that it uses",
};

/// For a release that does not keep the classes in which it changed nothing.
const OLD_WORDING: Wording = Wording {
    growth: "if it relocates anything, the renumbered constants take",
    for_method: "split the method, or use a newer plugin and relocate no name that the class uses",
    for_class: "split the class, or use a newer plugin and relocate no name that it uses",
};

/// From the release `first_to_keep` on, a class in which nothing is relocated keeps its bytes.
pub(super) fn relocate(context: &mut Context<'_, '_>, first_to_keep: [u32; 3]) {
    if context.reads_version() && !context.sizes.encodes_in_one_pass() {
        let wording =
            if context.release.numbers() < first_to_keep { &OLD_WORDING } else { &WORDING };
        context
            .report_written(write_with_new_pool(context.class, context.replayer.options), wording);
    }
}
