//! Records who is to blame for each repeated visit of a run.
//!
//! When a node's first visit changes the frame of a node that was already visited, a path has
//! arrived late at a join. That join is the cause of its own next visit, and of every visit that
//! follows from it downstream.

use std::ops::Range;

use bit_set::BitSet;

use super::work::Tally;
use crate::cfg::{Graph, NodeId};
use crate::classfile::InsnId;

/// How many of the slots that changed at a join are remembered.
const SLOTS_KEPT: usize = 16;

/// One engine's run. The nodes are those of `graph`.
#[derive(Debug)]
pub(crate) struct Profile {
    pub graph: Graph,
    /// Each node's instructions; an empty range for a label, a line number or a frame.
    pub instructions: Vec<Range<InsnId>>,
    pub nodes: Vec<NodeTrace>,
    /// How often each instruction was visited.
    pub visits: Vec<u32>,
    /// The slots that changed anywhere after a first visit.
    pub changed_slots: BitSet,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct NodeTrace {
    /// Slots merged during the node's own visits.
    pub own_slots: u64,
    /// Slots merged during the repeated visits that this node caused.
    pub caused_slots: u64,
    /// The first predecessor that arrived late.
    pub late_source: Option<NodeId>,
    /// The first few locals that late arrivals changed.
    pub changed_locals: Vec<u32>,
    /// Slots that late arrivals made unusable.
    pub unset: u64,
    /// Slots that late arrivals gave a wider type that is still usable.
    pub widened: u64,
    /// While the node is pending for a repeated visit, the join to blame.
    cause: Option<NodeId>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Trace {
    pub nodes: Vec<NodeTrace>,
    /// The slots that changed anywhere after a first visit.
    pub changed_slots: BitSet,
    /// Whether a first arrival counts as work, as it does in the writer.
    counts_first_arrivals: bool,
    locals: usize,
    current: NodeId,
    /// `None` during a first visit.
    current_cause: Option<NodeId>,
    slots_before: u64,
}

impl Trace {
    pub fn new(counts_first_arrivals: bool) -> Self {
        Self { counts_first_arrivals, ..Self::default() }
    }

    pub(super) fn reset(&mut self, node_count: usize, locals: usize) {
        *self = Self {
            nodes: vec![NodeTrace::default(); node_count],
            locals,
            ..Self::new(self.counts_first_arrivals)
        };
    }

    fn slots(&self, tally: &Tally) -> u64 {
        let first = if self.counts_first_arrivals { tally.first_arrivals.slots } else { 0 };
        first + tally.later_arrivals.slots
    }

    #[cold]
    pub(super) fn begin_visit(&mut self, node: NodeId, is_first: bool, tally: &Tally) {
        self.current = node;
        self.current_cause = self.nodes[node.index()].cause.take().filter(|_| !is_first);
        self.slots_before = self.slots(tally);
    }

    #[cold]
    pub(super) fn end_visit(&mut self, tally: &Tally) {
        let slots = self.slots(tally) - self.slots_before;
        self.nodes[self.current.index()].own_slots += slots;
        if let Some(cause) = self.current_cause {
            self.nodes[cause.index()].caused_slots += slots;
        }
    }

    #[cold]
    pub(super) fn note_change(&mut self, node: NodeId, slot: usize, is_unset: bool) {
        self.changed_slots.insert(slot);
        // A change that comes round a loop to the join that began it is that join's too.
        if self.current_cause.is_some_and(|cause| cause != node) {
            return;
        }
        let join = &mut self.nodes[node.index()];
        join.late_source.get_or_insert(self.current);
        *(if is_unset { &mut join.unset } else { &mut join.widened }) += 1;
        let has_room = join.changed_locals.len() < SLOTS_KEPT;
        if slot < self.locals && has_room && !join.changed_locals.contains(&(slot as u32)) {
            join.changed_locals.push(slot as u32);
        }
    }

    #[cold]
    pub(super) fn note_scheduled(&mut self, node: NodeId, is_repeat: bool) {
        if is_repeat {
            self.nodes[node.index()].cause = Some(self.current_cause.unwrap_or(node));
        }
    }
}
