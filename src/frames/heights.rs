//! The maximums from the stack's heights alone, for code whose types are not inferred.

use super::error::Fault;
use super::inference::RUNS_OFF;
use crate::classfile::{Action, Error, InvalidCode};
use crate::code::{Code, Constants, Resolved};
use crate::dataflow::UNEQUAL_STACKS;

/// Raises `max_stack` and `max_locals` to what the code needs.
pub(crate) fn raise_maximums(
    code: &mut Code,
    resolved: &Resolved,
    constants: &Constants<'_>,
) -> Result<(), Fault> {
    let frames = code.elements.iter().filter_map(|element| element.frame());
    let stacks = frames.map(|frame| frame.stack.iter().map(|value| value.words()).sum());
    let max_stack = stacks.fold(max_stack(code, resolved, constants)?, usize::max);
    let (max_stack, slots) = (max_stack.max(code.max_stack.into()), code.declared_slots());
    set_maximums(code, max_stack, slots.max(resolved.slots_named), constants)
}

/// A JVM also refuses a class whose table of variables names a slot past the maximum.
pub(super) fn set_maximums(
    code: &mut Code,
    max_stack: usize,
    slots: usize,
    constants: &Constants<'_>,
) -> Result<(), Fault> {
    let ends = code.variables.iter().chain(&code.variable_types).map(|variable| {
        let is_wide = matches!(constants.utf8(variable.descriptor), Some(b"J" | b"D"));
        usize::from(variable.scope.slot) + 1 + usize::from(is_wide)
    });
    let fit =
        |it| u16::try_from(it).or(Err(Error::TooLarge("over 65,535 locals or words of stack")));
    (code.max_stack, code.max_locals) = (fit(max_stack)?, fit(ends.fold(slots, usize::max))?);
    Ok(())
}

pub(super) fn max_stack(
    code: &Code,
    resolved: &Resolved,
    constants: &Constants<'_>,
) -> Result<usize, Fault> {
    Ok(stack_heights(code, resolved, constants)?.1)
}

/// By position, the words on the stack before each instruction that is reached, and the most at any time.
///
/// A subroutine is taken to leave the stack as high as its `jsr` found it, and every handler to be reached.
pub(crate) fn stack_heights(
    code: &Code,
    resolved: &Resolved,
    constants: &Constants<'_>,
) -> Result<(Vec<Option<usize>>, usize), Fault> {
    let mut heights = vec![None; code.elements.len()];
    let handlers = code.handlers.iter().map(|handler| (resolved.position(handler.target), 1));
    let mut pending: Vec<_> = handlers.chain([(resolved.first, 0)]).collect();
    let mut highest = 0;
    while let Some((position, before)) = pending.pop() {
        let fault = |invalid| Fault::from(invalid).at(position);
        let Some(instruction) = code.elements[position].instruction() else { continue };
        match heights[position].replace(before) {
            Some(known) if known == before => continue,
            Some(_) => return Err(fault(UNEQUAL_STACKS)),
            None => {}
        }
        let (pops, pushes) = instruction.stack_words(constants).unwrap_or_default();
        let underflow = || fault(InvalidCode::new("too few values on the stack"));
        let after = usize::checked_sub(before, pops).ok_or_else(underflow)? + pushes;
        highest = highest.max(before).max(after);
        pending.extend(instruction.targets().map(|target| (resolved.position(target), after)));
        let next = code.next_instruction(position + 1);
        match (instruction.action(), next < code.elements.len()) {
            (Action::Jsr, true) => pending.push((next, before)),
            (action, true) if action.falls_through() => pending.push((next, after)),
            (action, false) if action.falls_through() => return Err(fault(RUNS_OFF)),
            _ => {}
        }
    }
    Ok((heights, highest))
}
