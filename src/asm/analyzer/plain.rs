//! The analyzer as ASM runs it: a frame for every node, and every merge done in full.
//!
//! This is the reference for the fast path in `sparse.rs`, and takes the methods which that cannot.

use super::segments::Segments;
use super::steps::{LastStep, RUNS_OFF_THE_END, Steps, handler_frame};
use super::subroutines::{Subroutine, Subroutines};
use crate::asm::lattice::basic::{BasicFrame, BasicLattice};
use crate::asm::nodes::DecodedMethod;
use crate::asm::recorder::{CountingSolver, Recorder};
use crate::asm::version::HandlerFrames;
use crate::cfg::NodeId;
use crate::classfile::{Action, InvalidCode};
use crate::dataflow::{Analysis, Halt, Visit};

pub(super) struct PlainRun<'a, 'class> {
    pub decoded: DecodedMethod<'a, 'class>,
    pub segments: &'a Segments,
    pub subroutines: &'a mut Subroutines,
    pub steps: &'a mut Steps,
    pub before: BasicFrame,
    /// Starts as the entry frame.
    pub after: &'a mut BasicFrame,
}

impl Analysis for PlainRun<'_, '_> {
    type Lattice = BasicLattice;
    type Monitor = Recorder;
    type Error = Halt;

    fn visit(
        &mut self,
        Visit { node, .. }: Visit<'_>,
        solver: &mut CountingSolver<BasicLattice>,
    ) -> Result<(), Halt> {
        if node == self.segments.past_the_end() {
            return Err(RUNS_OFF_THE_END.into());
        }
        let DecodedMethod { body, behaviour, .. } = self.decoded;
        let edges = self.segments.graph.known_successors(node).ok_or(Halt::OutOfBudget)?;
        let id = self.segments[node].instructions.start;
        let instruction = self.segments[node].last_instruction(body);
        self.steps.last = LastStep {
            segment: node,
            instruction: instruction.map(|_| id),
            halves_unset: 0,
            slots_before: solver.monitor.tally.later_arrivals.slots,
        };

        self.before.set_to(solver.frame(node));
        solver.spend_on_values(2 * self.before.view().width())?;
        if instruction.is_some() || behaviour.handler_frames != HandlerFrames::BeforeAndLastExecuted
        {
            self.after.set_to(self.before.view());
        }
        if instruction.is_some() {
            self.steps.execute(self.after, id, body, |_| ())?;
        }
        let inside = self.subroutines.leaving(node, instruction, solver)?;

        for edge in edges.iter().filter(|edge| edge.handler.is_none()) {
            match instruction.map(|instruction| instruction.action) {
                None => solver.send(edge.target, self.before.view())?,
                Some(Action::Ret) => break,
                Some(_) => solver.send(edge.target, self.after.view())?,
            }
            match instruction.map(|instruction| instruction.action) {
                Some(Action::Jsr) => self.subroutines.call(node, edge.target, solver)?,
                _ => self.subroutines.send(edge.target, inside.as_ref(), solver)?,
            }
        }
        if let Some(ret) = instruction.filter(|instruction| instruction.action == Action::Ret) {
            let outside = InvalidCode::new("ret outside a subroutine").at(ret.offset);
            self.return_to_callers(inside.as_ref().ok_or(outside)?, solver)?;
        }

        let frames = self.decoded.frames_to_handlers() as usize;
        for edge in edges.iter().filter(|edge| edge.handler.is_some()) {
            for frame in [&self.before, &*self.after].into_iter().take(frames) {
                solver.send(edge.target, handler_frame(&frame.locals, body)?)?;
                self.subroutines.send(edge.target, inside.as_ref(), solver)?;
            }
        }
        Ok(())
    }
}

impl PlainRun<'_, '_> {
    /// Each caller gets back its own values of the locals that the subroutine did not touch.
    fn return_to_callers(
        &mut self,
        subroutine: &Subroutine,
        solver: &mut CountingSolver<BasicLattice>,
    ) -> Result<(), Halt> {
        for &jsr in &subroutine.callers {
            solver.spend(1 + self.after.locals.len() / 2)?;
            let Some(at_call) = solver.reached_frame(jsr) else {
                continue;
            };
            for (slot, local) in self.after.locals.iter_mut().enumerate() {
                if !subroutine.touched.contains(slot) {
                    *local = at_call.locals[slot];
                }
            }
            solver.send(NodeId::next(jsr), self.after.view())?;
            self.subroutines.resume(jsr, solver)?;
        }
        Ok(())
    }
}
