//! Cuts a method where a stack map may need a frame.
//!
//! These are extended basic blocks: a conditional jump does not end one, since nothing meets after
//! it. That about halves the frames to keep and to merge.

use std::ops::Range;

use crate::cfg::{Cover, Graph, HandlerOrder, NodeId, ReversePostorder};
use crate::code::{Code, Resolved};
use crate::dataflow::Halt;

#[derive(Debug, Default)]
pub(super) struct Regions {
    pub graph: Graph,
    pub order: ReversePostorder,
    /// The position of each region's first instruction, and lastly the number of elements.
    starts: Vec<usize>,
    /// By position. Only the entries for those starts are kept up to date.
    owners: Vec<NodeId>,
    /// By position: whether a jump or an exception leads there.
    is_target: Vec<bool>,
    covers: Vec<Cover>,
    successors: Vec<NodeId>,
}

impl Regions {
    pub fn find(&mut self, code: &Code, resolved: &Resolved, max_edges: usize) -> Result<(), Halt> {
        let end = code.elements.len();
        self.is_target.clear();
        self.is_target.resize(end, false);
        self.starts.clear();
        for target in resolved.entry_points(code) {
            if !std::mem::replace(&mut self.is_target[target], true) {
                self.starts.push(target);
            }
        }
        self.starts.extend(resolved.after_exits(code).chain([resolved.first, end]));
        let bounds = code.handlers.iter().flat_map(|handler| [handler.start, handler.end]);
        self.starts.extend(bounds.map(|bound| resolved.position(bound)));
        self.starts.sort_unstable();
        self.starts.dedup();
        self.owners.resize(self.owners.len().max(end + 1), NodeId::ENTRY);
        for (region, &start) in self.starts.iter().enumerate() {
            self.owners[start] = NodeId::new(region);
        }
        self.link(code, resolved, max_edges);
        if !self.graph.is_complete() {
            return Err(Halt::OutOfBudget);
        }
        self.order.compute_or_keep_numbering(&self.graph);
        Ok(())
    }

    fn link(&mut self, code: &Code, resolved: &Resolved, max_edges: usize) {
        self.graph.clear();
        let (count, mut transfers) = (self.starts.len() - 1, resolved.transfers(code).peekable());
        let region_of = |label| self.owners[resolved.position(label)];
        for region in (0..count).map(NodeId::new) {
            let (last, falls_through) = self.last(code, region);
            let next = Some(region.next()).filter(|next| falls_through && next.index() < count);
            self.successors.extend(next);
            while let Some((_, jump)) = transfers.next_if(|&(position, _)| position <= last) {
                self.successors.extend(jump.targets().map(region_of));
            }
            // The search goes down the first edge first, which puts that region last in the order.
            // Taking the farthest first keeps the order close to that of the code.
            self.successors.sort_unstable_by(|a, b| b.cmp(a));
            self.graph.add_node(self.successors.drain(..));
        }
        self.covers.clear();
        self.covers.extend(code.handlers.iter().map(|handler| Cover {
            nodes: region_of(handler.start).index()..region_of(handler.end).index(),
            target: region_of(handler.target),
        }));
        self.graph.add_handlers(&self.covers, HandlerOrder::Last, max_edges);
    }

    /// From its first instruction up to that of the next region.
    pub fn range(&self, region: NodeId) -> Range<usize> {
        self.starts[region.index()]..self.starts[region.index() + 1]
    }

    /// The position of its last instruction, and whether that falls through.
    pub fn last(&self, code: &Code, region: NodeId) -> (usize, bool) {
        let instruction = |at: usize| Some((at, code.elements[at].instruction()?.falls_through()));
        self.range(region).rev().find_map(instruction).unwrap_or_default()
    }

    pub fn starting_at(&self, position: usize) -> NodeId {
        self.owners[position]
    }

    /// The region of the instruction at `position`.
    pub fn holding(&self, position: usize) -> NodeId {
        NodeId::new(self.starts.partition_point(|&start| start <= position) - 1)
    }

    /// Whether paths can meet at the region's start. Only then does a verifier want a frame there.
    pub fn is_target(&self, region: NodeId) -> bool {
        self.is_target[self.starts[region.index()]]
    }
}
