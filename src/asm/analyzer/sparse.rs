//! The fast path of the analyzer: a frame for each segment, and no execution after the first visit.
//!
//! In this lattice a slot can only change to unset. Valid code never reads such a local, so on a
//! repeated visit the change just passes down the segment until a store overwrites it. ASM visits the
//! nodes up to the store that overwrites the last changed local; if one survives, it visits them
//! all and goes on to the successors. Either way the merges can be counted without doing them.

use std::ops::Range;

use super::segments::{Segment, Segments};
use super::steps::{LastStep, RUNS_OFF_THE_END, Steps, handler_frame};
use crate::asm::lattice::basic::{Basic, BasicFrame, BasicLattice};
use crate::asm::nodes::DecodedMethod;
use crate::asm::recorder::{CountingSolver, Recorder};
use crate::asm::work::Work;
use crate::cfg::{Edge, NodeId};
use crate::classfile::{Action, InsnId};
use crate::dataflow::{Analysis, Halt, Visit};

/// Why the fast path ends early.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Interrupt {
    Halt(Halt),
    /// It met something that it cannot count exactly, so the plain run must start over.
    NeedsPlainRun,
}

impl<Cause: Into<Halt>> From<Cause> for Interrupt {
    fn from(cause: Cause) -> Self {
        Self::Halt(cause.into())
    }
}

/// A read or write of a local within a segment.
#[derive(Debug, Clone, Copy)]
pub(super) struct Access {
    slot: u16,
    is_read: bool,
    instruction: InsnId,
    /// The instruction's position in ASM's list.
    pub node: u32,
    /// How many visits of the segment ended with this instruction.
    pub stops: u32,
    /// The slots of the frames after the segment's first, up to the one that follows this instruction.
    slots_so_far: u64,
}

const NO_SUMMARY: u32 = u32::MAX;

/// All that a repeated visit needs to know about a segment.
#[derive(Debug)]
struct SegmentSummary {
    accesses: Range<u32>,
    /// The merges between the segment's own nodes.
    inside: Work,
    unsets_halves: bool,
}

#[derive(Debug, Default)]
pub(super) struct SparseScratch {
    accesses: Vec<Access>,
    summaries: Vec<SegmentSummary>,
    /// By segment: an index into `summaries`, or [`NO_SUMMARY`].
    summary_of: Vec<u32>,
    summary_frame: BasicFrame,
    before: Vec<Basic>,
    /// By slot. All false between visits.
    is_changed: Vec<bool>,
    changes: Vec<(u32, Basic)>,
}

impl SparseScratch {
    pub fn reset(&mut self, segments: usize, locals: usize) {
        self.accesses.clear();
        self.summaries.clear();
        self.summary_of.clear();
        self.summary_of.resize(segments, NO_SUMMARY);
        self.is_changed.clear();
        self.is_changed.resize(locals, false);
    }

    /// The accesses of a segment that was visited again, in order.
    pub fn accesses_of(&self, segment: NodeId) -> &[Access] {
        self.summary_of
            .get(segment.index())
            .and_then(|&index| self.summaries.get(index as usize))
            .map_or(&[], |summary| {
                &self.accesses[summary.accesses.start as usize..summary.accesses.end as usize]
            })
    }
}

pub(super) struct SparseRun<'a, 'class> {
    pub decoded: DecodedMethod<'a, 'class>,
    pub segments: &'a Segments,
    pub scratch: &'a mut SparseScratch,
    pub frame: &'a mut BasicFrame,
    pub steps: &'a mut Steps,
    /// Whether `steps` must be exact, which takes some execution on repeated visits too.
    pub metered: bool,
}

impl Analysis for SparseRun<'_, '_> {
    type Lattice = BasicLattice;
    type Monitor = Recorder;
    type Error = Interrupt;

    fn visit(
        &mut self,
        visit: Visit<'_>,
        solver: &mut CountingSolver<BasicLattice>,
    ) -> Result<(), Interrupt> {
        if visit.node == self.segments.past_the_end() {
            return Err(RUNS_OFF_THE_END.into());
        }
        let edges = self.segments.graph.known_successors(visit.node).ok_or(Halt::OutOfBudget)?;
        let edges = self.count_idle_handlers(visit.node, edges, solver)?;
        match visit.changed {
            None => self.first_visit(visit.node, edges, solver),
            Some(changed) => self.repeat_visit(visit.node, changed, edges, solver),
        }
    }
}

