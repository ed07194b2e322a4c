//! Cuts a method where a stack map may need a frame.
//!
//! These are extended basic blocks: a conditional jump does not end one, since nothing meets after
//! it. That about halves the frames to keep and to merge.

use crate::cfg::{Blocks, Cover, HandlerOrder, NodeId, ReversePostorder};
use crate::classfile::{Body, InsnId};
use crate::dataflow::Halt;

#[derive(Debug, Default)]
pub(super) struct Regions {
    pub blocks: Blocks,
    pub order: ReversePostorder,
    /// By instruction: whether a jump or an exception leads there.
    is_target: Vec<bool>,
    starts: Vec<InsnId>,
    covers: Vec<Cover>,
    successors: Vec<NodeId>,
}

impl Regions {
    pub fn find(&mut self, body: &Body, max_edges: usize) -> Result<(), Halt> {
        self.is_target.clear();
        self.is_target.resize(body.end().index(), false);
        self.starts.clear();
        for target in
            body.all_jump_targets().chain(body.handlers.iter().map(|handler| handler.target))
        {
            if !std::mem::replace(&mut self.is_target[target.index()], true) {
                self.starts.push(target);
            }
        }
        let ends = body.transfers.iter().filter(|&&id| !body[id].action.falls_through());
        self.starts.extend(ends.map(|id| id.next()).chain([InsnId(0), body.end()]));
        self.starts.extend(body.handlers.iter().flat_map(|handler| [handler.start, handler.end]));
        self.starts.sort_unstable();
        self.starts.dedup();
        self.starts.pop();
        self.blocks.cut(body, self.starts.iter().copied());
        self.link(body, max_edges);
        if !self.blocks.graph.is_complete() {
            return Err(Halt::OutOfBudget);
        }
        self.order.compute_or_keep_numbering(&self.blocks.graph);
        Ok(())
    }

    fn link(&mut self, body: &Body, max_edges: usize) {
        let blocks = &mut self.blocks;
        blocks.graph.clear();
        let mut transfers = body.transfers.iter().peekable();
        for region in (0..blocks.len()).map(NodeId::new) {
            let last = blocks.last(region);
            let falls_through = body[last].action.falls_through() && last.next() < body.end();
            self.successors.extend(falls_through.then(|| region.next()));
            while let Some(&id) = transfers.next_if(|&&id| id <= last) {
                self.successors
                    .extend(body.jump_targets(&body[id]).map(|target| blocks.block_of(target)));
            }
            // The search goes down the first edge first, which puts that region last in the order.
            // Taking the farthest first keeps the order close to that of the code.
            self.successors.sort_unstable_by(|a, b| b.cmp(a));
            blocks.graph.add_node(self.successors.drain(..));
        }
        self.covers.clear();
        self.covers.extend(body.handlers.iter().map(|handler| Cover {
            nodes: blocks.block_of(handler.start).index()..blocks.block_of(handler.end).index(),
            target: blocks.block_of(handler.target),
        }));
        blocks.graph.add_handlers(&self.covers, HandlerOrder::Last, max_edges);
    }

    /// Whether paths can meet at the region's start. Only then does a verifier want a frame there.
    pub fn is_target(&self, region: NodeId) -> bool {
        self.is_target[self.blocks.range(region).start.index()]
    }
}
