//! A method's code, prepared for symbolic execution.

use std::collections::BTreeSet;
use std::sync::Arc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::error::Reason;
use super::types::{TypeId, Types};
use super::values::{Numbers, Value};
use crate::classfile::opcode::{self as op, Rearrangement};
use crate::classfile::{Action, Kind, descriptor};
use crate::code::{Code, Constants, Element, Entry, Instruction, Label, Operand, Resolved};
use crate::code::{Symbol, Type};
use crate::dataflow::RunBudget;

/// The index of a routine: the original, the method that replaces it, and then the parts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct RoutineId(pub u16);

impl RoutineId {
    pub const ORIGINAL: Self = Self(0);
    pub const METHOD: Self = Self(1);

    pub fn is_part(self) -> bool {
        self.0 > Self::METHOD.0
    }
}

/// An instruction of some routine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Site(pub RoutineId, pub u32);

/// A row of an exception table: what it catches, and the number of the handler's first instruction.
pub(super) type Row = (TypeId, u32);

/// The index of a list in [`Routine::rows`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct RowsId(u32);

/// Jumps lead to the numbers of instructions.
#[derive(Debug)]
pub(super) enum Op {
    Constant(Value),
    Load(usize),
    Store(usize),
    Increment(usize),
    Shuffle(Rearrangement),
    /// A `nop`, a `goto`, or a switch that has only one target.
    Goto(u32),
    Branch(u32),
    Switch(Box<[(i32, u32)]>, u32),
    Call(RoutineId),
    Return,
    Throw,
    Cast(TypeId),
    /// Makes an array that could be a carrier of that kind.
    NewArray(Kind),
    LoadCell(Kind),
    StoreCell(Kind),
    Other,
}

#[derive(Debug)]
pub(super) struct Step {
    pub op: Op,
    pub opcode: u8,
    /// What it has apart from slots and targets: a canonical constant, and a number.
    pub operand: (Option<Symbol>, i16),
    pub popped: usize,
    pub pushed: Kind,
    /// The type of its result, if the instruction alone tells.
    pub result: Option<TypeId>,
    pub line: Option<u16>,
    pub rows: RowsId,
    /// Whether a jump or an exception can lead here.
    pub is_target: bool,
    /// Only the original's frames are read, as only they are known to be true.
    pub frame: Option<Box<DeclaredClasses>>,
}

/// The classes that a frame declares, each with the index of its word.
#[derive(Debug)]
pub(super) struct DeclaredClasses {
    pub locals: Arc<[(usize, TypeId)]>,
    pub stack: Arc<[(usize, TypeId)]>,
}

#[derive(Debug)]
pub(super) struct Routine {
    pub steps: Vec<Step>,
    pub slots: usize,
    /// The class that it is declared to return.
    pub result: Option<TypeId>,
    rows: IndexSet<Vec<Row>, FxBuildHasher>,
}

impl Routine {
    /// The rows that can catch an exception at some instruction, in order. A row for all exceptions
    /// has the type `Throwable`.
    pub fn rows(&self, id: RowsId) -> &[Row] {
        &self.rows[id.0 as usize]
    }
}

impl Step {
    pub fn can_throw(&self) -> bool {
        // `idiv`, `ldiv`, `irem` and `lrem` are the only arithmetic that can.
        matches!(self.opcode, op::LDC | op::IALOAD..=op::SALOAD | op::IASTORE..=op::SASTORE)
            || matches!(self.opcode, 108 | 109 | 112 | 113 | op::GETSTATIC..=op::MULTIANEWARRAY)
    }
}

/// Makes routines.
pub(super) struct Decoder<'d, 'a> {
    pub constants: &'d mut Constants<'a>,
    pub types: &'d mut Types,
    pub numbers: &'d mut Numbers,
    pub budget: &'d mut RunBudget,
    /// By the opcode and the canonical constant of the instruction that calls each.
    pub parts: FxHashMap<(u8, Symbol), RoutineId>,
    pub classes: FxHashMap<Symbol, TypeId>,
}

