//! A frame that serves both engines, as long as the code gives each instruction values of the right
//! size.

use crate::asm::lattice::block_effect::calls_constructor;
use crate::asm::validity::has_sound_names;
use crate::classfile::opcode::{self as op, Effect, Rearrangement};
use crate::classfile::{Action, Body, InsnId, Instruction, Kind, Pool};

/// The most locals and stack values, together. Frames of one size are copied and compared in bulk.
pub(super) const SLOTS: usize = 32;

/// A [`Kind`] in the low byte, and above it where a reference comes from. Equal values have equal
/// types.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Value(u32);

impl Value {
    const UNUSABLE: Self = Self(Kind::Void as u32);

    fn new(kind: Kind, origin: usize) -> Self {
        Self(kind as u32 | (origin as u32 * u32::from(kind == Kind::Reference)) << 8)
    }

    fn is(self, kind: Kind) -> bool {
        self.0 as u8 == kind as u8
    }

    fn is_wide(self) -> bool {
        self.is(Kind::Long) | self.is(Kind::Double)
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Frame {
    /// The locals and then the stack, with room to write a value that is not pushed.
    values: [Value; SLOTS],
    locals: usize,
    /// The locals and the values on the stack.
    pub width: usize,
    /// How many of the values on the stack take two words.
    wide: usize,
}

impl Frame {
    pub fn at_entry(body: &Body) -> Self {
        let locals = usize::from(body.max_locals);
        let mut frame = Self { locals, width: locals, ..Self::default() };
        let mut slot = 0;
        for &kind in &body.parameters {
            frame.values[slot] = Value::new(kind, body.instructions.len() + slot);
            slot += usize::from(kind.words());
        }
        frame
    }

    pub fn stack_words(&self) -> usize {
        self.width - self.locals + self.wide
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.values[..self.width] == other.values[..other.width]
    }

    /// Whether merging `other` into this frame changes nothing.
    pub fn absorbs(&self, other: &Self) -> bool {
        let mut pairs = self.values[..self.width].iter().zip(&other.values);
        self.width == other.width && pairs.all(|(own, new)| own == new || *own == Value::UNUSABLE)
    }

    /// `None` unless the instruction gets values of the kinds that the two engines agree on.
    #[inline]
    pub fn execute(
        &mut self,
        id: InsnId,
        instruction: &Instruction,
        pool: &Pool<'_>,
    ) -> Option<()> {
        let Effect { pop_values, pop_words, push } = instruction.effect;
        let kept = self.width.checked_sub(pop_values.into()).filter(|&it| it >= self.locals)?;
        if self.wide > 0 || pop_words > pop_values {
            let wide = self.values[kept..self.width].iter().filter(|it| it.is_wide()).count();
            (wide == usize::from(pop_words - pop_values)).then_some(())?;
            self.wide -= wide;
        }
        if IS_SPECIAL[usize::from(instruction.opcode)] {
            if instruction.action == Action::Shuffle {
                return self.rearrange(op::shuffle(instruction.opcode));
            }
            self.check_or_store(id, instruction, *self.values.get(kept)?, pool)?;
        }
        // No branch here depends on the instruction, as a processor could not predict it.
        let (made, loaded) =
            (Value::new(push, id.index()), self.values[instruction.slot() % SLOTS]);
        let value =
            std::hint::select_unpredictable(instruction.action == Action::Load, loaded, made);
        *self.values.get_mut(kept)? = value;
        self.width = kept + usize::from(push != Kind::Void);
        self.wide += usize::from(push.words() == 2);
        value.is(push).then_some(())
    }

    /// `operand` is the deepest value that the instruction takes.
    fn check_or_store(
        &mut self,
        id: InsnId,
        instruction: &Instruction,
        operand: Value,
        pool: &Pool<'_>,
    ) -> Option<()> {
        let slot = instruction.slot();
        match (instruction.action, instruction.opcode) {
            (Action::Increment, _) => self.values[slot] = Value::new(Kind::Int, 0),
            (Action::Store, _) => {
                if let Some(split) = self.values[..slot].last_mut().filter(|it| it.is_wide()) {
                    *split = Value::UNUSABLE;
                }
                self.values[slot + usize::from(operand.is_wide())] = Value::UNUSABLE;
                self.values[slot] = operand;
            }
            (_, op::AALOAD) => return None,
            (_, op::INVOKESPECIAL) => {
                if calls_constructor(instruction, pool).ok()? && operand.is(Kind::Reference) {
                    // The constructed object is known by this instruction, and a result would be too.
                    (instruction.effect.push == Kind::Void).then_some(())?;
                    let constructed = Value::new(Kind::Reference, id.index());
                    let renew = |value| if value == operand { constructed } else { value };
                    self.values = self.values.map(renew);
                }
            }
            (_, opcode) if op::keeps_operand(opcode) => {
                operand.is(instruction.effect.push).then_some(())?
            }
            _ => has_sound_names(instruction, pool).then_some(())?,
        }
        Some(())
    }

    /// `None` unless each value that is moved takes one word.
    fn rearrange(&mut self, rearrangement: Rearrangement) -> Option<()> {
        let (taken, left) = rearrangement.words();
        let kept = self.width.checked_sub(taken).filter(|&it| it >= self.locals)?;
        let top = self.width;
        let stack = self.values.get_mut(kept..top.max(kept + left))?;
        (self.wide == 0 || !stack[..taken].iter().any(|it| it.is_wide())).then_some(())?;
        rearrangement.apply_in_place(stack);
        self.width = kept + left;
        Some(())
    }
}

/// By opcode, whether there is more to an instruction than its [`Effect`], or the local it loads.
static IS_SPECIAL: [bool; 256] = {
    let (mut table, mut opcode) = ([false; 256], 0);
    while opcode <= op::MULTIANEWARRAY {
        table[opcode as usize] = op::keeps_operand(opcode)
            || matches!(opcode, op::ISTORE..=op::ASTORE | op::IINC | op::POP..=op::SWAP | op::AALOAD)
            || matches!(
                opcode,
                op::INVOKESPECIAL | op::ANEWARRAY | op::CHECKCAST | op::MULTIANEWARRAY
            );
        opcode += 1;
    }
    table
};
