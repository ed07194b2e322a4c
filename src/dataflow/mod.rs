//! Frame dataflow: lattices, worklists, the solver, bounds and liveness.

pub(crate) mod basic;
pub(crate) mod bound;
mod frames;
mod lattice;
pub(crate) mod liveness;
mod meter;
mod solver;
pub(crate) mod summary;
pub(crate) mod trace;
pub(crate) mod type_table;
pub(crate) mod typed;
pub(crate) mod typed_flow;
mod worklist;

pub(crate) use frames::FrameRef;
pub(crate) use lattice::Lattice;
pub(crate) use meter::{Allowance, Halt, Meter};
pub(crate) use solver::{Analysis, Solver, Tally, Visit, Work};
pub(crate) use worklist::Order;
