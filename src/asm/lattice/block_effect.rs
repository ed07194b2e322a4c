//! What a block does to a typed frame, worked out once in terms of the block's inputs.

use std::hint::select_unpredictable;
use std::ops::Range;

use super::basic::UNDERFLOW;
use super::type_table::{Implied, TypeTable};
use super::typed::{Element, Type};
use crate::classfile::opcode::{self as op, Effect, OPCODES, Rearrangement};
use crate::classfile::pool::{BAD_REFERENCE, tag};
use crate::classfile::{Action, Body, InsnId, Instruction, InvalidCode, Kind, Pool};
use crate::dataflow::FrameRef;

/// The ranges index the shared lists of [`BlockEffects`].
#[derive(Debug, Clone, Default)]
pub(crate) struct BlockEffect {
    writes: Range<u32>,
    pushes: Range<u32>,
    constructed: Range<u32>,
    /// Words taken from the input stack.
    pub popped: u32,
    /// The most words that the block had on the stack at once, above what remained of its input.
    pub peak: u32,
}

/// The effects of one method's blocks.
#[derive(Debug, Default)]
pub(crate) struct BlockEffects {
    writes: Vec<(u32, Type)>,
    pushes: Vec<Type>,
    constructed: Vec<Type>,
    /// Scratch: the block's locals so far. All default between blocks.
    locals: Vec<Type>,
    stack: Vec<Type>,
    current: BlockEffect,
}

/// By opcode: whether it only pops, and pushes a local, a primitive or the type that its constant
/// gives.
static IS_PLAIN: [bool; 256] = {
    let (mut table, mut index) = ([false; 256], 0);
    while index < OPCODES.len() {
        let opcode = index as u8;
        table[index] =
            !(matches!(OPCODES[index].action, Action::Store | Action::Increment | Action::Shuffle)
                || op::keeps_operand(opcode)
                || matches!(opcode, op::AALOAD | op::INVOKESPECIAL | op::ACONST_NULL | op::LDC)
                || matches!(opcode, op::NEW | op::NEWARRAY | op::ANEWARRAY));
        index += 1;
    }
    table
};

fn slice<'a, T>(list: &'a [T], range: &Range<u32>) -> &'a [T] {
    &list[range.start as usize..range.end as usize]
}

impl BlockEffects {
    pub fn reset(&mut self, locals: usize) {
        self.writes.clear();
        self.pushes.clear();
        self.constructed.clear();
        if self.locals.len() < locals {
            self.locals.resize(locals, Type::default());
        }
    }

    /// The locals that the block sets, each once.
    pub fn writes(&self, effect: &BlockEffect) -> &[(u32, Type)] {
        slice(&self.writes, &effect.writes)
    }

    /// What the block leaves on the stack.
    pub fn pushes(&self, effect: &BlockEffect) -> &[Type] {
        slice(&self.pushes, &effect.pushes)
    }

    /// The objects whose constructors the block calls.
    pub fn constructed(&self, effect: &BlockEffect) -> &[Type] {
        slice(&self.constructed, &effect.constructed)
    }

    /// Every type that leaves a block summarized so far.
    pub fn outputs(&self) -> impl Iterator<Item = Type> {
        self.writes.iter().map(|&(_, value)| value).chain(self.pushes.iter().copied())
    }

    pub fn summarize(
        &mut self,
        body: &Body,
        instructions: Range<InsnId>,
        pool: &Pool<'_>,
        types: &mut TypeTable<'_>,
    ) -> Result<BlockEffect, InvalidCode> {
        let starts = (self.writes.len(), self.pushes.len(), self.constructed.len());
        self.current = BlockEffect::default();
        self.stack.clear();
        let executed = (instructions.start.0..instructions.end.0).map(InsnId).try_for_each(|id| {
            self.execute(id, &body[id], pool, types).map_err(|invalid| invalid.at(body[id].offset))
        });
        for (slot, value) in &mut self.writes[starts.0..] {
            *value = std::mem::take(&mut self.locals[*slot as usize]);
        }
        executed?;
        self.pushes.extend_from_slice(&self.stack);

        // Only the few types that outlive the block are looked up.
        let written = self.writes[starts.0..].iter_mut().map(|(_, value)| value);
        for value in written.chain(&mut self.pushes[starts.1..]) {
            if let Element::Constant(index) = value.element() {
                *value = value.substitute(types.of_constant(index)?);
            }
        }
        Ok(BlockEffect {
            writes: starts.0 as u32..self.writes.len() as u32,
            pushes: starts.1 as u32..self.pushes.len() as u32,
            constructed: starts.2 as u32..self.constructed.len() as u32,
            ..self.current
        })
    }