impl Decoder<'_, '_> {
    pub fn routine(&mut self, code: &Code, is_original: bool) -> Result<Routine, Reason> {
        let resolved = Resolved::of(code, self.constants).or(Err(Reason::InvalidCode))?;
        self.budget.spend(4 * code.elements.len())?;
        let (mut numbers, mut count) = (Vec::with_capacity(code.elements.len() + 1), 0);
        for element in &code.elements {
            numbers.push(count);
            count += u32::from(element.instruction().is_some());
        }
        numbers.push(count);
        self.budget.hold(count as usize * size_of::<Step>())?;
        let number = |label: Label| numbers[resolved.position(label)];

        let mut steps = Vec::with_capacity(count as usize);
        let (mut line, mut frame, mut shared) = (None, None, None);
        for element in &code.elements {
            match element {
                Element::Line(new) => line = Some(*new),
                Element::Frame(new) if is_original => {
                    let known = shared.take().filter(|(list, _)| Arc::ptr_eq(list, &new.locals));
                    let locals = known.map_or_else(|| self.declared(&new.locals), |it| Ok(it.1))?;
                    shared = Some((new.locals.clone(), locals.clone()));
                    let stack = self.declared(&new.stack)?;
                    frame = Some(Box::new(DeclaredClasses { locals, stack }));
                }
                Element::Instruction(instruction) => {
                    let step = self.step(instruction, steps.len() as u32 + 1, is_original, number);
                    steps.push(Step {
                        line,
                        frame: frame.take(),
                        ..step.ok_or(Reason::InvalidCode)?
                    });
                    self.budget.hold(std::mem::take(&mut self.types.allocated))?;
                }
                Element::Label(_) | Element::Frame(_) => {}
            }
        }
        resolved.entry_points(code).for_each(|it| steps[numbers[it] as usize].is_target = true);
        let rows = self.cover(code, &mut steps, number)?;
        let result =
            descriptor::result_type(self.constants.utf8(code.descriptor).unwrap_or_default());
        let result = result.ok().and_then(|it| self.types.described(it.text));
        Ok(Routine { steps, slots: resolved.slots_named, result, rows })
    }

    pub fn class(&mut self, class: Symbol) -> Option<TypeId> {
        if let Some(&known) = self.classes.get(&class) {
            return Some(known);
        }
        let id = self.types.named(self.constants.raw_class_name(class)?);
        self.classes.insert(class, id);
        Some(id)
    }

    fn declared(&mut self, list: &[Type]) -> Result<Arc<[(usize, TypeId)]>, Reason> {
        self.budget.spend(list.len())?;
        let (mut classes, mut word) = (Vec::new(), 0);
        for &declared in list {
            if let Type::Object(class) = declared {
                classes.push((word, self.class(class).ok_or(Reason::InvalidCode)?));
            }
            word += declared.words();
        }
        self.budget.hold(size_of_val(&classes[..]))?;
        Ok(classes.into())
    }

    /// Gives each step its rows.
    fn cover(
        &mut self,
        code: &Code,
        steps: &mut [Step],
        number: impl Fn(Label) -> u32,
    ) -> Result<IndexSet<Vec<Row>, FxBuildHasher>, Reason> {
        let (mut rows, mut bounds) = (Vec::new(), Vec::new());
        for (index, handler) in code.handlers.iter().enumerate() {
            let class = handler.catch_type.map_or(Some(TypeId::THROWABLE), |it| self.class(it));
            rows.push((class.ok_or(Reason::InvalidCode)?, number(handler.target)));
            bounds.extend([handler.start, handler.end].map(|it| (number(it) as usize, index)));
        }
        bounds.sort_unstable();
        let (mut lists, mut open) = (IndexSet::from_iter([Vec::new()]), BTreeSet::new());
        let mut groups = bounds.chunk_by(|a, b| a.0 == b.0).peekable();
        while let (Some(group), Some(next)) = (groups.next(), groups.peek()) {
            for &(_, index) in group {
                _ = open.remove(&index) || open.insert(index);
            }
            let (mut list, mut seen) = (Vec::new(), FxHashSet::default());
            for row in open.iter().map(|&index| rows[index]) {
                self.budget.spend(1)?;
                list.extend(seen.insert(row.0).then_some(row));
                if row.0 == TypeId::THROWABLE {
                    break;
                }
            }
            self.budget.hold(size_of_val(&list[..]))?;
            let id = RowsId(lists.insert_full(list).0 as u32);
            steps[group[0].0..next[0].0].iter_mut().for_each(|step| step.rows = id);
        }
        Ok(lists)
    }

