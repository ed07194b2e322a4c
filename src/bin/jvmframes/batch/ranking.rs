//! Finds the top methods without keeping the others.

use std::cmp::Reverse;
use std::sync::atomic::{AtomicU64, Ordering};

use serde::{Deserialize, Serialize};

use super::record::waste;
use super::{AnalyzedClass, Batch, Record, Summary};
use crate::console::Console;
use jvmframes::{Counts, MethodReport, Size};

/// What to order methods by: figures fall and names rise. Ties go by cost, then by name.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum SortKey {
    /// Errors, warnings and notes, then cost
    Verdict,
    /// Frame slots merged by both engines
    #[default]
    Cost,
    /// Calls of Frame.merge in both engines
    Merges,
    /// Merges done for each merge that reverse postorder needs
    Waste,
    /// Length of the bytecode
    Bytes,
    /// Local variable slots
    Locals,
    /// Class, then method
    Name,
}

impl SortKey {
    /// Higher comes first.
    fn score(self, size: &Size, engines: [Option<&Counts>; 2]) -> (u64, u64) {
        let total = |count: fn(&Counts) -> u64| engines.into_iter().flatten().map(count).sum();
        let cost = total(|it| it.slots);
        match self {
            Self::Verdict | Self::Cost => (cost, cost),
            Self::Merges => (total(|it| it.merges), cost),
            // Positive floats order as their bits do.
            Self::Waste => {
                (waste(total(|it| it.merges), total(|it| it.ordered_merges)).to_bits(), cost)
            }
            Self::Bytes => (size.bytes.into(), cost),
            Self::Locals => (size.max_locals.into(), cost),
            Self::Name => (0, 0),
        }
    }

    fn score_of(self, record: &Record) -> (u64, u64) {
        self.score(&record.size, [record.analyzer.as_ref(), record.writer.as_ref()])
    }

    pub(super) fn keep_first(self, records: &mut Vec<Record>, count: usize) {
        fn name(record: &Record) -> [&str; 4] {
            [&record.class, &record.method, &record.descriptor, &record.origin]
        }
        let severity = |record: &Record| (self == Self::Verdict).then(|| record.severity());
        let rank = |record: &Record| Reverse((severity(record), self.score_of(record)));
        records.sort_unstable_by(|a, b| rank(a).cmp(&rank(b)).then_with(|| name(a).cmp(&name(b))));
        records.truncate(count);
    }
}

impl Batch {
    /// The first `top` methods in the order of `key`, or all of them.
    pub fn rank(
        &self,
        key: SortKey,
        top: Option<usize>,
        console: &mut Console,
    ) -> (Vec<Record>, Summary) {
        let top = top.unwrap_or(usize::MAX);
        // A score that `top` methods have reached already. Workers make no records below it, and
        // whenever they see it rise, the result is the same.
        let floor = AtomicU64::new(0);
        // A draft may lack `ordered_merges`, which only raises its score.
        let is_candidate = |method: &MethodReport| {
            let engines = [method.analyzer.as_ref().ok(), method.writer.as_ref().ok()];
            key.score(&method.size, engines).0 >= floor.load(Ordering::Relaxed)
        };
        let candidates = |class: AnalyzedClass<'_>| match class.methods.is_empty() {
            true => Vec::new(),
            false => class.records().collect(),
        };
        let mut records = Vec::new();
        let summary = self.run(console, is_candidate, candidates, |candidates| {
            records.extend(candidates);
            if records.len() / 2 > top {
                key.keep_first(&mut records, top);
                // A method with a finding is always a candidate, and may owe its place to that.
                let by_score =
                    records.iter().filter(|it| key != SortKey::Verdict || it.worst().is_none());
                let lowest = by_score.map(|record| key.score_of(record).0).min();
                floor.store(lowest.unwrap_or(u64::MAX), Ordering::Relaxed);
            }
        });
        key.keep_first(&mut records, top);
        (records, summary)
    }
}
