//! One pass over stack heights, which shows for most methods that both engines accept them.
//!
//! The engines check no types, only sizes. So heights settle the matter, but for two cases: the
//! analyzer takes a value's size from what a local holds, and the writer fails on an element of
//! something that is no array. A second pass rules out the first in most methods.

use super::nodes::DecodedMethod;
use super::straight::SHUFFLED_WORDS;
use crate::classfile::descriptor::FieldType;
use crate::classfile::opcode::{self as op, Effect};
use crate::classfile::{Action, InsnId, Instruction, Pool, PoolIndex};

const UNREACHED: u32 = u32::MAX;

/// For each engine, whether it takes a replay to tell if it accepts the method.
#[derive(Debug, Clone, Copy)]
pub(super) struct NeedsReplay {
    pub analyzer: bool,
    pub writer: bool,
}

#[derive(Debug, Default)]
pub(super) struct HeightCheck {
    /// The words on the stack before each instruction, and at the end of the code.
    heights: Vec<u32>,
    pending: Vec<(InsnId, u32)>,
}

impl HeightCheck {
    /// The words on the stack in the last run, and 0 if that did not reach the instruction.
    pub fn before(&self, instruction: InsnId) -> u32 {
        Some(self.heights[instruction.index()]).filter(|&it| it != UNREACHED).unwrap_or(0)
    }

    /// `None` if an engine may refuse the method for any reason. Otherwise no stack is higher than
    /// `max_stack`.
    pub fn run(&mut self, decoded: DecodedMethod<'_, '_>) -> Option<NeedsReplay> {
        let (body, pool) = (decoded.body, decoded.method.pool());
        let mut catch_types = body.handlers.iter().filter_map(|handler| handler.catch_type);
        if body.uses_subroutines
            || body.slots_named > body.max_locals.into()
            || !catch_types.all(|class| names_a_type(class, pool))
        {
            return None;
        }
        self.heights.clear();
        self.heights.resize(body.instructions.len() + 1, UNREACHED);
        self.pending.clear();
        self.pending.extend(body.handlers.iter().map(|handler| (handler.target, 1)));
        self.pending.push((InsnId(0), 0));

        let (mut peak, mut takes_elements) = (u32::from(!body.handlers.is_empty()), false);
        let mut has_wide_values = body.parameter_slots() > body.parameters.len();
        while let Some((mut id, mut height)) = self.pending.pop() {
            loop {
                let known = std::mem::replace(&mut self.heights[id.index()], height);
                if known != UNREACHED {
                    (known == height).then_some(())?;
                    break;
                }
                let instruction = body.instructions.get(id.index())?;
                let Effect { pop_values, pop_words, push } = instruction.effect;
                let (popped, pushed) = SHUFFLED_WORDS[usize::from(instruction.opcode)];
                height = height.checked_sub(u32::from(pop_words) + u32::from(popped))?
                    + u32::from(push.words() + pushed);
                peak = peak.max(height);
                has_wide_values |= (pop_words > pop_values) | (push.words() > 1);
                takes_elements |= instruction.opcode == op::AALOAD;
                if instruction.opcode >= op::INVOKESPECIAL && !has_sound_names(instruction, pool) {
                    return None;
                }
                if !instruction.action.is_sequential() {
                    if instruction.opcode == op::RETURN && body.returns_value {
                        return None;
                    }
                    self.pending.extend(body.jump_targets(instruction).map(|to| (to, height)));
                    if instruction.action != Action::Branch {
                        break;
                    }
                }
                id = id.next();
            }
        }
        let needs_replay = NeedsReplay {
            analyzer: has_wide_values && !has_plain_sizes(decoded),
            writer: takes_elements,
        };
        (peak <= body.max_stack.into()).then_some(needs_replay)
    }
}

/// Whether the analyzer is sure to accept the sizes of the values, in code whose stack heights fit.
///
/// That is so if each instruction takes whole values, no long or double is shuffled or on the stack
/// at a label or a jump, and no load of one word names a local that ever gets one.
fn has_plain_sizes(DecodedMethod { body, nodes, .. }: DecodedMethod<'_, '_>) -> bool {
    let bit = |slot: usize, is_set: bool| u64::from(is_set) << (slot % 64);
    let mut wide_locals =
        body.parameter_places().fold(0, |bits, (slot, wide)| bits | bit(slot, wide));
    let mut narrow_loads = 0;
    // From the top of the stack down, a bit for each word: whether it is the upper half of a value.
    let mut upper_halves = 0u64;
    for (id, instruction) in body.iter() {
        let (action, Effect { pop_values, pop_words, push }) =
            (instruction.action, instruction.effect);
        wide_locals |= bit(instruction.slot(), (action == Action::Store) & (pop_words == 2));
        narrow_loads |= bit(instruction.slot(), (action == Action::Load) & (push.words() == 1));
        if upper_halves != 0 || pop_words > pop_values {
            let (shuffled, left) = SHUFFLED_WORDS[usize::from(instruction.opcode)];
            let words = u32::from(pop_words + shuffled);
            let kept = upper_halves.unbounded_shr(words);
            let taken = upper_halves ^ kept.unbounded_shl(words);
            if taken.count_ones() != u32::from(pop_words - pop_values)
                || taken.unbounded_shr(words.saturating_sub(1)) != 0
                || nodes.has_label(id)
                || kept != 0 && !action.is_sequential()
            {
                return false;
            }
            upper_halves = kept << (left + push.words());
        }
        upper_halves |= u64::from(push.words() == 2);
    }
    body.max_stack <= 64 && wide_locals & narrow_loads == 0
}

/// Checks the names that the writer will look up for this instruction, which the decoder has not
/// checked.
#[inline]
pub(super) fn has_sound_names(instruction: &Instruction, pool: &Pool<'_>) -> bool {
    let constant = instruction.constant();
    match instruction.opcode {
        op::INVOKESPECIAL => {
            pool.name_and_type(constant).and_then(|(name, _)| pool.utf8(name)).is_some()
        }
        op::ANEWARRAY | op::CHECKCAST | op::MULTIANEWARRAY => names_a_type(constant, pool),
        _ => true,
    }
}

fn names_a_type(class: PoolIndex, pool: &Pool<'_>) -> bool {
    let name = pool.class_name(class);
    name.is_some_and(|name| !name.starts_with(b"[") || FieldType::parse(name).is_ok())
}
