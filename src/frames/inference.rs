//! Infers the types at the start of each region, in reverse postorder.

use super::declared::DeclaredFrames;
use super::error::Fault;
use super::interpreter::Machine;
use super::join::Joiner;
use super::regions::Regions;
use super::type_pool::TypePool;
use super::value::{Flat, Type};
use super::{FrameErrorKind, Hierarchy};
use crate::cfg::{Edge, NodeId};
use crate::classfile::{Action, Body, InsnId, InvalidCode, Method, opcode};
use crate::dataflow::{Analysis, FrameRef, Halt, Order, RunBudget, RunLimit, Solver, Visit};

pub(super) const RUNS_OFF: InvalidCode =
    InvalidCode::new("execution can run past the end of the code");
/// How much of two stacks an error shows.
const WORDS_SHOWN: usize = 16;

/// The buffers of an inference, reused from method to method, and afterwards its result.
#[derive(Debug, Default)]
pub(super) struct Inference {
    pub machine: Machine,
    pub regions: Regions,
    pub solver: Solver<Flat>,
    /// The locals at the method's entry.
    pub entry: Vec<Type>,
    /// By entry of the exception table.
    caught: Vec<Type>,
}

/// One method, and where to look up the classes that meet in it.
#[derive(Clone, Copy)]
pub(super) struct Subject<'s, 'a> {
    pub method: Method<'a>,
    pub body: &'s Body,
    pub hierarchy: Option<&'s dyn Hierarchy>,
    pub declared: Option<&'s DeclaredFrames>,
}

impl Inference {
    /// The short cut for [straight](Body::is_straight) code, which needs no frame. It only fills in
    /// the machine.
    pub fn run_straight<'a>(
        &mut self,
        method: Method<'a>,
        body: &Body,
        types: &mut TypePool<'a>,
        budget: &mut RunBudget,
    ) -> Result<(), Fault> {
        self.machine.enter(method, body, types)?;
        for id in (0..body.end().0).map(InsnId) {
            self.machine.execute(id, body, types)?;
        }
        Ok(budget.spend(
            body.instructions.len() + (self.machine.locals.len() + self.machine.searched) / 8,
        )?)
    }

    pub fn solve<'a>(
        &mut self,
        subject: Subject<'_, 'a>,
        types: &mut TypePool<'a>,
        limit: RunLimit,
    ) -> Result<(), Fault> {
        let Self { machine, regions, solver, entry, caught } = self;
        let Subject { method, body, .. } = subject;
        regions.find(body, limit.max_edges())?;
        machine.enter(method, body, types)?;
        entry.clone_from(&machine.locals);
        caught.clear();
        for handler in &body.handlers {
            caught.push(match handler.catch_type {
                Some(class) => types.class(class)?,
                None => types.named(b"java/lang/Throwable"),
            });
        }
        solver.start(
            Flat,
            regions.blocks.len(),
            machine.frame(),
            Order::Ranked(&regions.order.ranks),
            limit,
        )?;
        solver.spend(regions.blocks.graph.built_edges())?;
        let joiner = Joiner::new(subject.hierarchy, limit.work);
        let sender = Sender { body, regions, types, joiner };
        solver.run(&mut Transfer { declared: subject.declared, machine, caught, sender })
    }
}

struct Transfer<'s, 'a> {
    declared: Option<&'s DeclaredFrames>,
    machine: &'s mut Machine,
    caught: &'s [Type],
    sender: Sender<'s, 'a>,
}

impl Analysis for Transfer<'_, '_> {
    type Lattice = Flat;
    type Monitor = ();
    type Error = Fault;

