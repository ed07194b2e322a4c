//! Runs one version for as long as its instructions have no effect that the other has to match.
//!
//! Glue can look just like an instruction of the original. So whatever could be glue is evaluated in
//! both versions alike: a move, a constant, a test with a known outcome, a cast that cannot fail, and
//! the throw of a caught exception whose handler is known.

use std::cmp::Ordering;

use rustc_hash::FxHashSet;

use super::carriers::Guesses;
use super::error::Reason;
use super::routine::{DeclaredClasses, Op, Routine, RoutineId, RowsId, Site, Step};
use super::state::{Activation, Call, Thread};
use super::types::{TypeId, TypeSet, Types};
use super::values::{Holder, Numbers, Value, Values};
use crate::classfile::Kind;
use crate::classfile::opcode::{self as op, Rearrangement};
use crate::dataflow::RunBudget;

/// After so many jumps back in one run, the evaluator starts to look for an endless loop.
const PATIENCE: usize = 16;

/// The case that is being considered.
#[derive(Debug, Default)]
pub(super) enum Assumption {
    #[default]
    None,
    /// The key of a switch is in `low..=high`. A test lowers `high` until it has only one outcome.
    Key { key: Value, low: i32, high: i32 },
    /// An exception was thrown, which is of the class `is` and of none in `is_not`.
    Thrown { exception: Value, is: TypeId, is_not: FxHashSet<TypeId> },
}

/// Why a run has stopped.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stop {
    /// The next instruction has to be matched by the other version.
    Effect,
    /// The assumed exception has left the method.
    Escaped,
    /// It goes round for ever, with no effect.
    Endless,
    /// What happens next depends on which of its calls the caller at this depth is waiting in.
    Undecided { depth: usize, is_throwing: bool },
}

/// Where the assumed exception goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Catch {
    At {
        depth: usize,
        handler: u32,
    },
    Nowhere,
    /// That depends on a class which the assumption does not mention.
    Unknown,
    Undecided {
        depth: usize,
    },
}

pub(super) struct Evaluator<'r> {
    pub routines: &'r [Routine],
    pub numbers: Numbers,
    pub types: Types,
    pub types_of_this: TypeSet,
    pub values: Values,
    pub assumption: Assumption,
    pub guesses: Guesses,
    pub budget: RunBudget,
    /// Which of the original's instructions some path has reached.
    pub reached: Vec<bool>,
    /// Set when the original passes a place where paths may meet.
    pub passed_target: bool,
    /// Set when anything changes that a handler could see.
    pub has_written: bool,
}

