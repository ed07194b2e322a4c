//! Reverse postorder: depth first from the entry, taking successors in the graph's order.

use std::iter::{Map, Rev};
use std::slice;

use petgraph::visit::{DfsPostOrder, GraphBase, IntoNeighbors, VisitMap, Visitable};

use super::{Edge, Graph, NodeId};

#[derive(Debug, Default)]
pub(crate) struct ReversePostorder {
    /// The reachable nodes.
    pub nodes: Vec<NodeId>,
    /// Each node's position in `nodes`, or [`Self::UNREACHABLE`].
    pub ranks: Vec<u32>,
    /// The edges that lead to a node of the same or a lower rank. Every cycle has one.
    pub retreating: Vec<(NodeId, NodeId)>,
    search: DfsPostOrder<NodeId, NodeSet>,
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
        self.search.reset(graph);
        self.search.move_to(NodeId::ENTRY);
        self.nodes.clear();
        self.nodes.extend(std::iter::from_fn(|| self.search.next(graph)));
        self.nodes.reverse();
        self.ranks.clear();
        self.ranks.resize(graph.len(), Self::UNREACHABLE);
        self.retreating.clear();
        for (rank, &node) in self.nodes.iter().enumerate() {
            self.ranks[node.index()] = rank as u32;
            let targets = graph.successors(node).iter().map(|edge| edge.target);
            let ranked = targets.filter(|target| self.ranks[target.index()] != Self::UNREACHABLE);
            self.retreating.extend(ranked.map(|target| (node, target)));
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct NodeSet(Vec<bool>);

impl VisitMap<NodeId> for NodeSet {
    fn visit(&mut self, node: NodeId) -> bool {
        !std::mem::replace(&mut self.0[node.index()], true)
    }

    fn is_visited(&self, node: &NodeId) -> bool {
        self.0[node.index()]
    }

    fn unvisit(&mut self, node: NodeId) -> bool {
        std::mem::take(&mut self.0[node.index()])
    }
}

impl GraphBase for Graph {
    type NodeId = NodeId;
    type EdgeId = ();
}

impl Visitable for Graph {
    type Map = NodeSet;

    fn visit_map(&self) -> NodeSet {
        NodeSet(vec![false; self.len()])
    }

    fn reset_map(&self, map: &mut NodeSet) {
        map.0.clear();
        map.0.resize(self.len(), false);
    }
}

impl<'a> IntoNeighbors for &'a Graph {
    type Neighbors = Map<Rev<slice::Iter<'a, Edge>>, fn(&Edge) -> NodeId>;

    /// Last first, as petgraph's search goes on with the neighbour that it was given last.
    fn neighbors(self, node: NodeId) -> Self::Neighbors {
        self.successors(node).iter().rev().map(|edge| edge.target)
    }
}
