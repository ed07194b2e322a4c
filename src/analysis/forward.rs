//! A forward analysis: a node is a block, and its frame is the state before it.

use super::problem::Analysis;
use super::run::{Run, ValueSolver, Values, state_of};
use crate::cfg::Transition;
use crate::classfile::InsnId;
use crate::dataflow::{self, Halt, Visit};

pub(super) struct Forward<'r, 'a, A: Analysis> {
    run: &'r mut Run<'a, A>,
    /// By entry of the exception table.
    caught: Vec<Option<A::Value>>,
}

impl<'r, 'a, A: Analysis> Forward<'r, 'a, A> {
    pub fn new(run: &'r mut Run<'a, A>) -> Self {
        Self {
            caught: run.code.handlers().map(|handler| run.analysis.caught(&handler)).collect(),
            run,
        }
    }
}

impl<A: Analysis> dataflow::Analysis for Forward<'_, '_, A> {
    type Lattice = Values<A::Value>;
    type Monitor = ();
    type Error = Halt;

    fn visit(&mut self, visit: Visit<'_>, solver: &mut ValueSolver<A>) -> Result<(), Halt> {
        let (run, block) = (&mut *self.run, visit.node);
        let (blocks, range) = (run.blocks, run.blocks.range(block));
        run.visits += 1;
        solver.spend(range.end.index() - range.start.index())?;
        solver.spend_on_values(solver.frame(block).width())?;
        let mut state = state_of(solver.frame(block));
        let edges = blocks.graph.successors(block);
        let handlers = &edges[edges.partition_point(|edge| edge.handler.is_none())..];
        let mut thrown = None;
        for id in (range.start.0..range.end.0).map(InsnId) {
            if !handlers.is_empty() {
                solver.spend_on_values(state.locals.len())?;
                if thrown.as_ref() != Some(&state.locals) {
                    for edge in handlers {
                        let caught = edge.handler.and_then(|entry| self.caught[usize::from(entry)]);
                        run.send(solver, edge.target, &state.locals, caught.as_slice())?;
                    }
                    thrown = Some(state.locals.clone());
                }
            }
            run.transfer(id, &mut state);
        }
        let edges = blocks.transitions(&run.code.body, block);
        edges
            .take_while(|(_, transition)| !matches!(transition, Transition::Exception(_)))
            .try_for_each(|(edge, transition)| {
                run.send_along(solver, (block, transition), edge.target, &state)
            })
    }
}
