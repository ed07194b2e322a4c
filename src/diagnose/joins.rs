//! Where the repeated work starts: the joins that set it off, grouped by what happens there.

use std::collections::BTreeMap;

use bit_set::BitSet;

use super::evidence::Evidence;
use super::{Join, JoinGroup, JoinKind, Lines, Local, listing};
use crate::asm::Engine;
use crate::cfg::{NodeId, ReversePostorder};
use crate::classfile::InsnId;

pub(super) fn group(evidence: &Evidence<'_>) -> Vec<JoinGroup> {
    let Evidence { profile, body, .. } = evidence;
    let loop_starts: BitSet =
        ReversePostorder::of(&profile.graph).retreating.iter().map(|(_, to)| to.index()).collect();
    let handlers: BitSet = body.handlers.iter().map(|handler| handler.target.index()).collect();
    let mut by_kind: BTreeMap<JoinKind, Vec<Join>> = BTreeMap::new();
    for (index, node) in profile.nodes.iter().enumerate().filter(|(_, node)| node.caused_slots > 0)
    {
        let start = profile.instructions[index].start;
        let offset = u32::from(body.offset_of(start));
        let kind = match () {
            () if handlers.contains(start.index()) => JoinKind::Handler,
            () if loop_starts.contains(index) => JoinKind::Loop,
            () if evidence.measurement.engine == Engine::SourceAnalyzer => JoinKind::AddsProducers,
            () if node.widened > node.unset => JoinKind::Widens,
            () => JoinKind::Unsets,
        };
        let late = last_instruction(evidence, node.late_source.unwrap_or(NodeId::new(index)));
        let late_offset = u32::from(body.offset_of(late));
        let mut slots = node.changed_locals.clone();
        slots.sort_unstable();
        let local = |slot| Local { slot, name: evidence.local_name(slot, offset.max(late_offset)) };
        by_kind.entry(kind).or_default().push(Join {
            offset,
            line: evidence.line(start),
            late_offset,
            slots: node.caused_slots,
            locals: slots.into_iter().map(local).collect(),
        });
    }

    let mut groups: Vec<_> =
        by_kind.into_iter().map(|(kind, joins)| summarize(evidence, kind, joins)).collect();
    groups.sort_by_key(|group| std::cmp::Reverse(group.slots));
    groups
}

/// For a label, a line number or a frame, the instruction that it stands before.
fn last_instruction(evidence: &Evidence<'_>, node: NodeId) -> InsnId {
    let range = &evidence.profile.instructions[node.index()];
    let last = if range.is_empty() { range.start.index() } else { range.end.index() - 1 };
    InsnId::new(last.min(evidence.body.instructions.len() - 1))
}

fn summarize(evidence: &Evidence<'_>, kind: JoinKind, joins: Vec<Join>) -> JoinGroup {
    let slots = joins.iter().map(|join| join.slots).sum();
    // The join that takes the running total past half: the one costly join, or one amid many equals.
    let mut total = 0;
    let typical = joins.iter().position(|join| {
        total += join.slots;
        2 * total >= slots
    });
    let typical = typical.unwrap_or(0);
    JoinGroup {
        kind,
        lines: Lines::spanning(joins.iter().filter_map(|join| join.line)),
        slots,
        percent: evidence.percent(slots),
        listing: listing::around(evidence, &joins[typical]),
        typical,
        joins,
    }
}
