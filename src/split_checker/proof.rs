//! Runs both versions side by side, on every path, until nothing new is found.
//!
//! Each is [evaluated](super::evaluator) up to its next effect. The two must be the same instruction on
//! the same values, and then get the same result. Where paths meet, their states are
//! [joined](super::join). In the end, each stored state leads only to states that a stored one covers, so
//! by induction both versions have the same effects in the same order.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::error::Reason;
use super::evaluator::{Assumption, Catch, Evaluator, Stop};
use super::join::Joiner;
use super::retention::retained;
use super::routine::{Op, RowsId, Site, Step};
use super::state::State;
use super::types::{TypeId, TypeSet};
use super::values::{Object, Value, Values};
use crate::classfile::{Kind, opcode as op};

/// How many undecided callers one run may pass. It bounds the recursion.
const MAX_FORKS: usize = 128;

pub(super) struct Proof<'e, 'r> {
    evaluator: &'e mut Evaluator<'r>,
    /// By their shape. Both versions of each stand before an effect.
    states: IndexMap<Vec<u32>, (State, Values), FxBuildHasher>,
    /// The original's next instruction and the index, for each state that has changed.
    pending: BTreeSet<(u32, usize)>,
    /// Where the original and the split code last stopped.
    pub sites: Vec<Site>,
    /// The origins of the arrays that took part in a failure.
    pub suspects: Vec<Site>,
}

impl<'e, 'r> Proof<'e, 'r> {
    pub fn new(evaluator: &'e mut Evaluator<'r>) -> Self {
        let (states, pending, sites, suspects) = Default::default();
        Self { evaluator, states, pending, sites, suspects }
    }

    /// The evaluator must have the values of the `entry`.
    pub fn run(&mut self, entry: &State) -> Result<(), Reason> {
        self.evaluator.assumption = Assumption::None;
        self.explore(entry, false, |_| ())?;
        // Going on in sweeps lets all ways back to a loop's head arrive before it is visited again.
        let mut last = (0, 0);
        while let Some(&next) = self.pending.range(last..).next().or(self.pending.first()) {
            self.pending.remove(&next);
            last = (next.0, next.1 + 1);
            let (mut state, values) = self.states[next.1].clone();
            self.evaluator.budget.spend(state.size() / 4 + values.bytes() / 16)?;
            self.evaluator.values = values;
            self.follow(&mut state)?;
        }
        Ok(())
    }

    /// Matches effect after effect, up to where paths may meet.
    fn follow(&mut self, state: &mut State) -> Result<(), Reason> {
        self.evaluator.guesses.end_run();
        let mut checked_rows = None;
        loop {
            self.note(state);
            let goes_on = self.match_effect(state, &mut checked_rows).inspect_err(|_| {
                let stacks = [&state.original.top.stack, &state.split.top.stack];
                self.suspect(stacks.into_iter().flat_map(|it| it.iter().rev().take(4)).copied());
            })?;
            self.evaluator.passed_target = false;
            if !goes_on || !self.advance(state, false)? {
                return Ok(());
            }
            if self.evaluator.passed_target {
                return self.store(state);
            }
        }
    }

