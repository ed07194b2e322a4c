//! Which locals hold a value that is still needed at the start of each block.
//!
//! A long or a double is tracked by its first slot.

use bit_set::BitSet;

use super::{Halt, Meter};
use crate::cfg::{Blocks, NodeId};
use crate::classfile::debug::Scope;
use crate::classfile::{Action, Body};

#[derive(Debug)]
pub(crate) struct Liveness {
    live_in: Vec<BitSet>,
    /// The slots needed at every point of a block, whatever it stores: those that its handlers
    /// need, since any instruction may throw, and those of variables in scope.
    held: Vec<BitSet>,
}

impl Liveness {
    /// `blocks` must be cut at the bounds of `scopes`, and `slots` be above every slot.
    pub fn solve(
        body: &Body,
        blocks: &Blocks,
        scopes: impl IntoIterator<Item = Scope>,
        slots: usize,
        meter: &mut Meter,
    ) -> Result<Self, Halt> {
        meter.hold(2 * blocks.len() * slots.div_ceil(8))?;
        let empty = vec![BitSet::with_capacity(slots); blocks.len()];
        let mut liveness = Self { live_in: empty.clone(), held: empty };
        for scope in scopes {
            let covered = blocks.block_of(scope.start).index()..blocks.block_of(scope.end).index();
            meter.spend(covered.len())?;
            liveness.held[covered].iter_mut().for_each(|held| _ = held.insert(scope.slot.into()));
        }

        // Dead code is included, as the verifier checks it too.
        let mut live = BitSet::with_capacity(slots);
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in blocks.graph.nodes().rev() {
                let instructions = body.slice(blocks.range(block));
                let edges = blocks.graph.successors(block);
                meter.spend(instructions.len() + (edges.len() + 3) * (1 + slots / 128))?;
                live.clear();
                for edge in edges {
                    let into = if edge.handler.is_some() {
                        &mut liveness.held[block.index()]
                    } else {
                        &mut live
                    };
                    into.union_with(&liveness.live_in[edge.target.index()]);
                }
                for instruction in instructions.iter().rev().filter(|found| found.slots().is_some())
                {
                    match instruction.action {
                        Action::Store => live.remove(instruction.slot()),
                        _ => live.insert(instruction.slot()),
                    };
                }
                live.union_with(&liveness.held[block.index()]);
                let known = &mut liveness.live_in[block.index()];
                changed |= !live.is_subset(known);
                known.union_with(&live);
            }
        }
        Ok(liveness)
    }

    pub fn live_in(&self, block: NodeId) -> &BitSet {
        &self.live_in[block.index()]
    }

    pub fn held(&self, block: NodeId) -> &BitSet {
        &self.held[block.index()]
    }
}
