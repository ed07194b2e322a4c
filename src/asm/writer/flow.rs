//! The typed analysis over a graph of blocks.
//!
//! A handler receives the locals from both the start and the end of each block that it covers,
//! which is sound when, as in ASM's writer, every store ends its block.

use crate::asm::Until;
use crate::asm::lattice::block_effect::{BlockEffect, BlockEffects, Transfer, substitute};
use crate::asm::lattice::type_table::TypeTable;
use crate::asm::lattice::typed::{Element, Type, TypedLattice};
use crate::asm::recorder::{CountingSolver, Recorder};
use crate::cfg::{Blocks, Edge, NodeId};
use crate::classfile::{Body, InvalidCode, Pool};
use crate::dataflow::{Analysis, FrameRef, Halt, Visit};

/// What a [`TypedFlow`] keeps from one run to the next.
#[derive(Debug, Default)]
pub(crate) struct TypedScratch {
    pub effects: BlockEffects,
    by_block: Vec<Option<BlockEffect>>,
    /// By block, as of its first visit.
    is_simple: Vec<bool>,
    buffers: Buffers,
}

#[derive(Debug, Default)]
struct Buffers {
    input_locals: Vec<Type>,
    locals: Vec<Type>,
    stack: Vec<Type>,
    to_successors: Vec<(u32, Type)>,
    to_handlers: Vec<(u32, Type)>,
    /// The current block's writes by slot. All default between visits.
    written: Vec<Type>,
}

impl TypedScratch {
    /// The blocks that have passed on a frame, with their effects.
    pub fn summarized(&self) -> impl Iterator<Item = (NodeId, &BlockEffect)> {
        let blocks = self.by_block.iter().enumerate();
        blocks.filter_map(|(index, effect)| Some((NodeId::new(index), effect.as_ref()?)))
    }

    /// Forgets the last method.
    pub fn reset(&mut self, blocks: usize, locals: usize) {
        self.effects.reset(locals);
        self.by_block.clear();
        self.by_block.resize(blocks, None);
        self.is_simple.clear();
        self.is_simple.resize(blocks, false);
        if self.buffers.written.len() < locals {
            self.buffers.written.resize(locals, Type::default());
        }
    }
}

pub(crate) struct TypedFlow<'a, 'class> {
    pub body: &'a Body,
    pub pool: &'a Pool<'a>,
    pub blocks: &'a Blocks,
    pub types: &'a mut TypeTable<'class>,
    pub scratch: &'a mut TypedScratch,
    /// Whether repeated visits pass on only the slots that changed.
    pub sparse: bool,
    pub until: Until,
}

impl TypedFlow<'_, '_> {
    pub fn effect(&mut self, block: NodeId) -> Result<BlockEffect, InvalidCode> {
        let known = &mut self.scratch.by_block[block.index()];
        if let Some(effect) = known {
            return Ok(effect.clone());
        }
        let range = self.blocks.range(block);
        let effect = self.scratch.effects.summarize(self.body, range, self.pool, self.types)?;
        Ok(known.insert(effect).clone())
    }
}

impl Analysis for TypedFlow<'_, '_> {
    type Lattice = TypedLattice;
    type Monitor = Recorder;
    type Error = Halt;

