//! Shares a class's work budget among the replays of its methods.

use super::Budget;
use crate::dataflow::Allowance;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Purse {
    budget: Budget,
    left: u64,
}

impl Purse {
    pub fn new(budget: Budget) -> Self {
        Self { budget, left: budget.class_work }
    }

    /// What the next replay of a method with so many nodes may use.
    pub fn allowance(&self, nodes: u32) -> Allowance {
        // Linear in the input, so an exhausted class still ends quickly.
        let guaranteed = 8 * u64::from(nodes) + 1000;
        Allowance {
            work: self.left.max(guaranteed).min(self.budget.method_work),
            memory: self.budget.method_memory,
        }
    }

    pub fn pay(&mut self, work: u64) {
        self.left = self.left.saturating_sub(work);
    }

    pub fn is_empty(&self) -> bool {
        self.left == 0
    }
}
