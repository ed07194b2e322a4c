//! Reverse postorder: depth first from the entry, taking successors in the graph's order.

use super::graph::{Graph, NodeId};

#[derive(Debug, Default)]
pub(crate) struct ReversePostorder {
    /// The reachable nodes.
    pub nodes: Vec<NodeId>,
    /// Each node's position in `nodes`, or [`Self::UNREACHABLE`].
    pub ranks: Vec<u32>,
    /// The edges that lead to a node of the same or a lower rank. Every cycle has one.
    pub retreating: Vec<(NodeId, NodeId)>,
    /// The search's path from the entry, with how many of each node's edges it has taken.
    path: Vec<(NodeId, u32)>,
}

impl ReversePostorder {
    pub const UNREACHABLE: u32 = u32::MAX;

    pub fn of(graph: &Graph) -> Self {
        let mut order = Self::default();
        order.compute(graph);
        order
    }

    /// Where one visit of each node is enough, any topological order does as well, and the graph's
    /// own takes no search. It also lists the unreachable nodes.
    pub fn compute_or_keep_numbering(&mut self, graph: &Graph) {
        if !graph.only_leads_forward() {
            return self.compute(graph);
        }
        self.retreating.clear();
        self.nodes.clear();
        self.nodes.extend(graph.nodes());
        self.ranks.clear();
        self.ranks.extend(0..graph.len() as u32);
    }

    pub fn compute(&mut self, graph: &Graph) {
        self.ranks.clear();
        self.ranks.resize(graph.len(), Self::UNREACHABLE);
        self.nodes.clear();
        self.path.push((NodeId::ENTRY, 0));
        // Until the search ends, any rank marks a node as found.
        self.ranks[NodeId::ENTRY.index()] = 0;
        while let Some((node, taken)) = self.path.last_mut() {
            let Some(edge) = graph.successors(*node).get(*taken as usize) else {
                self.nodes.push(*node);
                self.path.pop();
                continue;
            };
            *taken += 1;
            if std::mem::replace(&mut self.ranks[edge.target.index()], 0) == Self::UNREACHABLE {
                self.path.push((edge.target, 0));
            }
        }
        self.nodes.reverse();
        self.ranks.fill(Self::UNREACHABLE);
        self.retreating.clear();
        for (rank, &node) in self.nodes.iter().enumerate() {
            self.ranks[node.index()] = rank as u32;
            let targets = graph.successors(node).iter().map(|edge| edge.target);
            let ranked = targets.filter(|target| self.ranks[target.index()] != Self::UNREACHABLE);
            self.retreating.extend(ranked.map(|target| (node, target)));
        }
    }
}
