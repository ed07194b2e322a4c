//! The shapes that cost an optimizer which tracks the producers of each value.
//!
//! There any assignment on one side of a branch changes a frame, whatever the types, so branches,
//! loops and handlers all repeat work in the same way.

use std::collections::BTreeMap;
use std::ops::Range;

use super::evidence::Evidence;
use super::{JoinGroup, JoinKind, Lines, Shape, ShapeFinding};
use crate::classfile::InsnId;

/// Joins of a kind that sets off less than this share of the work are no part of the cause.
const MIN_PERCENT: u32 = 10;
/// From this many producers on, walking a set takes longer than the rest of a narrow frame.
const MANY_ASSIGNMENTS: usize = 8;

/// From where the paths to the first join that repeats work part, to the last such join or late path.
pub(super) fn region(evidence: &Evidence<'_>, joins: &[JoinGroup]) -> Option<Range<InsnId>> {
    let mut groups: Vec<_> = joins.iter().filter(|group| group.percent >= MIN_PERCENT).collect();
    // It is the branches in a loop that are to be moved, not the loop.
    if groups.iter().any(|group| group.kind != JoinKind::Loop) {
        groups.retain(|group| group.kind != JoinKind::Loop || group.joins.len() > 1);
    }
    let joins = groups.iter().flat_map(|group| &group.joins);
    let first = joins.clone().map(|join| join.offset).min()?;
    let last = joins.map(|join| join.offset.max(join.late_offset)).max()?;
    Some(evidence.fork_before(evidence.instruction_at(first))..evidence.instruction_at(last))
}

pub(super) fn late_arrivals(evidence: &Evidence<'_>, joins: &[JoinGroup]) -> Option<ShapeFinding> {
    let text = "The optimizer tracks which instructions can have set each local. Whenever a path \
                that sets other locals reaches a join late, all the code after the join is analyzed \
                again.";
    evidence.repeats_much().then(|| ShapeFinding {
        shape: Shape::LateArrivals,
        lines: region(evidence, joins).and_then(|region| evidence.lines(region)),
        text: text.to_owned(),
    })
}

pub(super) fn many_assignments(evidence: &Evidence<'_>) -> Option<ShapeFinding> {
    let Evidence { body, profile, .. } = evidence;
    let mut stores: BTreeMap<usize, Vec<InsnId>> = BTreeMap::new();
    for (id, store) in body.iter().filter(|(_, found)| found.action.writes_local()) {
        if profile.changed_slots.contains(store.slot()) {
            stores.entry(store.slot()).or_default().push(id);
        }
    }
    stores.retain(|_, stores| stores.len() >= MANY_ASSIGNMENTS);
    let (&slot, most) = stores.iter().rev().max_by_key(|(_, stores)| stores.len())?;
    let name = evidence.local_name(slot as u32, body.offset_of(most.last()?.next()).into());
    let others = match stores.len() {
        1 => String::new(),
        count => format!(", and {} other locals in {MANY_ASSIGNMENTS} or more", count - 1),
    };
    Some(ShapeFinding {
        shape: Shape::ManyAssignments,
        lines: Lines::spanning(stores.values().flatten().filter_map(|&id| evidence.line(id))),
        text: format!(
            "{} is assigned in {} places{others}. Every merge goes through the set of those places.",
            name.map_or(format!("Slot {slot}"), |name| format!("`{name}`")),
            most.len(),
        ),
    })
}
