//! Which source lines make a method's bytes.

use std::cmp::Reverse;

use super::evidence::Evidence;
use super::{LineLength, Lines, Shape, ShapeFinding};
use crate::classfile::InsnId;
use crate::text::grouped;

const LINES_KEPT: usize = 10;

/// The lines that make most bytes, the longest first.
pub(super) fn longest_lines(evidence: &Evidence<'_>) -> Vec<LineLength> {
    let all = evidence.bytes_by_line(InsnId(0)..evidence.body.end());
    let length = |(line, bytes)| {
        let percent = (100 * bytes / evidence.body.code.len()) as u32;
        LineLength { line, bytes: bytes as u32, percent }
    };
    let mut lines: Vec<_> = all.into_iter().map(length).collect();
    lines.sort_by_key(|it| Reverse(it.bytes));
    lines.truncate(LINES_KEPT);
    lines
}

pub(super) fn finding(evidence: &Evidence<'_>) -> ShapeFinding {
    let bytes_by_line = evidence.bytes_by_line(InsnId(0)..evidence.body.end());
    let origin = match (bytes_by_line.len(), bytes_by_line.values().max()) {
        (_, None) => String::new(),
        (1, _) => ", all from one line".to_owned(),
        (count, Some(&most)) => format!(
            ", from {} lines that make up to {} each",
            grouped(count as u64),
            grouped(most as u64)
        ),
    };
    let bytes = grouped(evidence.report.size.bytes.into());
    ShapeFinding {
        shape: Shape::Large,
        lines: Lines::spanning(bytes_by_line.into_keys()),
        text: format!("The method has {bytes} bytes of code{origin}."),
    }
}
