//! The fixpoint in ASM's order, a segment at a time, counting what ASM does node by node.
//!
//! After a visit, the frame of each node inside a segment follows from the frame at its start. So
//! the next visit's work follows from the sets that have grown since, and from where each is killed.

use std::ops::Range;

use super::bits::{self, Word};
use super::counts::{SMALL_SET, SourceCounts};
use super::transfer::{Producer, Transfers};
use crate::asm::analyzer::Segments;
use crate::asm::nodes::DecodedMethod;
use crate::asm::recorder::Recorder;
use crate::asm::version::HandlerFrames;
use crate::asm::work::Work;
use crate::cfg::NodeId;
use crate::dataflow::{Halt, Monitor, RunBudget};

/// Words that are copied or compared for one unit of the budget.
const WORDS_PER_UNIT: usize = 8;

/// The elements that ASM walks in a set of this size.
fn hashed(size: u64) -> u64 {
    if size > SMALL_SET { size } else { 0 }
}

/// The elements that ASM walks in a slot's set.
fn hashed_in(row: &[Word], range: &Range<u32>) -> u64 {
    if range.len() as u64 > SMALL_SET { hashed(bits::count(row, range)) } else { 0 }
}

/// The sum of [`hashed`] over a frame's slots.
#[derive(Debug, Clone, Copy, Default)]
struct Elements {
    locals: u64,
    stack: u64,
}

#[derive(Debug, Clone, Copy, Default)]
struct State {
    is_reached: bool,
    is_pending: bool,
    visits: u32,
    /// As they were at the last visit.
    elements: Elements,
}

#[derive(Debug, Clone, Default)]
struct Frame {
    row: Vec<Word>,
    elements: Elements,
}

pub(super) struct Replay<'a, 'class> {
    recorder: &'a mut Recorder,
    compared: u64,
    copied: u64,
    decoded: DecodedMethod<'a, 'class>,
    segments: &'a Segments,
    transfers: &'a Transfers,
    budget: &'a mut RunBudget,
    states: Vec<State>,
    /// The frame at the start of each segment, as one row of bits each.
    frames: Vec<Word>,
    /// Those frames as they were when each segment was last visited.
    visited: Vec<Word>,
    pending: Vec<NodeId>,
    /// The producers that the present segment's frame has gained since its last visit.
    gained: Vec<Word>,
    /// The producers that are new to the frame that is being merged into.
    arriving: Vec<Word>,
    /// For each large slot that has gained any, the sizes of its set.
    growth: Vec<Option<(u64, u64)>>,
    grown: Vec<u32>,
}

impl<'a, 'class> Replay<'a, 'class> {
    pub fn new(
        decoded: DecodedMethod<'a, 'class>,
        segments: &'a Segments,
        transfers: &'a Transfers,
        recorder: &'a mut Recorder,
        budget: &'a mut RunBudget,
    ) -> Result<Self, Halt> {
        let words = segments.graph.len() * transfers.entry.len();
        budget.hold(2 * words * size_of::<Word>())?;
        budget.spend(2 * words / WORDS_PER_UNIT)?;
        recorder.start(segments.graph.len(), decoded.body.max_locals.into());
        Ok(Self {
            recorder,
            compared: 0,
            copied: 0,
            decoded,
            segments,
            transfers,
            budget,
            states: vec![State::default(); segments.graph.len()],
            frames: vec![0; words],
            visited: vec![0; words],
            pending: Vec::new(),
            gained: vec![0; transfers.entry.len()],
            arriving: vec![0; transfers.entry.len()],
            growth: vec![None; transfers.ranges.len()],
            grown: Vec::new(),
        })
    }

    pub fn counts(&self) -> SourceCounts {
        let Work { merges, slots } = self.recorder.tally.later_arrivals;
        SourceCounts { merges, slots, compared: self.compared, copied: self.copied, exact: false }
    }

    pub fn visits(&self) -> Vec<u32> {
        self.states.iter().map(|state| state.visits).collect()
    }

    /// The counts stay valid after an error.
    pub fn run(&mut self) -> Result<(), Halt> {
        let mut after = Frame { row: self.transfers.entry.clone(), ..Frame::default() };
        let mut thrown = after.row.clone();
        self.send(NodeId::ENTRY, &after.row, 0, 0)?;
        while let Some(segment) = self.pending.pop() {
            let state = &mut self.states[segment.index()];
            (state.is_pending, state.visits) = (false, state.visits.saturating_add(1));
            let is_first = state.visits == 1;
            self.recorder.begin_visit(segment, is_first);
            let outcome = self.visit(segment, is_first, &mut after, &mut thrown);
            self.recorder.end_visit();
            outcome?;
        }
        Ok(())
    }

