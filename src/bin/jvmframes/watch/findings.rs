//! Everything that the agents have reported, and what it adds up to.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use super::event::{Cost, Totals};
use super::session::JvmId;

/// A method that costs this much is worth a look, however long the command ran.
pub const COSTLY: Duration = Duration::from_secs(1);
/// The same for ASM's share of the time, in percent, if it was at work for at least that long.
const LARGE_SHARE: u64 = 25;

/// A method in one engine of one JVM.
pub type CostId = (JvmId, u64);

/// How much of a build's work was watched.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Coverage {
    Whole,
    Part,
    /// The JVMs that were attached to had nothing to do.
    Idle,
}

/// A method's costs in each engine and each JVM, the highest first. There is at least one.
pub struct Method<'a>(pub Vec<&'a Cost>);

impl Method<'_> {
    pub fn sum(&self, figure: fn(&Cost) -> u64) -> u64 {
        self.0.iter().copied().map(figure).sum()
    }

    pub fn any(&self, holds: fn(&Cost) -> bool) -> bool {
        self.0.iter().copied().any(holds)
    }

    pub fn cpu_time(&self) -> Duration {
        Duration::from_nanos(self.sum(|cost| cost.cpu_nanos))
    }

    /// The cost that tells most about where the method is.
    pub fn best_placed(&self) -> &Cost {
        let with_source = self.0.iter().find(|cost| cost.source.is_some());
        with_source.unwrap_or(&self.0[0])
    }
}

/// What tells one method from another: its name or, for want of that, its lines.
pub type MethodKey = ([Option<String>; 3], Option<u32>);

pub fn key(cost: &Cost) -> MethodKey {
    let name = [&cost.class, &cost.name, &cost.descriptor].map(Clone::clone);
    (name, cost.first_line.filter(|_| cost.name.is_none()))
}

#[derive(Default)]
pub struct Findings {
    pub costs: BTreeMap<CostId, Cost>,
    pub totals: BTreeMap<JvmId, Totals>,
    /// The classes of ASM that are not watched.
    pub left_alone: BTreeSet<String>,
    /// The classes whose constant pool has overflowed, each with its number of constants.
    pub full_pools: BTreeMap<String, u32>,
    /// The compilers that have found a class too large without ASM.
    pub refusing_compilers: BTreeSet<String>,
}

impl Findings {
    pub fn is_empty(&self) -> bool {
        let has_failures = !self.full_pools.is_empty() || !self.refusing_compilers.is_empty();
        self.totals.is_empty()
            && self.costs.is_empty()
            && self.left_alone.is_empty()
            && !has_failures
    }

    pub fn total(&self) -> Totals {
        self.totals.values().fold(Totals::default(), |sum, jvm| Totals {
            runs: sum.runs + jvm.runs,
            merges: sum.merges + jvm.merges,
            cpu_nanos: sum.cpu_nanos + jvm.cpu_nanos,
            busy_nanos: sum.busy_nanos + jvm.busy_nanos,
            methods: sum.methods + jvm.methods,
            classes: sum.classes + jvm.classes,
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

    /// Those on which ASM gave up or would have, then the costliest.
    pub fn ranked(&self) -> Vec<Method<'_>> {
        let mut by_key = BTreeMap::<_, Vec<_>>::new();
        for cost in self.costs.values() {
            by_key.entry(key(cost)).or_default().push(cost);
        }
        let mut methods: Vec<_> = by_key.into_values().map(method).collect();
        let is_grave = |cost: &Cost| cost.failure.is_some() || cost.parts > 0;
        methods.sort_by_key(|it| (!it.any(is_grave), Reverse(it.cpu_time())));
        methods
    }

    /// All the costs of the method that has this one.
    pub fn method_of(&self, cost: &Cost) -> Method<'_> {
        let wanted = key(cost);
        let is_same = |other: &&Cost| other.name == cost.name && key(other) == wanted;
        method(self.costs.values().filter(is_same).collect())
    }

    /// How many methods were cured, in any engine.
    pub fn cured(&self) -> u64 {
        self.ranked().iter().filter(|method| method.any(Cost::is_cured)).count() as u64
    }

    pub fn split(&self) -> u64 {
        self.ranked().iter().filter(|method| method.any(|cost| cost.parts > 0)).count() as u64
    }

    pub fn unsettled(&self) -> Option<&Cost> {
        self.costs.values().find(|cost| cost.unsettled.is_some())
    }

    pub fn failures(&self) -> impl Iterator<Item = &Cost> {
        self.costs.values().filter(|cost| cost.failure.is_some())
    }

    /// A method that was unfinished or begun before the agent came may have cost any amount.
    pub fn has_costly_method(&self) -> bool {
        let is_costly = |method: &Method<'_>| {
            method.cpu_time() >= COSTLY || method.any(|cost| cost.running || cost.partial)
        };
        self.ranked().iter().any(is_costly)
    }

    pub fn has_large_share(&self, elapsed: Duration) -> bool {
        self.share(elapsed) >= LARGE_SHARE && self.busy(elapsed) >= COSTLY
    }
}

fn method(mut costs: Vec<&Cost>) -> Method<'_> {
    costs.sort_by_key(|cost| Reverse(cost.cpu_nanos));
    Method(costs)
}