    #[inline]
    fn execute(
        &mut self,
        id: InsnId,
        instruction: &Instruction,
        pool: &Pool<'_>,
        types: &TypeTable<'_>,
    ) -> Result<(), InvalidCode> {
        let effect = instruction.effect;
        match (instruction.action, instruction.opcode) {
            (_, opcode) if IS_PLAIN[usize::from(opcode)] => self.execute_plain(instruction),
            (Action::Store, _) => self.store(instruction.slot(), effect.pop_words == 2),
            (Action::Increment, _) => self.set_local(instruction.slot(), Type::INT),
            (Action::Shuffle, opcode) => self.rearrange(op::shuffle(opcode)),
            (_, op::AALOAD) => {
                self.drop_words(1);
                let array = self.pop();
                self.push(if array == Type::NULL {
                    array
                } else {
                    types.lattice.deepen(array, -1)
                });
            }
            // These leave their operand's type alone, right or wrong.
            _ if op::keeps_operand(instruction.opcode) => {}
            (_, opcode) => {
                if opcode == op::INVOKESPECIAL && calls_constructor(instruction, pool)? {
                    self.drop_words(effect.pop_words - 1);
                    let receiver = self.pop();
                    self.constructed.push(receiver);
                } else {
                    self.drop_words(effect.pop_words);
                }
                if effect.push != Kind::Void {
                    let pushed = Type::primitive(effect.push);
                    self.push(
                        pushed.unwrap_or_else(|| reference_result(id, instruction, pool, types)),
                    );
                    if effect.push.words() == 2 {
                        self.push(Type::TOP);
                    }
                }
            }
        }
        if self.current.popped > u32::from(u16::MAX) { Err(UNDERFLOW) } else { Ok(()) }
    }

    /// Most instructions come here, so it has no branch that depends on which one it is.
    #[inline]
    fn execute_plain(&mut self, instruction: &Instruction) {
        let Effect { pop_words, push, .. } = instruction.effect;
        let (slot, is_aload) = (instruction.slot(), instruction.opcode == op::ALOAD);
        let written = self.locals.get(select_unpredictable(is_aload, slot, 0));
        let written = written.copied().unwrap_or_default();
        let input = Type::of(Element::InputLocal(slot as u32));
        let loaded = select_unpredictable(written == Type::default(), input, written);
        let named = Type::of(Element::Constant(instruction.constant()));
        let reference = select_unpredictable(is_aload, loaded, named);
        let by_kind = [Type::TOP, Type::INT, Type::FLOAT, Type::LONG, Type::DOUBLE, reference];
        self.drop_words(pop_words);
        let height = self.stack.len() + usize::from(push.words());
        self.stack.extend([by_kind[push as usize], Type::TOP]);
        self.stack.truncate(height);
        self.current.peak = self.current.peak.max(height as u32);
    }

    fn local(&self, slot: usize) -> Type {
        match self.locals[slot] {
            unset if unset == Type::default() => Type::of(Element::InputLocal(slot as u32)),
            written => written,
        }
    }

    fn set_local(&mut self, slot: usize, value: Type) {
        if std::mem::replace(&mut self.locals[slot], value) == Type::default() {
            self.writes.push((slot as u32, value));
        }
    }

    fn store(&mut self, slot: usize, is_wide: bool) {
        if is_wide {
            self.drop_words(1);
            self.set_local(slot + 1, Type::TOP);
        }
        let value = self.pop();
        self.set_local(slot, value);
        // The store may have overwritten the second half of the local before it.
        if let Some(previous) = slot.checked_sub(1) {
            match self.local(previous) {
                wide if wide.is_wide() => self.set_local(previous, Type::TOP),
                input if input.is_input() => self.set_local(previous, input.unless_wide()),
                _ => {}
            }
        }
    }

    #[inline]
    fn push(&mut self, value: Type) {
        self.stack.push(value);
        self.current.peak = self.current.peak.max(self.stack.len() as u32);
    }

    #[inline]
    fn pop(&mut self) -> Type {
        self.stack.pop().unwrap_or_else(|| {
            self.current.popped += 1;
            Type::of(Element::InputStack(self.current.popped))
        })
    }

    #[inline]
    fn drop_words(&mut self, words: u8) {
        let own = self.stack.len().min(words.into());
        self.stack.truncate(self.stack.len() - own);
        self.current.popped += u32::from(words) - own as u32;
    }

    fn rearrange(&mut self, rearrangement: Rearrangement) {
        match rearrangement {
            Rearrangement::Drop { words } => self.drop_words(words as u8),
            Rearrangement::Duplicate { words, under } => {
                let mut top_first = [Type::TOP; 4];
                top_first[..words + under].fill_with(|| self.pop());
                for index in (0..words).rev().chain((0..words + under).rev()) {
                    self.push(top_first[index]);
                }
            }
            Rearrangement::Swap => {
                for value in [self.pop(), self.pop()] {
                    self.push(value);
                }
            }
        }
    }
}

