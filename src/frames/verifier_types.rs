//! The types as the verifier sees them, from the frames that code declares.

use super::error::{Fault, FrameError};
use super::interpreter::Machine;
use super::type_pool::TypePool;
use super::value::Type;
use crate::cfg::NodeId;
use crate::code::{Code, Constants, Frame, Resolved, Symbol};
use crate::dataflow::Checkpoints;

/// `None` where no instruction falls through to and no frame is declared.
type State = Result<Option<Machine>, Fault>;

/// The types that a JVM's verifier has at any place of some [`Code`], which can be of any length.
///
/// Like the verifier, it starts afresh at each declared frame and never joins two paths, so it needs no
/// class hierarchy. A frame that it gives can be declared at that place without making the code
/// unverifiable. [`ClassEditor::types`](crate::edit::ClassEditor::types) makes one.
#[derive(Debug)]
pub struct VerifierTypes<'c, 'a> {
    code: &'c Code,
    types: &'c mut TypePool<'a>,
    resolved: Resolved,
    /// The positions of the declared frames.
    frames: Vec<usize>,
    slots: usize,
    checkpoints: Checkpoints<State>,
}

impl<'c, 'a> VerifierTypes<'c, 'a> {
    pub(crate) fn new(code: &'c Code, resolved: Resolved, types: &'c mut TypePool<'a>) -> Self {
        let frames = (0..code.elements.len()).filter(|&it| code.elements[it].frame().is_some());
        let slots = resolved.slots_named.max(code.declared_slots());
        let checkpoints = Checkpoints::new(slots + usize::from(code.max_stack));
        Self { code, types, resolved, frames: frames.collect(), slots, checkpoints }
    }

    /// The frame after the elements that come before `position`. `None` just after a jump, a return
    /// or a throw, where only a declared frame could tell. Ask in any order: the time goes with the size
    /// of the frame.
    ///
    /// # Errors
    /// If an instruction since the last declared frame fails one of [the checks](super#what-is-checked),
    /// or an uninitialized object's `new` has no label just before it.
    pub fn before(&mut self, position: usize) -> Result<Option<Frame>, FrameError> {
        let (code, mut locals, mut stack) = (self.code, Vec::new(), Vec::new());
        let frame = self.with_machine(position, |machine, types| {
            types.declare_all(machine.slots(), code, &mut locals)?;
            types.declare_all(&machine.stack, code, &mut stack)?;
            Ok(Frame { locals: locals.into(), stack })
        });
        frame.map_err(|fault| fault.in_code(code, &self.types.constants))
    }

    /// What the symbols in its frames stand for.
    pub fn constants(&self) -> &Constants<'a> {
        &self.types.constants
    }

    /// The class or array on top of the stack before `position`, if it is known to be one.
    pub(crate) fn top_class(&mut self, position: usize) -> Option<Symbol> {
        let top = self.with_machine(position, |machine, types| {
            let top = machine.stack.last().filter(|&&top| top > Type::NULL);
            Ok(top.map(|&top| types.constant(top)))
        });
        Some(self.types.constants.canonical(top.ok()???))
    }

    fn with_machine<T>(
        &mut self,
        position: usize,
        read: impl FnOnce(&Machine, &mut TypePool<'a>) -> Result<T, Fault>,
    ) -> Result<Option<T>, Fault> {
        let Self { code, types, resolved, frames, slots, checkpoints } = self;
        let position = position.min(code.elements.len());
        let passed = frames.partition_point(|&frame| frame < position);
        let first = frames[..passed].last().copied();
        let frame = first.and_then(|frame| code.elements[frame].frame());
        let first = first.unwrap_or(0);
        // Each stretch starts with a step that takes on its frame, so that `types` has one user.
        let step = |state: &mut State, taken: usize| {
            let Ok(Some(machine)) = state else { return };
            let outcome = match (taken.checked_sub(1), frame) {
                (None, None) => machine.enter(code, resolved, *slots, types).map_err(Fault::from),
                (None, Some(frame)) => (machine.enter(code, resolved, *slots, types))
                    .and_then(|()| machine.assume(&frame.locals, &frame.stack, resolved, types))
                    .map_err(Fault::from),
                (Some(passed), _) => match code.elements[first + passed].instruction() {
                    Some(instruction) if !instruction.falls_through() => return *state = Ok(None),
                    _ => machine.execute(first + passed, code, types),
                },
            };
            if let Err(fault) = outcome {
                *state = Err(fault);
            }
        };
        let start = || Ok(Some(Machine::default()));
        let state = checkpoints.seek(NodeId::new(passed), 1 + position - first, start, step);
        state.as_ref().map_err(Fault::clone)?.as_ref().map(|it| read(it, types)).transpose()
    }
}
