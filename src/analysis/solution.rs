//! Runs an analysis to its fixpoint, and holds the result.

use std::fmt;

use super::backward::{Backward, Reversed};
use super::forward::Forward;
use super::problem::{Analysis, Options, Order};
use super::run::{Run, ValueSolver, Values};
use crate::bytecode::Code;
use crate::cfg::{Blocks, NodeId, ReversePostorder};
use crate::classfile::Error;
use crate::dataflow::Direction;
use crate::dataflow::bound::{MAX_BOUND, VisitBounds, VisitCost};
use crate::dataflow::{self, FrameRef, Halt, RunLimit};

/// The fixpoint of an [`Analysis`] on one method. It keeps a state for each block.
pub struct Solution<'a, A: Analysis> {
    pub(super) analysis: A,
    pub(super) code: &'a Code<'a>,
    pub(super) blocks: Blocks,
    pub(super) solver: ValueSolver<A>,
    /// The most values in any state.
    pub(super) width: usize,
    counts: Counts,
}

/// How much work a [`Solution`] took.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
#[non_exhaustive]
pub struct Counts {
    /// How many times a block's instructions were run through.
    pub visits: u64,
    /// How many times a state was sent to a block, to be joined with the one that it had.
    pub merges: u64,
    /// The most merges that any order could take, going by [`Analysis::height`].
    pub bound: u64,
    /// The units of [`Budget::method_work`](crate::Budget::method_work) that were used.
    pub work: u64,
}

/// Runs an analysis on a method until no state changes.
///
/// # Errors
/// [`Error::OutOfBudget`] if the budget runs out, [`Error::Subroutines`] if the method uses `jsr` or
/// `ret`, and [`Error::InvalidCode`] if states with stacks of different heights meet.
pub fn solve<'a, A: Analysis>(
    code: &'a Code<'a>,
    analysis: A,
    options: Options,
) -> Result<Solution<'a, A>, Error> {
    let (body, limit) = (&code.body, RunLimit::from(options.budget));
    if body.uses_subroutines {
        return Err(Error::Subroutines);
    }
    // Going backward, each edge is kept three times over.
    let blocks = Blocks::basic(body, [], limit.max_edges() / 2).ok_or(Halt::OutOfBudget)?;
    let reversed = (A::DIRECTION == Direction::Backward).then(|| Reversed::of(body, &blocks));
    let graph = reversed.as_ref().map_or(&blocks.graph, |reversed| &reversed.graph);
    let postorder = ReversePostorder::of(graph);
    let order = match options.order {
        Order::ReversePostorder => dataflow::Order::Ranked(&postorder.ranks),
        Order::Stack => dataflow::Order::Stack,
        Order::Queue => dataflow::Order::Queue,
    };

    let start = analysis.start(code);
    let sent: Vec<_> = start.locals.iter().chain(&start.stack).copied().map(Some).collect();
    let (locals, stack) = sent.split_at(start.locals.len());
    let mut solver = ValueSolver::<A>::default();
    solver.start(Values::default(), graph.len(), FrameRef { locals, stack }, order, limit)?;
    let width = sent.len();
    let mut run = Run {
        analysis: &analysis,
        code,
        blocks: &blocks,
        start: &start,
        visits: 0,
        merges: 0,
        width,
        sent,
    };
    match &reversed {
        None => solver.run(&mut Forward::new(&mut run))?,
        Some(reversed) => solver.run(&mut Backward { run: &mut run, reversed })?,
    }
    let Run { visits, merges, width, .. } = run;

    // Backward, a block is also visited for each change of the locals before its handlers.
    let changes = (width as u64).saturating_mul(analysis.height().into());
    let changes =
        if reversed.is_some() { changes.saturating_mul(2).saturating_add(1) } else { changes };
    let cost = |node: NodeId| {
        let edges = graph.successors(node);
        let throws = edges.iter().filter(|edge| edge.handler.is_some()).count() as u64;
        // Forward, each instruction may send its locals to each handler.
        let nodes = if throws == 0 { 1 } else { body.slice(blocks.range(node)).len() as u64 };
        VisitCost { sends: edges.len() as u64 + throws * (nodes - 1), nodes }
    };
    let bound =
        VisitBounds::default().sum(graph, &postorder, changes, cost).most_sends.min(MAX_BOUND);
    let counts = Counts { visits, merges, bound, work: solver.work_done() };
    Ok(Solution { analysis, code, blocks, solver, width, counts })
}

impl<A: Analysis> Solution<'_, A> {
    /// The work that it took, and the most that it could have taken.
    pub fn counts(&self) -> Counts {
        self.counts
    }

    /// The analysis that was solved.
    pub fn analysis(&self) -> &A {
        &self.analysis
    }
}

impl<A: Analysis> fmt::Debug for Solution<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Solution").field(&self.code.method).field(&self.counts).finish()
    }
}
