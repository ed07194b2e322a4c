//! A short cut for methods without jumps or handlers, which are most methods.

use super::Counts;
use super::nodes::DecodedMethod;
use crate::asm::lattice::basic::BasicFrame;
use crate::classfile::opcode::{self, Effect};

/// By opcode, the words that a shuffle takes and leaves, which its [`Effect`] does not tell.
pub(super) static SHUFFLED_WORDS: [(u8, u8); 256] = {
    let mut table = [(0, 0); 256];
    let mut opcode = opcode::POP;
    while opcode <= opcode::SWAP {
        let (popped, pushed) = opcode::shuffle(opcode).words();
        table[opcode as usize] = (popped as u8, pushed as u8);
        opcode += 1;
    }
    table
};

/// What the engines would report, as a short cut finds it.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Outcome {
    pub analyzer: Counts,
    pub writer: Counts,
    pub blocks: u32,
    /// Whether only the engines can tell the `bound`.
    pub lacks_bound: bool,
}

/// `None` for invalid code, which the engines explain.
pub(super) fn count(decoded: DecodedMethod<'_, '_>, frame: &mut BasicFrame) -> Option<Outcome> {
    let DecodedMethod { body, nodes, .. } = decoded;
    let (mut merges, mut slots, mut height, mut peak) = (0, 0, 0usize, 0);
    let mut has_wide_values = body.parameter_slots() > body.parameters.len();
    // No branch here depends on the instruction, as a processor could not predict it.
    for (id, instruction) in body.iter() {
        // The writer merges once at each label. The analyzer only ever copies.
        let merge = u64::from((id.index() > 0) & nodes.starts_block(id));
        merges += merge;
        slots += merge * (nodes.writer_locals + height) as u64;
        let Effect { pop_values, pop_words, push } = instruction.effect;
        let (popped, pushed) = SHUFFLED_WORDS[usize::from(instruction.opcode)];
        height = height.checked_sub(usize::from(pop_words + popped))?
            + usize::from(push.words() + pushed);
        peak = peak.max(height);
        has_wide_values |= (pop_words > pop_values) | (push.words() > 1);
    }

    // The analyzer checks no types. Where each value is one word, it only checks these sizes.
    let lacks_result = body.returns_value && body.instructions.last()?.opcode == opcode::RETURN;
    let fits = peak <= body.max_stack.into() && body.slots_named <= body.max_locals.into();
    if has_wide_values || lacks_result || !fits {
        frame.set_to_entry(body).ok()?;
        body.instructions.iter().try_for_each(|it| frame.execute(it, body, |_| ())).ok()?;
    }
    let analyzer = Counts { exact: true, ..Counts::default() };
    let writer = Counts { merges, slots, ordered_merges: merges, bound: merges, exact: true };
    Some(Outcome { analyzer, writer, blocks: merges as u32 + 1, lacks_bound: false })
}
