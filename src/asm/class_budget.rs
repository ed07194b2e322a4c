//! Shares a class's work budget among the replays of its methods.

use super::Budget;
use crate::dataflow::RunLimit;

#[derive(Debug, Clone, Copy)]
pub(crate) struct ClassBudget {
    budget: Budget,
    left: u64,
}

impl ClassBudget {
    pub fn new(budget: Budget) -> Self {
        Self { budget, left: budget.class_work }
    }

    /// What the next replay of a method with so many nodes may use.
    pub fn run_limit(&self, nodes: u32) -> RunLimit {
        // Even once the budget is spent, a method gets enough for ordinary code. That is linear in its
        // length, so the class still ends quickly.
        let guaranteed = 8 * u64::from(nodes) + 1000;
        RunLimit {
            work: self.left.max(guaranteed).min(self.budget.method_work),
            memory: self.budget.method_memory,
        }
    }

    pub fn spend(&mut self, work: u64) {
        self.left = self.left.saturating_sub(work);
    }

    pub fn is_spent(&self) -> bool {
        self.left == 0
    }
}
