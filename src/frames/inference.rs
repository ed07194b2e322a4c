//! Infers the types at the start of each region, in reverse postorder.

use super::error::{Fault, FrameErrorKind};
use super::hierarchy::Hierarchy;
use super::interpreter::Machine;
use super::join::Joiner;
use super::regions::Regions;
use super::type_pool::TypePool;
use super::value::{Flat, Type};
use crate::cfg::{Edge, NodeId};
use crate::classfile::{Action, InvalidCode, opcode};
use crate::code::{Code, Resolved};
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

impl Inference {
    /// The short cut for code that needs no frame, as it is one run of instructions up to a return
    /// or a throw. It only fills in the machine.
    pub fn run_straight(
        &mut self,
        code: &Code,
        resolved: &Resolved,
        types: &mut TypePool<'_>,
        budget: &mut RunBudget,
    ) -> Result<(), Fault> {
        let (machine, length) = (&mut self.machine, code.elements.len());
        machine.enter(code, resolved, resolved.slots_named, types)?;
        (0..length).try_for_each(|position| machine.execute(position, code, types))?;
        Ok(budget.spend(length + (machine.locals.len() + machine.searched) / 8)?)
    }

    /// Without a hierarchy, different classes meet as the one that the code's own frame states, or
    /// else as `Object`.
    pub fn solve(
        &mut self,
        code: &Code,
        resolved: &Resolved,
        hierarchy: Option<&dyn Hierarchy>,
        types: &mut TypePool<'_>,
        limit: RunLimit,
    ) -> Result<(), Fault> {
        let Self { machine, regions, solver, entry, caught } = self;
        regions.find(code, resolved, limit.max_edges())?;
        machine.enter(code, resolved, resolved.slots_named, types)?;
        entry.clone_from(&machine.locals);
        caught.clear();
        for handler in &code.handlers {
            caught.push(match handler.catch_type {
                Some(class) => types.class(class)?,
                None => types.named(b"java/lang/Throwable"),
            });
        }
        let order = Order::Ranked(&regions.order.ranks);
        solver.start(Flat, regions.graph.len(), machine.frame(), order, limit)?;
        solver.spend(regions.graph.built_edges())?;
        let sender = Sender { regions, types, joiner: Joiner::new(hierarchy, limit.work) };
        let refines = hierarchy.is_none();
        solver.run(&mut Transfer { code, resolved, refines, machine, caught, sender })
    }
}

struct Transfer<'s, 'a> {
    code: &'s Code,
    resolved: &'s Resolved,
    refines: bool,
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
        let (code, regions) = (self.code, sender.regions);
        let (range, (last, falls_through)) = (regions.range(region), regions.last(code, region));
        machine.load(solver.frame(region));
        if self.refines {
            machine.refine(code, range.start, sender.types);
        }
        solver.spend(range.len() + machine.frame().width() / 8)?;

        let edges = regions.graph.successors(region);
        let handlers = &edges[edges.partition_point(|edge| edge.handler.is_none())..];
        for edge in handlers {
            let caught = edge.handler.map(|entry| self.caught[usize::from(entry)]);
            sender.send(
                solver,
                edge.target,
                FrameRef { locals: &machine.locals, stack: caught.as_slice() },
            )?;
        }
        for position in range.start..last + 1 {
            let Some(instruction) = code.elements[position].instruction() else { continue };
            machine.execute(position, code, sender.types)?;
            let action = instruction.action();
            if !action.is_sequential() {
                for target in instruction.targets() {
                    let target = regions.starting_at(self.resolved.position(target));
                    sender.send(solver, target, machine.frame())?;
                }
            } else if handlers.is_empty() {
            } else if action == Action::Store && position != last {
                // A handler sees the locals before each instruction, so not those after the last.
                let slot = instruction.slots().unwrap_or_default().start;
                let changed = slot.saturating_sub(1)..machine.locals.len().min(slot + 2);
                sender.throw(solver, handlers, changed.start, &machine.locals[changed])?;
            } else if instruction.opcode.0 == opcode::INVOKESPECIAL && machine.searched > 0 {
                // HotSpot checks a handler against the locals both before and after a constructor.
                solver.spend_on_values(std::mem::take(&mut machine.searched))?;
                sender.throw(solver, handlers, 0, &machine.locals)?;
            }
        }
        solver.spend_on_values(std::mem::take(&mut machine.searched))?;
        match falls_through {
            true if range.end == code.elements.len() => Err(Fault::from(RUNS_OFF).at(last)),
            true => sender.send(solver, region.next(), machine.frame()),
            false => Ok(()),
        }
    }
}

struct Sender<'s, 'a> {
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
            words.map(|&word| self.types.describe(word)).collect()
        };
        Err(FrameErrorKind::Stacks(shown(known), shown(sent)).into())
    }

    fn at(&self, fault: Fault, region: NodeId) -> Fault {
        fault.at(self.regions.range(region).start)
    }
}
