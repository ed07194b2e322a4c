//! Control flow: blocks, edges, handlers, orders, dominators and loops.

mod blocks;
mod flow_graph;
mod graph;
mod loops;
mod postorder;
mod transition;

pub(crate) use blocks::Blocks;
pub use flow_graph::{Block, ControlFlowGraph, EdgeKind};
pub(crate) use graph::{Cover, Edge, Graph, HandlerOrder, NodeId};
pub use loops::Loop;
pub(crate) use postorder::ReversePostorder;
pub use transition::Transition;
