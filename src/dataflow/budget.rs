//! The guards of one run, and the reasons why a run stops early.

use crate::classfile::InvalidCode;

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
