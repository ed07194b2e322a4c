//! Dataflow: lattices, orders, budgets, bounds and one solver, forward and backward.

pub(crate) mod bound;
mod budget;
mod checkpoints;
mod direction;
mod frames;
mod lattice;
pub(crate) mod liveness;
mod solver;
mod worklist;

pub use budget::Budget;
pub(crate) use budget::{Halt, RunBudget, RunLimit};
pub(crate) use checkpoints::Checkpoints;
pub use direction::Direction;
pub(crate) use direction::FlowGraph;
pub(crate) use frames::FrameRef;
pub(crate) use lattice::Lattice;
pub(crate) use solver::{Analysis, Monitor, Solver, UNEQUAL_STACKS, Visit};
pub(crate) use worklist::Order;