    fn row(&self, segment: NodeId) -> Range<usize> {
        let words = self.transfers.entry.len();
        segment.index() * words..(segment.index() + 1) * words
    }

    fn visit(
        &mut self,
        segment: NodeId,
        is_first: bool,
        after: &mut Frame,
        thrown: &mut [Word],
    ) -> Result<(), Halt> {
        let Self { decoded, segments, transfers, .. } = *self;
        let (transfer, nodes) = (&transfers.segments[segment.index()], &segments[segment].nodes);
        self.take_growth(segment)?;
        let nodes_visited = if is_first { nodes.len() as u64 } else { self.merge_inside(segment) };
        let gets_through = nodes_visited == nodes.len() as u64;
        let is_idle = segments[segment].instructions.is_empty();
        let keeps_last = decoded.behaviour.handler_frames == HandlerFrames::BeforeAndLastExecuted;
        let (row, before) = (self.row(segment), self.states[segment.index()].elements);
        if !(is_idle && keeps_last) {
            self.execute(segment, after)?;
        }

        let (locals, words) = (u64::from(decoded.body.max_locals), transfers.local_words);
        for edge in segments.graph.successors(segment) {
            let Some(handler) = edge.handler else {
                if is_idle {
                    thrown.copy_from_slice(&self.visited[row.clone()]);
                    self.send(
                        edge.target,
                        thrown,
                        before.locals + before.stack,
                        transfer.exit_width,
                    )?;
                } else if gets_through {
                    let elements = after.elements.locals + after.elements.stack;
                    self.send(edge.target, &after.row, elements, transfer.exit_width)?;
                }
                continue;
            };
            thrown[words..].fill(0);
            bits::insert(thrown, transfers.bit(transfers.exceptions[usize::from(handler)]));
            thrown[..words].copy_from_slice(&self.visited[row.clone()][..words]);
            self.send(edge.target, thrown, before.locals, locals + 1)?;
            if decoded.frames_to_handlers() == 2 {
                thrown[..words].copy_from_slice(&after.row[..words]);
                self.send(edge.target, thrown, after.elements.locals, locals + 1)?;
            }
            // A segment of several nodes writes no local, so its later nodes do not change the
            // handler's frame.
            let merges = (nodes_visited - 1) * decoded.frames_to_handlers();
            self.recorder.tally.later_arrivals += Work { merges, slots: merges * (locals + 1) };
            self.compared += merges * before.locals;
        }
        Ok(())
    }

    /// Finds the sets that have grown since the segment's last visit.
    fn take_growth(&mut self, segment: NodeId) -> Result<(), Halt> {
        let (row, transfers) = (self.row(segment), self.transfers);
        let (new, old) = (&self.frames[row.clone()], &mut self.visited[row]);
        self.grown.drain(..).for_each(|slot| self.growth[slot as usize] = None);
        let elements = &mut self.states[segment.index()].elements;
        bits::subtract(&mut self.gained, new, old);
        for slot in transfers.slots_in(&self.gained, &transfers.large) {
            let range = &transfers.ranges[slot as usize];
            let sizes = (bits::count(old, range), bits::count(new, range));
            let is_local = slot < self.decoded.body.max_locals.into();
            *(if is_local { &mut elements.locals } else { &mut elements.stack }) +=
                hashed(sizes.1) - hashed(sizes.0);
            self.growth[slot as usize] = Some(sizes);
            self.grown.push(slot);
        }
        old.copy_from_slice(new);
        self.budget.spend(2 + self.grown.len() + 2 * new.len() / WORDS_PER_UNIT)
    }

