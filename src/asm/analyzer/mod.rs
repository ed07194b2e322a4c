//! `tree.analysis.Analyzer` with a `BasicInterpreter`: a frame for every node, last in, first out.

mod discovery;
mod limits;
mod plain;
mod runs;
mod sparse;
mod steps;
mod subroutines;

use self::discovery::Discovery;
use self::plain::PlainRun;
use self::runs::{Grain, Runs};
use self::sparse::{SparseRun, SparseScratch};
use self::steps::Steps;
use self::subroutines::Subroutines;
use super::nodes::Subject;
use super::purse::Purse;
use super::version::HandlerFrames;
use super::{Counts, Refusal};
use crate::cfg::{NodeId, ReversePostorder};
use crate::classfile::Action;
use crate::dataflow::basic::{BasicFrame, BasicLattice};
use crate::dataflow::bound::{Load, MAX_BOUND, VisitBounds};
use crate::dataflow::{Halt, Order, Solver, Work};

/// About what the graph, the solver and the orders keep for a node, beside its frame.
const BYTES_PER_NODE: u64 = 128;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Pass {
    /// In ASM's order.
    Counting,
    /// The same, also keeping what ASM's compute limits depend on.
    Metered,
    /// In reverse postorder.
    Ordered,
}

#[derive(Debug, Default)]
pub(super) struct Analyzer {
    pub runs: Runs,
    pub solver: Solver<BasicLattice>,
    pub frame: BasicFrame,
    /// Turns the fast paths off, for the tests that compare the two.
    pub plain: bool,
    grain: Grain,
    discovery: Discovery,
    subroutines: Subroutines,
    steps: Steps,
    scratch: SparseScratch,
    pub order: ReversePostorder,
    bounds: VisitBounds,
}

impl Analyzer {
    pub fn count(
        &mut self,
        subject: Subject<'_, '_>,
        purse: &mut Purse,
    ) -> Result<Counts, Refusal> {
        let Some(mut exact) = self.replay(subject, purse, Pass::Counting)? else {
            return Ok(Counts { bound: MAX_BOUND, ..Counts::default() });
        };
        let Work { merges, slots } = self.solver.tally.later_arrivals;
        let (graph, is_plain) = (&self.runs.graph, self.grain == Grain::Nodes);
        match is_plain {
            true => self.order.compute(graph),
            false => self.order.compute_or_keep_numbering(graph),
        }
        let max_changes = self.max_changes(subject);
        let load = |run| load(subject, &self.runs, run);
        let sums = self.bounds.sum(graph, &self.order, max_changes, load);
        // Each reachable node but the first gets one frame that is copied rather than merged.
        let copies = sums.nodes - 1;
        let bound = if !graph.is_complete() {
            let sends = 2 * self.runs.node_edge_count() + u64::from(subject.nodes.count);
            sends.saturating_mul(max_changes + 1)
        } else if subject.body.uses_subroutines {
            // A subroutine need not return to all that the graph allows.
            sums.most_sends
        } else {
            sums.most_sends - copies
        };
        let one_pass = self.order.retreating.is_empty() || exact;
        let ordered_merges = if !is_plain
            && one_pass
            && graph.is_complete()
            && self.solver.one_ordered_pass_suffices(&self.order.retreating)
        {
            sums.least_sends - copies
        } else {
            exact &= self.solve_somehow(subject, purse, Pass::Ordered)?;
            self.solver.tally.later_arrivals.merges
        };
        Ok(Counts { merges, slots, ordered_merges, bound: bound.min(MAX_BOUND), exact })
    }

    /// Builds the graph and solves it. `Some(false)` if the budget ran out on the way, `None` if
    /// it did before the start.
    pub fn replay(
        &mut self,
        subject: Subject<'_, '_>,
        purse: &mut Purse,
        pass: Pass,
    ) -> Result<Option<bool>, Refusal> {
        // A frame left over from another node can differ anywhere, so there is no change to follow.
        let has_stale_frames = subject.behaviour.handler_frames
            == HandlerFrames::BeforeAndLastExecuted
            && !subject.body.handlers.is_empty();
        self.grain = if self.plain || subject.body.uses_subroutines || has_stale_frames {
            Grain::Nodes
        } else if pass == Pass::Metered || self.solver.trace.is_some() {
            Grain::NodesUnderHandlers
        } else {
            Grain::Runs
        };
        match self.build_graph(subject, purse) {
            Ok(()) => self.solve_somehow(subject, purse, pass).map(Some),
            Err(Halt::Invalid(invalid)) => Err(invalid.into()),
            Err(_) => Ok(None),
        }
    }