    /// Runs the next instruction of both versions. False if no path goes on from `state`.
    fn match_effect(
        &mut self,
        state: &mut State,
        checked_rows: &mut Option<[RowsId; 2]>,
    ) -> Result<bool, Reason> {
        let (original, split) = (&state.original.top, &state.split.top);
        let (step, twin) =
            (self.evaluator.step(original.site())?, self.evaluator.step(split.site())?);
        self.evaluator.budget.spend(2 + step.popped / 4)?;
        match (&step.op, original.stack.last()) {
            (&Op::NewArray(kind), Some(&length)) => {
                self.evaluator.guesses.extend_run(split.site(), (kind, length));
            }
            _ => self.evaluator.guesses.end_run(),
        }
        if let Op::Switch(..) = step.op {
            return self.explore_keys(state, twin).map(|()| false);
        }
        // The assembler negates a test to jump further than 32 KB.
        let is_negated =
            matches!(step.op, Op::Branch(_)) && twin.opcode == op::negated(step.opcode);
        if (step.opcode != twin.opcode && !is_negated) || step.operand != twin.operand {
            return Err(Reason::OtherInstruction);
        }
        let operands = original.operands(step.popped)?;
        if operands != split.operands(step.popped)? {
            return Err(Reason::OtherValue);
        }
        if let Op::Return = step.op {
            return Ok(false);
        }
        if step.line != twin.line {
            return Err(Reason::OtherLine);
        }
        let first = operands.first().copied().unwrap_or(Value::UNSET);
        // A part may only leave a monitor that it holds, which cannot fail.
        let unlocks = step.opcode == op::MONITOREXIT && split.routine.is_part();
        if unlocks && state.split.top.locks.pop() != Some(first) {
            return Err(Reason::Monitor);
        }
        let rows = Some([step.rows, twin.rows]);
        if step.can_throw() && !unlocks && (self.evaluator.has_written || *checked_rows != rows) {
            self.explore_handlers(state, step, twin)?;
            (self.evaluator.has_written, *checked_rows) = (false, rows);
        }

        let result = self.result(step, first, state.split.top.site());
        let (original, split) = (&mut state.original.top, &mut state.split.top);
        state.released.extend(original.operands(step.popped)?);
        if step.opcode == op::MONITORENTER && split.routine.is_part() {
            split.locks.push(first);
            self.evaluator.has_written = true;
        }
        for activation in [&mut *original, &mut *split] {
            activation.pop(step.popped);
            activation.push(result, step.pushed);
            activation.next += 1;
        }
        match (&step.op, &twin.op) {
            (Op::Throw, _) => return Ok(false),
            (&Op::Increment(slot), &Op::Increment(twin_slot)) => {
                if original.locals[slot] != split.locals[twin_slot] {
                    return Err(Reason::OtherValue);
                }
                (original.locals[slot], split.locals[twin_slot]) = (result, result);
                self.evaluator.has_written = true;
            }
            (&Op::Branch(target), &Op::Branch(mut twin_target)) => {
                if is_negated {
                    std::mem::swap(&mut split.next, &mut twin_target);
                }
                self.explore(state, false, |taken| {
                    (taken.original.top.next, taken.split.top.next) = (target, twin_target);
                })?;
            }
            _ => {}
        }
        Ok(true)
    }

    /// What both versions get from `step`, which the split code has at `site`.
    fn result(&mut self, step: &Step, first_operand: Value, site: Site) -> Value {
        let evaluator = &mut *self.evaluator;
        let types = match (&step.op, step.result) {
            _ if step.pushed != Kind::Reference => return evaluator.values.new_primitive(),
            (&Op::Cast(class), _) => {
                evaluator.learn_type(first_operand, class);
                if first_operand != Value::THIS {
                    return first_operand;
                }
                // That `this` passes the cast only holds on this path, so it takes another number.
                evaluator.types.with(evaluator.types_of_this, class)
            }
            // This throws, but the verifier goes on with null.
            (Op::LoadCell(_), _) if first_operand == Value::NULL => return Value::NULL,
            (Op::LoadCell(_), _) => evaluator.types.components(evaluator.types_of(first_operand)),
            (_, Some(class)) => evaluator.types.with(TypeSet::default(), class),
            (_, None) => TypeSet::default(),
        };
        let origin = matches!(step.op, Op::NewArray(_)).then_some(site);
        evaluator.values.new_object(Object { types, origin, ..Object::default() })
    }

    /// Takes the original's switch through all keys, a range at a time, however the split code tests them.
    fn explore_keys(&mut self, state: &State, twin: &Step) -> Result<(), Reason> {
        let key = state.original.top.operands(1)?[0];
        let operands = state.split.top.operands(twin.popped)?;
        // Unless both move on, one could go round for ever while the other waits with an effect.
        self.evaluator.assumption = Assumption::Key { key, low: 0, high: 0 };
        match twin.op {
            Op::Switch(..) if operands == [key] => {}
            Op::Switch(..) => return Err(Reason::OtherValue),
            Op::Branch(_) if self.evaluator.is_taken(twin.opcode, operands).is_some() => {}
            _ => return Err(Reason::OtherInstruction),
        }
        let mut next = Some(i32::MIN);
        while let Some(low) = next {
            self.evaluator.assumption = Assumption::Key { key, low, high: i32::MAX };
            self.explore(state, false, |_| ())?;
            next = match std::mem::take(&mut self.evaluator.assumption) {
                Assumption::Key { high, .. } => high.checked_add(1),
                _ => None,
            };
        }
        Ok(())
    }

    /// Considers an exception for each of the original's rows, and one that none of them catches.
    fn explore_handlers(&mut self, state: &State, step: &Step, twin: &Step) -> Result<(), Reason> {
        let rows = self.evaluator.routines[0].rows(step.rows);
        let mut is_not = FxHashSet::default();
        for is in rows.iter().map(|row| row.0).chain([TypeId::THROWABLE]) {
            let evaluator = &mut *self.evaluator;
            let throwable = evaluator.types.with(TypeSet::default(), TypeId::THROWABLE);
            let types = evaluator.types.with(throwable, is);
            let exception = evaluator.values.new_object(Object { types, ..Object::default() });
            evaluator.assumption = Assumption::Thrown { exception, is, is_not };
            let escapes_both = evaluator.catch(&state.original, step.rows)? == Catch::Nowhere
                && evaluator.catch(&state.split, twin.rows)? == Catch::Nowhere
                && state.split.activations().all(|it| it.locks.is_empty());
            if !escapes_both {
                self.explore(state, true, |_| ())?;
            }
            match std::mem::take(&mut self.evaluator.assumption) {
                Assumption::Thrown { is_not: kept, .. } if is != TypeId::THROWABLE => is_not = kept,
                _ => break,
            }
            is_not.insert(is);
        }
        Ok(())
    }

