//! Totals over all the methods analyzed, listed or not.

use serde::{Deserialize, Serialize};

use crate::{ClassReport, MethodReport};

/// The totals of a survey.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Summary {
    /// Classes read, less those of which a filter took no method.
    pub classes: u64,
    /// Methods analyzed.
    pub methods: u64,
    /// The sum of their costs.
    pub cost: u64,
    /// Roughly how long ASM takes for them all.
    pub estimated_micros: u64,
    /// Methods that cost [`MethodReport::WARNING_COST`] or more.
    pub flagged: u64,
    /// Those of them that cost [`MethodReport::ERROR_COST`] or more.
    pub exploding: u64,
    /// Methods whose counts are lower bounds.
    pub inexact: u64,
    /// Methods for which an engine has no counts.
    pub refused: u64,
    /// Files and entries that could not be read.
    pub unreadable: u64,
}

impl Summary {
    pub(super) fn of(class: &ClassReport) -> Self {
        let methods = &class.methods;
        let count =
            |test: fn(&MethodReport) -> bool| methods.iter().filter(|it| test(it)).count() as u64;
        let nanos: u128 = methods.iter().map(|method| method.estimated_time().as_nanos()).sum();
        Self {
            classes: 1,
            methods: methods.len() as u64,
            cost: methods.iter().map(MethodReport::cost).fold(0, u64::saturating_add),
            estimated_micros: ((nanos + 500) / 1000) as u64,
            flagged: count(|method| method.cost() >= MethodReport::WARNING_COST),
            exploding: count(|method| method.cost() >= MethodReport::ERROR_COST),
            inexact: count(|method| !method.is_exact()),
            refused: count(|method| method.analyzer.is_err() || method.writer.is_err()),
            unreadable: 0,
        }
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
    }
}