    fn visit(
        &mut self,
        visit: Visit<'_>,
        solver: &mut CountingSolver<TypedLattice>,
    ) -> Result<(), Halt> {
        let block = visit.node;
        let edges = self.blocks.graph.known_successors(block).ok_or(Halt::OutOfBudget)?;
        if edges.is_empty() {
            return Ok(());
        }
        if self.until.is_reached_by(solver.monitor.tally.later_arrivals) {
            return Err(Halt::OutOfBudget);
        }
        if let Some(changed) = visit.changed.filter(|it| self.sparse && it.len() <= FEW)
            && let Some(effect) = &self.scratch.by_block[block.index()]
            && self.scratch.is_simple[block.index()]
        {
            return pass_on(changed, (block, edges), (effect, &self.scratch.effects), solver);
        }
        let effect = self.effect(block)?;
        if visit.changed.is_none() {
            self.scratch.is_simple[block.index()] =
                is_simple((block, edges), &effect, &self.scratch.effects);
        }
        let TypedScratch { effects, buffers, .. } = &mut *self.scratch;
        let transfer = Transfer { effect: &effect, effects, body: self.body, types: self.types };
        let input = solver.frame(block);
        let (width, kept) = (input.width(), transfer.kept_words(input)?);
        let mut exit = BlockExit { block, width, kept, transfer, buffers, solver };

        if edges.iter().any(|edge| edge.target == block) {
            // The block's input can change between one edge and the next.
            return edges.iter().try_for_each(|edge| match edge.target == block {
                true => exit.send_to_itself(edge),
                false => exit.send_whole(std::slice::from_ref(edge)),
            });
        }
        match visit.changed {
            Some(changed) if self.sparse && !exit.transfer.constructs_inputs() => {
                exit.send_changes(edges, changed)
            }
            _ => exit.send_whole(edges),
        }
    }
}

/// So many changes, or writes of a block, are quicker to search than to index.
const FEW: usize = 4;

/// Whether [`pass_on`] can stand for the block: it has only plain edges to other blocks, constructs
/// nothing, and at most copies a few of its inputs to locals.
fn is_simple((block, edges): (NodeId, &[Edge]), effect: &BlockEffect, all: &BlockEffects) -> bool {
    edges.iter().all(|edge| edge.handler.is_none() && edge.target != block)
        && all.constructed(effect).is_empty()
        && all.writes(effect).len() <= 2 * FEW
        && !all.pushes(effect).iter().any(|value| value.is_input())
}

/// Nearly all visits of a method that explodes carry a change or two through a simple block.
#[inline]
fn pass_on(
    changed: &[u32],
    (block, edges): (NodeId, &[Edge]),
    (effect, all): (&BlockEffect, &BlockEffects),
    solver: &mut CountingSolver<TypedLattice>,
) -> Result<(), Halt> {
    let (input, writes) = (solver.frame(block), all.writes(effect));
    let (mut changes, mut count) = ([(0, Type::default()); 3 * FEW], 0);
    let mut add = |change| {
        changes[count] = change;
        count += 1;
    };
    let first_popped = (input.width() as u32).saturating_sub(effect.popped);
    for &slot in changed {
        if slot < first_popped && !writes.iter().any(|&(written, _)| written == slot) {
            add((slot, input.at(slot as usize)));
        }
    }
    for &(slot, value) in writes {
        let source = match value.element() {
            Element::InputLocal(source) => source,
            Element::InputStack(depth) => input.width() as u32 - depth,
            _ => continue,
        };
        if changed.contains(&source) {
            add((slot, substitute(value, input)));
        }
    }
    solver.spend(writes.len())?;
    edges.iter().try_for_each(|edge| solver.send_changes(edge.target, &changes[..count]))
}

/// The ways of passing on one block's output.
struct BlockExit<'a, 'class> {
    block: NodeId,
    /// Of its input.
    width: usize,
    /// Words of the input stack that the block leaves in place.
    kept: usize,
    transfer: Transfer<'a, 'class>,
    buffers: &'a mut Buffers,
    solver: &'a mut CountingSolver<TypedLattice>,
}

impl BlockExit<'_, '_> {
    fn caught(&mut self, edge: &Edge) -> Result<Option<Type>, InvalidCode> {
        let Transfer { body, types, .. } = &mut self.transfer;
        edge.handler
            .map(|entry| types.of_catch(body.handlers[usize::from(entry)].catch_type))
            .transpose()
    }