pub(crate) fn calls_constructor(call: &Instruction, pool: &Pool<'_>) -> Result<bool, InvalidCode> {
    let name = pool.name_and_type(call.constant()).and_then(|(name, _)| pool.utf8(name));
    Ok(name.ok_or(BAD_REFERENCE)?.starts_with(b"<"))
}

pub(crate) fn reference_result(
    id: InsnId,
    instruction: &Instruction,
    pool: &Pool<'_>,
    types: &TypeTable<'_>,
) -> Type {
    let named = Type::of(Element::Constant(instruction.constant()));
    match instruction.opcode {
        op::ACONST_NULL => Type::NULL,
        op::NEW => Type::of(Element::Uninitialized(id)),
        op::NEWARRAY => types.lattice.deepen(Type::simple(instruction.array_letter()), 1),
        op::ANEWARRAY => types.lattice.deepen(named, 1),
        op::LDC => match pool.tag(instruction.constant()) {
            tag::STRING => Implied::String.as_type(),
            tag::CLASS => Implied::Class.as_type(),
            tag::METHOD_TYPE => Implied::MethodType.as_type(),
            tag::METHOD_HANDLE => Implied::MethodHandle.as_type(),
            _ => named,
        },
        _ => named,
    }
}

/// Applies one block's effect to actual frames.
pub(crate) struct Transfer<'a, 'class> {
    pub effect: &'a BlockEffect,
    pub effects: &'a BlockEffects,
    pub body: &'a Body,
    pub types: &'a mut TypeTable<'class>,
}

impl Transfer<'_, '_> {
    /// How many words of the input stack the block leaves in place.
    pub fn kept_words(&self, input: FrameRef<'_, Type>) -> Result<usize, InvalidCode> {
        input.stack.len().checked_sub(self.effect.popped as usize).ok_or(UNDERFLOW)
    }

    /// Whether which objects get initialized depends on the input, and so can differ between visits.
    pub fn constructs_inputs(&self) -> bool {
        self.effects.constructed(self.effect).iter().any(|object| object.is_input())
    }

    /// What `value`, from the effect or passed through, is at the end of the block.
    #[inline]
    pub fn resolve(&mut self, value: Type, input: FrameRef<'_, Type>) -> Type {
        let actual = substitute(value, input);
        if actual.is_uninitialized() { self.initialize(actual, input) } else { actual }
    }

    fn initialize(&mut self, object: Type, input: FrameRef<'_, Type>) -> Type {
        let constructed = self.effects.constructed(self.effect);
        if !constructed.iter().any(|&receiver| substitute(receiver, input) == object) {
            return object;
        }
        match object.element() {
            Element::Uninitialized(new) => {
                self.types.of_constant(self.body[new].constant()).unwrap_or(Type::TOP)
            }
            _ => self.types.this_class(),
        }
    }

    /// A ceiling on the steps needed to resolve the block's own outputs and `passed` other values.
    pub fn cost(&self, passed: usize) -> usize {
        let outputs =
            self.effects.writes(self.effect).len() + self.effects.pushes(self.effect).len();
        outputs + (outputs + passed) * self.effects.constructed(self.effect).len()
    }

    /// Sets `locals` and `stack` to the frame at the end of the block.
    pub fn apply(
        &mut self,
        input: FrameRef<'_, Type>,
        locals: &mut Vec<Type>,
        stack: &mut Vec<Type>,
    ) -> Result<(), InvalidCode> {
        input.locals.clone_into(locals);
        stack.clear();
        stack.extend(input.stack[..self.kept_words(input)?].iter().copied());
        if !self.effects.constructed(self.effect).is_empty() {
            // Most objects are made and constructed within one block.
            let waits = |any, value: &Type| any | value.is_uninitialized();
            for values in [&mut *locals, &mut *stack] {
                if values.iter().fold(false, waits) {
                    values.iter_mut().for_each(|value| *value = self.resolve(*value, input));
                }
            }
        }
        for &(slot, value) in self.effects.writes(self.effect) {
            locals[slot as usize] = self.resolve(value, input);
        }
        for &value in self.effects.pushes(self.effect) {
            stack.push(self.resolve(value, input));
        }
        Ok(())
    }
}

/// The input stack must be at least as deep as the effect pops.
#[inline]
pub(crate) fn substitute(value: Type, input: FrameRef<'_, Type>) -> Type {
    match value.element() {
        Element::InputLocal(slot) => value.substitute(input.locals[slot as usize]),
        Element::InputStack(depth) => {
            value.substitute(input.stack[input.stack.len() - depth as usize])
        }
        _ => value,
    }
}
