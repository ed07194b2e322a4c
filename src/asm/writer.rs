//! `ClassWriter.COMPUTE_FRAMES`: a typed frame for each block, with a block at every label.

use super::nodes::Subject;
use super::purse::Purse;
use super::{Counts, Refusal};
use crate::cfg::{Blocks, HandlerOrder, NodeId, ReversePostorder};
use crate::classfile::{Action, InsnId, InvalidCode};
use crate::dataflow::bound::{Load, MAX_BOUND, VisitBounds};
use crate::dataflow::type_table::TypeTable;
use crate::dataflow::typed::{Type, TypedLattice};
use crate::dataflow::typed_flow::{TypedFlow, TypedScratch};
use crate::dataflow::{FrameRef, Halt, Order, Solver, Work};

#[derive(Debug, Default)]
pub(super) struct Writer {
    pub blocks: Blocks,
    pub solver: Solver<TypedLattice>,
    /// Turns the fast path off, for the tests that compare the two.
    pub plain: bool,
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
    pub fn build_graph(&mut self, subject: Subject<'_, '_>, purse: &mut Purse) {
        let Subject { body, nodes, behaviour, .. } = subject;
        self.find_starts(subject);
        self.blocks.cut(body, self.starts.iter().map(|&(start, _)| start));
        let handlers = if behaviour.writer_handlers_first {
            HandlerOrder::FirstReversed
        } else {
            HandlerOrder::Last
        };
        let max_edges = purse.allowance(nodes.count).max_edges();
        self.blocks.link(body, |block| self.starts[block.index()].1, handlers, max_edges);
        purse.pay(self.blocks.graph.built_edges() as u64);
        self.scratch.reset(self.blocks.len(), nodes.writer_locals);
    }

