//! Counts what the solver does for one of ASM's engines, and the merges that the engine is spared.

use super::trace::Trace;
use super::work::{Tally, Work};
use crate::cfg::NodeId;
use crate::dataflow::{FrameRef, Halt, Lattice, Monitor, Solver, UNEQUAL_STACKS};

pub(crate) type CountingSolver<L> = Solver<L, Recorder>;

/// How far a replay got before its budget ran out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Progress {
    NotStarted,
    /// The tally is a lower bound.
    Unfinished,
    Finished,
}

impl Progress {
    pub fn is_finished(self) -> bool {
        self == Self::Finished
    }
}

#[derive(Debug, Default)]
pub(crate) struct Recorder {
    /// It stays valid after a run has halted.
    pub tally: Tally,
    /// Only [`super::profile`] sets it, for the length of one run.
    pub trace: Option<Box<Trace>>,
    /// For each visited node, how many nodes had been visited before it first was.
    first_visits: Vec<u32>,
}

impl Recorder {
    /// Whether the finished run proves that one pass in reverse postorder is enough, given that
    /// order's `retreating` edges.
    ///
    /// Without such edges it always is. Otherwise, suppose that no node was visited twice and that
    /// the target of each such edge was visited before its source. Then every frame was final
    /// before any retreating edge added to it, and reverse postorder builds the same frames.
    pub fn one_ordered_pass_suffices(&self, retreating: &[(NodeId, NodeId)]) -> bool {
        let first_visit = |node: NodeId| self.first_visits[node.index()];
        retreating.is_empty()
            || (self.tally.visits == u64::from(self.tally.nodes_visited)
                && retreating
                    .iter()
                    .all(|&(source, target)| first_visit(target) <= first_visit(source)))
    }
}

impl Monitor for Recorder {
    fn start(&mut self, node_count: usize, locals: usize) {
        self.tally = Tally::default();
        self.first_visits.clear();
        self.first_visits.resize(node_count, 0);
        if let Some(trace) = &mut self.trace {
            trace.reset(node_count, locals);
        }
    }

    #[inline]
    fn begin_visit(&mut self, node: NodeId, is_first: bool) {
        self.tally.visits += 1;
        if is_first {
            self.first_visits[node.index()] = self.tally.nodes_visited;
            self.tally.nodes_visited += 1;
        }
        if let Some(trace) = &mut self.trace {
            trace.begin_visit(node, is_first, &self.tally);
        }
    }

    #[inline]
    fn end_visit(&mut self) {
        if let Some(trace) = &mut self.trace {
            trace.end_visit(&self.tally);
        }
    }

    #[inline]
    fn merged(&mut self, is_first: bool, width: usize) {
        let Tally { first_arrivals, later_arrivals, .. } = &mut self.tally;
        *(if is_first { first_arrivals } else { later_arrivals }) +=
            Work { merges: 1, slots: width as u64 };
    }

    #[inline]
    fn changed(&mut self, node: NodeId, slot: usize, is_top: bool) {
        if let Some(trace) = &mut self.trace {
            trace.note_change(node, slot, is_top);
        }
    }

    #[inline]
    fn scheduled(&mut self, node: NodeId, is_repeat: bool) {
        if let Some(trace) = &mut self.trace {
            trace.note_scheduled(node, is_repeat);
        }
    }
}

/// Merges that count as ASM's whole ones, though they are done in another way.
impl<L: Lattice> CountingSolver<L> {
    /// For a `target` that has absorbed the rest of the frame, so that only `changes` matter.
    #[inline]
    pub fn send_changes(
        &mut self,
        target: NodeId,
        changes: &[(u32, L::Value)],
    ) -> Result<(), Halt> {
        let width = self.frame(target).width();
        self.monitor.merged(false, width);
        self.spend(1 + changes.len())?;
        self.join_slots(target, changes)
    }

    /// Merges into `node`'s own frame slot by slot, each value being computed from the frame as
    /// the slots before have left it.
    pub fn send_in_place(
        &mut self,
        node: NodeId,
        height: usize,
        mut value_of: impl FnMut(FrameRef<'_, L::Value>, usize) -> L::Value,
    ) -> Result<(), Halt> {
        let frame = self.reached_frame(node).filter(|frame| frame.stack.len() == height);
        let width = frame.ok_or(UNEQUAL_STACKS)?.width();
        self.monitor.merged(false, width);
        self.spend(1 + width)?;
        (0..width).try_for_each(|slot| {
            let value = value_of(self.frame(node), slot);
            self.join_slots(node, &[(slot as u32, value)])
        })
    }
}
