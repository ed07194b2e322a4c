//! Compares the costs of two builds, method by method.

use std::cmp::Reverse;
use std::path::PathBuf;

use serde::Serialize;

use super::snapshot::Snapshot;
use super::{Batch, RecordedFinding};
use super::{Measured, Totals};
use crate::console::Console;
use crate::policy::exceeds_by;
use crate::policy::pairing::{Candidate, pair};
use jvmframes::check::Level;
use jvmframes::{AsmVersion, MethodReport};

/// A change of less than this share of [`RegressionLimits::min_cost`] is not worth a line.
const NOISE_DIVISOR: u64 = 100;

/// What to compare, and how.
#[derive(Debug)]
pub struct Diff {
    /// The earlier build: classes, or a saved report.
    pub old: PathBuf,
    /// The later build.
    pub new: PathBuf,
    /// How to analyze classes. Its paths are not used.
    pub batch: Batch,
    /// The release that the user asked for. Without one, a saved report decides.
    pub asm: Option<AsmVersion>,
    /// What counts as a regression.
    pub limits: RegressionLimits,
}

/// What counts as a regression.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct RegressionLimits {
    /// A method that costs less is never one.
    pub min_cost: u64,
    /// Nor is one that grew by no more than this many per cent.
    pub tolerance: u32,
    /// Whether the user has named tools, so that only their findings count.
    #[serde(skip)]
    pub only_tools: bool,
}

impl Default for RegressionLimits {
    fn default() -> Self {
        Self { min_cost: MethodReport::WARNING_COST, tolerance: 10, only_tools: false }
    }
}

/// What happened to a method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    /// It costs more.
    Worse,
    /// Only the new build has it.
    New,
    /// A lower bound leaves the direction open.
    Unknown,
    /// It costs less.
    Better,
    /// Only the old build has it.
    Gone,
}

/// A method whose cost differs between the builds, or may.
#[derive(Debug, Clone, Serialize)]
pub struct Change {
    /// What happened.
    pub kind: ChangeKind,
    /// Whether it fails the comparison.
    pub regression: bool,
    /// The method in the old build.
    pub old: Option<Measured>,
    /// The method in the new build. At least one of the two is present.
    pub new: Option<Measured>,
}

impl Change {
    /// Whether it is listed however many other changes there are.
    pub fn needs_attention(&self) -> bool {
        self.regression || self.kind == ChangeKind::Unknown
    }
}

/// The result of a comparison. `docs/diff.md` describes the fields.
#[derive(Debug, Serialize)]
pub struct Compared {
    #[serde(skip)]
    pub asm: AsmVersion,
    #[serde(flatten)]
    pub limits: RegressionLimits,
    pub complete: bool,
    pub regressions: u64,
    pub old: Totals,
    pub new: Totals,
    pub paired: u64,
    pub changes: Vec<Change>,
}

impl Diff {
    /// Compares the builds. Problems with classes go to the console, and the rest is still compared.
    pub fn run(mut self, console: &mut Console) -> Result<Compared, String> {
        let old = Snapshot::open(&self.old, &self.batch.policy.filter)?;
        let new = Snapshot::open(&self.new, &self.batch.policy.filter)?;
        let asm = self.asm.or(new.asm()).or(old.asm()).unwrap_or_default();
        self.batch.policy.settings.options.asm = asm;
        old.require(&self.batch.policy)?;
        new.require(&self.batch.policy)?;
        let old = old.measure(&self.batch, console);
        let new = new.measure(&self.batch, console);
        if old.is_empty()
            && new.is_empty()
            && !console.has_failed()
            && !self.batch.policy.filter.takes_all()
        {
            self.batch.report_empty_filter(console);
        }
        let mut compared = compare(&old, &new, asm, self.limits);
        compared.complete = !console.has_failed();
        // Against a build that could not be read at all, every method would seem new or gone.
        if console.has_failed() && (old.is_empty() || new.is_empty()) {
            (compared.changes, compared.regressions) = (Vec::new(), 0);
        }
        Ok(compared)
    }
}

fn compare(
    old: &[Measured],
    new: &[Measured],
    asm: AsmVersion,
    limits: RegressionLimits,
) -> Compared {
    fn candidates(methods: &[Measured]) -> Vec<Candidate<'_>> {
        methods
            .iter()
            .map(|it| Candidate { identity: &it.identity, value: it.cost, pinned: false })
            .collect()
    }
    let partners = pair(&candidates(old), &candidates(new));
    let mut unpaired: Vec<Option<&Measured>> = old.iter().map(Some).collect();
    let mut changes = Vec::new();
    for (method, partner) in new.iter().zip(&partners) {
        changes
            .extend(limits.change(partner.and_then(|index| unpaired[index].take()), Some(method)));
    }
    changes.extend(
        unpaired.into_iter().flatten().filter_map(|method| limits.change(Some(method), None)),
    );
    changes.sort_by_cached_key(|change| {
        let (old, new) = (change.old.as_ref(), change.new.as_ref());
        let name = new.or(old).map(|method| (method.identity.clone(), method.origin.clone()));
        (
            !change.regression,
            !change.needs_attention(),
            Reverse(cost(old).abs_diff(cost(new))),
            name,
        )
    });
    Compared {
        asm,
        limits,
        complete: true,
        regressions: changes.iter().filter(|change| change.regression).count() as u64,
        old: Totals::of(old),
        new: Totals::of(new),
        paired: partners.iter().flatten().count() as u64,
        changes,
    }
}

