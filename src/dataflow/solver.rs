//! The one fixpoint loop. It holds the frames, merges into them, and counts as it goes.

use std::ops::{AddAssign, Range};

use super::frames::Frames;
use super::meter::Meter;
use super::trace::Trace;
use super::worklist::Worklist;
use super::{Allowance, FrameRef, Halt, Lattice, Order};
use crate::cfg::NodeId;
use crate::classfile::InvalidCode;

const UNEQUAL_STACKS: InvalidCode = InvalidCode::new("paths join with stacks of different heights");

/// The transfer functions of a dataflow problem.
pub(crate) trait Analysis {
    type Lattice: Lattice;

    /// Computes what leaves `node`, and sends it to each successor in turn.
    ///
    /// After a node's first visit its successors have absorbed a whole frame from it, so a later
    /// visit need only send what differs from that.
    fn visit(&mut self, visit: Visit<'_>, solver: &mut Solver<Self::Lattice>) -> Result<(), Halt>;
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Visit<'a> {
    pub node: NodeId,
    /// The slots that changed since the last visit, the stack's numbered after the locals.
    /// `None` on the first visit.
    pub changed: Option<&'a [u32]>,
}

/// A number of merges, and the frame slots that they span.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Work {
    pub merges: u64,
    pub slots: u64,
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.merges += other.merges;
        self.slots += other.slots;
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    /// Frames sent to a node that had none yet. The entry frame is not one.
    pub first_arrivals: Work,
    pub later_arrivals: Work,
    pub visits: u64,
    pub nodes_visited: u32,
}

#[derive(Debug, Default)]
pub(crate) struct Solver<L: Lattice> {
    pub tally: Tally,
    /// Set it before a run to learn where the work came from.
    pub trace: Option<Box<Trace>>,
    lattice: L,
    frames: Frames<L::Value>,
    worklist: Worklist,
    meter: Meter,
    changed: Vec<u32>,
}

impl<L: Lattice> Solver<L> {
    /// Forgets the last run, and gives the entry node its frame.
    pub fn start(
        &mut self,
        lattice: L,
        node_count: usize,
        entry: FrameRef<'_, L::Value>,
        order: Order<'_>,
        allowance: Allowance,
    ) -> Result<(), Halt> {
        self.lattice = lattice;
        self.tally = Tally::default();
        self.meter = Meter::new(allowance);
        self.frames.reset(node_count, entry.locals.len());
        self.worklist.reset(order);
        if let Some(trace) = &mut self.trace {
            trace.reset(node_count, entry.locals.len());
        }
        self.spend_on_values(entry.width())?;
        self.worklist.push(NodeId::ENTRY);
        self.frames.insert(NodeId::ENTRY, entry, &mut self.meter)
    }

    /// Visits pending nodes until there are none. The tally stays valid after an error.
    pub fn run(&mut self, analysis: &mut impl Analysis<Lattice = L>) -> Result<(), Halt> {
        let mut changed = std::mem::take(&mut self.changed);
        while let Some(node) = self.worklist.pop() {
            self.frames.take_changes(node, &mut changed);
            self.spend(1 + changed.len())?;
            let state = &mut self.frames.nodes[node.index()];
            let is_first = state.visits == 0;
            state.visits = state.visits.saturating_add(1);
            self.tally.visits += 1;
            if is_first {
                state.first_visit = self.tally.nodes_visited;
                self.tally.nodes_visited += 1;
            }
            if let Some(trace) = &mut self.trace {
                trace.begin_visit(node, is_first, &self.tally);
            }
            let outcome =
                analysis.visit(Visit { node, changed: (!is_first).then_some(&changed) }, self);
            if let Some(trace) = &mut self.trace {
                trace.end_visit(&self.tally);
            }
            outcome?;
        }
        self.changed = changed;
        Ok(())
    }

    /// Merges a whole frame into `target`'s.
    #[inline]
    pub fn send(&mut self, target: NodeId, frame: FrameRef<'_, L::Value>) -> Result<(), Halt> {
        let width = frame.width();
        self.spend_on_values(width)?;
        let Some(span) = self.frames.span(target) else {
            self.frames.insert(target, frame, &mut self.meter)?;
            self.tally.first_arrivals += Work { merges: 1, slots: width as u64 };
            self.schedule(target);
            return Ok(());
        };
        if span.len() != width {
            return Err(UNEQUAL_STACKS.into());
        }
        self.tally.later_arrivals += Work { merges: 1, slots: width as u64 };
        self.join_slice(target, span.start, 0, frame.locals)?;
        self.join_slice(target, span.start, frame.locals.len(), frame.stack)
    }

    /// Counts as merging a whole frame into `target`'s, when only `changes` can make a difference.
    #[inline]
    pub fn send_changes(
        &mut self,
        target: NodeId,
        changes: &[(u32, L::Value)],
    ) -> Result<(), Halt> {
        let span = self.frames.span(target).ok_or(Halt::NeedsPlainRun)?;
        self.tally.later_arrivals += Work { merges: 1, slots: span.len() as u64 };
        self.spend(1 + changes.len())?;
        changes
            .iter()
            .try_for_each(|&(slot, value)| self.join_slot(target, span.start, slot as usize, value))
    }

