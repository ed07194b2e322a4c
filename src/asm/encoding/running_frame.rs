//! The frame at each point of a method, as ASM finds it without a fixpoint: it reads the code from top
//! to bottom, and starts afresh at each declared frame.

use rustc_hash::FxHashMap;

use crate::classfile::opcode::{self as op, Action, Effect};
use crate::classfile::pool::tag;
use crate::classfile::{Kind, descriptor};
use crate::code::{Constants, Entry, Frame, Instruction, Label, Operand, Symbol, Type};
use crate::dataflow::{Halt, RunBudget};

/// Its lists hold words. That of the locals ends with the last one that was declared or stored.
#[derive(Debug, Default)]
pub(crate) struct RunningFrame {
    pub locals: Vec<Type>,
    pub stack: Vec<Type>,
    /// The last label passed. Each `new` has one, by which frames name its object.
    pub label: Option<Label>,
    /// The types that are spelled from a text, by that text and the way in which it is spelled.
    spelled: FxHashMap<(Symbol, Spelling), Type>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Spelling {
    /// The type of a field, or the result of a method, from its descriptor.
    Result,
    /// An array of a class, from its name.
    Array,
    /// The element of an array, from its name.
    Element,
}

/// Charges for making and keeping a frame.
pub(crate) fn hold_frame(frame: &Frame, budget: &mut RunBudget) -> Result<(), Halt> {
    let types = frame.locals.len() + frame.stack.len();
    budget.spend(types)?;
    budget.hold(size_of::<Frame>() + types * size_of::<Type>())
}

/// The values in a row of words: the top that follows a long or a double is left out.
pub(crate) fn values(mut words: Vec<Type>) -> Vec<Type> {
    let mut is_second_half = false;
    words.retain(|value| {
        let is_listed = !is_second_half;
        is_second_half = is_listed && value.words() == 2;
        is_listed
    });
    words
}

fn push_words(words: &mut Vec<Type>, value: Type) {
    words.push(value);
    words.extend((value.words() == 2).then_some(Type::Top));
}

/// `None` for a reference, which needs a class, and for void.
fn primitive(kind: Kind) -> Option<Type> {
    match kind {
        Kind::Int => Some(Type::Int),
        Kind::Float => Some(Type::Float),
        Kind::Long => Some(Type::Long),
        Kind::Double => Some(Type::Double),
        Kind::Void | Kind::Reference => None,
    }
}

/// The class whose constructor the instruction calls, if it calls one.
#[inline]
pub(super) fn constructed_class(call: &Instruction, constants: &Constants<'_>) -> Option<Symbol> {
    let (op::INVOKESPECIAL, &Operand::Constant(method)) = (call.opcode.0, &call.operand) else {
        return None;
    };
    let (name, _) = constants.name_and_type_of(method)?;
    constants.owner(method).filter(|_| constants.utf8(name).is_some_and(|it| it.starts_with(b"<")))
}

impl RunningFrame {
    pub fn reset(&mut self, locals: &[Type], stack: &[Type]) {
        for (words, values) in [(&mut self.locals, locals), (&mut self.stack, stack)] {
            words.clear();
            match values.iter().any(|value| value.words() == 2) {
                true => values.iter().for_each(|&value| push_words(words, value)),
                false => words.extend_from_slice(values),
            }
        }
    }

    pub fn to_frame(&self) -> Frame {
        Frame { locals: values(self.locals.clone()).into(), stack: values(self.stack.clone()) }
    }

    /// Returns the instruction's effect. `None` if the stack is too short, and for `jsr` and `ret`,
    /// as ASM throws on these.
    pub fn execute(
        &mut self,
        instruction: &Instruction,
        constants: &mut Constants<'_>,
        budget: &mut RunBudget,
    ) -> Result<Option<Effect>, Halt> {
        budget.spend(1)?;
        let (opcode, action) = (instruction.opcode.0, instruction.action());
        let Some(effect) = instruction.effect(constants) else { return Ok(None) };
        let (popped, _) = op::stack_words(opcode, effect);
        let Some(kept) = self.stack.len().checked_sub(popped) else { return Ok(None) };
        if action == Action::Shuffle {
            op::shuffle(opcode).apply(&mut self.stack);
            return Ok(Some(effect));
        }
        let deepest = self.stack.get(kept).copied().unwrap_or(Type::Top);
        self.stack.truncate(kept);
        match (action, &instruction.operand) {
            (Action::Jsr | Action::Ret, _) => return Ok(None),
            (Action::Store, &Operand::Local(slot)) => self.store(slot, deepest, popped, budget)?,
            (_, &Operand::Increment(slot, _)) => self.store(slot, Type::Int, 1, budget)?,
            _ if effect.push == Kind::Reference => {
                let value = self.reference(instruction, deepest, constants, budget)?;
                self.stack.push(value.unwrap_or(Type::Top));
            }
            _ => primitive(effect.push).into_iter().for_each(|it| push_words(&mut self.stack, it)),
        }
        if let Some(class) = constructed_class(instruction, constants) {
            budget.spend((self.locals.len() + self.stack.len()) / 8)?;
            let this = constants.symbol(constants.source().this_class);
            let class = Type::Object(if deepest == Type::UninitializedThis { this } else { class });
            let all = self.locals.iter_mut().chain(&mut self.stack);
            all.filter(|value| **value == deepest).for_each(|value| *value = class);
        }
        Ok(Some(effect))
    }

