//! On every path, the new frame holds no object that the old frame has let go.
//!
//! Each stored reference is followed from its store for as long as its new slot holds it. On the
//! way, nothing may overwrite its old slot. And wherever the new slot is a root for HotSpot's
//! collector, which it is if it holds a reference on every path, the old slot must be one too.

use std::collections::BTreeMap;
use std::ops::Range;

use super::paths::Steps;
use crate::cfg::NodeId;
use crate::classfile::Kind;
use crate::dataflow::{
    Analysis, Direction, FlowGraph, FrameRef, Halt, Lattice, RunBudget, RunLimit, Solver, Visit,
};
use crate::rewrite::obstacle::{Obstacle, confirm};
use crate::rewrite::store_graph::{BlockSet, Exceptions, Flow, StoreGraph};

const RETAINED: &str = "an object may stay reachable for longer";
const WORD_BITS: usize = u64::BITS as usize;

/// A store in both methods. The slots of the new frame are numbered after those of the old.
#[derive(Clone)]
struct Store {
    old: Range<usize>,
    new: Range<usize>,
    is_reference: bool,
}

pub(super) fn check(
    old: &Steps<'_>,
    new: &Steps<'_>,
    limit: RunLimit,
    run_budget: &mut RunBudget,
) -> Result<(), Obstacle> {
    let mut pairs = old.instructions.iter().zip(&new.instructions);
    if pairs.all(|(&was, &is)| old.body[was].slots() == new.body[is].slots()) {
        return Ok(());
    }
    let (graph, shift) = (StoreGraph::of(new.body, limit)?, old.body.slots_named);
    let mut stores = vec![None; graph.blocks.len()];
    // For each old slot, the blocks that overwrite it.
    let mut overwriting = vec![Vec::new(); shift];
    // For each old and new slot, the blocks that start with one reference in both.
    let mut references = BTreeMap::<_, Vec<_>>::new();
    for (block, id) in graph.stores() {
        let was = old.body[old.instructions[new.before[id.index()]]];
        let (old, new) =
            (was.slots().unwrap_or_default(), new.body[id].slots().unwrap_or_default());
        let is_reference = was.local_kind() == Kind::Reference;
        let store = Store { old, new: shift + new.start..shift + new.end, is_reference };
        store.old.clone().for_each(|slot| overwriting[slot].push(block));
        if is_reference {
            references
                .entry((store.old.start, store.new.start))
                .or_default()
                .extend(graph.after(block));
        }
        stores[block.index()] = Some(store);
    }
    let mut entry = vec![0; (shift + new.body.slots_named).div_ceil(WORD_BITS)];
    let mut slot = 0;
    for &kind in &old.body.parameters {
        if kind == Kind::Reference {
            references.entry((slot, shift + slot)).or_default().push(NodeId::ENTRY);
            [slot, shift + slot].into_iter().for_each(|slot| set(&mut entry, slot, true));
        }
        slot += usize::from(kind.words());
    }

    let mut roots = Solver::default();
    let order = FlowGraph::new(&graph.blocks.graph, Direction::Forward);
    roots.start_on(Intersection, &order, FrameRef { locals: &entry, stack: &[] }, limit)?;
    let outcome = roots.run(&mut Roots { graph: &graph, stores: &stores, frame: entry });
    run_budget.spend(roots.work_done() as usize)?;
    outcome?;

    let mut reached = BlockSet::new(&graph);
    for ((old, new), seeds) in references {
        let store = |block: NodeId| stores[block.index()].as_ref();
        let flow = |block| match store(block) {
            Some(store) if store.new.contains(&new) => Flow::Overwritten,
            _ => Flow::Continues,
        };
        run_budget.spend(overwriting[old].len())?;
        let mut misses =
            overwriting[old].iter().filter(|&&it| flow(it) == Flow::Continues).peekable();
        if misses.peek().is_some() {
            graph.flood(seeds.clone(), Exceptions::Anywhere, &mut reached, run_budget, flow)?;
            confirm(!misses.any(|&block| reached.contains(block)), RETAINED)?;
        }

        let mut is_retained = false;
        graph.flood(seeds, Exceptions::Thrown, &mut reached, run_budget, |block| {
            let is_root = |slot| roots.reached_frame(block).is_some_and(|it| get(it.locals, slot));
            is_retained |= is_root(new) && !is_root(old);
            if is_root(new) { flow(block) } else { Flow::Ends }
        })?;
        confirm(!is_retained, RETAINED)?;
    }
    Ok(())
}

fn get(bits: &[u64], slot: usize) -> bool {
    bits[slot / WORD_BITS] >> (slot % WORD_BITS) & 1 != 0
}

fn set(bits: &mut [u64], slot: usize, value: bool) {
    let (word, bit) = (&mut bits[slot / WORD_BITS], slot % WORD_BITS);
    *word = *word & !(1 << bit) | u64::from(value) << bit;
}

/// Sets of 64 slots, under intersection.
#[derive(Debug, Clone, Copy, Default)]
struct Intersection;

impl Lattice for Intersection {
    type Value = u64;
    const TOP: u64 = 0;

    fn join_distinct(self, a: u64, b: u64) -> u64 {
        a & b
    }
}

/// Finds the slots that hold a reference on every path.
struct Roots<'a> {
    graph: &'a StoreGraph,
    stores: &'a [Option<Store>],
    frame: Vec<u64>,
}

impl Analysis for Roots<'_> {
    type Lattice = Intersection;
    type Monitor = ();
    type Error = Halt;

    fn visit(&mut self, visit: Visit<'_>, solver: &mut Solver<Intersection>) -> Result<(), Halt> {
        solver.frame(visit.node).locals.clone_into(&mut self.frame);
        let edges = self.graph.edges(visit.node, Exceptions::Thrown);
        for edge in edges.iter().filter(|edge| edge.handler.is_some()) {
            solver.send(edge.target, FrameRef { locals: &self.frame, stack: &[] })?;
        }
        if let Some(Store { old, new, is_reference }) = self.stores[visit.node.index()].clone() {
            old.chain(new).for_each(|slot| set(&mut self.frame, slot, is_reference));
        }
        let frame = FrameRef { locals: &self.frame, stack: &[] };
        let mut normal = edges.iter().filter(|edge| edge.handler.is_none());
        normal.try_for_each(|edge| solver.send(edge.target, frame))
    }
}
