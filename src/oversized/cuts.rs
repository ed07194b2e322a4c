//! Where to cut a method's source so that each piece compiles.

use std::collections::BTreeMap;
use std::ops::Range;

use super::inlined::Markers;
use super::profile::{LineBytes, Site};
use crate::code::{Code, Constants, Resolved};
use crate::frames::stack_heights;

/// The size to aim at. A piece may be half as large again and still leave room for a coverage tool's probes.
const PIECE: u32 = 24_000;
/// A line with more than this does not fit beside the rest of a piece.
const LARGE_LINE: u32 = 32_000;

/// How to shorten a method's source.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Cut {
    /// Move each of these runs of statements into a method.
    Statements(Vec<Piece>),
    /// The same, but some pieces are parts of one expression, such as a literal, which has to be built from them.
    Expression(Vec<Piece>),
    /// Each of these lines is too large by itself, so no cut between lines helps.
    WithinLines(Vec<LineBytes>),
    /// The code has no line numbers. Cut it evenly into so many methods.
    Evenly(u32),
}

/// Some lines that can become a method.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Piece {
    /// The first line that has code.
    pub first: u32,
    /// The last.
    pub last: u32,
    /// The bytes of their code.
    pub bytes: u32,
}

/// What a cut before a line would have to part, in the order in which that matters.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Difficulty {
    is_in_expression: bool,
    /// The inline functions, lambdas and handlers around it.
    depth: i32,
    words_on_stack: usize,
    jumps: i32,
}

/// For each line, at its first instruction.
pub(super) struct Difficulties {
    by_line: BTreeMap<u32, Difficulty>,
    length: u32,
}

pub(super) fn difficulties(
    code: &Code,
    resolved: &Resolved,
    constants: &Constants<'_>,
    sites: &[Site],
    markers: &Markers,
) -> Difficulties {
    let heights = stack_heights(code, resolved, constants).map(|it| it.0).unwrap_or_default();
    let position = |label| resolved.position(label);
    let handlers = code.handlers.iter().map(|it| position(it.start)..position(it.end));
    let depths = spanning(code, markers.ranges().chain(handlers));
    let jumps = resolved.transfers(code).flat_map(|(from, jump)| {
        jump.targets().map(move |to| from.min(position(to))..from.max(position(to)))
    });
    let (jumps, mut by_line) = (spanning(code, jumps), BTreeMap::new());
    for &Site { position, line, .. } in sites {
        let words_on_stack = heights.get(position).copied().flatten().unwrap_or(0);
        by_line.entry(line.unwrap_or(0)).or_insert(Difficulty {
            is_in_expression: words_on_stack > 0,
            depth: depths[position],
            words_on_stack,
            jumps: jumps[position],
        });
    }
    Difficulties { by_line, length: sites.iter().map(|site| site.bytes).sum() }
}

/// For each position, how many of the ranges have it strictly inside.
fn spanning(code: &Code, ranges: impl Iterator<Item = Range<usize>>) -> Vec<i32> {
    let mut counts = vec![0; code.elements.len() + 1];
    for range in ranges.filter(|range| !range.is_empty()) {
        counts[range.start + 1] += 1;
        counts[range.end] -= 1;
    }
    for position in 1..counts.len() {
        counts[position] += counts[position - 1];
    }
    counts
}

pub(super) fn choose(lines: &[LineBytes], difficulties: &Difficulties) -> Cut {
    let large = Vec::from_iter(lines.iter().copied().filter(|it| it.bytes > LARGE_LINE));
    if lines.is_empty() {
        return Cut::Evenly(difficulties.length.div_ceil(PIECE));
    } else if !large.is_empty() {
        return Cut::WithinLines(large);
    }
    let (mut pieces, mut rest, mut parts_expression) = (Vec::new(), lines, false);
    let mut left: u32 = lines.iter().map(|it| it.bytes).sum();
    while !rest.is_empty() {
        let ideal = left / left.div_ceil(PIECE);
        // Each candidate is the number of lines in the piece, with its bytes.
        let ends = (1..=rest.len()).zip(rest.iter().scan(0, |sum, it| {
            *sum += it.bytes;
            Some(*sum)
        }));
        let candidates =
            ends.take_while(|&(count, bytes)| count == 1 || bytes <= ideal + ideal / 2);
        let difficulty = |count: usize| rest.get(count).map(|it| difficulties.by_line[&it.line]);
        let best = candidates.min_by_key(|&(count, bytes)| {
            let hard =
                difficulty(count).map(|it| (it.is_in_expression, it.depth, it.words_on_stack));
            // Under one great switch the jumps only get fewer, so they decide among near neighbours alone.
            let (distance, jumps) = (bytes.abs_diff(ideal), difficulty(count).map(|it| it.jumps));
            (bytes < ideal / 2, hard, distance / (ideal / 8 + 1), jumps, distance)
        });
        let Some((count, bytes)) = best else { break };
        parts_expression |= difficulty(count).is_some_and(|it| it.is_in_expression);
        pieces.push(Piece { first: rest[0].line, last: rest[count - 1].line, bytes });
        (rest, left) = (&rest[count..], left - bytes);
    }
    if parts_expression { Cut::Expression(pieces) } else { Cut::Statements(pieces) }
}
