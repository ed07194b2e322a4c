//! Where both versions are on one path, and what they hold there.

use super::error::Reason;
use super::routine::{RoutineId, RowsId, Site};
use super::values::Value;
use crate::classfile::Kind;

/// A running call of a routine. A `long` or a `double` takes two words.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Activation {
    pub routine: RoutineId,
    /// The number of the next instruction. A caller has 0 here, and its `calls` instead.
    pub next: u32,
    pub locals: Vec<Value>,
    pub stack: Vec<Value>,
    /// The monitors that a part has entered.
    pub locks: Vec<Value>,
    /// Each call that it may be waiting in, sorted. As this is a set, a part with many entries is
    /// explored once, and not once for each chain of calls.
    pub calls: Vec<Call>,
}

/// Where a caller goes on after a return, and which rows it searches after an exception.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Call {
    pub next: u32,
    pub rows: RowsId,
}

/// One version's stack of calls.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct Thread {
    pub callers: Vec<Activation>,
    pub top: Activation,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct State {
    pub original: Thread,
    pub split: Thread,
    /// The objects of which the original has given up a copy since retention was last checked.
    pub released: Vec<Value>,
}

impl Activation {
    pub fn new(routine: RoutineId, mut arguments: Vec<Value>, slots: usize) -> Self {
        arguments.resize(slots, Value::UNSET);
        let (stack, locks, calls) = Default::default();
        Self { routine, next: 0, locals: arguments, stack, locks, calls }
    }

    pub fn site(&self) -> Site {
        Site(self.routine, self.next)
    }

    /// So many words from the top of the stack.
    pub fn operands(&self, words: usize) -> Result<&[Value], Reason> {
        Ok(&self.stack[self.stack.len().checked_sub(words).ok_or(Reason::InvalidCode)?..])
    }

    /// The stack must hold so many words.
    pub fn pop(&mut self, words: usize) {
        self.stack.truncate(self.stack.len() - words);
    }

    pub fn push(&mut self, value: Value, kind: Kind) {
        self.stack.extend_from_slice(&[value, Value::SECOND_HALF][..kind.words().into()]);
    }

    pub fn values(&self) -> impl Iterator<Item = Value> {
        self.stack.iter().chain(&self.locals).chain(&self.locks).copied()
    }
}

impl Thread {
    /// From the innermost outwards.
    pub fn activations(&self) -> impl Iterator<Item = &Activation> {
        [&self.top].into_iter().chain(self.callers.iter().rev())
    }

    /// About how many words it takes.
    pub fn size(&self) -> usize {
        let size = |it: &Activation| it.locals.len() + it.stack.len() + it.locks.len() + 32;
        self.activations().map(|it| size(it) + 2 * it.calls.len()).sum()
    }
}

impl State {
    pub fn size(&self) -> usize {
        self.original.size() + self.split.size()
    }

    /// States that agree in this have the same places, and can be joined.
    pub fn shape(&self) -> Vec<u32> {
        let all = self.original.activations().chain(self.split.activations());
        all.flat_map(|it| {
            [it.next, it.routine.0.into(), it.stack.len() as u32, it.locks.len() as u32]
        })
        .collect()
    }
}
