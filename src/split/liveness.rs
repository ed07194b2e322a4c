//! Which slots are live before each instruction of a listing, and the types that they hold there.

use std::ops::Range;
use std::rc::Rc;

use bit_set::BitSet;
use rustc_hash::FxHashMap;

use super::error::Error;
use super::listing::Listing;
use crate::classfile::Action;
use crate::code::{Frame, Type};
use crate::dataflow::RunBudget;
use crate::frames::VerifierTypes;

/// Blocks are cut this short, so that the way from a block's end to any instruction in it is short too.
const MAX_BLOCK: usize = 64;

/// A frame without its dead locals.
#[derive(Debug, Clone, Default)]
pub(super) struct State {
    /// Each with its slot, in order.
    pub locals: Vec<(usize, Type)>,
    pub stack: Vec<Type>,
}

impl State {
    pub fn local(&self, slot: usize) -> Option<Type> {
        let found = self.locals.binary_search_by_key(&slot, |&(slot, _)| slot);
        found.ok().map(|index| self.locals[index].1)
    }

    /// The stack in two: the values in its lowest `floor` words, and the rest.
    pub fn split_stack(&self, floor: usize) -> (&[Type], &[Type]) {
        let mut words = 0;
        let below = self.stack.iter().take_while(|value| {
            words += value.words();
            words <= floor
        });
        self.stack.split_at(below.count())
    }

    pub fn to_frame(&self) -> Frame {
        let (mut locals, mut next) = (Vec::new(), 0);
        for &(slot, value) in &self.locals {
            locals.extend((next..slot).map(|_| Type::Top));
            locals.push(value);
            next = slot + value.words();
        }
        Frame { locals: locals.into(), stack: self.stack.clone() }
    }
}

pub(super) struct Liveness<'l> {
    listing: &'l Listing<'l>,
    /// The first instruction of each block, and lastly the end.
    starts: Vec<usize>,
    /// By block: the blocks of its handlers, and the slots that are live on entry.
    handlers: Vec<Vec<usize>>,
    live: Vec<BitSet>,
    /// Whether slot 0 holds `this` throughout. It then counts as live, since parts are called on it.
    pub keeps_this: bool,
}

impl<'l> Liveness<'l> {
    pub fn of(listing: &'l Listing<'l>, budget: &mut RunBudget) -> Result<Self, Error> {
        let items = &listing.items;
        let is_start = |&index: &usize| {
            index % MAX_BLOCK == 0
                || items[index].sources.is_some()
                || !items[index - 1].instruction.action().is_sequential()
        };
        let bounds = listing.rows.iter().flat_map(|row| [row.range.start, row.range.end]);
        let mut starts: Vec<_> =
            (0..items.len()).filter(is_start).chain(bounds).chain([items.len()]).collect();
        starts.sort_unstable();
        starts.dedup();
        let writes_first = items.iter().any(|item| {
            item.instruction.action().writes_local()
                && item.instruction.slots().is_some_and(|slots| slots.start == 0)
        });
        let (blocks, words) = (starts.len() - 1, listing.slots / 64 + 1);
        let mut liveness = Self {
            listing,
            starts,
            handlers: vec![Vec::new(); blocks],
            live: vec![BitSet::new(); blocks],
            keeps_this: !listing.code.is_static() && !writes_first,
        };
        // The memory is given back after each round, so it is checked and not charged.
        let mut memory = RunBudget::new(budget.left());
        memory.hold(blocks * words * 8)?;
        for row in &listing.rows {
            let covered = liveness.block(row.range.start)..liveness.block(row.range.end);
            memory.hold(covered.len() * 8)?;
            let target = liveness.block(row.target);
            liveness.handlers[covered].iter_mut().for_each(|list| list.push(target));
        }
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in (0..blocks).rev() {
                let range = liveness.range(block);
                let edges =
                    2 + liveness.handlers[block].len() + listing.targets(range.end - 1).count();
                budget.spend(range.len() + edges * (1 + words / 4))?;
                let live = liveness.before(range.start);
                changed |= live != liveness.live[block];
                liveness.live[block] = live;
            }
        }
        Ok(liveness)
    }

    fn block(&self, index: usize) -> usize {
        self.starts.partition_point(|&start| start <= index) - 1
    }

    fn range(&self, block: usize) -> Range<usize> {
        self.starts[block]..self.starts[block + 1]
    }

    fn before(&self, index: usize) -> BitSet {
        let (block, mut live) = (self.block(index), BitSet::with_capacity(self.listing.slots));
        let end = self.starts[block + 1];
        for successor in self.listing.successors(end - 1) {
            live.union_with(&self.live[self.block(successor)]);
        }
        for item in self.listing.items[index..end].iter().rev() {
            let Some(slots) = item.instruction.slots() else { continue };
            if item.instruction.action() == Action::Store {
                slots.for_each(|slot| _ = live.remove(slot));
            } else {
                live.insert(slots.start);
            }
        }
        self.handlers[block].iter().for_each(|&handler| live.union_with(&self.live[handler]));
        live
    }

    /// `frame` as it holds before an instruction, with labels as in the code that is built.
    pub fn state(&self, index: usize, frame: &Frame) -> State {
        let live = self.before(index);
        let relabel = |value| match value {
            Type::Uninitialized(new) => {
                Type::Uninitialized(Listing::label(self.listing.index_of(new)))
            }
            _ => value,
        };
        // Only the uninitialized `this` tells a verifier that no constructor has been called yet.
        let is_kept = |&(slot, value): &(usize, Type)| {
            value != Type::Top
                && (live.contains(slot)
                    || value == Type::UninitializedThis
                    || slot == 0 && self.keeps_this)
        };
        State {
            locals: frame.slots().filter(is_kept).map(|(slot, it)| (slot, relabel(it))).collect(),
            stack: frame.stack.iter().copied().map(relabel).collect(),
        }
    }
}

/// The state before any instruction, remembered once it has been asked for.
pub(super) struct States<'l, 'a> {
    pub liveness: &'l Liveness<'l>,
    pub types: VerifierTypes<'l, 'a>,
    known: FxHashMap<usize, Rc<State>>,
    /// How many values those hold.
    size: usize,
}

impl<'l, 'a> States<'l, 'a> {
    /// Past this many values all are forgotten, which bounds the memory.
    const MAX_SIZE: usize = 1 << 21;

    pub fn new(liveness: &'l Liveness<'l>, types: VerifierTypes<'l, 'a>) -> Self {
        Self { liveness, types, known: FxHashMap::default(), size: 0 }
    }

    pub fn at(&mut self, index: usize, budget: &mut RunBudget) -> Result<Rc<State>, Error> {
        if let Some(state) = self.known.get(&index) {
            budget.spend(1 + (state.locals.len() + state.stack.len()) / 4)?;
            return Ok(state.clone());
        }
        let position = self.liveness.listing.items[index].position;
        let frame = self.types.before(position)?.ok_or(Error::NO_FRAME)?;
        budget.spend(MAX_BLOCK + frame.locals.len() + frame.stack.len())?;
        let state = Rc::new(self.liveness.state(index, &frame));
        self.size += 1 + state.locals.len() + state.stack.len();
        if self.size > Self::MAX_SIZE {
            (self.known, self.size) = Default::default();
        }
        self.known.insert(index, state.clone());
        Ok(state)
    }
}
