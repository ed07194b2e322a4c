//! The one fixpoint loop. It holds the frames, the worklist and the budget, and does the merges.

use std::ops::Range;

use super::frames::Frames;
use super::worklist::Worklist;
use super::{FlowGraph, FrameRef, Halt, Lattice, Order, RunBudget, RunLimit};
use crate::cfg::NodeId;
use crate::classfile::InvalidCode;

pub(crate) const UNEQUAL_STACKS: InvalidCode =
    InvalidCode::new("paths join with stacks of different heights");

/// The transfer functions of a dataflow problem.
pub(crate) trait Analysis {
    type Lattice: Lattice;
    type Monitor: Monitor;
    /// Why a run can end early: [`Halt`], or that and reasons of the analysis's own.
    type Error: From<Halt>;

    /// Computes what leaves `node`, and sends it along each edge in turn.
    ///
    /// After a node's first visit its successors have absorbed a whole frame from it, so a later
    /// visit need only send what differs from that.
    fn visit(
        &mut self,
        visit: Visit<'_>,
        solver: &mut Solver<Self::Lattice, Self::Monitor>,
    ) -> Result<(), Self::Error>;
}

/// Is told of each step of a run. `()` ignores them all.
pub(crate) trait Monitor: Default {
    fn start(&mut self, _node_count: usize, _locals: usize) {}
    fn begin_visit(&mut self, _node: NodeId, _is_first: bool) {}
    fn end_visit(&mut self) {}
    /// A frame of `width` slots was sent to a node, which had none if `is_first`.
    fn merged(&mut self, _is_first: bool, _width: usize) {}
    /// A slot changed at a node that had been visited.
    fn changed(&mut self, _node: NodeId, _slot: usize, _is_top: bool) {}
    fn scheduled(&mut self, _node: NodeId, _is_repeat: bool) {}
}

impl Monitor for () {}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Visit<'a> {
    pub node: NodeId,
    /// The slots that changed since the last visit, the stack's numbered after the locals.
    /// `None` on the first visit.
    pub changed: Option<&'a [u32]>,
}

#[derive(Debug, Default)]
pub(crate) struct Solver<L: Lattice, M: Monitor = ()> {
    pub monitor: M,
    lattice: L,
    frames: Frames<L::Value>,
    worklist: Worklist,
    budget: RunBudget,
    changed: Vec<u32>,
}

impl<L: Lattice, M: Monitor> Solver<L, M> {
    /// Forgets the last run, and gives the entry node its frame.
    pub fn start(
        &mut self,
        lattice: L,
        node_count: usize,
        entry: FrameRef<'_, L::Value>,
        order: Order<'_>,
        limit: RunLimit,
    ) -> Result<(), Halt> {
        self.lattice = lattice;
        self.budget = RunBudget::new(limit);
        self.frames.reset(node_count, entry.locals.len());
        self.worklist.reset(node_count, order);
        self.monitor.start(node_count, entry.locals.len());
        self.seed(NodeId::ENTRY, entry)
    }

    /// As [`Self::start`], with the starts and the order that suit the graph's direction.
    pub fn start_on(
        &mut self,
        lattice: L,
        graph: &FlowGraph<'_>,
        initial: FrameRef<'_, L::Value>,
        limit: RunLimit,
    ) -> Result<(), Halt> {
        self.start(lattice, graph.len(), initial, Order::Ranked(&graph.ranks()), limit)?;
        graph.starts().skip(1).try_for_each(|node| self.seed(node, initial))
    }

    fn seed(&mut self, node: NodeId, frame: FrameRef<'_, L::Value>) -> Result<(), Halt> {
        self.spend_on_values(frame.width())?;
        self.worklist.push(node);
        self.frames.insert(node, frame, &mut self.budget)
    }

    /// Visits pending nodes until there are none.
    pub fn run<A>(&mut self, analysis: &mut A) -> Result<(), A::Error>
    where
        A: Analysis<Lattice = L, Monitor = M>,
    {
        let mut changed = std::mem::take(&mut self.changed);
        while let Some(node) = self.worklist.pop() {
            self.frames.take_changes(node, &mut changed);
            self.spend(1 + changed.len())?;
            let state = &mut self.frames.nodes[node.index()];
            let is_first = state.visits == 0;
            state.visits = state.visits.saturating_add(1);
            self.monitor.begin_visit(node, is_first);
            let outcome =
                analysis.visit(Visit { node, changed: (!is_first).then_some(&changed) }, self);
            self.monitor.end_visit();
            outcome?;
        }
        self.changed = changed;
        Ok(())
    }

