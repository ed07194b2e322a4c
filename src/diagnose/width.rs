//! What makes a method's frames wide: its locals, or its operand stack.

use super::evidence::Evidence;
use super::{Lines, Shape, ShapeFinding};

/// Locals count as never reused when there are this many times more than are ever needed.
const UNUSED_FACTOR: u32 = 4;
/// No ordinary call or expression needs this many words.
const DEEP_STACK: u32 = 64;

pub(super) fn unreused_locals(evidence: &Evidence<'_>) -> Option<ShapeFinding> {
    let slots = evidence.report.size.max_locals;
    let live =
        evidence.most_live().filter(|&live| slots >= UNUSED_FACTOR * live.max(UNUSED_FACTOR))?;
    let text =
        format!("Every frame holds {slots} locals, though no more than {live} are needed at once.");
    Some(ShapeFinding { shape: Shape::UnreusedLocals, lines: None, text })
}

/// If the stack is the greater part of a frame.
pub(super) fn deep_stack(evidence: &Evidence<'_>) -> Option<ShapeFinding> {
    let locals = evidence.report.size.max_locals;
    let deepest = evidence.heights.iter().copied().max()?;
    if deepest < DEEP_STACK.max(locals) {
        return None;
    }
    // The expression reaches from an empty stack to the next.
    let peak = evidence.heights.iter().position(|&height| height == deepest)?;
    let (before, after) = evidence.heights.split_at(peak);
    let start = before.iter().rposition(|&height| height == 0).unwrap_or(0);
    let end = peak + after.iter().take_while(|&&height| height > 0).count();
    let lines = evidence.body.iter().take(end).skip(start).filter_map(|(id, _)| evidence.line(id));
    Some(ShapeFinding {
        shape: Shape::DeepStack,
        lines: Lines::spanning(lines),
        text: format!(
            "One nested expression leaves up to {deepest} values waiting on the operand stack, and \
             every frame holds them all. The locals take only {locals} of a frame's slots."
        ),
    })
}
