//! The control-flow graph as embedders see it: a `petgraph` graph with its orders and loops.

use std::ops::Range;

use petgraph::algo::dominators::{self, Dominators};
use petgraph::graph::{DiGraph, EdgeIndex, NodeIndex};

use super::blocks::Blocks;
use super::graph::NodeId;
use super::loops::{Loop, LoopForest};
use super::postorder::ReversePostorder;
use super::transition::Transition;
use crate::bytecode::{Code, Instruction};
use crate::classfile::{Body, Error, Method};

const MAX_EDGES: usize = 4_000_000;

/// A basic block. Blocks are also cut where the range of an exception handler starts or ends.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Block {
    /// The block's bytecode offsets.
    pub offsets: Range<u32>,
}

impl Block {
    /// The block's instructions, out of the code of the same method.
    pub fn instructions<'c>(
        &self,
        code: &'c Code<'_>,
    ) -> impl DoubleEndedIterator<Item = Instruction<'c>> + ExactSizeIterator + use<'c> {
        code.instructions_in(self.offsets.clone())
    }
}

/// Whether an edge is taken by an exception. [`ControlFlowGraph::transition`] tells more.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum EdgeKind {
    /// By falling through, a jump or a switch. A `jsr` has an edge to its subroutine and one to
    /// the instruction after it; a `ret` has none.
    Normal,
    /// By an exception, to the handler of this entry of the exception table.
    Exception(u16),
}

/// A method's control-flow graph. Node indices follow the order of the code, so 0 is the entry.
///
/// ```
/// let bytes = std::fs::read("classfiles/java/demo/Assorted.class")?;
/// let class = jvmframes::Class::parse(&bytes)?;
/// let sum = class.methods().find(|method| method.name() == "sum").unwrap();
///
/// let cfg = jvmframes::ControlFlowGraph::of(sum)?;
/// assert!(jvmframes::petgraph::algo::is_cyclic_directed(cfg.graph()));
/// assert_eq!(cfg.loops().iter().map(|found| found.depth).max(), Some(2));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct ControlFlowGraph {
    graph: DiGraph<Block, EdgeKind>,
    /// By edge.
    transitions: Vec<Transition>,
    reverse_postorder: Vec<NodeIndex>,
    dominators: Dominators<NodeIndex>,
    forest: LoopForest,
}

impl ControlFlowGraph {
    /// Builds the graph of a method.
    ///
    /// # Errors
    /// If the code cannot be decoded, or its graph has over four million edges.
    pub fn of(method: Method<'_>) -> Result<Self, Error> {
        let body = Body::of(method)?;
        let blocks = Blocks::basic(&body, [], MAX_EDGES)
            .ok_or(Error::TooLarge("the method's graph has over four million edges"))?;
        let index = |node: NodeId| NodeIndex::new(node.index());
        let mut graph = DiGraph::with_capacity(blocks.len(), blocks.graph.built_edges());
        for block in blocks.graph.nodes() {
            let Range { start, end } = blocks.range(block);
            graph.add_node(Block {
                offsets: body.offset_of(start).into()..body.offset_of(end).into(),
            });
        }
        let mut transitions = Vec::with_capacity(blocks.graph.built_edges());
        for block in blocks.graph.nodes() {
            for (edge, transition) in blocks.transitions(&body, block) {
                transitions.push(transition);
                let kind = edge.handler.map_or(EdgeKind::Normal, EdgeKind::Exception);
                graph.add_edge(index(block), index(edge.target), kind);
            }
        }
        let order = ReversePostorder::of(&blocks.graph);
        let reverse_postorder: Vec<_> = order.nodes.iter().copied().map(index).collect();
        let dominators = dominators::simple_fast(&graph, index(NodeId::ENTRY));
        let forest = LoopForest::find(&graph, &reverse_postorder, &dominators);
        Ok(Self { graph, transitions, reverse_postorder, dominators, forest })
    }

    /// The blocks and edges, for use with any of `petgraph`'s algorithms.
    pub fn graph(&self) -> &DiGraph<Block, EdgeKind> {
        &self.graph
    }

    /// Whether an edge of [`Self::graph`] is a fall-through, a branch, a case of a switch and so on.
    pub fn transition(&self, edge: EdgeIndex) -> Option<Transition> {
        self.transitions.get(edge.index()).copied()
    }

    /// The block that holds the byte at `offset`.
    pub fn block_at(&self, offset: u32) -> Option<NodeIndex> {
        let blocks = self.graph.raw_nodes();
        let index = blocks.partition_point(|block| block.weight.offsets.end <= offset);
        (index < blocks.len()).then(|| NodeIndex::new(index))
    }

    /// The reachable blocks in reverse postorder.
    pub fn reverse_postorder(&self) -> &[NodeIndex] {
        &self.reverse_postorder
    }

    /// The dominators of the reachable blocks, exception edges included.
    pub fn dominators(&self) -> &Dominators<NodeIndex> {
        &self.dominators
    }

    /// The natural loops, each before the loops inside it.
    pub fn loops(&self) -> &[Loop] {
        &self.forest.loops
    }

    /// The innermost natural loop that holds `block`.
    pub fn loop_of(&self, block: NodeIndex) -> Option<&Loop> {
        self.forest.innermost(block)
    }

    /// False if some cycle can be entered at two blocks. Such a cycle is not a natural loop.
    pub fn is_reducible(&self) -> bool {
        self.forest.reducible
    }
}
