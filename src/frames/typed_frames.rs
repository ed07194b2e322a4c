//! The typed frame before any instruction of a method.

use super::declared::DeclaredFrames;
use super::error::Fault;
use super::inference::{Inference, Subject};
use super::interpreter::Machine;
use super::type_pool::TypePool;
use super::value::Type;
use super::{Frame, FrameError, FrameErrorKind, FrameType, Hierarchy};
use crate::classfile::{Body, Error, InsnId, Method};
use crate::dataflow::{Budget, Checkpoints, RunBudget};

/// The types in the locals and on the stack, throughout one method.
///
/// Each type is the most exact that holds on every path, which may be more exact than the class's
/// own stack map. Where different classes meet and there is no [`Hierarchy`], the result is the
/// class that the stack map states there, or else `java/lang/Object`.
///
/// ```
/// use jvmframes::{Class, FrameType, TypedFrames};
///
/// let bytes = std::fs::read("classfiles/java/demo/Assorted.class")?;
/// let class = Class::parse(&bytes)?;
/// let sum = class.methods().find(|method| method.name() == "sum").unwrap();
///
/// let frame = TypedFrames::of(sum)?.at(1).unwrap();
/// assert_eq!(frame.locals[0], FrameType::Reference("[[I".into()));
/// assert_eq!(frame.stack, [FrameType::Int]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct TypedFrames<'a> {
    body: Body,
    types: TypePool<'a>,
    declared: DeclaredFrames,
    inference: Inference,
    checkpoints: Checkpoints<Machine>,
}

impl<'a> TypedFrames<'a> {
    /// Solves the method without a hierarchy, within the default [`Budget`].
    ///
    /// # Errors
    /// If the code fails one of [the checks](super#what-is-checked), which are fewer than a
    /// verifier's, uses `jsr` or `ret`, or exhausts the budget. The declared maximums are not checked.
    pub fn of(method: Method<'a>) -> Result<Self, Error> {
        Self::with(method, None, Budget::default()).map_err(|error| {
            let reason = match error.kind {
                FrameErrorKind::Class(Error::InvalidCode(reason)) => reason,
                FrameErrorKind::Class(other) => return other,
                other => other.to_string(),
            };
            let place = error.offset.map(|offset| format!(" at offset {offset}"));
            Error::InvalidCode(reason + &place.unwrap_or_default())
        })
    }

    /// Solves the method within `budget`. With a hierarchy, the class's stack map is ignored.
    ///
    /// # Errors
    /// As for [`TypedFrames::of`], and if the hierarchy lacks a class that is needed.
    pub fn with(
        method: Method<'a>,
        hierarchy: Option<&dyn Hierarchy>,
        budget: Budget,
    ) -> Result<Self, FrameError> {
        Self::solve(method, hierarchy, RunBudget::new(budget.into()))
            .map_err(|fault| fault.in_method(method))
    }

    fn solve(
        method: Method<'a>,
        hierarchy: Option<&dyn Hierarchy>,
        mut budget: RunBudget,
    ) -> Result<Self, Fault> {
        let body = Body::of(method)?;
        if body.uses_subroutines {
            return Err(Error::Subroutines.into());
        }
        let (mut types, mut inference) =
            (TypePool::for_one_method(method.class), Inference::default());
        let mut declared = DeclaredFrames::default();
        if hierarchy.is_none() {
            inference.machine.enter(method, &body, &mut types)?;
            declared =
                DeclaredFrames::of(&body, &inference.machine.locals, &mut types, &mut budget)?;
        }
        let subject = Subject { method, body: &body, hierarchy, declared: Some(&declared) };
        inference.solve(subject, &mut types, budget.left())?;
        let width = body.slots_named + inference.machine.max_stack;
        // Each value of an answer has its own copy of a name, and a name can be 64 KiB long.
        budget.hold(width * types.longest_spelling())?;
        let checkpoints = Checkpoints::new(width);
        Ok(Self { body, types, declared, inference, checkpoints })
    }

    /// The frame before the instruction at `offset`. `None` if no instruction starts there, or no
    /// path reaches it. Ask in any order: the time goes with the size of the frame.
    pub fn at(&mut self, offset: u32) -> Option<Frame> {
        let Self { body, types, declared, inference, checkpoints } = self;
        let id = body.instruction_at(offset as usize).filter(|&id| id < body.end())?;
        let region = inference.regions.blocks.block_of(id);
        let first = inference.regions.blocks.range(region).start;
        let frame = inference.solver.reached_frame(region)?;
        let start = || {
            let mut machine = inference.machine.clone();
            machine.load(frame);
            declared.refine(first, &mut machine);
            machine
        };
        // It cannot fail, as the solver has already run these instructions on this frame.
        let step = |machine: &mut Machine, taken| {
            _ = machine.execute(InsnId::new(first.index() + taken), body, types)
        };
        let machine = checkpoints.seek(region, id.index() - first.index(), start, step);
        let describe =
            |words: &[Type]| words.iter().map(|&word| types.describe(word, body)).collect();
        let mut locals: Vec<_> = describe(&machine.locals[..body.slots_named]);
        locals.resize(locals.len().max(body.max_locals.into()), FrameType::Top);
        Some(Frame { locals, stack: describe(&machine.stack) })
    }
}
