//! `max_stack` from heights alone, for methods with subroutines, whose types no stack map can state.

use super::inference::RUNS_OFF;
use crate::classfile::{Action, Body, InsnId, InvalidCode};
use crate::dataflow::UNEQUAL_STACKS;

/// A subroutine is taken to leave the stack as high as its `jsr` found it, and every handler to be reached.
pub(super) fn max_stack(body: &Body) -> Result<usize, InvalidCode> {
    let mut heights = vec![None; body.instructions.len()];
    let mut pending: Vec<_> = body.handlers.iter().map(|handler| (handler.target, 1)).collect();
    pending.push((InsnId(0), 0));
    let mut highest = 0;
    while let Some((id, before)) = pending.pop() {
        let instruction = &body[id];
        match heights[id.index()].replace(before) {
            Some(known) if known == before => continue,
            Some(_) => return Err(UNEQUAL_STACKS.at(instruction.offset)),
            None => {}
        }
        let (pops, pushes) = instruction.stack_words();
        let underflow = InvalidCode::new("too few values on the stack").at(instruction.offset);
        let after = usize::checked_sub(before, pops).ok_or(underflow)? + pushes;
        highest = highest.max(before).max(after);
        pending.extend(body.jump_targets(instruction).map(|target| (target, after)));
        match (instruction.action, id.next() < body.end()) {
            (Action::Jsr, true) => pending.push((id.next(), before)),
            (action, true) if action.falls_through() => pending.push((id.next(), after)),
            (action, false) if action.falls_through() => {
                return Err(RUNS_OFF.at(instruction.offset));
            }
            _ => {}
        }
    }
    Ok(highest)
}
