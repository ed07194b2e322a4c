//! Makes code that no path reaches acceptable to a verifier, which checks it all the same.
//!
//! It has no types to infer, so it becomes `nop`s and an `athrow`, which need nothing but an
//! exception on the stack. No offset changes, so lines and variables stay as they are.

use std::ops::Range;

use crate::bytecode::Opcode;
use crate::code::{AssemblyError, Code, Handler, Instruction, Label, Layout, Resolved};

/// A run of instructions that no path reaches.
pub(super) struct DeadRun {
    pub positions: Range<usize>,
    /// New labels for its bounds.
    pub labels: Range<Label>,
}

impl DeadRun {
    /// What takes the place of the instruction at `position`, which is in this run.
    pub fn blank(&self, position: usize, layout: &Layout) -> impl Iterator<Item = Instruction> {
        let (offsets, end) = (&layout.offsets, layout.offsets[self.positions.end]);
        (offsets[position]..offsets[position + 1])
            .map(move |offset| if offset + 1 == end { Opcode::ATHROW } else { Opcode::NOP }.into())
    }
}

/// Takes the dead code out of the handlers' ranges, as its frames would not suit them, and drops
/// each range that is empty, which a JVM refuses.
pub(super) fn uncover(
    code: &mut Code,
    resolved: &Resolved,
    dead: &[DeadRun],
) -> Result<(), AssemblyError> {
    let mut count = 0;
    code.replace_handlers(|handler| {
        let (start, end) = (resolved.position(handler.start), resolved.position(handler.end));
        let (mut live, mut from) = (Vec::new(), (start, handler.start));
        let inside = dead[dead.partition_point(|run| run.positions.end <= start)..].iter();
        for run in inside.take_while(|run| run.positions.start < end && count <= u16::MAX.into()) {
            if from.0 < run.positions.start {
                live.push(Handler { start: from.1, end: run.labels.start, ..handler });
            }
            from = (run.positions.end, run.labels.end);
        }
        count += live.len();
        live.into_iter().chain((from.0 < end).then_some(Handler { start: from.1, ..handler }))
    });
    if code.handlers.len() > u16::MAX.into() {
        Err(AssemblyError::TooMany("handlers"))
    } else {
        Ok(())
    }
}
