//! A backward analysis. Each block has two nodes: one for the state after it, and one for the join
//! of the locals before its handlers, which holds before every instruction of the block.

use super::problem::Analysis;
use super::run::{Run, ValueSolver, Values, state_of};
use super::state::State;
use crate::cfg::{Blocks, Graph, NodeId, Transition};
use crate::classfile::{Body, InsnId};
use crate::dataflow::{self, Halt, Visit};

pub(super) fn after(block: NodeId) -> NodeId {
    NodeId(2 * block.0 + 1)
}

pub(super) fn handlers_of(block: NodeId) -> NodeId {
    NodeId(2 * block.0 + 2)
}

/// Joins the locals before a block's handlers into a state before one of its instructions.
pub(super) fn join_handlers<A: Analysis>(
    analysis: &A,
    handlers: &[Option<A::Value>],
    state: &mut State<A::Value>,
) {
    for (local, &handled) in state.locals.iter_mut().zip(handlers.iter().flatten()) {
        if *local != handled {
            *local = analysis.join(*local, handled);
        }
    }
}

/// The edges turned round, with an entry node that leads to each exit.
pub(super) struct Reversed {
    pub graph: Graph,
    /// For each block, the edges that lead to it.
    incoming: Vec<Vec<(NodeId, Transition)>>,
}

impl Reversed {
    pub fn of(body: &Body, blocks: &Blocks) -> Self {
        let mut incoming = vec![Vec::new(); blocks.len()];
        for block in blocks.graph.nodes() {
            for (edge, transition) in blocks.transitions(body, block) {
                incoming[edge.target.index()].push((block, transition));
            }
        }
        let mut graph = Graph::default();
        graph.add_node(exits(blocks, &incoming).into_iter().map(after));
        for block in blocks.graph.nodes() {
            graph.add_node(incoming[block.index()].iter().map(
                |&(from, transition)| match transition {
                    Transition::Exception(_) => handlers_of(from),
                    _ => after(from),
                },
            ));
            graph.add_node([after(block)]);
        }
        Self { graph, incoming }
    }
}

/// The blocks that leave the method, and the last block of each loop that cannot be left.
fn exits(blocks: &Blocks, incoming: &[Vec<(NodeId, Transition)>]) -> Vec<NodeId> {
    let leaves = |&block: &NodeId| {
        blocks.graph.successors(block).first().is_none_or(|edge| edge.handler.is_some())
    };
    let last_first = || blocks.graph.nodes().rev();
    let found = roots(last_first().filter(leaves).chain(last_first()), incoming);
    // A block that only leads to an endless loop may have been taken before that loop was.
    roots(found.into_iter().rev(), incoming)
}

/// Those of the candidates from which no normal path leads to an earlier one.
fn roots(
    candidates: impl Iterator<Item = NodeId>,
    incoming: &[Vec<(NodeId, Transition)>],
) -> Vec<NodeId> {
    let mut reached = vec![false; incoming.len()];
    let (mut roots, mut pending) = (Vec::new(), Vec::new());
    for candidate in candidates {
        if !reached[candidate.index()] {
            roots.push(candidate);
            pending.push(candidate);
        }
        while let Some(block) = pending.pop() {
            if !std::mem::replace(&mut reached[block.index()], true) {
                let edges = incoming[block.index()].iter();
                let normal = edges.filter(|(_, how)| !matches!(how, Transition::Exception(_)));
                pending.extend(normal.map(|&(from, _)| from));
            }
        }
    }
    roots
}

pub(super) struct Backward<'r, 'a, A: Analysis> {
    pub run: &'r mut Run<'a, A>,
    pub reversed: &'r Reversed,
}

impl<A: Analysis> dataflow::Analysis for Backward<'_, '_, A> {
    type Lattice = Values<A::Value>;
    type Monitor = ();
    type Error = Halt;

    fn visit(&mut self, visit: Visit<'_>, solver: &mut ValueSolver<A>) -> Result<(), Halt> {
        let run = &mut *self.run;
        let Some(block) = visit.node.0.checked_sub(1).map(|node| NodeId(node / 2)) else {
            let (start, exits) = (run.start, self.reversed.graph.successors(visit.node));
            return exits
                .iter()
                .try_for_each(|exit| run.send(solver, exit.target, &start.locals, &start.stack));
        };
        let Some(frame) = solver.reached_frame(after(block)) else { return Ok(()) };
        if visit.node == handlers_of(block) {
            solver.schedule(after(block));
            return Ok(());
        }
        run.visits += 1;
        let (mut state, range) = (state_of(frame), run.blocks.range(block));
        let handled = solver.frame(handlers_of(block)).width();
        solver.spend_on_values(frame.width())?;
        solver.spend((range.end.index() - range.start.index()) * (1 + handled / 4))?;
        for id in (range.start.0..range.end.0).rev().map(InsnId) {
            run.transfer(id, &mut state);
            join_handlers(run.analysis, solver.frame(handlers_of(block)).locals, &mut state);
        }
        self.reversed.incoming[block.index()].iter().try_for_each(|&(from, transition)| {
            match transition {
                Transition::Exception(_) => run.send(solver, handlers_of(from), &state.locals, &[]),
                _ => run.send_along(solver, (from, transition), after(from), &state),
            }
        })
    }
}