    fn find_starts(&mut self, Subject { body, nodes, .. }: Subject<'_, '_>) {
        self.starts.clear();
        self.meets_subroutine = false;
        let (mut followed, mut after_cut) = (true, true);
        for (id, instruction) in body.iter() {
            followed |= nodes.has_label(id);
            if after_cut || nodes.has_label(id) {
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
        if followed && (after_cut || nodes.has_label(body.end())) {
            self.starts.push((body.end(), true));
        }
    }

    pub fn follows(&self, block: NodeId) -> bool {
        self.starts[block.index()].1
    }

    /// For each block, whether it gets an entry in the stack map when it is reachable.
    pub fn jump_targets(&self, Subject { body, .. }: Subject<'_, '_>) -> Vec<bool> {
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
    fn has_unwritable_frame(&self, subject: Subject<'_, '_>, lattice: TypedLattice) -> bool {
        let takes_elements =
            self.scratch.summaries.outputs().any(|value| lattice.dimensions(value) < 0);
        let values = || {
            let is_target = self.jump_targets(subject);
            let targets = self.blocks.graph.nodes().filter(move |block| is_target[block.index()]);
            let frames = targets.map(|block| self.solver.frame(block));
            frames.flat_map(|frame| Type::values(frame.locals).chain(Type::values(frame.stack)))
        };
        takes_elements && values().any(Type::is_nonsense)
    }

    pub fn flow<'a, 'class>(
        &'a mut self,
        subject: Subject<'a, 'class>,
        types: &'a mut TypeTable<'class>,
    ) -> (TypedFlow<'a, 'class>, &'a mut Solver<TypedLattice>) {
        let flow = TypedFlow {
            body: subject.body,
            pool: subject.method.pool(),
            blocks: &self.blocks,
            types,
            scratch: &mut self.scratch,
            sparse: !self.plain,
        };
        (flow, &mut self.solver)
    }

    /// Solves in ASM's order, or else in reverse postorder. False if the budget ran out.
    pub fn solve<'class>(
        &mut self,
        subject: Subject<'_, 'class>,
        types: &mut TypeTable<'class>,
        purse: &mut Purse,
        ordered: bool,
    ) -> Result<bool, Refusal> {
        if self.meets_subroutine {
            return Err(Refusal::Subroutines);
        }
        types.entry_locals(subject.method, subject.nodes.writer_locals, &mut self.entry_locals)?;
        let order = match (ordered, subject.behaviour.writer_uses_queue) {
            (true, _) => Order::Ranked(&self.order.ranks),
            (false, true) => Order::Queue,
            (false, false) => Order::Stack,
        };
        let entry = FrameRef { locals: &self.entry_locals, stack: &[] };
        let allowance = purse.allowance(subject.nodes.count);
        let started = self.solver.start(types.lattice, self.blocks.len(), entry, order, allowance);
        let (mut flow, solver) = self.flow(subject, types);
        let outcome = started.and_then(|()| solver.run(&mut flow));
        purse.pay(solver.work_done());
        match outcome {
            Err(Halt::Invalid(invalid)) => Err(invalid.into()),
            Ok(()) if !ordered && self.has_unwritable_frame(subject, types.lattice) => {
                Err(InvalidCode::new("aaload from a value that is no array").into())
            }
            _ => Ok(outcome.is_ok()),
        }
    }

    /// The locals of the last solve's entry frame that hold anything.
    pub fn parameters(&self, subject: Subject<'_, '_>) -> &[Type] {
        &self.entry_locals[..subject.body.parameter_slots()]
    }

    /// The work of the last solve. Unlike the analyzer, the writer calls `merge` for a first frame too.
    pub fn work(&self) -> Work {
        let mut work = self.solver.tally.first_arrivals;
        work += self.solver.tally.later_arrivals;
        work
    }

    pub fn count<'class>(
        &mut self,
        subject: Subject<'_, 'class>,
        types: &mut TypeTable<'class>,
        purse: &mut Purse,
    ) -> Result<Counts, Refusal> {
        types.make_room();
        self.build_graph(subject, purse);
        let mut exact = self.solve(subject, types, purse, false)?;
        let Work { merges, slots } = self.work();
        let max_changes = self.max_changes(subject, types.lattice, exact);
        let graph = &self.blocks.graph;
        match self.plain {
            true => self.order.compute(graph),
            false => self.order.compute_or_keep_numbering(graph),
        }
        let load = |block| Load { sends: graph.successors(block).len() as u64, nodes: 1 };
        let sums = self.bounds.sum(graph, &self.order, max_changes, load);
        let bound = match graph.is_complete() {
            true => sums.most_sends,
            false => graph.edge_count().saturating_mul(max_changes + 1),
        };
        let one_pass = self.order.retreating.is_empty() || exact;
        let ordered_merges = if !self.plain
            && one_pass
            && graph.is_complete()
            && self.solver.one_ordered_pass_suffices(&self.order.retreating)
        {
            sums.least_sends
        } else {
            exact &= self.solve(subject, types, purse, true)?;
            self.work().merges
        };
        Ok(Counts { merges, slots, ordered_merges, bound: bound.min(MAX_BOUND), exact })
    }

    /// How often a block's frame can change. `summarized` says that every reachable block has its
    /// summary, whose types can be inspected.
    fn max_changes(
        &self,
        subject: Subject<'_, '_>,
        lattice: TypedLattice,
        summarized: bool,
    ) -> u64 {
        let types =
            self.scratch.summaries.outputs().chain(self.parameters(subject).iter().copied());
        // Taking an element of a block's input, round a loop, could go to any depth.
        let dimensions = |value: Type| u32::try_from(lattice.dimensions(value)).ok();
        let max_dimensions =
            types.map(dimensions).try_fold(0, |most, found| Some(found?.max(most)));
        let height = lattice.height(max_dimensions.filter(|_| summarized));

        // Valid code keeps within max_stack, but the writer does not ask for that.
        let stack = self.solver.highest_stack().max(subject.body.max_stack.into()) as u64;
        let this_changes = u64::from(subject.method.is_constructor());
        let locals = subject.nodes.writer_locals;
        let locals = (subject.variable_locals(locals) + this_changes).min(locals as u64);
        height * (locals + stack)
    }
}
