//! Visits along a method, for the pictures.

use std::collections::BTreeMap;

use petgraph::visit::EdgeRef;

use super::evidence::Evidence;
use super::{Heat, HotBlock, HotRegion, JoinGroup};
use crate::EdgeKind;

/// More than this many make a drawing that nobody can read.
const MAX_BLOCKS: usize = 40;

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
        let block = || {
            evidence
                .cfg
                .as_ref()
                .and_then(|cfg| cfg.block_at(offset))
                .map_or(offset / 64, |block| block.index() as u32)
        };
        let cell = cells.entry(line.unwrap_or_else(block)).or_insert(Heat {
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
    let Some(graph) = evidence.cfg.as_ref().map(|cfg| cfg.graph()) else {
        return HotRegion::default();
    };
    let join_slots = slots_by_offset(joins);
    let visits: Vec<_> = (graph.node_weights())
        .map(|block| evidence.profile.visits[evidence.instruction_at(block.offsets.start).index()])
        .collect();
    let shown = visits.len().min(MAX_BLOCKS);
    let heat = |window: &[u32]| window.iter().copied().map(u64::from).sum::<u64>();
    // Of equally hot stretches, the first.
    let before = visits
        .windows(shown)
        .enumerate()
        .rev()
        .max_by_key(|(_, window)| heat(window))
        .map_or(0, |(start, _)| start);
    let blocks = graph.node_indices().skip(before).take(shown).map(|block| {
        let offsets = graph[block].offsets.clone();
        let edges = graph
            .edges(block)
            .map(|edge| (edge.target().index(), *edge.weight() != EdgeKind::Normal));
        HotBlock {
            lines: evidence.lines(
                evidence.instruction_at(offsets.start)..evidence.instruction_at(offsets.end),
            ),
            visits: visits[block.index()],
            is_guilty: join_slots.contains_key(&offsets.start),
            successors: edges.collect(),
            offsets,
        }
    });
    HotRegion {
        blocks: blocks.collect(),
        before,
        after: visits.len() - before - shown,
    }
}
