//! What both ways of running the analyzer share: executing an instruction, and the few facts
//! about a run that ASM's compute limits depend on and the solver does not know.

use crate::asm::lattice::basic::{Basic, BasicFrame, OVERFLOW};
use crate::asm::nodes::DecodedMethod;
use crate::asm::version::HandlerFrames;
use crate::cfg::NodeId;
use crate::classfile::{Body, InsnId, InvalidCode};
use crate::dataflow::FrameRef;

pub(in crate::asm) const RUNS_OFF_THE_END: InvalidCode =
    InvalidCode::new("execution can run off the end of the code");

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Steps {
    /// Locals unset by stores, for being half of a long or a double.
    pub halves_unset: u64,
    pub last: LastStep,
}

/// The node that ASM visited last.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct LastStep {
    pub segment: NodeId,
    pub instruction: Option<InsnId>,
    pub halves_unset: u64,
    /// The slots that had been merged before it.
    pub slots_before: u64,
}

impl Steps {
    #[inline]
    pub fn execute(
        &mut self,
        frame: &mut BasicFrame,
        id: InsnId,
        body: &Body,
        mut written: impl FnMut(usize),
    ) -> Result<(), InvalidCode> {
        let instruction = &body[id];
        self.last.halves_unset = 0;
        frame.execute(instruction, body, |slot| {
            self.last.halves_unset += u64::from(slot != instruction.slot());
            written(slot);
        })?;
        self.halves_unset += self.last.halves_unset;
        Ok(())
    }
}

/// The frame that a handler gets from a node with these locals.
pub(super) fn handler_frame<'a>(
    locals: &'a [Basic],
    body: &Body,
) -> Result<FrameRef<'a, Basic>, InvalidCode> {
    if body.max_stack == 0 {
        Err(OVERFLOW)
    } else {
        Ok(FrameRef { locals, stack: &[Basic::Reference] })
    }
}

impl DecodedMethod<'_, '_> {
    /// Whether a node is merged into each of its handlers twice, before and after it executes.
    pub(super) fn merges_handlers_twice(&self) -> bool {
        matches!(
            self.behaviour.handler_frames,
            HandlerFrames::BeforeAndLastExecuted | HandlerFrames::BeforeAndAfter
        )
    }

    /// How many frames each handler of a node gets from it.
    pub(in crate::asm) fn frames_to_handlers(&self) -> u64 {
        1 + u64::from(self.merges_handlers_twice())
    }
}