    fn visit(&mut self, visit: Visit<'_>, solver: &mut Solver<Flat>) -> Result<(), Fault> {
        let (region, machine, sender) = (visit.node, &mut *self.machine, &mut self.sender);
        let (body, blocks) = (sender.body, &sender.regions.blocks);
        let (range, last) = (blocks.range(region), blocks.last(region));
        machine.load(solver.frame(region));
        if let Some(declared) = self.declared {
            declared.refine(range.start, machine);
        }
        solver.spend(body.slice(range.clone()).len() + machine.frame().width() / 8)?;

        let edges = blocks.graph.successors(region);
        let handlers = &edges[edges.partition_point(|edge| edge.handler.is_none())..];
        for edge in handlers {
            let caught = edge.handler.map(|entry| self.caught[usize::from(entry)]);
            sender.send(
                solver,
                edge.target,
                FrameRef { locals: &machine.locals, stack: caught.as_slice() },
            )?;
        }
        for id in (range.start.0..range.end.0).map(InsnId) {
            machine.execute(id, body, sender.types)?;
            let instruction = &body[id];
            if !instruction.action.is_sequential() {
                for target in body.jump_targets(instruction) {
                    sender.send(solver, blocks.block_of(target), machine.frame())?;
                }
            } else if handlers.is_empty() {
            } else if instruction.action == Action::Store && id != last {
                // A handler sees the locals before each instruction, so not those after the last.
                let slot = instruction.slot();
                let changed = slot.saturating_sub(1)..machine.locals.len().min(slot + 2);
                sender.throw(solver, handlers, changed.start, &machine.locals[changed])?;
            } else if instruction.opcode == opcode::INVOKESPECIAL && machine.searched > 0 {
                // HotSpot checks a handler against the locals both before and after a constructor.
                solver.spend_on_values(std::mem::take(&mut machine.searched))?;
                sender.throw(solver, handlers, 0, &machine.locals)?;
            }
        }
        solver.spend_on_values(std::mem::take(&mut machine.searched))?;
        match body[last].action.falls_through() {
            true if range.end == body.end() => Err(RUNS_OFF.at(body[last].offset).into()),
            true => sender.send(solver, region.next(), machine.frame()),
            false => Ok(()),
        }
    }
}

struct Sender<'s, 'a> {
    body: &'s Body,
    regions: &'s Regions,
    types: &'s mut TypePool<'a>,
    joiner: Joiner<'s>,
}

impl Sender<'_, '_> {
    fn send(
        &mut self,
        solver: &mut Solver<Flat>,
        target: NodeId,
        frame: FrameRef<'_, Type>,
    ) -> Result<(), Fault> {
        if !self.regions.is_target(target) {
            // Only the region before leads here, so its latest frame is the one that holds.
            return Ok(solver.send_with(target, frame, |_, new| new)?);
        }
        if let Some(known) = solver.reached_frame(target) {
            self.check_stacks(known.stack, frame.stack).map_err(|fault| self.at(fault, target))?;
        }
        let sent =
            solver.send_with(target, frame, |old, new| self.joiner.join(self.types, old, new));
        self.settle(solver, target, sent)
    }

    /// Joins some locals into the frames of handlers that have already been sent a whole frame.
    fn throw(
        &mut self,
        solver: &mut Solver<Flat>,
        handlers: &[Edge],
        first_slot: usize,
        locals: &[Type],
    ) -> Result<(), Fault> {
        handlers.iter().try_for_each(|edge| {
            let join = |old, new| self.joiner.join(self.types, old, new);
            let sent = solver.join_locals_with(edge.target, first_slot, locals, join);
            self.settle(solver, edge.target, sent)
        })
    }

    /// Collects what the joins of one send have left with the joiner.
    fn settle(
        &mut self,
        solver: &mut Solver<Flat>,
        target: NodeId,
        sent: Result<(), Halt>,
    ) -> Result<(), Fault> {
        if let Some(failure) = self.joiner.failure.take() {
            return Err(self.at(failure, target));
        }
        Ok(sent.and(solver.spend(std::mem::take(&mut self.joiner.work)))?)
    }

    fn check_stacks(&self, known: &[Type], sent: &[Type]) -> Result<(), Fault> {
        let clash = |(a, b): (&Type, &Type)| a != b && !(a.is_object() && b.is_object());
        let end = match known.iter().zip(sent).rposition(clash) {
            _ if known.len() != sent.len() => usize::MAX,
            Some(position) if known.len() > WORDS_SHOWN => position + 1,
            Some(_) => known.len(),
            None => return Ok(()),
        };
        let shown = |stack: &[Type]| {
            let end = end.min(stack.len());
            let words = stack[end.saturating_sub(WORDS_SHOWN)..end].iter();
            words.map(|&word| self.types.describe(word, self.body)).collect()
        };
        Err(FrameErrorKind::Stacks(shown(known), shown(sent)).into())
    }

    fn at(&self, fault: Fault, region: NodeId) -> Fault {
        fault.at(self.body.offset_of(self.regions.blocks.range(region).start))
    }
}
