//! `tree.analysis.Analyzer` with a `BasicInterpreter`: a frame for every node, last in, first out.

mod discovery;
mod limits;
mod plain;
mod segments;
mod sparse;
mod steps;
mod subroutines;

use self::discovery::Discovery;
pub(super) use self::limits::{MAX_BYTES, MAX_OPERATIONS};
use self::plain::PlainRun;
pub(super) use self::segments::{Granularity, Segments};
use self::sparse::{Interrupt, SparseRun, SparseScratch};
pub(super) use self::steps::RUNS_OFF_THE_END;
use self::steps::Steps;
use self::subroutines::Subroutines;
use super::class_budget::ClassBudget;
use super::nodes::DecodedMethod;
use super::version::HandlerFrames;
use super::{Counts, Refusal, Usage};
use crate::asm::lattice::basic::{BasicFrame, BasicLattice};
use crate::asm::recorder::{CountingSolver, Progress};
use crate::asm::work::Work;
use crate::cfg::{NodeId, ReversePostorder};
use crate::classfile::Action;
use crate::dataflow::bound::{MAX_BOUND, VisitBounds, VisitCost};
use crate::dataflow::{Halt, Order};

/// About what the graph, the solver and the orders keep for a node, beside its frame.
const BYTES_PER_NODE: u64 = 128;
/// For a shorter method, a second run for its use of ASM's limits takes no time worth saving.
const LONG_METHOD_NODES: u32 = 2000;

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
    pub segments: Segments,
    pub solver: CountingSolver<BasicLattice>,
    pub frame: BasicFrame,
    /// Turns the fast paths off, for the tests that compare the two.
    pub plain: bool,
    /// Whether [`Self::count`] is likely to be followed by [`Self::usage`] for the same release.
    pub wants_usage: bool,
    /// What that would give, if the count has found it on the way. Clear it before each method.
    pub known_usage: Option<Usage>,
    granularity: Granularity,
    /// False if the last count found no room for a graph in its budget.
    has_graph: bool,
    discovery: Discovery,
    subroutines: Subroutines,
    steps: Steps,
    scratch: SparseScratch,
    pub order: ReversePostorder,
    bounds: VisitBounds,
}

impl Analyzer {
    /// The counts of ASM's own order, with no `ordered_merges` and no `bound`.
    pub fn count(
        &mut self,
        decoded: DecodedMethod<'_, '_>,
        budget: &mut ClassBudget,
    ) -> Result<Counts, Refusal> {
        // Without handlers, longs and doubles, metering takes the same graph and the same steps.
        let body = decoded.body;
        let meters = self.wants_usage
            && decoded.nodes.count >= LONG_METHOD_NODES
            && body.handlers.is_empty()
            && !body.names_wide_local;
        let progress =
            self.replay(decoded, budget, if meters { Pass::Metered } else { Pass::Counting })?;
        let is_costly = self.solver.monitor.tally.visits > 2 * u64::from(decoded.nodes.count);
        if meters && is_costly && progress.is_finished() {
            self.known_usage = Some(self.usage_so_far(decoded, progress));
        }
        self.has_graph = progress != Progress::NotStarted;
        if !self.has_graph {
            return Ok(Counts { bound: MAX_BOUND, ..Counts::default() });
        }
        let Work { merges, slots } = self.solver.monitor.tally.later_arrivals;
        Ok(Counts { merges, slots, exact: progress.is_finished(), ..Counts::default() })
    }

    /// Completes the `counts` that [`Self::count`] has just given.
    pub fn add_other_orders(
        &mut self,
        counts: &mut Counts,
        decoded: DecodedMethod<'_, '_>,
        budget: &mut ClassBudget,
    ) {
        if !self.has_graph {
            return;
        }
        let (graph, is_plain) = (&self.segments.graph, self.granularity == Granularity::Nodes);
        match is_plain {
            true => self.order.compute(graph),
            false => self.order.compute_or_keep_numbering(graph),
        }
        let max_changes = self.max_changes(decoded);
        let load = |segment| load(decoded, &self.segments, segment);
        let sums = self.bounds.sum(graph, &self.order, max_changes, load);
        // Each reachable node but the first gets one frame that is copied rather than merged.
        let copies = sums.nodes - 1;
        let bound = if !graph.is_complete() {
            let sends = 2 * self.segments.node_edge_count() + u64::from(decoded.nodes.count);
            sends.saturating_mul(max_changes + 1)
        } else if decoded.body.uses_subroutines {
            // A subroutine need not return to all that the graph allows.
            sums.most_sends
        } else {
            sums.most_sends - copies
        };
        let one_pass = self.order.retreating.is_empty() || counts.exact;
        counts.bound = bound.min(MAX_BOUND);
        counts.ordered_merges = if !is_plain
            && one_pass
            && graph.is_complete()
            && self.solver.monitor.one_ordered_pass_suffices(&self.order.retreating)
        {
            sums.least_sends - copies
        } else {
            // Invalid code can fail in this order alone. ASM does not use this order, so that is no
            // refusal.
            counts.exact &= self.solve_with_fallback(decoded, budget, Pass::Ordered)
                != Ok(Progress::Unfinished);
            self.solver.monitor.tally.later_arrivals.merges
        };
    }

