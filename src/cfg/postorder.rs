//! Reverse postorder: depth first from the entry, taking successors in the graph's order.

use super::{Graph, NodeId};

#[derive(Debug, Default)]
pub(crate) struct ReversePostorder {
    /// The reachable nodes.
    pub nodes: Vec<NodeId>,
    /// Each node's position in `nodes`, or [`Self::UNREACHABLE`].
    pub ranks: Vec<u32>,
    /// The edges that lead to a node of the same or a lower rank. Every cycle has one.
    pub retreating: Vec<(NodeId, NodeId)>,
    /// The path from the entry, each node with the number of successors already taken.
    path: Vec<(NodeId, usize)>,
}

impl ReversePostorder {
    pub const UNREACHABLE: u32 = u32::MAX;
    const ON_PATH: u32 = u32::MAX - 1;
    const FINISHED: u32 = u32::MAX - 2;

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
        self.nodes.clear();
        self.retreating.clear();
        self.ranks.clear();
        self.ranks.resize(graph.len(), Self::UNREACHABLE);
        self.ranks[NodeId::ENTRY.index()] = Self::ON_PATH;
        self.path.push((NodeId::ENTRY, 0));
        while let Some((node, taken)) = self.path.last_mut() {
            let node = *node;
            let Some(edge) = graph.successors(node).get(*taken) else {
                self.ranks[node.index()] = Self::FINISHED;
                self.nodes.push(node);
                self.path.pop();
                continue;
            };
            *taken += 1;
            match self.ranks[edge.target.index()] {
                Self::UNREACHABLE => {
                    self.ranks[edge.target.index()] = Self::ON_PATH;
                    self.path.push((edge.target, 0));
                }
                Self::ON_PATH => self.retreating.push((node, edge.target)),
                _ => {}
            }
        }
        self.nodes.reverse();
        for (rank, node) in self.nodes.iter().enumerate() {
            self.ranks[node.index()] = rank as u32;
        }
    }
}
