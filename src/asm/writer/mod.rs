//! `ClassWriter.COMPUTE_FRAMES`: a typed frame for each block, with a block at every label.

mod flow;
mod limits;

use self::flow::{TypedFlow, TypedScratch};
pub(super) use self::limits::{MAX_BYTES, MAX_OPERATIONS, MAX_SLOTS};
use super::class_budget::ClassBudget;
use super::nodes::DecodedMethod;
use super::{Counts, Refusal, Until};
use crate::asm::lattice::block_effect::substitute;
use crate::asm::lattice::type_table::TypeTable;
use crate::asm::lattice::typed::{Type, TypedLattice};
use crate::asm::recorder::{CountingSolver, Progress};
use crate::asm::work::Work;
use crate::cfg::{Blocks, HandlerOrder, NodeId, ReversePostorder};
use crate::classfile::{Action, InsnId, InvalidCode};
use crate::dataflow::bound::{MAX_BOUND, VisitBounds, VisitCost};
use crate::dataflow::{FrameRef, Halt, Order};

#[derive(Debug, Default)]
pub(super) struct Writer {
    pub blocks: Blocks,
    pub solver: CountingSolver<TypedLattice>,
    /// Turns the fast path off, for the tests that compare the two.
    pub plain: bool,
    pub until: Until,
    entry_locals: Vec<Type>,
    /// Each block's first instruction, and whether ASM follows the block: it ignores code that
    /// comes after a jump or an exit and has no label.
    starts: Vec<(InsnId, bool)>,
    meets_subroutine: bool,
    scratch: TypedScratch,
    pub order: ReversePostorder,
    bounds: VisitBounds,
}

impl Writer {
    pub fn build_graph(&mut self, decoded: DecodedMethod<'_, '_>, budget: &mut ClassBudget) {
        let DecodedMethod { body, nodes, behaviour, .. } = decoded;
        self.find_starts(decoded);
        self.blocks.cut(body, self.starts.iter().map(|&(start, _)| start));
        let handlers = if behaviour.writer_handlers_first {
            HandlerOrder::FirstReversed
        } else {
            HandlerOrder::Last
        };
        let max_edges = budget.run_limit(nodes.count).max_edges();
        self.blocks.link(body, |block| self.starts[block.index()].1, handlers, max_edges);
        budget.spend(self.blocks.graph.built_edges() as u64);
        self.scratch.reset(self.blocks.len(), nodes.writer_locals);
    }

    fn find_starts(&mut self, DecodedMethod { body, nodes, .. }: DecodedMethod<'_, '_>) {
        self.starts.clear();
        self.meets_subroutine = false;
        let (mut followed, mut after_cut) = (true, true);
        for (id, instruction) in body.iter() {
            followed |= nodes.starts_block(id);
            if after_cut || nodes.starts_block(id) {
                self.starts.push((id, followed));
            }
            let action = instruction.action;
            after_cut = followed && !action.is_sequential();
            if after_cut {
                self.meets_subroutine |= matches!(action, Action::Jsr | Action::Ret);
                followed = matches!(action, Action::Branch | Action::Jsr);
            }
            // A handler must see every value that a local takes, so each store ends a block.
            if action == Action::Store && !body.handlers.is_empty() {
                (followed, after_cut) = (true, true);
            }
        }
        // The writer does not mind code that runs off its end.
        if followed && (after_cut || nodes.starts_block(body.end())) {
            self.starts.push((body.end(), true));
        }
    }

    pub fn follows(&self, block: NodeId) -> bool {
        self.starts[block.index()].1
    }

    /// For each block, whether it gets an entry in the stack map when it is reachable.
    pub fn jump_targets(&self, DecodedMethod { body, .. }: DecodedMethod<'_, '_>) -> Vec<bool> {
        let graph = &self.blocks.graph;
        let mut is_target = vec![false; graph.len()];
        let exits = graph.nodes().filter(|&block| self.follows(block));
        let jumps = exits.filter_map(|block| body.slice(self.blocks.range(block)).last());
        let handlers = body.handlers.iter().map(|handler| handler.target);
        for target in jumps.flat_map(|last| body.jump_targets(last)).chain(handlers) {
            is_target[self.blocks.block_of(target).index()] = true;
        }
        is_target
    }

    /// ASM fails when it comes to write down a frame that holds an element of an unusable value.
    fn has_unwritable_frame(&self, decoded: DecodedMethod<'_, '_>, lattice: TypedLattice) -> bool {
        let takes_elements =
            self.scratch.effects.outputs().any(|value| lattice.dimensions(value) < 0);
        let values = || {
            let is_target = self.jump_targets(decoded);
            let targets = self.blocks.graph.nodes().filter(move |block| is_target[block.index()]);
            let frames = targets.map(|block| self.solver.frame(block));
            frames.flat_map(|frame| Type::values(frame.locals).chain(Type::values(frame.stack)))
        };
        takes_elements && values().any(Type::is_nonsense)
    }

    /// Whether, in the finished solve, no block passes on an element of something that is no array.
    /// Frames only rise, so none did at any time, nor would in another order.
    pub fn takes_elements_of_arrays_only(&self, lattice: TypedLattice) -> bool {
        let (effects, is_element) = (&self.scratch.effects, |value| lattice.dimensions(value) < 0);
        !effects.outputs().any(is_element)
            || self.scratch.summarized().all(|(block, effect)| {
                let (writes, input) = (effects.writes(effect).iter(), self.solver.frame(block));
                let outputs = writes.map(|(_, value)| value).chain(effects.pushes(effect));
                !outputs.map(|&value| substitute(value, input)).any(is_element)
            })
    }

