//! The guards of one run, and the reasons why a run stops early.

use crate::classfile::{Error, InvalidCode};

/// Size guards, in deterministic units: the same input stops at the same point on any machine.
///
/// A unit of work is about one step of our own solver, at most 10 ns or so. It is not a count of
/// ASM's work, which is often thousands of times larger.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Budget {
    /// Work for one analysis or replay of one method. Each of ASM's engines, in each order, is a
    /// replay of its own.
    pub method_work: u64,
    /// Bytes of frames and edges that one analysis or replay of one method may hold.
    pub method_memory: u64,
    /// Work for reframing one class, or for all its replays. Once it is spent, reframing fails, and
    /// each remaining replay still gets an allowance in proportion to its length, which is enough
    /// for ordinary code.
    pub class_work: u64,
}

impl Default for Budget {
    fn default() -> Self {
        Self { method_work: 250_000_000, method_memory: 256 << 20, class_work: 400_000_000 }
    }
}

impl From<Budget> for RunLimit {
    fn from(budget: Budget) -> Self {
        Self { work: budget.method_work, memory: budget.method_memory }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Halt {
    Invalid(InvalidCode),
    OutOfBudget,
}

impl From<InvalidCode> for Halt {
    fn from(invalid: InvalidCode) -> Self {
        Self::Invalid(invalid)
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Invalid(invalid) => invalid.into(),
            Halt::OutOfBudget => Self::OutOfBudget,
        }
    }
}

/// What one run may use.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct RunLimit {
    pub work: u64,
    pub memory: u64,
}

impl RunLimit {
    /// Each edge is merged along at least once, so a graph with more could never be finished.
    pub fn max_edges(self) -> usize {
        // A quarter of the memory, at eight bytes an edge; and edges are indexed with 32 bits.
        (self.memory / 32).min(self.work).min(u64::from(u32::MAX)) as usize
    }
}

#[derive(Debug, Default)]
pub(crate) struct RunBudget {
    limit: RunLimit,
    work: u64,
    memory: u64,
}

impl RunBudget {
    pub fn new(limit: RunLimit) -> Self {
        Self { limit, work: 0, memory: 0 }
    }

    /// The limit for a part of this run that has a budget of its own.
    pub fn left(&self) -> RunLimit {
        RunLimit {
            work: self.limit.work.saturating_sub(self.work),
            memory: self.limit.memory.saturating_sub(self.memory),
        }
    }

    /// Charges for what such a part has used.
    pub fn absorb(&mut self, part: &Self) -> Result<(), Halt> {
        self.spend(part.work as usize).and(self.hold(part.memory as usize))
    }

    pub fn work_done(&self) -> u64 {
        self.work
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<(), Halt> {
        self.work += work as u64;
        if self.work <= self.limit.work { Ok(()) } else { Err(Halt::OutOfBudget) }
    }

    #[inline]
    pub fn hold(&mut self, bytes: usize) -> Result<(), Halt> {
        self.memory += bytes as u64;
        if self.memory <= self.limit.memory { Ok(()) } else { Err(Halt::OutOfBudget) }
    }
}