    fn step(
        &mut self,
        instruction: &Instruction,
        next: u32,
        is_original: bool,
        number: impl Fn(Label) -> u32,
    ) -> Option<Step> {
        const CELLS: [Kind; 5] =
            [Kind::Int, Kind::Long, Kind::Float, Kind::Double, Kind::Reference];
        let (opcode, effect) = (instruction.opcode.0, instruction.effect(self.constants)?);
        let constant = instruction.constant().map(|it| self.constants.canonical(it));
        let immediate = match instruction.operand {
            Operand::Increment(_, value) | Operand::Immediate(value) => value,
            Operand::Dimensions(_, lengths) => lengths.into(),
            _ => 0,
        };
        let slot = instruction.slots().unwrap_or_default().start;
        let part = constant.filter(|_| !is_original).and_then(|it| self.parts.get(&(opcode, it)));
        let op = match (instruction.action(), opcode, &instruction.operand) {
            _ if part.is_some() => Op::Call(*part?),
            (Action::Jsr | Action::Ret, ..) => return None,
            (Action::Load, ..) => Op::Load(slot),
            (Action::Store, ..) => Op::Store(slot),
            (Action::Increment, ..) => Op::Increment(slot),
            (Action::Shuffle, ..) => Op::Shuffle(op::shuffle(opcode)),
            (Action::Goto, _, Operand::Target(target)) => Op::Goto(number(*target)),
            (Action::Branch, _, Operand::Target(target)) => Op::Branch(number(*target)),
            (.., Operand::Switch(switch)) => {
                let default = number(switch.default);
                switch.cases.is_sorted_by(|a, b| a.0 < b.0).then_some(())?;
                let cases = switch.cases.iter().map(|&(key, target)| (key, number(target)));
                let cases: Box<[_]> = cases.filter(|&(_, target)| target != default).collect();
                if cases.is_empty() { Op::Goto(default) } else { Op::Switch(cases, default) }
            }
            (_, op::NOP, _) => Op::Goto(next),
            (_, op::ATHROW, _) => Op::Throw,
            (Action::Exit, ..) => Op::Return,
            (_, op::CHECKCAST, _) => Op::Cast(self.class(constant?)?),
            (_, op::IALOAD..=op::AALOAD, _) => {
                Op::LoadCell(CELLS[usize::from(opcode - op::IALOAD)])
            }
            (_, op::IASTORE..=83, _) => Op::StoreCell(CELLS[usize::from(opcode - op::IASTORE)]),
            (_, op::NEWARRAY, Operand::Immediate(6 | 7 | 10 | 11)) => {
                Op::NewArray(Kind::from_letter(op::ARRAY_LETTERS[immediate as usize - 4])?)
            }
            (_, op::ANEWARRAY, _)
                if self.constants.raw_class_name(constant?)? == b"java/lang/Object" =>
            {
                Op::NewArray(Kind::Reference)
            }
            _ => self.number(opcode, constant, immediate).map_or(Op::Other, Op::Constant),
        };
        let makes_object = effect.push == Kind::Reference;
        Some(Step {
            op,
            opcode,
            operand: (constant, immediate),
            popped: op::stack_words(opcode, effect).0,
            pushed: effect.push,
            result: makes_object.then(|| self.result(opcode, constant, immediate)).flatten(),
            line: None,
            rows: RowsId::default(),
            is_target: false,
            frame: None,
        })
    }

    /// The number or the null that the instruction pushes.
    fn number(&mut self, opcode: u8, constant: Option<Symbol>, immediate: i16) -> Option<Value> {
        let int = |value: i32| (Kind::Int, u64::from(value.cast_unsigned()));
        let (kind, bits) = match opcode {
            op::ACONST_NULL => return Some(Value::NULL),
            op::ICONST_M1..=op::ICONST_5 => int(i32::from(opcode) - i32::from(op::ICONST_0)),
            op::LCONST_0 | op::LCONST_1 => (Kind::Long, (opcode - op::LCONST_0).into()),
            op::FCONST_0..=op::FCONST_2 => {
                (Kind::Float, f32::from(opcode - op::FCONST_0).to_bits().into())
            }
            op::DCONST_0 | op::DCONST_1 => {
                (Kind::Double, f64::from(opcode - op::DCONST_0).to_bits())
            }
            op::BIPUSH | op::SIPUSH => int(immediate.into()),
            op::LDC => match self.constants.entry(constant?)? {
                Entry::Int(value) => int(value),
                Entry::Long(value) => (Kind::Long, value.cast_unsigned()),
                Entry::Float(bits) => (Kind::Float, bits.into()),
                Entry::Double(bits) => (Kind::Double, bits),
                _ => return None,
            },
            _ => return None,
        };
        Some(self.numbers.value(kind, bits))
    }

    fn result(&mut self, opcode: u8, constant: Option<Symbol>, immediate: i16) -> Option<TypeId> {
        if opcode == op::NEWARRAY {
            return Some(self.types.named(&[b'[', op::ARRAY_LETTERS[immediate as usize - 4]]));
        }
        let name: &[u8] = match (opcode, self.constants.entry(constant?)?) {
            (op::LDC, Entry::String(_)) => b"java/lang/String",
            (op::LDC, Entry::Class(_)) => b"java/lang/Class",
            (op::LDC, Entry::MethodType(_)) => b"java/lang/invoke/MethodType",
            (op::LDC, Entry::MethodHandle(..)) => b"java/lang/invoke/MethodHandle",
            (op::ANEWARRAY, Entry::Class(name)) => &match self.constants.utf8(name)? {
                array @ [b'[', ..] => [b"[", array].concat(),
                class => [b"[L", class, b";"].concat(),
            },
            (_, Entry::Class(_)) => return self.class(constant?),
            _ => {
                let text = self.constants.utf8(self.constants.name_and_type_of(constant?)?.1)?;
                return self.types.described(descriptor::result_type(text).ok()?.text);
            }
        };
        Some(self.types.named(name))
    }
}
