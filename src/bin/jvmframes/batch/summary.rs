//! Totals over all the methods analyzed, listed or not.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use jvmframes::MethodReport;
use jvmframes::check::{Finding, Status};

/// The totals of a batch. `docs/analyze.md` describes the fields.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    pub classes: u64,
    pub methods: u64,
    pub cost: u64,
    pub estimated_micros: u64,
    pub flagged: u64,
    pub exploding: u64,
    pub inexact: u64,
    pub refused: u64,
    pub unreadable: u64,
    /// By [`Status`], the methods that have a finding.
    #[serde(skip)]
    statuses: [u64; Status::Healthy as usize],
}

/// The totals of one class, taken method by method.
#[derive(Debug, Default)]
pub(super) struct ClassTotals {
    summary: Summary,
    /// Most methods take less than the microsecond that a summary counts in.
    time: Duration,
}

impl ClassTotals {
    /// `findings` are those of one method, the most severe first.
    pub fn add_findings(&mut self, findings: &[Finding]) {
        if let Some(worst) = findings.first() {
            self.summary.statuses[worst.status as usize] += 1;
        }
    }

    /// A method without a report has been cleared by a ceiling, and is only counted.
    pub fn add(&mut self, method: Option<&MethodReport>) {
        self.summary.methods += 1;
        let Some(method) = method else { return };
        let (summary, cost) = (&mut self.summary, method.cost());
        summary.cost = summary.cost.saturating_add(cost);
        summary.flagged += u64::from(cost >= MethodReport::WARNING_COST);
        summary.exploding += u64::from(cost >= MethodReport::ERROR_COST);
        summary.inexact += u64::from(!method.is_exact());
        summary.refused += u64::from(method.analyzer.is_err() || method.writer.is_err());
        self.time += method.estimated_time();
    }

    pub fn summary(&self) -> Summary {
        let estimated_micros = ((self.time.as_nanos() + 500) / 1000) as u64;
        Summary { classes: 1, estimated_micros, ..self.summary }
    }
}

impl Summary {
    /// How many methods have this status, which is not [`Status::Healthy`].
    pub fn count(&self, status: Status) -> u64 {
        self.statuses[status as usize]
    }

    /// How many methods have a finding.
    pub fn unhealthy(&self) -> u64 {
        self.statuses.iter().sum()
    }

    pub(super) fn add(&mut self, other: &Self) {
        self.classes += other.classes;
        self.methods += other.methods;
        self.cost = self.cost.saturating_add(other.cost);
        self.estimated_micros = self.estimated_micros.saturating_add(other.estimated_micros);
        self.flagged += other.flagged;
        self.exploding += other.exploding;
        self.inexact += other.inexact;
        self.refused += other.refused;
        self.unreadable += other.unreadable;
        self.statuses.iter_mut().zip(other.statuses).for_each(|(own, more)| *own += more);
    }
}