    /// Merges more locals into a frame that was just sent, as part of the same merge.
    pub fn send_more_locals(&mut self, target: NodeId, locals: &[L::Value]) -> Result<(), Halt> {
        self.spend_on_values(locals.len())?;
        let span = self.frames.span(target).ok_or(Halt::NeedsPlainRun)?;
        self.join_slice(target, span.start, 0, locals)
    }

    /// Merges into `node`'s own frame slot by slot, each value being computed from the frame as
    /// the slots before have left it.
    pub fn send_in_place(
        &mut self,
        node: NodeId,
        height: usize,
        mut value_of: impl FnMut(FrameRef<'_, L::Value>, usize) -> L::Value,
    ) -> Result<(), Halt> {
        let width = self.frames.locals + height;
        let span =
            self.frames.span(node).filter(|span| span.len() == width).ok_or(UNEQUAL_STACKS)?;
        self.tally.later_arrivals += Work { merges: 1, slots: width as u64 };
        self.spend(1 + width)?;
        for slot in 0..width {
            let value = value_of(self.frame(node), slot);
            self.join_slot(node, span.start, slot, value)?;
        }
        Ok(())
    }

    #[inline]
    fn join_slice(
        &mut self,
        node: NodeId,
        start: usize,
        first_slot: usize,
        values: &[L::Value],
    ) -> Result<(), Halt> {
        const CHUNK: usize = 32;
        for (index, chunk) in values.chunks(CHUNK).enumerate() {
            let slots: Range<usize> =
                first_slot + index * CHUNK..first_slot + index * CHUNK + chunk.len();
            let stored = &self.frames.values[start + slots.start..start + slots.end];
            // Without branches, so that it compiles to vector instructions: most chunks stop here.
            let may_change = (stored.iter().zip(chunk))
                .fold(false, |any, (&old, &new)| any | ((old != new) & (old != L::TOP)));
            if may_change {
                self.spend(chunk.len() / 2)?;
                slots
                    .zip(chunk)
                    .try_for_each(|(slot, &value)| self.join_slot(node, start, slot, value))?;
            }
        }
        Ok(())
    }

    #[inline]
    fn join_slot(
        &mut self,
        node: NodeId,
        start: usize,
        slot: usize,
        value: L::Value,
    ) -> Result<(), Halt> {
        let stored = &mut self.frames.values[start + slot];
        let joined = self.lattice.join(*stored, value);
        if joined == *stored {
            return Ok(());
        }
        *stored = joined;
        // Until a node's first visit, which reads its whole frame, it is pending anyway.
        if self.visits(node) > 0 {
            self.frames.note_change(node, slot, &mut self.meter)?;
            if let Some(trace) = &mut self.trace {
                trace.note_change(node, slot, joined == L::TOP);
            }
            self.schedule(node);
        }
        Ok(())
    }

    /// Has `node` visited again, for a reason that lies outside its frame.
    #[inline]
    pub fn schedule(&mut self, node: NodeId) {
        if self.worklist.push(node)
            && let Some(trace) = &mut self.trace
        {
            trace.note_scheduled(node, self.frames.nodes[node.index()].visits > 0);
        }
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<(), Halt> {
        self.meter.spend(work)
    }

    /// Charges for copying or comparing `count` values in bulk.
    #[inline]
    pub fn spend_on_values(&mut self, count: usize) -> Result<(), Halt> {
        self.spend(1 + count * size_of::<L::Value>() / 32)
    }

    /// Charges for memory that the analysis keeps beside the frames.
    pub fn hold(&mut self, bytes: usize) -> Result<(), Halt> {
        self.meter.hold(bytes)
    }

    /// Of all the frames so far.
    pub fn highest_stack(&self) -> usize {
        self.frames.highest_stack
    }

    pub fn is_idle(&self) -> bool {
        self.worklist.is_empty()
    }

    pub fn work_done(&self) -> u64 {
        self.meter.work_done()
    }

    /// The frame before `node`; `None` if no path has reached it.
    #[inline]
    pub fn reached_frame(&self, node: NodeId) -> Option<FrameRef<'_, L::Value>> {
        self.frames.get(node)
    }

    /// The frame before a node that has been reached.
    #[inline]
    pub fn frame(&self, node: NodeId) -> FrameRef<'_, L::Value> {
        self.frames.get(node).unwrap_or(FrameRef { locals: &[], stack: &[] })
    }

    #[inline]
    pub fn visits(&self, node: NodeId) -> u32 {
        self.frames.nodes[node.index()].visits
    }

    /// Whether the finished run proves that one pass in reverse postorder is enough, given that
    /// order's `retreating` edges.
    ///
    /// Without such edges it always is. Otherwise, suppose that no node was visited twice and that
    /// the target of each such edge was visited before its source. Then every frame was final
    /// before any retreating edge added to it, and reverse postorder builds the same frames.
    pub fn one_ordered_pass_suffices(&self, retreating: &[(NodeId, NodeId)]) -> bool {
        let first_visit = |node: NodeId| self.frames.nodes[node.index()].first_visit;
        retreating.is_empty()
            || (self.tally.visits == u64::from(self.tally.nodes_visited)
                && retreating
                    .iter()
                    .all(|&(source, target)| first_visit(target) <= first_visit(source)))
    }
}