    /// Takes a copy of the state, changed by `turn`, to its next effect, and stores it.
    fn explore(
        &mut self,
        state: &State,
        is_throwing: bool,
        turn: impl FnOnce(&mut State),
    ) -> Result<(), Reason> {
        self.on_copy(state, |proof, copy| {
            turn(copy);
            if proof.advance(copy, is_throwing)? { proof.store(copy) } else { Ok(()) }
        })
    }

    fn on_copy(
        &mut self,
        state: &State,
        work: impl FnOnce(&mut Self, &mut State) -> Result<(), Reason>,
    ) -> Result<(), Reason> {
        self.evaluator.budget.spend(state.size() / 8)?;
        let mark = self.evaluator.values.mark();
        work(self, &mut state.clone())?;
        self.evaluator.values.undo(mark);
        Ok(())
    }

    /// Takes both versions to their next effect. False if no path goes on from `state`.
    fn advance(&mut self, state: &mut State, is_throwing: bool) -> Result<bool, Reason> {
        let stop =
            self.evaluator.run(&mut state.original, is_throwing, None, &mut state.released)?;
        self.catch_up(state, stop, is_throwing, 0)
    }

    /// The second half of [`Self::advance`], once the original has come to `stop`.
    fn catch_up(
        &mut self,
        state: &mut State,
        stop: Stop,
        is_throwing: bool,
        forks: usize,
    ) -> Result<bool, Reason> {
        let awaited = (stop == Stop::Effect).then_some(&state.original.top);
        let reached =
            self.evaluator.run(&mut state.split, is_throwing, awaited, &mut state.released);
        self.note(state);
        match reached? {
            Stop::Undecided { .. } if forks == MAX_FORKS => Err(Reason::OutOfBudget),
            Stop::Undecided { depth, is_throwing } => {
                for call in std::mem::take(&mut state.split.callers[depth].calls) {
                    self.on_copy(state, |proof, copy| {
                        copy.split.callers[depth].calls = vec![call];
                        let goes_on = proof.catch_up(copy, stop, is_throwing, forks + 1)?;
                        if goes_on { proof.store(copy) } else { Ok(()) }
                    })?;
                }
                Ok(false)
            }
            reached if reached != stop && [reached, stop].contains(&Stop::Escaped) => {
                Err(Reason::OtherHandler)
            }
            reached if reached != stop => Err(Reason::OtherInstruction),
            Stop::Escaped | Stop::Endless => Ok(false),
            // A return lets go of everything, so nothing is left to join or to keep.
            Stop::Effect
                if matches!(self.evaluator.step(state.original.top.site())?.op, Op::Return) =>
            {
                self.match_effect(state, &mut None)
            }
            Stop::Effect => {
                let Evaluator { values, budget, .. } = &mut *self.evaluator;
                let Some(object) = retained(state, values, budget)? else { return Ok(true) };
                self.suspect([object]);
                Err(Reason::Retention)
            }
        }
    }

    /// Joins the state with the one of its shape, which is visited again if it has changed.
    fn store(&mut self, state: &State) -> Result<(), Reason> {
        let Evaluator { values, types, types_of_this, budget, .. } = &mut *self.evaluator;
        let shape = state.shape();
        let known = self.states.get(&shape);
        let (old, old_values) = known.map_or((state, &*values), |(state, values)| (state, values));
        let joined =
            Joiner::new([old_values, values], types, *types_of_this).join([old, state], budget)?;
        if known != Some(&joined) {
            let bytes = |(state, values): &(State, Values)| 4 * state.size() + values.bytes() + 128;
            let growth = bytes(&joined).saturating_sub(known.map_or(0, bytes));
            budget.hold(growth + std::mem::take(&mut types.allocated))?;
            self.pending
                .insert((state.original.top.next, self.states.insert_full(shape, joined).0));
        }
        Ok(())
    }

    fn note(&mut self, state: &State) {
        self.sites.clear();
        self.sites.extend([state.original.top.site(), state.split.top.site()]);
    }

    fn suspect(&mut self, values: impl IntoIterator<Item = Value>) {
        let origins = values.into_iter().filter_map(|it| self.evaluator.values.object(it)?.origin);
        self.suspects.extend(origins);
    }
}