    /// Counts the merges from one node of the segment to the next, and returns how many nodes ASM
    /// visits: it stops at the one that kills the last of the sets that grew.
    fn merge_inside(&mut self, segment: NodeId) -> u64 {
        let (transfers, nodes) = (self.transfers, &self.segments[segment].nodes);
        let kills = &transfers.kills[transfers.segments[segment.index()].kills.clone()];
        let mut last_end = None;
        for kill in kills {
            let range = &transfers.ranges[kill.slot as usize];
            if bits::has_any(&self.gained, range) {
                bits::clear(&mut self.gained, range);
                last_end = Some(kill.node);
            }
        }
        let stop = last_end.filter(|_| self.gained.iter().all(|&word| word == 0));
        let nodes_visited = stop.map_or(nodes.len() as u32, |node| node + 1);
        let merges = nodes_visited.min(nodes.len() as u32 - 1);

        let copied = |(old, new): (u64, u64)| if new > SMALL_SET { old + new } else { 0 };
        let growths = self.grown.iter().filter_map(|&slot| self.growth[slot as usize]);
        let Elements { locals, stack } = self.states[segment.index()].elements;
        let unchanged = locals + stack - growths.clone().map(|(_, new)| hashed(new)).sum::<u64>();
        let row = &self.visited[self.row(segment)];
        let slots = transfers.slots_before[(nodes.start + merges) as usize];
        self.recorder.tally.later_arrivals += Work { merges: merges.into(), slots };
        self.compared += u64::from(merges) * unchanged;
        self.copied += u64::from(merges) * growths.map(copied).sum::<u64>();
        // From its kill on, a slot holds a single producer or is off the stack.
        for kill in kills.iter().take_while(|kill| kill.node < merges) {
            let spared = u64::from(merges - kill.node);
            match self.growth[kill.slot as usize] {
                Some(sizes) => self.copied -= spared * copied(sizes),
                None if unchanged == 0 => {}
                None => {
                    self.compared -= spared * hashed_in(row, &transfers.ranges[kill.slot as usize]);
                }
            }
        }
        nodes_visited.into()
    }

    fn execute(&mut self, segment: NodeId, after: &mut Frame) -> Result<(), Halt> {
        let (transfers, locals) = (self.transfers, u32::from(self.decoded.body.max_locals));
        let transfer = &transfers.segments[segment.index()];
        after.row.copy_from_slice(&self.visited[self.row(segment)]);
        after.elements = self.states[segment.index()].elements;
        let kill = |after: &mut Frame, slot: u32| {
            let (range, Elements { locals: in_locals, stack }) =
                (&transfers.ranges[slot as usize], &mut after.elements);
            *(if slot < locals { in_locals } else { stack }) -= hashed_in(&after.row, range);
            bits::clear(&mut after.row, range);
        };
        transfers.kills[transfer.kills.clone()].iter().for_each(|found| kill(after, found.slot));
        for &producer in &transfers.generated[transfer.generated.clone()] {
            bits::insert(&mut after.row, transfers.bit(producer));
        }
        if let Some(slot) = transfer.splits
            && bits::is_subset(&after.row, &transfers.wide, &transfers.ranges[slot as usize])
        {
            kill(after, slot);
            bits::insert(&mut after.row, transfers.bit(Producer::unset(slot)));
        }
        let steps = transfer.kills.len() + transfer.generated.len();
        self.budget.spend(1 + steps + 2 * after.row.len() / WORDS_PER_UNIT)
    }

    /// Merges a frame of `width` slots, whose large sets hold `elements`, into that of `target`.
    fn send(
        &mut self,
        target: NodeId,
        new: &[Word],
        elements: u64,
        width: u64,
    ) -> Result<(), Halt> {
        let (row, transfers) = (self.row(target), self.transfers);
        let (old, state) = (&mut self.frames[row], &mut self.states[target.index()]);
        let (is_changed, mut steps) = (bits::subtract(&mut self.arriving, new, old), 1);
        let was_reached = std::mem::replace(&mut state.is_reached, true);
        if was_reached {
            self.recorder.tally.later_arrivals += Work { merges: 1, slots: width };
            self.compared += elements;
            for slot in transfers.slots_in(&self.arriving, &transfers.large) {
                let range = &transfers.ranges[slot as usize];
                let arriving = bits::count(new, range);
                self.compared -= hashed(arriving);
                if bits::count_union(new, old, range) > SMALL_SET {
                    self.copied += bits::count(old, range) + arriving;
                }
                steps += 2;
            }
        }
        if self.recorder.trace.is_some() && state.visits > 0 {
            for slot in transfers.slots_in(&self.arriving, &self.arriving) {
                let unset = transfers.ranges[slot as usize].start;
                let becomes_unset = slot < self.decoded.body.max_locals.into()
                    && bits::has_any(&self.arriving, &(unset..unset + 1));
                self.recorder.changed(target, slot as usize, becomes_unset);
                steps += 2;
            }
        }
        if is_changed || !was_reached {
            old.iter_mut().zip(new).for_each(|(old, new)| *old |= new);
            if !std::mem::replace(&mut state.is_pending, true) {
                self.pending.push(target);
                self.recorder.scheduled(target, state.visits > 0);
            }
        }
        self.budget.spend(steps + 3 * new.len() / WORDS_PER_UNIT)
    }
}
