//! A short cut for methods without jumps or handlers, which are most methods.

use super::Counts;
use super::nodes::Subject;
use crate::classfile::opcode::{self, Rearrangement};
use crate::classfile::{Action, Instruction};
use crate::dataflow::basic::BasicFrame;

/// The analyzer's and the writer's counts. `None` for invalid code, which the engines explain.
pub(super) fn count(subject: Subject<'_, '_>, frame: &mut BasicFrame) -> Option<(Counts, Counts)> {
    let Subject { body, nodes, .. } = subject;
    frame.set_to_entry(body).ok()?;
    let (mut merges, mut slots, mut stack_words) = (0, 0, 0);
    for (id, instruction) in body.iter() {
        // The writer merges once at each label. The analyzer only ever copies.
        if id.index() > 0 && nodes.has_label(id) {
            merges += 1;
            slots += (nodes.writer_locals + stack_words) as u64;
        }
        frame.execute(instruction, body, |_| ()).ok()?;
        let (popped, pushed) = words_moved(instruction);
        stack_words = stack_words.checked_sub(popped)? + pushed;
    }
    let analyzer = Counts { exact: true, ..Counts::default() };
    Some((analyzer, Counts { merges, slots, ordered_merges: merges, bound: merges, exact: true }))
}

#[inline]
fn words_moved(instruction: &Instruction) -> (usize, usize) {
    if instruction.action != Action::Shuffle {
        return (instruction.effect.pop_words.into(), instruction.effect.push.words().into());
    }
    match opcode::shuffle(instruction.opcode) {
        Rearrangement::Drop { words } => (words, 0),
        Rearrangement::Duplicate { words, under } => (words + under, 2 * words + under),
        Rearrangement::Swap => (2, 2),
    }
}