fn cost(method: Option<&Measured>) -> u64 {
    method.map_or(0, |method| method.cost)
}

impl RegressionLimits {
    /// A stall or failure of a tool that counts, which the old method did not have as badly.
    pub fn worsened_finding<'a>(
        self,
        old: Option<&Measured>,
        new: Option<&'a Measured>,
    ) -> Option<&'a RecordedFinding> {
        fn kind(it: &RecordedFinding) -> (&str, Option<&str>) {
            (it.rule.name(), it.tool.as_deref().and_then(|tool| tool.split('@').next()))
        }
        let was_as_bad = |finding: &RecordedFinding| {
            let mut earlier = old.iter().flat_map(|old| &old.findings);
            earlier.any(|it| {
                kind(it) == kind(finding) && !exceeds_by(finding.value, it.value, self.tolerance)
            })
        };
        let counts = |finding: &RecordedFinding| self.only_tools || finding.level == Level::Error;
        new?.findings.iter().find(|finding| counts(finding) && !was_as_bad(finding))
    }

    /// `None` if nothing worth a line happened.
    fn change(self, old: Option<&Measured>, new: Option<&Measured>) -> Option<Change> {
        let is_exact = |method: Option<&Measured>| method.is_none_or(|method| method.exact);
        let (before, after) = (cost(old), cost(new));
        let rose = exceeds_by(after, before, self.tolerance);
        let fell = exceeds_by(before, after, self.tolerance);
        let is_costly = after >= self.min_cost;
        let (kind, regression) = match (old, new) {
            (_, None) => (Some(ChangeKind::Gone), false),
            (None, Some(new)) => (Some(ChangeKind::New), is_costly || !new.exact),
            (Some(old), Some(new)) => match (old.exact, new.exact) {
                (true, true) if rose => (Some(ChangeKind::Worse), is_costly),
                (true, false) if rose => (Some(ChangeKind::Worse), true),
                (_, true) if fell => (Some(ChangeKind::Better), false),
                (_, true) if !rose => (None, false),
                (_, true) => (Some(ChangeKind::Unknown), false),
                (true, false) => (Some(ChangeKind::Unknown), true),
                // Two lower bounds say little, so the length of the code has a say too.
                (false, false) => (
                    Some(ChangeKind::Unknown),
                    rose || exceeds_by(new.bytes.into(), old.bytes.into(), self.tolerance),
                ),
            },
        };
        let (kind, regression) = match self.worsened_finding(old, new) {
            Some(_) => (if old.is_some() { ChangeKind::Worse } else { ChangeKind::New }, true),
            None => (kind?, regression && !self.only_tools),
        };
        let is_noise = before.abs_diff(after) < self.min_cost / NOISE_DIVISOR
            && is_exact(old)
            && is_exact(new);
        (regression || !is_noise).then(|| Change {
            kind,
            regression,
            old: old.cloned(),
            new: new.cloned(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::ChangeKind::{Better, Gone, New, Unknown, Worse};
    use super::*;
    use crate::policy::Identity;

    /// A cost in thousands; a negative one stands for a lower bound.
    fn method(cost: i64) -> Measured {
        let identity = Identity {
            class: "A".into(),
            method: "m".into(),
            descriptor: "()V".into(),
            container: "".into(),
            release: None,
        };
        Measured {
            identity,
            origin: "A.class".into(),
            source: None,
            line: None,
            cost: cost.unsigned_abs() * 1000,
            estimated_micros: 0,
            bytes: 1,
            max_locals: 1,
            exact: cost >= 0,
            findings: Vec::new(),
        }
    }

    #[test]
    fn every_kind_of_change_at_its_boundary() {
        for (old, new, expected) in [
            (Some(100_000), Some(110_000), None),
            (Some(100_000), Some(110_001), Some((Worse, true))),
            (Some(24_000), Some(26_000), None),
            (Some(1), Some(24_999), Some((Worse, false))),
            (Some(1), Some(25_000), Some((Worse, true))),
            (Some(1), Some(200), None),
            (Some(100_000), Some(1), Some((Better, false))),
            (None, Some(25_000), Some((New, true))),
            (None, Some(24_999), Some((New, false))),
            (None, Some(-1), Some((New, true))),
            (Some(100_000), None, Some((Gone, false))),
            (Some(1), Some(-5), Some((Worse, true))),
            (Some(100_000), Some(-5), Some((Unknown, true))),
            (Some(-5), Some(-5), Some((Unknown, false))),
            (Some(-5), Some(-6), Some((Unknown, true))),
            (Some(-5), Some(100_000), Some((Unknown, false))),
            (Some(-5), Some(1), Some((Better, false))),
        ] {
            let change = RegressionLimits::default()
                .change(old.map(method).as_ref(), new.map(method).as_ref());
            assert_eq!(change.map(|it| (it.kind, it.regression)), expected, "{old:?} to {new:?}");
        }
    }
}