    fn store(
        &mut self,
        slot: u16,
        value: Type,
        words: usize,
        budget: &mut RunBudget,
    ) -> Result<(), Halt> {
        let slot = usize::from(slot);
        budget.spend(slot.saturating_sub(self.locals.len()) / 8)?;
        self.locals.resize(self.locals.len().max(slot + words), Type::Top);
        self.locals[slot + words - 1] = Type::Top;
        self.locals[slot] = value;
        if let Some(split) = self.locals[..slot].last_mut().filter(|it| it.words() == 2) {
            *split = Type::Top;
        }
        Ok(())
    }

    /// The reference that an instruction pushes. `operand` is the deepest value that it took.
    fn reference(
        &mut self,
        instruction: &Instruction,
        operand: Type,
        constants: &mut Constants<'_>,
        budget: &mut RunBudget,
    ) -> Result<Option<Type>, Halt> {
        let name_of = |class| match constants.entry(class) {
            Some(Entry::Class(name)) => Some(name),
            _ => None,
        };
        let (text, spelling) = match (instruction.opcode.0, &instruction.operand, operand) {
            (op::ACONST_NULL, ..) | (op::AALOAD, _, Type::Null) => return Ok(Some(Type::Null)),
            (op::NEW, ..) => return Ok(self.label.map(Type::Uninitialized)),
            (_, &Operand::Local(slot), _) => {
                return Ok(self.locals.get(usize::from(slot)).copied());
            }
            (op::CHECKCAST, &Operand::Constant(class), _)
            | (_, &Operand::Dimensions(class, _), _) => {
                return Ok(Some(Type::Object(class)));
            }
            (op::AALOAD, _, Type::Object(array)) => (name_of(array), Spelling::Element),
            (op::ANEWARRAY, &Operand::Constant(class), _) => (name_of(class), Spelling::Array),
            (op::NEWARRAY, &Operand::Immediate(code @ 4..=11), _) => {
                let name = vec![b'[', op::ARRAY_LETTERS[code as usize - 4]];
                return Ok(Some(Type::Object(constants.raw_class(name))));
            }
            (_, &Operand::Constant(constant), _) => {
                let class: &[u8] = match constants.tag(constant) {
                    tag::STRING => b"java/lang/String",
                    tag::CLASS => b"java/lang/Class",
                    tag::METHOD_TYPE => b"java/lang/invoke/MethodType",
                    tag::METHOD_HANDLE => b"java/lang/invoke/MethodHandle",
                    _ => b"",
                };
                match constants.name_and_type_of(constant) {
                    Some((_, descriptor)) => (Some(descriptor), Spelling::Result),
                    None => return Ok(Some(Type::Object(constants.raw_class(class)))),
                }
            }
            _ => return Ok(None),
        };
        text.map(|text| self.spell(text, spelling, constants, budget)).transpose()
    }

    fn spell(
        &mut self,
        text: Symbol,
        spelling: Spelling,
        constants: &mut Constants<'_>,
        budget: &mut RunBudget,
    ) -> Result<Type, Halt> {
        if let Some(&known) = self.spelled.get(&(text, spelling)) {
            return Ok(known);
        }
        let bytes = constants.utf8(text).unwrap_or_default();
        budget.spend(bytes.len() / 8)?;
        let descriptor = match (spelling, bytes) {
            (Spelling::Result, _) => descriptor::result_type(bytes)?.text,
            (Spelling::Array, [b'[', ..]) => &[b"[", bytes].concat(),
            (Spelling::Array, _) => &[b"[L", bytes, b";"].concat(),
            (Spelling::Element, _) => bytes.strip_prefix(b"[").unwrap_or_default(),
        };
        // Only invalid code takes a reference from anything but an array of references.
        let name = match descriptor {
            [b'L', name @ .., b';'] | name @ [b'[', ..] => Some(name.to_vec()),
            _ => None,
        };
        budget.hold(if spelling == Spelling::Result { 0 } else { 2 * descriptor.len() })?;
        let found = name.map_or(Type::Top, |name| Type::Object(constants.raw_class(name)));
        self.spelled.insert((text, spelling), found);
        Ok(found)
    }
}
