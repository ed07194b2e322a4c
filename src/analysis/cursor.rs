//! Reads a solution at any instruction.

use super::backward::{after, handlers_of, join_handlers};
use super::problem::Analysis;
use super::run::state_of;
use super::solution::Solution;
use super::state::State;
use crate::classfile::InsnId;
use crate::dataflow::Checkpoints;
use crate::dataflow::Direction;

/// Gives the state at any instruction of a [`Solution`].
///
/// "Before" and "after" are meant in the order in which the code runs, whatever the direction of
/// the analysis. Ask in any order: once a block has been passed through, an answer takes at most a
/// few hundred transfers, however long the block is.
#[derive(Debug)]
pub struct Cursor<'a, A: Analysis> {
    solution: &'a Solution<'a, A>,
    checkpoints: Checkpoints<State<A::Value>>,
}

impl<A: Analysis> Solution<'_, A> {
    /// A reader of the state before or after any instruction. Keep it for many questions.
    pub fn cursor(&self) -> Cursor<'_, A> {
        Cursor { solution: self, checkpoints: Checkpoints::new(self.width) }
    }
}

impl<A: Analysis> Cursor<'_, A> {
    /// The state before the instruction at `offset`. `None` if no instruction starts there, or if
    /// the analysis runs forward and no path reaches it.
    pub fn before(&mut self, offset: u32) -> Option<&State<A::Value>> {
        self.seek(offset, 0)
    }

    /// The state after the instruction at `offset`, or `None` as for [`before`](Self::before).
    /// After a jump, [`Analysis::edge`] has not been applied yet if the analysis runs forward, and
    /// has been if it runs backward.
    pub fn after(&mut self, offset: u32) -> Option<&State<A::Value>> {
        self.seek(offset, 1)
    }

    fn seek(&mut self, offset: u32, past: usize) -> Option<&State<A::Value>> {
        let Solution { analysis, code, blocks, solver, .. } = self.solution;
        let id = code.body.instruction_at(offset as usize).filter(|&id| id < code.body.end())?;
        let block = blocks.block_of(id);
        let (start, end) = (blocks.range(block).start.index(), blocks.range(block).end.index());
        let transfer =
            |index, state: &mut _| analysis.transfer(code.get(InsnId::new(index)), state);
        Some(match A::DIRECTION {
            Direction::Forward => {
                let frame = solver.reached_frame(block)?;
                let step = |state: &mut _, taken| transfer(start + taken, state);
                self.checkpoints.seek(block, id.index() + past - start, || state_of(frame), step)
            }
            Direction::Backward => {
                let frame = solver.reached_frame(after(block))?;
                let step = |state: &mut _, taken| {
                    transfer(end - 1 - taken, state);
                    join_handlers(analysis, solver.frame(handlers_of(block)).locals, state);
                };
                self.checkpoints.seek(block, end - id.index() - past, || state_of(frame), step)
            }
        })
    }
}
