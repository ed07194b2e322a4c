//! A ceiling on how often any worklist order visits each node. `docs/counts.md` has the proof.

use crate::cfg::{Graph, NodeId, ReversePostorder};

/// The largest integer that every JSON reader keeps exactly.
pub(crate) const MAX_BOUND: u64 = (1 << 53) - 1;

#[derive(Debug, Default)]
pub(crate) struct VisitBounds {
    visits: Vec<u64>,
}

impl VisitBounds {
    /// Sums `merges_per_visit` over the most visits that each node can get, when no node's frame
    /// can change more than `max_changes` times.
    pub fn total(
        &mut self,
        graph: &Graph,
        order: &ReversePostorder,
        max_changes: u64,
        merges_per_visit: impl Fn(NodeId) -> u64,
    ) -> u64 {
        let most = max_changes.saturating_add(1);
        self.visits.clear();
        self.visits.resize(graph.len(), 0);
        self.visits[NodeId::ENTRY.index()] = 1;
        for &(_, target) in &order.retreating {
            self.visits[target.index()] = most;
        }
        let mut total = 0u64;
        for &node in &order.nodes {
            // Each visit needs one of a predecessor, and those have all been added by now.
            let visits = self.visits[node.index()].min(most);
            for edge in graph.successors(node) {
                let successor = &mut self.visits[edge.target.index()];
                *successor = successor.saturating_add(visits);
            }
            total = total.saturating_add(visits.saturating_mul(merges_per_visit(node)));
        }
        total
    }
}
