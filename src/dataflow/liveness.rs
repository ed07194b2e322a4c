//! Which locals hold a value that is still needed at the start of each block.
//!
//! A long or a double is tracked by its first slot.

use super::{Analysis, Direction, FlowGraph, FrameRef, Halt, Lattice, RunBudget, Solver, Visit};
use crate::cfg::{Blocks, NodeId};
use crate::classfile::debug::Scope;
use crate::classfile::{Action, Body};

const WORD_BITS: usize = u64::BITS as usize;

/// Sets of 64 slots, under union.
#[derive(Debug, Clone, Copy, Default)]
struct Union;

impl Lattice for Union {
    type Value = u64;
    const TOP: u64 = u64::MAX;

    fn join_distinct(self, a: u64, b: u64) -> u64 {
        a | b
    }
}

/// Local slots, a bit for each.
#[derive(Debug, Clone, Copy)]
pub(crate) struct SlotSet<'a>(&'a [u64]);

impl SlotSet<'_> {
    pub fn contains(self, slot: usize) -> bool {
        self.0[slot / WORD_BITS] & bit(slot) != 0
    }

    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    pub fn iter(self) -> impl Iterator<Item = usize> {
        let words = self.0.iter().enumerate().filter(|&(_, &word)| word != 0);
        let slots = words.flat_map(|(index, _)| index * WORD_BITS..(index + 1) * WORD_BITS);
        slots.filter(move |&slot| self.contains(slot))
    }
}

fn bit(slot: usize) -> u64 {
    1 << (slot % WORD_BITS)
}

/// A block's frame is two sets: the slots live at its end, then the slots [held](Self::held).
#[derive(Debug)]
pub(crate) struct Liveness {
    solver: Solver<Union>,
    /// The length of one set.
    words: usize,
    live_in: Vec<u64>,
}

impl Liveness {
    /// `blocks` must be cut at the bounds of `scopes`, and `slots` be above every slot.
    pub fn solve(
        body: &Body,
        blocks: &Blocks,
        scopes: impl IntoIterator<Item = Scope>,
        slots: usize,
        budget: &mut RunBudget,
    ) -> Result<Self, Halt> {
        let words = slots.div_ceil(WORD_BITS);
        budget.hold(blocks.len() * words * size_of::<u64>())?;
        let graph = FlowGraph::new(&blocks.graph, Direction::Backward);
        let mut transfer = Transfer {
            body,
            blocks,
            graph: &graph,
            words,
            live_in: vec![0; blocks.len() * words],
            sent: vec![0; 3 * words],
        };
        let mut solver = Solver::default();
        let empty = FrameRef { locals: &transfer.sent[..2 * words], stack: &[] };
        let outcome = solver.start_on(Union, &graph, empty, budget.left()).and_then(|()| {
            for scope in scopes {
                let slot = usize::from(scope.slot);
                let held = [((words + slot / WORD_BITS) as u32, bit(slot))];
                let covered = blocks.block_of(scope.start).0..blocks.block_of(scope.end).0;
                solver.spend(covered.len())?;
                covered
                    .into_iter()
                    .try_for_each(|block| solver.join_slots(NodeId(block), &held))?;
            }
            solver.run(&mut transfer)
        });
        budget.absorb(solver.budget())?;
        outcome.map(|()| Self { solver, words, live_in: transfer.live_in })
    }

    pub fn live_in(&self, block: NodeId) -> SlotSet<'_> {
        SlotSet(&self.live_in[block.index() * self.words..][..self.words])
    }

    /// The slots needed at every point of a block, whatever it stores: those that its handlers
    /// need, since any instruction may throw, and those of variables in scope.
    pub fn held(&self, block: NodeId) -> SlotSet<'_> {
        SlotSet(&self.solver.frame(block).locals[self.words..])
    }
}

struct Transfer<'a> {
    body: &'a Body,
    blocks: &'a Blocks,
    graph: &'a FlowGraph<'a>,
    words: usize,
    live_in: Vec<u64>,
    /// The current block's live slots between two empty sets, so that they can be sent as either
    /// half of a frame.
    sent: Vec<u64>,
}

impl Analysis for Transfer<'_> {
    type Lattice = Union;
    type Monitor = ();
    type Error = Halt;

    fn visit(&mut self, visit: Visit<'_>, solver: &mut Solver<Union>) -> Result<(), Halt> {
        let (block, words) = (visit.node, self.words);
        let instructions = self.body.slice(self.blocks.range(block));
        solver.spend(instructions.len() + words)?;
        let (live_out, held) = solver.frame(block).locals.split_at(words);
        let live = &mut self.sent[words..2 * words];
        live.copy_from_slice(live_out);
        for instruction in instructions.iter().rev().filter(|found| found.slots().is_some()) {
            let slot = instruction.slot();
            match instruction.action {
                Action::Store => live[slot / WORD_BITS] &= !bit(slot),
                _ => live[slot / WORD_BITS] |= bit(slot),
            }
        }
        live.iter_mut().zip(held).for_each(|(live, held)| *live |= held);
        self.live_in[block.index() * words..][..words].copy_from_slice(live);

        self.graph.edges(block).iter().try_for_each(|edge| {
            let start = if edge.handler.is_some() { 0 } else { words };
            let locals = &self.sent[start..start + 2 * words];
            solver.send(edge.target, FrameRef { locals, stack: &[] })
        })
    }
}