    /// Builds the graph and solves it.
    pub fn replay(
        &mut self,
        decoded: DecodedMethod<'_, '_>,
        budget: &mut ClassBudget,
        pass: Pass,
    ) -> Result<Progress, Refusal> {
        // ASM 9.7 can send a handler a frame that is left over from another node. That can differ
        // in any slot, so the fast path, which follows only the slots that changed, does not hold.
        let has_stale_frames = decoded.behaviour.handler_frames
            == HandlerFrames::BeforeAndLastExecuted
            && !decoded.body.handlers.is_empty();
        self.granularity = if self.plain || decoded.body.uses_subroutines || has_stale_frames {
            Granularity::Nodes
        } else if pass == Pass::Metered || self.solver.monitor.trace.is_some() {
            Granularity::NodesUnderHandlers
        } else {
            Granularity::Segments
        };
        match self.build_graph(decoded, budget) {
            Ok(()) => self.solve_with_fallback(decoded, budget, pass),
            Err(Halt::Invalid(invalid)) => Err(invalid.into()),
            Err(Halt::OutOfBudget) => Ok(Progress::NotStarted),
        }
    }

    fn build_graph(
        &mut self,
        decoded: DecodedMethod<'_, '_>,
        budget: &mut ClassBudget,
    ) -> Result<(), Halt> {
        let limit = budget.run_limit(decoded.nodes.count);
        let lone_nodes = u64::from(decoded.nodes.count) - decoded.body.instructions.len() as u64;
        if lone_nodes * BYTES_PER_NODE > limit.memory {
            return Err(Halt::OutOfBudget);
        }
        self.segments.cut(decoded, self.granularity);
        self.segments.link(decoded, |_| &[], limit.max_edges());
        budget.spend(self.segments.graph.built_edges() as u64);
        self.discovery = Discovery::default();
        if decoded.body.uses_subroutines {
            self.discovery = Discovery::walk(decoded, &self.segments)?;
            let returns = self.discovery.all_callers.len()
                * decoded.body.iter().filter(|(_, found)| found.action == Action::Ret).count();
            if returns > limit.max_edges() {
                return Err(Halt::OutOfBudget);
            }
            self.segments.link(
                decoded,
                |ret| self.discovery.possible_callers(ret),
                limit.max_edges(),
            );
            budget.spend(self.segments.graph.built_edges() as u64);
        }
        Ok(())
    }

    /// Solves by the fast path if it holds, or else node by node.
    fn solve_with_fallback(
        &mut self,
        decoded: DecodedMethod<'_, '_>,
        budget: &mut ClassBudget,
        pass: Pass,
    ) -> Result<Progress, Refusal> {
        let mut outcome = self.solve(decoded, budget, pass);
        if outcome == Err(Interrupt::NeedsPlainRun) {
            self.granularity = Granularity::Nodes;
            outcome = self.build_graph(decoded, budget).map_err(Interrupt::from).and_then(|()| {
                self.order.compute(&self.segments.graph);
                self.solve(decoded, budget, pass)
            });
        }
        match outcome {
            Ok(()) => Ok(Progress::Finished),
            Err(Interrupt::Halt(Halt::Invalid(invalid))) => Err(invalid.into()),
            Err(_) => Ok(Progress::Unfinished),
        }
    }

    fn solve(
        &mut self,
        decoded: DecodedMethod<'_, '_>,
        budget: &mut ClassBudget,
        pass: Pass,
    ) -> Result<(), Interrupt> {
        let Self { segments, solver, frame, steps, scratch, subroutines, .. } = self;
        frame.set_to_entry(decoded.body)?;
        *steps = Steps::default();
        *subroutines = Subroutines::new(&self.discovery, decoded.body);
        let is_plain = self.granularity == Granularity::Nodes;
        scratch.reset(if is_plain { 0 } else { segments.graph.len() }, frame.locals.len());
        let order =
            if pass == Pass::Ordered { Order::Ranked(&self.order.ranks) } else { Order::Stack };
        solver.start(
            BasicLattice,
            segments.graph.len(),
            frame.view(),
            order,
            budget.run_limit(decoded.nodes.count),
        )?;
        let outcome = if is_plain {
            solver
                .run(&mut PlainRun {
                    decoded,
                    segments,
                    subroutines,
                    steps,
                    before: BasicFrame::default(),
                    after: frame,
                })
                .map_err(Interrupt::from)
        } else {
            solver.run(&mut SparseRun {
                decoded,
                segments,
                scratch,
                frame,
                steps,
                metered: pass == Pass::Metered,
            })
        };
        budget.spend(solver.work_done());
        outcome
    }

    /// How often a node's frame can change.
    fn max_changes(&self, decoded: DecodedMethod<'_, '_>) -> u64 {
        let body = decoded.body;
        // The lattice is flat, so each slot changes once at most.
        let mut max_changes =
            decoded.variable_locals(body.max_locals.into()) + u64::from(body.max_stack);
        if body.uses_subroutines {
            // A node can also join a subroutine, and gain each touched local and each caller.
            max_changes += 1 + u64::from(body.max_locals) + self.discovery.all_callers.len() as u64;
        }
        max_changes
    }

    /// How often ASM visited each node of its list in the last solve.
    pub fn node_visits(&self) -> Vec<u32> {
        let mut visits = Vec::new();
        for segment in self.segments.graph.nodes() {
            let mut still_going = self.solver.visits(segment);
            for access in self.scratch.accesses_of(segment).iter().filter(|access| access.stops > 0)
            {
                visits.resize(access.node as usize + 1, still_going);
                still_going -= access.stops;
            }
            visits.resize(self.segments[segment].nodes.end as usize, still_going);
        }
        visits
    }
}

/// The frames that a visit copies or merges if it gets through the whole segment.
#[inline]
fn load(decoded: DecodedMethod<'_, '_>, segments: &Segments, segment: NodeId) -> VisitCost {
    let nodes = segments[segment].nodes.len() as u64;
    let handlers =
        if decoded.body.handlers.is_empty() { 0 } else { segments.handler_count(segment) };
    let onward = (segments.graph.successors(segment).len() - handlers) as u64;
    VisitCost {
        sends: nodes - 1 + onward + nodes * handlers as u64 * decoded.frames_to_handlers(),
        nodes,
    }
}
