//! The guards of one run, and the reasons why a run stops early.

use crate::classfile::InvalidCode;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Halt {
    Invalid(InvalidCode),
    OutOfBudget,
    /// A fast path met something that it cannot count exactly; the plain one must start over.
    NeedsPlainRun,
}

impl From<InvalidCode> for Halt {
    fn from(invalid: InvalidCode) -> Self {
        Self::Invalid(invalid)
    }
}

/// What one run may use.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Allowance {
    pub work: u64,
    pub memory: u64,
}

impl Allowance {
    /// Each edge is merged along at least once, so a graph with more could never be finished.
    pub fn max_edges(self) -> usize {
        // A quarter of the memory, at eight bytes an edge; and edges are indexed with 32 bits.
        (self.memory / 32).min(self.work).min(u64::from(u32::MAX)) as usize
    }
}

#[derive(Debug, Default)]
pub(crate) struct Meter {
    allowance: Allowance,
    work: u64,
    memory: u64,
}

impl Meter {
    pub fn new(allowance: Allowance) -> Self {
        Self { allowance, work: 0, memory: 0 }
    }

    pub fn work_done(&self) -> u64 {
        self.work
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Result<(), Halt> {
        self.work += work as u64;
        if self.work <= self.allowance.work { Ok(()) } else { Err(Halt::OutOfBudget) }
    }

    #[inline]
    pub fn hold(&mut self, bytes: usize) -> Result<(), Halt> {
        self.memory += bytes as u64;
        if self.memory <= self.allowance.memory { Ok(()) } else { Err(Halt::OutOfBudget) }
    }
}