impl<'r> Evaluator<'r> {
    pub fn step(&self, Site(routine, number): Site) -> Result<&'r Step, Reason> {
        self.routines[usize::from(routine.0)].steps.get(number as usize).ok_or(Reason::InvalidCode)
    }

    /// `is_throwing` makes the next instruction throw the assumed exception. `awaited` is where the
    /// original has stopped, if this is the split code. `released` gets the objects that are dropped.
    pub fn run(
        &mut self,
        thread: &mut Thread,
        mut is_throwing: bool,
        awaited: Option<&Activation>,
        released: &mut Vec<Value>,
    ) -> Result<Stop, Reason> {
        let (mut turns, mut earlier) = (0_usize, None);
        loop {
            let from = thread.top.site();
            let step = self.step(from)?;
            // What a step pops may be kept in a list, so this also bounds the memory of one run.
            self.budget.spend(1 + 2 * step.popped)?;
            if from.0 == RoutineId::ORIGINAL && !is_throwing {
                self.reached[from.1 as usize] = true;
                self.passed_target |= step.is_target;
                step.frame.iter().try_for_each(|frame| self.learn(frame, &thread.top))?;
                if let (op::ARETURN, Some(class)) = (step.opcode, self.routines[0].result) {
                    self.learn_verified(thread.top.operands(1)?[0], class);
                }
            }
            let throws = is_throwing || matches!(step.op, Op::Throw);
            let stop = match throws {
                true => self.throw(thread, step, is_throwing, released)?,
                false => self.execute(thread, step, awaited, released)?,
            };
            if let Some(stop) = stop {
                return Ok(stop);
            }
            is_throwing = false;
            if throws || (thread.top.routine == from.0 && thread.top.next <= from.1) {
                turns += 1;
                if turns >= PATIENCE {
                    // This is Brent's way to find a cycle.
                    self.budget.spend(thread.size())?;
                    let now = Some((thread.clone(), self.values.mark()));
                    if now == earlier {
                        return Ok(Stop::Endless);
                    } else if turns.is_power_of_two() {
                        earlier = now;
                    }
                }
            }
        }
    }

    /// `None` if it has run the step.
    fn execute(
        &mut self,
        thread: &mut Thread,
        step: &Step,
        awaited: Option<&Activation>,
        released: &mut Vec<Value>,
    ) -> Result<Option<Stop>, Reason> {
        const EFFECT: Result<Option<Stop>, Reason> = Ok(Some(Stop::Effect));
        let top = &mut thread.top;
        let is_original = top.routine == RoutineId::ORIGINAL;
        let (operands, mut next) = (top.operands(step.popped)?, top.next + 1);
        let mut result = None;
        match step.op {
            Op::Constant(value) => result = Some(value),
            Op::Load(slot) => result = Some(top.locals[slot]),
            Op::Store(slot) => {
                let (value, slots) = (operands[0], slot..slot + step.popped);
                match is_original {
                    true => released.extend(&top.locals[slots.clone()]),
                    false => self.values.note_stored(value),
                }
                top.locals[slots].copy_from_slice(&[value, Value::SECOND_HALF][..step.popped]);
                self.has_written = true;
            }
            Op::Shuffle(rearrangement) => {
                if is_original && matches!(rearrangement, Rearrangement::Drop { .. }) {
                    released.extend(operands);
                }
                rearrangement.apply(&mut top.stack);
                top.next = next;
                return Ok(None);
            }
            Op::Goto(target) => next = target,
            Op::Branch(target) => match self.is_taken(step.opcode, operands) {
                Some(true) => next = target,
                Some(false) => {}
                None => return EFFECT,
            },
            Op::Switch(ref cases, default) => {
                let Some(key) = self.lowest(operands[0]) else { return EFFECT };
                let case = cases.get(cases.partition_point(|case| case.0 < key));
                let is_case =
                    case.filter(|it| self.compare(operands[0], it.0) == Some(Ordering::Equal));
                next = is_case.map_or(default, |case| case.1);
            }
            Op::Cast(class) if self.passes_cast(operands[0], class) => result = Some(operands[0]),
            Op::NewArray(kind) if !is_original => {
                let Some(length) = self.numbers.int(operands[0]) else { return EFFECT };
                let Ok(cells) = u16::try_from(length) else { return EFFECT };
                let array = (kind, operands[0]);
                let is_awaited = awaited.is_some_and(|original| self.makes(original, array, step));
                if !self.guesses.is_carrier(top.site(), array, is_awaited) {
                    return EFFECT;
                }
                self.budget.spend(8 + usize::from(cells) * 4)?;
                let zero =
                    if kind == Kind::Reference { Value::NULL } else { self.numbers.value(kind, 0) };
                let cells = vec![zero; cells.into()];
                result = Some(self.values.new_holder(Holder::Carrier { kind, cells }));
            }
            Op::LoadCell(kind) | Op::StoreCell(kind) => {
                let Some((cell, value)) = self.cell(kind, operands) else { return EFFECT };
                match operands.get(2) {
                    Some(&stored) => self.values.set_cell(operands[0], cell, stored),
                    None => result = Some(value),
                }
                self.has_written = true;
            }
            Op::Call(part) => return self.call(thread, step, part).map(|()| None),
            Op::Return if top.routine.is_part() => return self.leave(thread, step),
            _ => return EFFECT,
        }
        top.pop(step.popped);
        result.into_iter().for_each(|value| top.push(value, step.pushed));
        top.next = next;
        Ok(None)
    }

    /// Whether the original is about to make just such an array, on the same line as `step`.
    fn makes(&self, original: &Activation, (kind, length): (Kind, Value), step: &Step) -> bool {
        let is_alike =
            |it: &Step| matches!(it.op, Op::NewArray(of) if of == kind) && it.line == step.line;
        self.step(original.site()).is_ok_and(is_alike) && original.stack.last() == Some(&length)
    }

    /// The index and the contents of the carrier's cell that an array instruction uses.
    fn cell(&self, kind: Kind, operands: &[Value]) -> Option<(usize, Value)> {
        let (_, cells) = self.values.carrier(operands[0]).filter(|it| it.0 == kind)?;
        let index = usize::try_from(self.numbers.int(operands[1])?).ok()?;
        Some((index, *cells.get(index)?))
    }

    fn call(&mut self, thread: &mut Thread, step: &Step, part: RoutineId) -> Result<(), Reason> {
        let arguments = thread.top.operands(step.popped)?.to_vec();
        let lacks_this = step.opcode != op::INVOKESTATIC && arguments.first() != Some(&Value::THIS);
        if lacks_this || thread.activations().any(|it| it.routine == part) {
            return Err(Reason::BadCall);
        }
        let slots = self.routines[usize::from(part.0)].slots;
        self.budget.spend(8 + slots / 4 + thread.callers.len())?;
        arguments.iter().for_each(|&argument| self.values.note_stored(argument));
        let mut caller =
            std::mem::replace(&mut thread.top, Activation::new(part, arguments, slots));
        caller.pop(step.popped);
        // Calls that jump to the same code afterwards count as one.
        let next = match self.step(Site(caller.routine, caller.next + 1))? {
            Step { op: Op::Goto(target), popped: 0, .. } => *target,
            _ => caller.next + 1,
        };
        (caller.next, caller.calls) = (0, vec![Call { next, rows: step.rows }]);
        thread.callers.push(caller);
        self.has_written = true;
        Ok(())
    }

    fn leave(&mut self, thread: &mut Thread, step: &Step) -> Result<Option<Stop>, Reason> {
        let depth = thread.callers.len() - 1;
        let calls = &thread.callers[depth].calls;
        let next = calls[0].next;
        if calls.iter().any(|call| call.next != next) {
            return Ok(Some(Stop::Undecided { depth, is_throwing: false }));
        }
        let result = thread.top.operands(step.popped)?.to_vec();
        self.unwind(thread, depth)?;
        thread.top.stack.extend(result);
        thread.top.next = next;
        Ok(None)
    }

    /// Ends the activations above that depth.
    fn unwind(&mut self, thread: &mut Thread, depth: usize) -> Result<(), Reason> {
        while let Some(caller) =
            (thread.callers.len() > depth).then(|| thread.callers.pop()).flatten()
        {
            if !thread.top.locks.is_empty() {
                return Err(Reason::Monitor);
            }
            thread.top = Activation { calls: Vec::new(), ..caller };
        }
        self.has_written = true;
        Ok(())
    }

    /// `None` if a handler has caught the exception.
    fn throw(
        &mut self,
        thread: &mut Thread,
        step: &Step,
        is_throwing: bool,
        released: &mut Vec<Value>,
    ) -> Result<Option<Stop>, Reason> {
        let Assumption::Thrown { exception, .. } = self.assumption else {
            return Ok(Some(Stop::Effect));
        };
        if !is_throwing && thread.top.operands(1)? != [exception] {
            return Ok(Some(Stop::Effect));
        }
        match self.catch(thread, step.rows)? {
            Catch::At { depth, handler } => {
                self.unwind(thread, depth)?;
                if thread.top.routine == RoutineId::ORIGINAL {
                    released.append(&mut thread.top.stack);
                }
                (thread.top.stack, thread.top.next) = (vec![exception], handler);
                Ok(None)
            }
            Catch::Nowhere => self.unwind(thread, 0).map(|()| Some(Stop::Escaped)),
            Catch::Unknown if is_throwing => Err(Reason::OtherHandler),
            Catch::Unknown => Ok(Some(Stop::Effect)),
            Catch::Undecided { depth } => Ok(Some(Stop::Undecided { depth, is_throwing })),
        }
    }

    /// `rows` are those of the instruction that throws.
    pub fn catch(&mut self, thread: &Thread, rows: RowsId) -> Result<Catch, Reason> {
        let Assumption::Thrown { is, is_not, .. } = &self.assumption else {
            return Ok(Catch::Unknown);
        };
        let mut work = 0;
        let mut search = |depth, activation: &Activation, rows| {
            let rows = self.routines[usize::from(activation.routine.0)].rows(rows);
            work += 1 + rows.len().min(is_not.len());
            match rows.iter().find(|row| !is_not.contains(&row.0)) {
                Some(&(class, handler)) if class == *is || class == TypeId::THROWABLE => {
                    Catch::At { depth, handler }
                }
                Some(_) => Catch::Unknown,
                None => Catch::Nowhere,
            }
        };
        let mut found = search(thread.callers.len(), &thread.top, rows);
        for (depth, caller) in thread.callers.iter().enumerate().rev() {
            if found != Catch::Nowhere {
                break;
            }
            found = search(depth, caller, caller.calls[0].rows);
            if caller.calls[1..].iter().any(|call| search(depth, caller, call.rows) != found) {
                found = Catch::Undecided { depth };
            }
        }
        self.budget.spend(work)?;
        Ok(found)
    }

    /// The outcome of a conditional jump, if it is known.
    pub fn is_taken(&mut self, opcode: u8, operands: &[Value]) -> Option<bool> {
        let order = match *operands {
            _ if opcode > op::IF_ICMPLE => return None,
            [value] => self.compare(value, 0)?,
            [left, right] => match self.numbers.int(right) {
                Some(right) => self.compare(left, right)?,
                None => self.compare(right, self.numbers.int(left)?)?.reverse(),
            },
            _ => return None,
        };
        let tests = [
            order.is_eq(),
            order.is_ne(),
            order.is_lt(),
            order.is_ge(),
            order.is_gt(),
            order.is_le(),
        ];
        Some(tests[usize::from(opcode - op::IFEQ) % tests.len()])
    }

    fn lowest(&self, value: Value) -> Option<i32> {
        match self.assumption {
            Assumption::Key { key, low, .. } if key == value => Some(low),
            _ => self.numbers.int(value),
        }
    }

    fn compare(&mut self, value: Value, with: i32) -> Option<Ordering> {
        let order = self.lowest(value)?.cmp(&with);
        if let Assumption::Key { key, high, .. } = &mut self.assumption
            && *key == value
            && order.is_le()
        {
            *high = (*high).min(with - i32::from(order.is_lt()));
        }
        Some(order)
    }

    fn passes_cast(&mut self, value: Value, class: TypeId) -> bool {
        if let Some((kind, _)) = self.values.carrier(value) {
            let array = self.types.named(match kind {
                Kind::Int => b"[I",
                Kind::Long => b"[J",
                Kind::Float => b"[F",
                Kind::Double => b"[D",
                Kind::Reference | Kind::Void => b"[Ljava/lang/Object;",
            });
            return class == array;
        }
        value == Value::NULL || self.types.has(self.types_of(value), class)
    }

    pub fn types_of(&self, value: Value) -> TypeSet {
        match value {
            Value::THIS => self.types_of_this,
            _ => self.values.object(value).map(|it| it.types).unwrap_or_default(),
        }
    }

    pub fn learn_type(&mut self, value: Value, class: TypeId) {
        if let Some(object) = self.values.object(value) {
            self.values.set_types(value, self.types.with(object.types, class));
        }
    }

    /// What the verifier accepts `this` as depends on its class alone, and so holds on every path.
    fn learn_verified(&mut self, value: Value, class: TypeId) {
        match value {
            Value::THIS => self.types_of_this = self.types.with(self.types_of_this, class),
            _ => self.learn_type(value, class),
        }
    }

    fn learn(&mut self, frame: &DeclaredClasses, original: &Activation) -> Result<(), Reason> {
        for (classes, words) in [(&frame.locals, &original.locals), (&frame.stack, &original.stack)]
        {
            self.budget.spend(classes.len() / 2)?;
            for &(word, class) in classes.iter() {
                words.get(word).inspect(|&&value| self.learn_verified(value, class));
            }
        }
        Ok(self.budget.hold(std::mem::take(&mut self.types.allocated))?)
    }
}