impl SparseRun<'_, '_> {
    /// A [`Segment`] of several nodes changes no handler's frame, and no visit ends inside it if it
    /// has handlers. Counts its merges into them, and returns the other edges.
    #[inline]
    fn count_idle_handlers<'e>(
        &self,
        segment: NodeId,
        edges: &'e [Edge],
        solver: &mut CountingSolver<BasicLattice>,
    ) -> Result<&'e [Edge], Halt> {
        let nodes = self.segments[segment].nodes.len();
        if self.decoded.body.handlers.is_empty() || nodes == 1 {
            return Ok(edges);
        }
        let (onward, handlers) =
            edges.split_at(edges.partition_point(|edge| edge.handler.is_none()));
        let merges = (nodes * handlers.len()) as u64 * self.decoded.frames_to_handlers();
        let slots = merges * (u64::from(self.decoded.body.max_locals) + 1);
        solver.monitor.tally.later_arrivals += Work { merges, slots };
        Ok(onward)
    }

    fn first_visit(
        &mut self,
        segment: NodeId,
        edges: &[Edge],
        solver: &mut CountingSolver<BasicLattice>,
    ) -> Result<(), Interrupt> {
        let Segment { nodes, instructions } = &self.segments[segment];
        let body = self.decoded.body;
        self.frame.set_to(solver.frame(segment));
        solver.spend_on_values(self.frame.view().width())?;
        if edges.last().is_some_and(|edge| edge.handler.is_some()) {
            self.scratch.before.clone_from(&self.frame.locals);
        }
        let halves_before = self.steps.halves_unset;
        self.steps.last.halves_unset = 0;
        // A segment that still has handlers here is a single node, so its frames before and after can
        // only differ in the slots that this one instruction writes.
        let mut written = 0..0;
        for id in (instructions.start.0..instructions.end.0).map(InsnId) {
            self.steps
                .execute(self.frame, id, body, |slot| written = slot.saturating_sub(1)..slot + 2)?;
        }
        solver.monitor.tally.first_arrivals.merges += nodes.len() as u64 - 1;
        self.note_last_step(
            segment,
            instructions.clone(),
            solver.monitor.tally.later_arrivals.slots,
        );
        // A store also unsets the other half of a long or a double. Whether it does depends on
        // types that a later frame may have lost, so the summary must be made now.
        if self.steps.halves_unset > halves_before {
            self.summarize(segment, solver)?;
        }

        let writes = &mut self.scratch.changes;
        writes.clear();
        writes
            .extend(written.filter_map(|slot| Some((slot as u32, *self.frame.locals.get(slot)?))));
        for edge in edges {
            if edge.handler.is_none() {
                solver.send(edge.target, self.frame.view())?;
                continue;
            }
            solver.send(edge.target, handler_frame(&self.scratch.before, self.decoded.body)?)?;
            if self.decoded.merges_handlers_twice() {
                solver.send_changes(edge.target, writes)?;
            }
        }
        Ok(())
    }

    /// Executes the segment once more, to list its accesses. Few segments are ever visited again
    /// and need that.
    #[cold]
    fn summarize(
        &mut self,
        segment: NodeId,
        solver: &mut CountingSolver<BasicLattice>,
    ) -> Result<(), Interrupt> {
        let frame = &mut self.scratch.summary_frame;
        frame.set_to(solver.frame(segment));
        solver.spend_on_values(frame.view().width())?;
        let DecodedMethod { body, nodes, .. } = self.decoded;
        let Segment { nodes: positions, instructions } = &self.segments[segment];
        let accesses = &mut self.scratch.accesses;
        let first_access = accesses.len() as u32;
        let mut steps = Steps::default();
        let locals = frame.locals.len() as u64;

        let later = (instructions.start.0..instructions.end.0)
            .skip(1)
            .map(|id| nodes.before(InsnId(id)) + 1);
        // The first instruction's label may belong to a segment of its own, so count back from the
        // end.
        let mut node = positions.end - 1 - later.sum::<u32>();
        let mut width = locals + frame.stack.len() as u64;
        let mut slots = u64::from(node - positions.start) * width;
        for id in (instructions.start.0..instructions.end.0).map(InsnId) {
            let instruction = &body[id];
            let own_accesses = accesses.len();
            let mut note = |slot: usize, is_read| {
                accesses.push(Access {
                    slot: slot as u16,
                    is_read,
                    instruction: id,
                    node,
                    stops: 0,
                    slots_so_far: 0,
                });
            };
            if instruction.action == Action::Load {
                note(instruction.slot(), true);
            }
            // The first visit got through, so this fails only on reading a slot that has changed.
            steps
                .execute(frame, id, body, |slot| note(slot, false))
                .map_err(|_| Interrupt::NeedsPlainRun)?;
            width = locals + frame.stack.len() as u64;
            accesses[own_accesses..]
                .iter_mut()
                .for_each(|access| access.slots_so_far = slots + width);
            if id.next() < instructions.end {
                let advance = nodes.before(id.next()) + 1;
                node += advance;
                slots += u64::from(advance) * width;
            }
        }
        self.scratch.summaries.push(SegmentSummary {
            accesses: first_access..accesses.len() as u32,
            inside: Work { merges: positions.len() as u64 - 1, slots },
            unsets_halves: steps.halves_unset > 0,
        });
        self.scratch.summary_of[segment.index()] = self.scratch.summaries.len() as u32 - 1;
        Ok(())
    }

    fn repeat_visit(
        &mut self,
        segment: NodeId,
        changed: &[u32],
        edges: &[Edge],
        solver: &mut CountingSolver<BasicLattice>,
    ) -> Result<(), Interrupt> {
        if self.scratch.summary_of[segment.index()] == NO_SUMMARY {
            self.summarize(segment, solver)?;
        }
        let SparseScratch { accesses, summary_of, summaries, is_changed, changes, .. } =
            &mut *self.scratch;
        let summary = &summaries[summary_of[segment.index()] as usize];
        let accesses =
            &mut accesses[summary.accesses.start as usize..summary.accesses.end as usize];
        solver.spend(accesses.len() / 2)?;
        for &slot in changed {
            // A stack value that became unset changes what the instructions do with it.
            *is_changed.get_mut(slot as usize).ok_or(Interrupt::NeedsPlainRun)? = true;
        }
        let mut surviving = changed.len();
        let mut stop = None;
        for access in accesses {
            if std::mem::take(&mut is_changed[usize::from(access.slot)]) {
                if access.is_read {
                    return Err(Interrupt::NeedsPlainRun);
                }
                surviving -= 1;
                if surviving == 0 {
                    stop = Some(access);
                    break;
                }
            }
        }

        let Segment { nodes, instructions } = &self.segments[segment];
        let executes = self.metered && summary.unsets_halves;
        if let Some(stop) = stop.filter(|stop| stop.node + 1 < nodes.end) {
            stop.stops += 1;
            let inside =
                Work { merges: u64::from(stop.node + 1 - nodes.start), slots: stop.slots_so_far };
            let executed = instructions.start..stop.instruction.next();
            solver.monitor.tally.later_arrivals += inside;
            return self.track_steps(segment, executed, executes, true, solver);
        }
        solver.monitor.tally.later_arrivals += summary.inside;

        // The changes that survive come first; handlers also get those that the node overwrote.
        changes.clear();
        let survivors =
            changed.iter().filter(|&&slot| std::mem::take(&mut is_changed[slot as usize]));
        changes.extend(survivors.map(|&slot| (slot, Basic::Unset)));
        if edges.last().is_some_and(|edge| edge.handler.is_some()) {
            changes.extend(changed.iter().map(|&slot| (slot, Basic::Unset)));
        }
        self.track_steps(segment, instructions.clone(), executes, false, solver)?;
        let (to_successors, to_handlers) = self.scratch.changes.split_at(surviving);
        for edge in edges {
            solver.send_changes(
                edge.target,
                if edge.handler.is_some() { to_handlers } else { to_successors },
            )?;
            if edge.handler.is_some() && self.decoded.merges_handlers_twice() {
                solver.send_changes(edge.target, &[])?;
            }
        }
        Ok(())
    }

    /// Keeps `steps` exact over a repeated visit that got through `executed`. `stopped` says that
    /// the last of those instructions has already merged into the node after it.
    #[inline]
    fn track_steps(
        &mut self,
        segment: NodeId,
        executed: Range<InsnId>,
        unsets_halves: bool,
        stopped: bool,
        solver: &mut CountingSolver<BasicLattice>,
    ) -> Result<(), Interrupt> {
        if !self.metered {
            return Ok(());
        }
        let mut slots_before = solver.monitor.tally.later_arrivals.slots;
        self.steps.last.halves_unset = 0;
        // Only the last visit's figures are used, and that leaves the worklist empty.
        if unsets_halves || (stopped && solver.is_idle()) {
            self.frame.set_to(solver.frame(segment));
            solver.spend_on_values(self.frame.view().width())?;
            solver.spend(usize::from(executed.end.0 - executed.start.0))?;
            for id in (executed.start.0..executed.end.0).map(InsnId) {
                self.steps.execute(self.frame, id, self.decoded.body, |_| ())?;
            }
            if stopped {
                slots_before -= self.frame.view().width() as u64;
            }
        }
        self.note_last_step(segment, executed, slots_before);
        Ok(())
    }

    fn note_last_step(&mut self, segment: NodeId, executed: Range<InsnId>, slots_before: u64) {
        let instruction = (!executed.is_empty()).then(|| InsnId(executed.end.0 - 1));
        self.steps.last = LastStep { segment, instruction, slots_before, ..self.steps.last };
    }
}
