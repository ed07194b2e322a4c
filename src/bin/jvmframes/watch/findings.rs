//! Everything that the agents have reported, and what it adds up to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::event::{Cost, Totals};
use super::session::JvmId;

/// A method that costs this much is worth a look, however long the command ran.
const COSTLY: Duration = Duration::from_secs(1);
/// The same for ASM's share of the time, in percent, if it was at work for at least that long.
const LARGE_SHARE: u64 = 25;

/// A method in one engine of one JVM.
pub type CostId = (JvmId, u64);

#[derive(Default)]
pub struct Findings {
    pub costs: BTreeMap<CostId, Cost>,
    pub totals: BTreeMap<JvmId, Totals>,
    pub ended: BTreeSet<JvmId>,
    /// The classes of ASM that are not watched.
    pub left_alone: BTreeSet<String>,
}

impl Findings {
    pub fn total(&self) -> Totals {
        self.totals.values().fold(Totals::default(), |sum, jvm| Totals {
            runs: sum.runs + jvm.runs,
            merges: sum.merges + jvm.merges,
            cpu_nanos: sum.cpu_nanos + jvm.cpu_nanos,
            busy_nanos: sum.busy_nanos + jvm.busy_nanos,
        })
    }

    /// The time in which ASM was at work. JVMs that overlap are counted twice, up to the whole.
    pub fn busy(&self, elapsed: Duration) -> Duration {
        Duration::from_nanos(self.total().busy_nanos).min(elapsed)
    }

    /// In percent, rounded down.
    pub fn share(&self, elapsed: Duration) -> u64 {
        (self.busy(elapsed).as_nanos() * 100 / elapsed.as_nanos().max(1)) as u64
    }

    /// Those on which ASM gave up, then the costliest.
    pub fn ranked(&self) -> Vec<&Cost> {
        let mut costs: Vec<_> = self.costs.values().collect();
        costs.sort_by_key(|cost| (cost.failure.is_none(), Reverse(cost.cpu_nanos)));
        costs
    }

    /// How many methods were cured, in any engine.
    pub fn cured(&self) -> u64 {
        let cured = self.costs.values().filter(|cost| cost.is_cured());
        let methods: BTreeSet<_> =
            cured.map(|cost| (&cost.class, &cost.name, &cost.descriptor)).collect();
        methods.len() as u64
    }

    pub fn unsettled(&self) -> Option<&Cost> {
        self.costs.values().find(|cost| cost.unsettled.is_some())
    }

    pub fn has_failure(&self) -> bool {
        self.costs.values().any(|cost| cost.failure.is_some())
    }

    /// A method that was unfinished or begun before the agent came may have cost any amount.
    pub fn has_costly_method(&self) -> bool {
        let is_costly = |cost: &Cost| Duration::from_nanos(cost.cpu_nanos) >= COSTLY;
        self.costs.values().any(|cost| is_costly(cost) || cost.running || cost.partial)
    }

    pub fn has_large_share(&self, elapsed: Duration) -> bool {
        self.share(elapsed) >= LARGE_SHARE && self.busy(elapsed) >= COSTLY
    }
}
