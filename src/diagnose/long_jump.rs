//! A jump past 32 KB, after which ASM's writer goes over the whole class again.

use std::ops::Range;

use super::evidence::Evidence;
use super::{Shape, ShapeFinding};
use crate::classfile::InsnId;

/// A tool can make a jump long by what it adds, but none takes code to three times its length.
const MIN_BYTES: usize = i16::MAX as usize / 3;

/// The code that the method's longest forward jump skips, unless that is short.
pub(super) fn skipped(evidence: &Evidence<'_>) -> Option<Range<InsnId>> {
    let body = &evidence.body;
    let jumps = body.iter().flat_map(|(id, instruction)| {
        body.jump_targets(instruction).filter(move |&to| to > id).map(move |to| id.next()..to)
    });
    let longest = jumps.max_by_key(|skipped| bytes(evidence, skipped));
    longest.filter(|skipped| bytes(evidence, skipped) >= MIN_BYTES)
}

fn bytes(evidence: &Evidence<'_>, code: &Range<InsnId>) -> usize {
    (evidence.body.offset_of(code.end) - evidence.body.offset_of(code.start)).into()
}

pub(super) fn finding(evidence: &Evidence<'_>) -> ShapeFinding {
    let skipped = skipped(evidence);
    let jump = match &skipped {
        Some(skipped) => format!("One jump skips {} bytes of code.", bytes(evidence, skipped)),
        None => "The long jump is in another method of the class.".to_owned(),
    };
    let size = evidence.report.size;
    ShapeFinding {
        shape: Shape::LongJump,
        lines: skipped.and_then(|skipped| evidence.lines(skipped)),
        text: format!(
            "{jump} Once a forward jump passes 32 KB, ASM writes the class again and merges a frame \
             for every instruction: here {} instructions, with {} locals each.",
            size.instructions, size.max_locals
        ),
    }
}
