//! Which way facts travel along a graph's edges.

use std::borrow::Cow;

use crate::cfg::{Edge, Graph, NodeId, ReversePostorder};

/// Which way facts travel through the code.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Direction {
    /// From the method's entry, in the order in which instructions run.
    Forward,
    /// From the method's exits, against that order.
    Backward,
}

/// A graph as an analysis in one direction sees it.
#[derive(Debug)]
pub(crate) struct FlowGraph<'a> {
    direction: Direction,
    graph: Cow<'a, Graph>,
}

impl<'a> FlowGraph<'a> {
    pub fn new(graph: &'a Graph, direction: Direction) -> Self {
        let graph = match direction {
            Direction::Forward => Cow::Borrowed(graph),
            Direction::Backward => Cow::Owned(graph.reversed()),
        };
        Self { direction, graph }
    }

    pub fn len(&self) -> usize {
        self.graph.len()
    }

    /// The edges along which facts leave `node`.
    pub fn edges(&self, node: NodeId) -> &[Edge] {
        self.graph.successors(node)
    }

    /// The nodes that have a frame before any is sent. Backward that is every node, since an
    /// endless loop has no exit to start from.
    pub fn starts(&self) -> impl Iterator<Item = NodeId> + use<> {
        self.graph.nodes().take(if self.direction == Direction::Forward { 1 } else { usize::MAX })
    }

    /// An order in which most nodes come after those that send to them.
    pub fn ranks(&self) -> Vec<u32> {
        match self.direction {
            Direction::Forward => ReversePostorder::of(&self.graph).ranks,
            // Compilers lay code out so that only loops jump back, and this ranks dead code too.
            Direction::Backward => (0..self.len() as u32).rev().collect(),
        }
    }
}
