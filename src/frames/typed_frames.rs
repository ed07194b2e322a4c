//! The typed frame before any instruction of a method.

use super::error::{Fault, FrameError, FrameErrorKind};
use super::frame::{Frame, FrameType};
use super::hierarchy::Hierarchy;
use super::inference::Inference;
use super::interpreter::Machine;
use super::type_pool::TypePool;
use super::value::Type;
use crate::classfile::stack_map::StackMap;
use crate::classfile::{Body, Error, Method};
use crate::code::{Code, Layout, Tables};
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
    code: Code,
    layout: Layout,
    types: TypePool<'a>,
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
        let mut types = TypePool::for_few_methods(method.class);
        let code = read(method, hierarchy.is_none(), &mut types);
        let (code, layout) = code.map_err(|fault| fault.in_method(method))?;
        let (mut inference, mut budget) = (Inference::default(), RunBudget::new(budget.into()));
        let mut solve = || {
            inference.solve(&code, &layout.resolved, hierarchy, &mut types, budget.left())?;
            let width = layout.resolved.slots_named + inference.machine.max_stack;
            // Each value of an answer has its own copy of a name, and a name can be 64 KiB long.
            budget.hold(width * types.longest_spelling())?;
            Ok(Checkpoints::new(width))
        };
        let checkpoints = solve().map_err(|it: Fault| it.in_code(&code, &types.constants))?;
        Ok(Self { code, layout, types, inference, checkpoints })
    }

    /// The frame before the instruction at `offset`. `None` if no instruction starts there, or no
    /// path reaches it. Ask in any order: the time goes with the size of the frame.
    pub fn at(&mut self, offset: u32) -> Option<Frame> {
        let Self { code, layout, types, inference, checkpoints } = self;
        // Of the elements at one offset, the instruction is the last.
        let position = layout.offsets.partition_point(|&found| found <= offset).checked_sub(1)?;
        code.elements.get(position).filter(|_| layout.offsets[position] == offset)?;
        let region = inference.regions.holding(position);
        let first = inference.regions.range(region).start;
        let frame = inference.solver.reached_frame(region)?;
        let start = || {
            let mut machine = inference.machine.clone();
            machine.load(frame);
            machine
        };
        // The first step refines the frame. No later one can fail, as the solver has already run
        // these instructions on it.
        let step = |machine: &mut Machine, taken: usize| match taken.checked_sub(1) {
            None => machine.refine(code, first, types),
            Some(passed) => _ = machine.execute(first + passed, code, types),
        };
        let machine = checkpoints.seek(region, 1 + position - first, start, step);
        let describe = |words: &[Type]| {
            let mut values: Vec<_> = words.iter().map(|&word| types.describe(word)).collect();
            values.iter_mut().for_each(|value| value.relocate(&layout.offsets));
            values
        };
        let mut locals = describe(machine.slots());
        locals.resize(locals.len().max(code.max_locals.into()), FrameType::Top);
        Some(Frame { locals, stack: describe(&machine.stack) })
    }
}

fn read(
    method: Method<'_>,
    frames: bool,
    types: &mut TypePool<'_>,
) -> Result<(Code, Layout), Fault> {
    let body = Body::of(method)?;
    if body.uses_subroutines {
        return Err(Error::Subroutines.into());
    }
    if frames {
        StackMap::of(&body).try_for_each(|entry| entry.map(drop))?;
    }
    // A stack map that can be decoded but does not fit the code, as after an edit, is ignored.
    let mut read =
        |frames| Code::read(method, &body, Tables { frames, ..Tables::NONE }, &mut types.constants);
    let code = read(frames).or_else(|_| read(false))?;
    let layout = Layout::of(&code, &types.constants)?;
    Ok((code, layout))
}
