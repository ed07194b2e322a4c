//! A method's instructions cut into blocks, and the graph that joins them.

use std::ops::Range;

use super::graph::{Cover, Graph, HandlerOrder, NodeId};
use crate::classfile::{Action, Body, InsnId};

#[derive(Debug, Default)]
pub(crate) struct Blocks {
    pub graph: Graph,
    /// The first instruction of each block, and lastly the end of the code.
    starts: Vec<InsnId>,
    /// For each instruction and the end of the code, the block that holds it.
    owners: Vec<NodeId>,
}

impl Blocks {
    /// The basic blocks, also cut at `cuts` and at each bound of a handler's range. `None` if they
    /// have more than `max_edges` edges. A `jsr` leads to its subroutine and to the next instruction.
    pub fn basic(
        body: &Body,
        cuts: impl IntoIterator<Item = InsnId>,
        max_edges: usize,
    ) -> Option<Self> {
        let mut leaders = vec![false; body.instructions.len() + 1];
        cuts.into_iter().chain([InsnId(0)]).for_each(|cut| leaders[cut.index()] = true);
        for (id, instruction) in body.iter() {
            leaders[id.next().index()] |= !instruction.action.is_sequential();
            body.jump_targets(instruction).for_each(|target| leaders[target.index()] = true);
        }
        for handler in &body.handlers {
            for bound in [handler.start, handler.end, handler.target] {
                leaders[bound.index()] = true;
            }
        }
        let mut blocks = Self::default();
        blocks.cut(body, body.iter().map(|(id, _)| id).filter(|id| leaders[id.index()]));
        blocks.link(body, |_| true, HandlerOrder::Last, max_edges);
        blocks.graph.is_complete().then_some(blocks)
    }

    /// Starts a block at each of `starts`, which rise from the first instruction and include every
    /// jump target and handler bound. The end of the code may be one, for an empty last block.
    pub fn cut(&mut self, body: &Body, starts: impl Iterator<Item = InsnId>) {
        self.starts.clear();
        self.starts.extend(starts);
        // Marking each start and summing the marks needs no inner loop, whose length the processor
        // could not predict.
        self.owners.clear();
        self.owners.resize(body.end().index() + 1, NodeId::ENTRY);
        self.starts[1..].iter().for_each(|start| self.owners[start.index()] = NodeId(1));
        self.owners[body.end().index()] = NodeId(1);
        let mut block = 0;
        for owner in &mut self.owners {
            block += owner.0;
            *owner = NodeId(block);
        }
        self.starts.push(body.end());
    }

    /// Builds the graph. A block's normal successors are the next block and then its jump targets,
    /// last case first; a block for which `has_exits` is false gets none.
    pub fn link(
        &mut self,
        body: &Body,
        has_exits: impl Fn(NodeId) -> bool,
        order: HandlerOrder,
        max_edges: usize,
    ) {
        self.graph.clear();
        let count = self.len();
        for block in (0..count).map(NodeId::new) {
            let next = Some(block.next()).filter(|next| next.index() < count);
            match body.slice(self.range(block)).last().filter(|_| has_exits(block)) {
                None => self.graph.add_node([]),
                Some(last) if last.action.is_sequential() => self.graph.add_node(next),
                Some(last) => {
                    let next = next.filter(|_| matches!(last.action, Action::Branch | Action::Jsr));
                    let targets =
                        body.jump_targets(last).rev().map(|target| self.owners[target.index()]);
                    self.graph.add_node(next.into_iter().chain(targets));
                }
            }
        }
        let covers: Vec<_> = (body.handlers.iter())
            .map(|handler| Cover {
                nodes: self.block_of(handler.start).index()..self.block_of(handler.end).index(),
                target: self.block_of(handler.target),
            })
            .collect();
        self.graph.add_handlers(&covers, order, max_edges);
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn range(&self, block: NodeId) -> Range<InsnId> {
        self.starts[block.index()]..self.starts[block.index() + 1]
    }

    pub fn block_of(&self, instruction: InsnId) -> NodeId {
        self.owners[instruction.index()]
    }
}
