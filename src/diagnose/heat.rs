//! Visits along a method, for the pictures.

use std::collections::BTreeMap;

use super::evidence::Evidence;
use super::{Heat, HotBlock, HotRegion, JoinGroup};
use crate::cfg::{Blocks, NodeId};

/// More than this many make a drawing that nobody can read.
const MAX_BLOCKS: usize = 40;
/// A graph with more is not drawn.
const MAX_EDGES: usize = 4_000_000;
/// Code without line numbers is cut into this many stretches of equal length.
const STRETCHES: u32 = 256;

fn slots_by_offset(joins: &[JoinGroup]) -> BTreeMap<u32, u64> {
    let mut slots = BTreeMap::new();
    for join in joins.iter().flat_map(|group| &group.joins) {
        *slots.entry(join.offset).or_default() += join.slots;
    }
    slots
}

pub(super) fn strip(evidence: &Evidence<'_>, joins: &[JoinGroup]) -> Vec<Heat> {
    let join_slots = slots_by_offset(joins);
    let first_line = evidence.body.iter().find_map(|(id, _)| evidence.line(id));
    let mut cells = BTreeMap::new();
    for (id, instruction) in evidence.body.iter() {
        let offset = u32::from(instruction.offset);
        let line = evidence.line(id).or(first_line);
        let stretch = offset * STRETCHES / evidence.body.code.len() as u32;
        let cell = cells.entry(line.unwrap_or(stretch)).or_insert(Heat {
            line,
            offset,
            visits: 0,
            join_slots: 0,
        });
        cell.visits = cell.visits.max(evidence.profile.visits[id.index()]);
        cell.join_slots += join_slots.get(&offset).unwrap_or(&0);
    }
    cells.into_values().collect()
}

pub(super) fn hot_region(evidence: &Evidence<'_>, joins: &[JoinGroup]) -> HotRegion {
    let body = &evidence.body;
    let Some(blocks) = Blocks::basic(body, [], MAX_EDGES) else {
        return HotRegion::default();
    };
    let join_slots = slots_by_offset(joins);
    let visits: Vec<_> = (blocks.graph.nodes())
        .map(|block| evidence.profile.visits[blocks.range(block).start.index()])
        .collect();
    let count = visits.len().min(MAX_BLOCKS);
    let heat = |window: &[u32]| window.iter().copied().map(u64::from).sum::<u64>();
    // Of equally hot stretches, the first.
    let before = visits
        .windows(count)
        .enumerate()
        .rev()
        .max_by_key(|(_, window)| heat(window))
        .map_or(0, |(start, _)| start);
    let shown = before..before + count;
    let successors = |block| {
        let edges = blocks.graph.successors(NodeId::new(block)).iter();
        edges.map(|edge| (edge.target.index(), edge.handler.is_some()))
    };
    let hot_block = |block| {
        let instructions = blocks.range(NodeId::new(block));
        let [start, end] =
            [instructions.start, instructions.end].map(|id| body.offset_of(id).into());
        HotBlock {
            offsets: start..end,
            lines: evidence.lines(instructions),
            visits: visits[block],
            repeats_work: join_slots.contains_key(&start),
            successors: successors(block).collect(),
        }
    };
    let entries = (0..shown.start)
        .chain(shown.end..visits.len())
        .flat_map(|from| successors(from).map(move |(to, _)| (from, to)))
        .filter(|(_, to)| shown.contains(to));
    HotRegion {
        entries: entries.collect(),
        before,
        after: visits.len() - shown.end,
        blocks: shown.map(hot_block).collect(),
    }
}