    fn send_whole(&mut self, edges: &[Edge]) -> Result<(), Halt> {
        self.solver.spend(self.transfer.cost(self.width))?;
        self.solver.spend_on_values(self.width)?;
        let input = self.solver.frame(self.block);
        self.transfer.apply(input, &mut self.buffers.locals, &mut self.buffers.stack)?;
        if edges.iter().any(|edge| edge.handler.is_some()) {
            input.locals.clone_into(&mut self.buffers.input_locals);
        }
        for edge in edges {
            let caught = self.caught(edge)?;
            let Buffers { locals, stack, input_locals, .. } = &*self.buffers;
            match caught {
                None => self.solver.send(edge.target, FrameRef { locals, stack })?,
                Some(exception) => {
                    self.solver.send(edge.target, FrameRef { locals, stack: &[exception] })?;
                    self.solver.join_locals(edge.target, input_locals)?;
                }
            }
        }
        Ok(())
    }

    fn send_changes(&mut self, edges: &[Edge], changed: &[u32]) -> Result<(), Halt> {
        self.solver.spend(self.transfer.cost(changed.len()))?;
        let input = self.solver.frame(self.block);
        let Transfer { effects, effect, body, .. } = self.transfer;
        let (writes, pushes) = (effects.writes(effect), effects.pushes(effect));
        let Buffers { to_successors, to_handlers, written, .. } = &mut *self.buffers;
        let first_push = input.locals.len() + self.kept;

        to_successors.clear();
        for &(slot, value) in writes {
            written[slot as usize] = value;
            if value.is_input() {
                to_successors.push((slot, self.transfer.resolve(value, input)));
            }
        }
        for &slot in changed {
            let passes_through = match slot as usize {
                local if local < input.locals.len() => written[local] == Type::default(),
                word => word < first_push,
            };
            if passes_through {
                to_successors.push((slot, self.transfer.resolve(input.at(slot as usize), input)));
            }
        }
        writes.iter().for_each(|&(slot, _)| written[slot as usize] = Type::default());
        for (index, &value) in pushes.iter().enumerate().filter(|(_, value)| value.is_input()) {
            to_successors.push(((first_push + index) as u32, self.transfer.resolve(value, input)));
        }

        if !body.handlers.is_empty() {
            let before = changed.iter().map(|&slot| (slot, input.at(slot as usize)));
            let both = to_successors.iter().copied().chain(before);
            to_handlers.clear();
            to_handlers.extend(both.filter(|&(slot, _)| (slot as usize) < input.locals.len()));
        }
        edges.iter().try_for_each(|edge| {
            let changes = if edge.handler.is_some() { &*to_handlers } else { &*to_successors };
            self.solver.send_changes(edge.target, changes)
        })
    }

    /// ASM merges a block into itself without a copy, so a slot can see what the merge has just
    /// done to the slots before it. That saves trips round the loop, and shows in the counts.
    fn send_to_itself(&mut self, edge: &Edge) -> Result<(), Halt> {
        let caught = self.caught(edge)?;
        self.solver.spend(self.transfer.cost(self.width))?;
        let Transfer { effects, effect, .. } = self.transfer;
        let (writes, pushes) = (effects.writes(effect), effects.pushes(effect));
        let written = &mut self.buffers.written;
        writes.iter().for_each(|&(slot, value)| written[slot as usize] = value);
        let height = if caught.is_some() { 1 } else { self.kept + pushes.len() };
        let sent = self.solver.send_in_place(self.block, height, |frame, slot| {
            let value = match (slot.checked_sub(frame.locals.len()), caught) {
                (None, _) if written[slot] != Type::default() => written[slot],
                (Some(_), Some(exception)) => exception,
                (Some(word), None) if word >= self.kept => pushes[word - self.kept],
                _ => frame.at(slot),
            };
            self.transfer.resolve(value, frame)
        });
        writes.iter().for_each(|&(slot, _)| written[slot as usize] = Type::default());
        sent
    }
}
