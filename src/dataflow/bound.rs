//! A ceiling on how often any worklist order visits each node. `docs/counts.md` has the proof.

use crate::cfg::{Graph, NodeId, ReversePostorder};

/// The largest integer that every JSON reader keeps exactly.
pub(crate) const MAX_BOUND: u64 = (1 << 53) - 1;

/// What one visit of a node does.
#[derive(Debug, Clone, Copy)]
pub(crate) struct VisitCost {
    /// The frames that it sends.
    pub sends: u64,
    /// How many of ASM's nodes it stands for. Each has all of its exception edges.
    pub nodes: u64,
}

/// Sums over the reachable nodes.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Sums {
    /// How many of ASM's nodes they stand for.
    pub nodes: u64,
    /// The frames sent if each is visited once.
    pub least_sends: u64,
    /// The frames sent if each is visited as often as it can be.
    pub most_sends: u64,
}

#[derive(Debug, Default)]
pub(crate) struct VisitBounds {
    visits: Vec<u64>,
}

impl VisitBounds {
    /// Sums the frames sent over all nodes, given that no node's frame changes more than
    /// `max_changes` times.
    pub fn sum(
        &mut self,
        graph: &Graph,
        order: &ReversePostorder,
        max_changes: u64,
        load: impl Fn(NodeId) -> VisitCost,
    ) -> Sums {
        let most = max_changes.saturating_add(1);
        self.visits.clear();
        self.visits.resize(graph.len(), 0);
        self.visits[NodeId::ENTRY.index()] = 1;
        for &(_, target) in &order.retreating {
            self.visits[target.index()] = most;
        }
        let mut sums = Sums::default();
        for &node in &order.nodes {
            // Each visit follows a visit of a predecessor, and in this order those have all been
            // added.
            let visits = self.visits[node.index()].min(most);
            if visits == 0 {
                continue;
            }
            let VisitCost { sends, nodes } = load(node);
            for edge in graph.successors(node) {
                let sources = if edge.handler.is_some() { nodes } else { 1 };
                let successor = &mut self.visits[edge.target.index()];
                *successor = successor.saturating_add(visits.saturating_mul(sources));
            }
            sums.nodes += nodes;
            sums.least_sends += sends;
            sums.most_sends = sums.most_sends.saturating_add(visits.saturating_mul(sends));
        }
        sums
    }
}