    pub fn flow<'a, 'class>(
        &'a mut self,
        decoded: DecodedMethod<'a, 'class>,
        types: &'a mut TypeTable<'class>,
    ) -> (TypedFlow<'a, 'class>, &'a mut CountingSolver<TypedLattice>) {
        let flow = TypedFlow {
            body: decoded.body,
            pool: decoded.method.pool(),
            blocks: &self.blocks,
            types,
            scratch: &mut self.scratch,
            sparse: !self.plain,
            until: self.until,
        };
        (flow, &mut self.solver)
    }

    /// Solves in ASM's order, or else in reverse postorder.
    pub fn solve<'class>(
        &mut self,
        decoded: DecodedMethod<'_, 'class>,
        types: &mut TypeTable<'class>,
        budget: &mut ClassBudget,
        ordered: bool,
    ) -> Result<Progress, Refusal> {
        if self.meets_subroutine {
            return Err(Refusal::Subroutines);
        }
        types.entry_locals(decoded.method, decoded.nodes.writer_locals, &mut self.entry_locals)?;
        let order = match (ordered, decoded.behaviour.writer_uses_queue) {
            (true, _) => Order::Ranked(&self.order.ranks),
            (false, true) => Order::Queue,
            (false, false) => Order::Stack,
        };
        let entry = FrameRef { locals: &self.entry_locals, stack: &[] };
        let limit = budget.run_limit(decoded.nodes.count);
        let started = self.solver.start(types.lattice, self.blocks.len(), entry, order, limit);
        let (mut flow, solver) = self.flow(decoded, types);
        let outcome = started.and_then(|()| solver.run(&mut flow));
        budget.spend(solver.work_done());
        match outcome {
            Err(Halt::Invalid(invalid)) => Err(invalid.into()),
            Ok(()) if !ordered && self.has_unwritable_frame(decoded, types.lattice) => {
                Err(InvalidCode::new("aaload from a value that is no array").into())
            }
            Ok(()) => Ok(Progress::Finished),
            Err(Halt::OutOfBudget) => Ok(Progress::Unfinished),
        }
    }

    /// The locals of the last solve's entry frame that hold anything.
    pub fn parameters(&self, decoded: DecodedMethod<'_, '_>) -> &[Type] {
        &self.entry_locals[..decoded.body.parameter_slots()]
    }

    /// The work of the last solve. Unlike the analyzer, the writer calls `merge` for a first frame
    /// too.
    pub fn work(&self) -> Work {
        let mut work = self.solver.monitor.tally.first_arrivals;
        work += self.solver.monitor.tally.later_arrivals;
        work
    }

    /// The counts of ASM's own order, with no `ordered_merges` and no `bound`.
    pub fn count<'class>(
        &mut self,
        decoded: DecodedMethod<'_, 'class>,
        types: &mut TypeTable<'class>,
        budget: &mut ClassBudget,
    ) -> Result<Counts, Refusal> {
        types.make_room();
        self.build_graph(decoded, budget);
        let exact = self.solve(decoded, types, budget, false)?.is_finished();
        let Work { merges, slots } = self.work();
        Ok(Counts { merges, slots, exact, ..Counts::default() })
    }

    /// Completes the `counts` that [`Self::count`] has just given.
    pub fn add_other_orders<'class>(
        &mut self,
        counts: &mut Counts,
        decoded: DecodedMethod<'_, 'class>,
        types: &mut TypeTable<'class>,
        budget: &mut ClassBudget,
    ) {
        let max_changes = self.max_changes(decoded, types.lattice, counts.exact);
        let graph = &self.blocks.graph;
        match self.plain {
            true => self.order.compute(graph),
            false => self.order.compute_or_keep_numbering(graph),
        }
        let load = |block| VisitCost { sends: graph.successors(block).len() as u64, nodes: 1 };
        let sums = self.bounds.sum(graph, &self.order, max_changes, load);
        let bound = match graph.is_complete() {
            true => sums.most_sends,
            false => graph.edge_count().saturating_mul(max_changes + 1),
        };
        let one_pass = self.order.retreating.is_empty() || counts.exact;
        counts.bound = bound.min(MAX_BOUND);
        counts.ordered_merges = if !self.plain
            && one_pass
            && graph.is_complete()
            && self.solver.monitor.one_ordered_pass_suffices(&self.order.retreating)
        {
            sums.least_sends
        } else {
            counts.exact &= self.solve(decoded, types, budget, true) != Ok(Progress::Unfinished);
            self.work().merges
        };
    }

    /// How often a block's frame can change. `summarized` says that every reachable block has its
    /// effect, whose types can be inspected.
    fn max_changes(
        &self,
        decoded: DecodedMethod<'_, '_>,
        lattice: TypedLattice,
        summarized: bool,
    ) -> u64 {
        let types = self.scratch.effects.outputs().chain(self.parameters(decoded).iter().copied());
        // Taking an element of a block's input, round a loop, could go to any depth.
        let dimensions = |value: Type| u32::try_from(lattice.dimensions(value)).ok();
        let max_dimensions =
            types.map(dimensions).try_fold(0, |most, found| Some(found?.max(most)));
        let height = lattice.height(max_dimensions.filter(|_| summarized));
        height * changing_slots(decoded, self.solver.highest_stack())
    }
}

/// How many slots of a frame can change.
pub(super) fn changing_slots(decoded: DecodedMethod<'_, '_>, highest_stack: usize) -> u64 {
    // Valid code keeps within max_stack, but the writer does not ask for that.
    let stack = highest_stack.max(decoded.body.max_stack.into()) as u64;
    let this_changes = u64::from(decoded.method.is_constructor());
    let locals = decoded.nodes.writer_locals;
    (decoded.variable_locals(locals) + this_changes).min(locals as u64) + stack
}