    fn build_graph(&mut self, subject: Subject<'_, '_>, purse: &mut Purse) -> Result<(), Halt> {
        let allowance = purse.allowance(subject.nodes.count);
        let lone_nodes = u64::from(subject.nodes.count) - subject.body.instructions.len() as u64;
        if lone_nodes * BYTES_PER_NODE > allowance.memory {
            return Err(Halt::OutOfBudget);
        }
        self.runs.cut(subject, self.grain);
        self.runs.link(subject, |_| &[], allowance.max_edges());
        purse.pay(self.runs.graph.built_edges() as u64);
        self.discovery = Discovery::default();
        if subject.body.uses_subroutines {
            self.discovery = Discovery::walk(subject, &self.runs)?;
            let returns = self.discovery.all_callers.len()
                * subject.body.iter().filter(|(_, found)| found.action == Action::Ret).count();
            if returns > allowance.max_edges() {
                return Err(Halt::OutOfBudget);
            }
            self.runs.link(
                subject,
                |ret| self.discovery.possible_callers(ret),
                allowance.max_edges(),
            );
            purse.pay(self.runs.graph.built_edges() as u64);
        }
        Ok(())
    }

    /// Solves by the fast path if it holds, or else node by node. False if the budget ran out.
    fn solve_somehow(
        &mut self,
        subject: Subject<'_, '_>,
        purse: &mut Purse,
        pass: Pass,
    ) -> Result<bool, Refusal> {
        let mut outcome = self.solve(subject, purse, pass);
        if outcome == Err(Halt::NeedsPlainRun) {
            self.grain = Grain::Nodes;
            outcome = self.build_graph(subject, purse).and_then(|()| {
                self.order.compute(&self.runs.graph);
                self.solve(subject, purse, pass)
            });
        }
        match outcome {
            Err(Halt::Invalid(invalid)) => Err(invalid.into()),
            _ => Ok(outcome.is_ok()),
        }
    }

    fn solve(
        &mut self,
        subject: Subject<'_, '_>,
        purse: &mut Purse,
        pass: Pass,
    ) -> Result<(), Halt> {
        let Self { runs, solver, frame, steps, scratch, subroutines, .. } = self;
        frame.set_to_entry(subject.body)?;
        *steps = Steps::default();
        *subroutines = Subroutines::new(&self.discovery, subject.body);
        let is_plain = self.grain == Grain::Nodes;
        scratch.reset(if is_plain { 0 } else { runs.graph.len() }, frame.locals.len());
        let order =
            if pass == Pass::Ordered { Order::Ranked(&self.order.ranks) } else { Order::Stack };
        solver.start(
            BasicLattice,
            runs.graph.len(),
            frame.view(),
            order,
            purse.allowance(subject.nodes.count),
        )?;
        let outcome = if is_plain {
            solver.run(&mut PlainRun {
                subject,
                runs,
                subroutines,
                steps,
                before: BasicFrame::default(),
                after: frame,
            })
        } else {
            solver.run(&mut SparseRun {
                subject,
                runs,
                scratch,
                frame,
                steps,
                metered: pass == Pass::Metered,
            })
        };
        purse.pay(solver.work_done());
        outcome
    }

    /// How often a node's frame can change.
    fn max_changes(&self, subject: Subject<'_, '_>) -> u64 {
        let body = subject.body;
        // The lattice is flat, so each slot changes once at most.
        let mut max_changes =
            subject.variable_locals(body.max_locals.into()) + u64::from(body.max_stack);
        if body.uses_subroutines {
            // A node can also join a subroutine, and gain each touched local and each caller.
            max_changes += 1 + u64::from(body.max_locals) + self.discovery.all_callers.len() as u64;
        }
        max_changes
    }

    /// How often ASM visited each node of its list in the last solve.
    pub fn node_visits(&self) -> Vec<u32> {
        let mut visits = Vec::new();
        for run in self.runs.graph.nodes() {
            let mut still_going = self.solver.visits(run);
            for access in self.scratch.accesses_of(run).iter().filter(|access| access.stops > 0) {
                visits.resize(access.node as usize + 1, still_going);
                still_going -= access.stops;
            }
            visits.resize(self.runs[run].nodes.end as usize, still_going);
        }
        visits
    }
}

/// The frames that a visit copies or merges if it gets through the whole run.
#[inline]
fn load(subject: Subject<'_, '_>, runs: &Runs, run: NodeId) -> Load {
    let nodes = runs[run].nodes.len() as u64;
    let handlers = if subject.body.handlers.is_empty() { 0 } else { runs.handler_count(run) };
    let onward = (runs.graph.successors(run).len() - handlers) as u64;
    Load {
        sends: nodes - 1 + onward + nodes * handlers as u64 * subject.frames_to_handlers(),
        nodes,
    }
}
