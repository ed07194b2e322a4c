//! Checks the lines of the instructions that the proof evaluates, and so does not pair up.

use rustc_hash::{FxHashMap, FxHashSet};

use super::routine::{Op, Routine, RoutineId, Site};

/// An instruction of the original that is `reached`, and has no twin left on its line in the split code.
/// A `goto`, a switch or a return may take another form, so any instruction on its line will do.
pub(super) fn lost(routines: &[Routine], reached: &[bool]) -> Option<Site> {
    let (original, split) = routines.split_first()?;
    // The assembler may negate a test.
    let sort = |op: &Op, opcode| if matches!(op, Op::Branch(_)) { 0 } else { opcode };
    let (mut twins, mut lines) = (FxHashMap::<_, usize>::default(), FxHashSet::default());
    for step in split.iter().flat_map(|routine| &routine.steps) {
        *twins.entry((step.line, sort(&step.op, step.opcode), step.operand)).or_default() += 1;
        lines.insert(step.line);
    }
    let number =
        original.steps.iter().zip(reached).position(|(step, &is_reached)| match step.op {
            _ if !is_reached || step.line.is_none() => false,
            Op::Goto(_) | Op::Switch(..) | Op::Return => !lines.contains(&step.line),
            _ => {
                let left = twins
                    .entry((step.line, sort(&step.op, step.opcode), step.operand))
                    .or_default();
                left.checked_sub(1).map(|fewer| *left = fewer).is_none()
            }
        })?;
    Some(Site(RoutineId::ORIGINAL, number as u32))
}
