//! A compact directed graph whose successors keep the order in which an engine merges into them.

use std::ops::Range;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(pub u32);

impl NodeId {
    pub const ENTRY: Self = Self(0);

    pub fn new(index: usize) -> Self {
        Self(index as u32)
    }

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Edge {
    pub target: NodeId,
    /// For an exception edge, its entry in the exception table.
    pub handler: Option<u16>,
}

/// An entry of the exception table, in terms of nodes.
#[derive(Debug, Clone)]
pub(crate) struct Cover {
    pub nodes: Range<usize>,
    pub target: NodeId,
}

/// Where a node's exception edges stand among its successors.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum HandlerOrder {
    /// After the normal edges, in table order.
    Last,
    /// Before the normal edges, the last entry of the table first.
    FirstReversed,
}

/// Built node by node with normal edges; [`Graph::add_handlers`] then adds the rest.
#[derive(Debug, Clone, Default)]
pub(crate) struct Graph {
    /// Where each node's edges end. Shorter than `node_count` if the graph was too large to build.
    ends: Vec<u32>,
    edges: Vec<Edge>,
    node_count: usize,
    edge_count: u64,
    /// Whether some edge leads to its own node or an earlier one.
    leads_back: bool,
    scratch: Scratch,
}

/// The buffers of [`Graph::add_handlers`], kept for the next method.
#[derive(Debug, Clone, Default)]
struct Scratch {
    normal_edges: Vec<Edge>,
    /// For each node, how many more handlers cover it than the one before; then where its next
    /// exception edge goes.
    by_node: Vec<u32>,
}

impl Graph {
    pub fn clear(&mut self) {
        self.ends.clear();
        self.edges.clear();
        (self.node_count, self.edge_count, self.leads_back) = (0, 0, false);
    }

    pub fn add_node(&mut self, successors: impl IntoIterator<Item = NodeId>) {
        for target in successors {
            self.edges.push(Edge { target, handler: None });
            self.leads_back |= target.index() <= self.ends.len();
        }
        self.ends.push(self.edges.len() as u32);
        (self.node_count, self.edge_count) = (self.ends.len(), self.edges.len() as u64);
    }

    /// Adds an edge from each covered node to its handler. That can be billions of edges, so only
    /// as many leading nodes as fit in `max_edges` get theirs; the others have unknown successors.
    pub fn add_handlers(&mut self, covers: &[Cover], order: HandlerOrder, max_edges: usize) {
        if covers.is_empty() {
            return;
        }
        let Self { ends, edges, scratch: Scratch { normal_edges, by_node }, .. } = self;
        by_node.clear();
        by_node.resize(self.node_count + 1, 0);
        for Cover { nodes, target } in covers {
            by_node[nodes.start] = by_node[nodes.start].wrapping_add(1);
            by_node[nodes.end] = by_node[nodes.end].wrapping_sub(1);
            self.edge_count += nodes.len() as u64;
            self.leads_back |= target.index() < nodes.end;
        }

        // Lay out each node's normal edges with a gap for its handlers.
        let gap = Edge { target: NodeId::ENTRY, handler: None };
        normal_edges.clear();
        normal_edges.append(edges);
        edges.reserve_exact(max_edges.min(self.edge_count as usize));
        let (mut covering, mut start, mut built) = (0u32, 0, 0);
        for (end, own) in ends.iter_mut().zip(by_node.iter_mut()) {
            covering = covering.wrapping_add(*own);
            let normal = &normal_edges[start..*end as usize];
            if edges.len() + normal.len() + covering as usize > max_edges {
                break;
            }
            let (before, after) = match order {
                HandlerOrder::Last => (normal, &[][..]),
                HandlerOrder::FirstReversed => (&[][..], normal),
            };
            edges.extend(before.iter().copied());
            *own = edges.len() as u32;
            edges.resize(edges.len() + covering as usize, gap);
            edges.extend(after.iter().copied());
            (start, *end, built) = (*end as usize, edges.len() as u32, built + 1);
        }
        ends.truncate(built);

        for position in 0..covers.len() {
            let entry = match order {
                HandlerOrder::Last => position,
                HandlerOrder::FirstReversed => covers.len() - 1 - position,
            };
            let Cover { nodes, target } = &covers[entry];
            for gap in by_node[..built].iter_mut().take(nodes.end).skip(nodes.start) {
                edges[*gap as usize] = Edge { target: *target, handler: Some(entry as u16) };
                *gap += 1;
            }
        }
    }

    /// The same nodes, with each edge that was built turned round.
    pub fn reversed(&self) -> Self {
        let mut ends = vec![0; self.node_count];
        self.edges.iter().for_each(|edge| ends[edge.target.index()] += 1);
        // Each entry starts where its node's edges do, and moves to their end as they are placed.
        let mut placed = 0;
        for end in &mut ends {
            placed += std::mem::replace(end, placed);
        }
        let mut edges = self.edges.clone();
        for source in self.nodes() {
            for edge in self.successors(source) {
                let end = &mut ends[edge.target.index()];
                edges[*end as usize] = Edge { target: source, ..*edge };
                *end += 1;
            }
        }
        Self { ends, edges, leads_back: true, scratch: Scratch::default(), ..*self }
    }

    pub fn len(&self) -> usize {
        self.node_count
    }

    pub fn nodes(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.node_count).map(NodeId::new)
    }

    /// All edges, including any that were not built.
    pub fn edge_count(&self) -> u64 {
        self.edge_count
    }

    pub fn built_edges(&self) -> usize {
        self.edges.len()
    }

    /// If true, the nodes are numbered in a topological order.
    pub fn only_leads_forward(&self) -> bool {
        !self.leads_back
    }

    pub fn is_complete(&self) -> bool {
        self.ends.len() == self.node_count
    }

    /// `None` if the graph was cut short before this node.
    #[inline]
    pub fn known_successors(&self, node: NodeId) -> Option<&[Edge]> {
        let end = *self.ends.get(node.index())?;
        let start = node.index().checked_sub(1).map_or(0, |previous| self.ends[previous]);
        Some(&self.edges[start as usize..end as usize])
    }

    #[inline]
    pub fn successors(&self, node: NodeId) -> &[Edge] {
        self.known_successors(node).unwrap_or(&[])
    }
}