    /// Merges a whole frame into `target`'s.
    #[inline]
    pub fn send(&mut self, target: NodeId, frame: FrameRef<'_, L::Value>) -> Result<(), Halt> {
        let lattice = self.lattice;
        self.send_with(target, frame, |old, new| lattice.join(old, new))
    }

    /// As [`Self::send`], for a join that needs more context than a [`Lattice`] can hold.
    #[inline]
    pub fn send_with(
        &mut self,
        target: NodeId,
        frame: FrameRef<'_, L::Value>,
        mut join: impl FnMut(L::Value, L::Value) -> L::Value,
    ) -> Result<(), Halt> {
        let width = frame.width();
        self.spend_on_values(width)?;
        let Some(span) = self.frames.span(target) else {
            self.frames.insert(target, frame, &mut self.budget)?;
            self.monitor.merged(true, width);
            self.schedule(target);
            return Ok(());
        };
        if span.len() != width {
            return Err(UNEQUAL_STACKS.into());
        }
        self.monitor.merged(false, width);
        self.join_slice(target, span.start, 0, frame.locals, &mut join)?;
        self.join_slice(target, span.start, frame.locals.len(), frame.stack, &mut join)
    }

    /// Joins single slots into the frame of a node that has one. The caller pays for it.
    #[inline]
    pub fn join_slots(&mut self, node: NodeId, values: &[(u32, L::Value)]) -> Result<(), Halt> {
        let Some(span) = self.frames.span(node) else { return Ok(()) };
        let lattice = self.lattice;
        let mut join = |old, new| lattice.join(old, new);
        values.iter().try_for_each(|&(slot, value)| {
            self.join_slot(node, span.start, slot as usize, value, &mut join)
        })
    }

    /// Joins locals alone into the frame of a node that has one.
    pub fn join_locals(&mut self, node: NodeId, locals: &[L::Value]) -> Result<(), Halt> {
        let lattice = self.lattice;
        self.join_locals_with(node, 0, locals, |old, new| lattice.join(old, new))
    }

    /// As [`Self::join_locals`], for the locals from `first_slot` on and with the caller's join.
    pub fn join_locals_with(
        &mut self,
        node: NodeId,
        first_slot: usize,
        locals: &[L::Value],
        mut join: impl FnMut(L::Value, L::Value) -> L::Value,
    ) -> Result<(), Halt> {
        self.spend_on_values(locals.len())?;
        let Some(span) = self.frames.span(node) else { return Ok(()) };
        self.join_slice(node, span.start, first_slot, locals, &mut join)
    }

    #[inline]
    fn join_slice(
        &mut self,
        node: NodeId,
        start: usize,
        first_slot: usize,
        values: &[L::Value],
        join: &mut impl FnMut(L::Value, L::Value) -> L::Value,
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
                slots.zip(chunk).try_for_each(|(slot, &value)| {
                    self.join_slot(node, start, slot, value, join)
                })?;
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
        join: &mut impl FnMut(L::Value, L::Value) -> L::Value,
    ) -> Result<(), Halt> {
        let stored = &mut self.frames.values[start + slot];
        let joined = join(*stored, value);
        if joined == *stored {
            return Ok(());
        }
        *stored = joined;
        // Until a node's first visit, which reads its whole frame, it is pending anyway.
        if self.visits(node) > 0 {
            self.frames.note_change(node, slot, &mut self.budget)?;
            self.monitor.changed(node, slot, joined == L::TOP);
            self.schedule(node);
        }
        Ok(())
    }

    /// Has `node` visited again, for a reason that lies outside its frame.
    #[inline]
    pub fn schedule(&mut self, node: NodeId) {
        if self.worklist.push(node) {
            self.monitor.scheduled(node, self.frames.nodes[node.index()].visits > 0);
        }
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<(), Halt> {
        self.budget.spend(work)
    }

    /// Charges for copying or comparing `count` values in bulk.
    #[inline]
    pub fn spend_on_values(&mut self, count: usize) -> Result<(), Halt> {
        self.spend(1 + count * size_of::<L::Value>() / 32)
    }

    /// Charges for memory that the analysis keeps beside the frames.
    pub fn hold(&mut self, bytes: usize) -> Result<(), Halt> {
        self.budget.hold(bytes)
    }

    /// The highest stack in any frame so far.
    pub fn highest_stack(&self) -> usize {
        self.frames.highest_stack
    }

    pub fn is_idle(&self) -> bool {
        self.worklist.is_empty()
    }

    pub fn work_done(&self) -> u64 {
        self.budget.work_done()
    }

    /// What the last run has used.
    pub fn budget(&self) -> &RunBudget {
        &self.budget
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
}
