//! Compares the costs and the findings of two builds, method by method.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::PathBuf;

use serde::Serialize;

use super::snapshot::Snapshot;
use super::{Batch, RecordedFinding};
use super::{Measured, Totals};
use crate::console::Console;
use crate::policy::pairing::{Candidate, pair};
use crate::policy::{FailOn, exceeds_by};
use jvmframes::AsmVersion;
use jvmframes::check::{Level, Rule};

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
    /// Whether the user has set `min_cost`, so that it holds whatever `check` makes of the cost.
    #[serde(skip)]
    pub by_cost: bool,
    /// Whether the user has named tools, so that only findings count.
    #[serde(skip)]
    pub only_tools: bool,
    /// The levels at which a new finding is one.
    #[serde(skip)]
    pub fail_on: FailOn,
}

/// What happened to a method.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum ChangeKind {
    /// It costs more, or has a finding that it did not have as badly.
    Worse,
    /// Only the new build has it.
    New,
    /// A lower bound leaves the direction open.
    Unknown,
    /// It costs less, or has lost a finding.
    Better,
    /// Only the old build has it.
    Gone,
}

/// A method whose cost or findings differ between the builds, or may.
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
    /// The findings that are new, or worse than they were.
    pub worsened: Vec<RecordedFinding>,
    /// Those that the method no longer has.
    pub cleared: Vec<RecordedFinding>,
}

impl Change {
    /// Whether it is listed however many other changes there are.
    pub fn needs_attention(&self) -> bool {
        self.regression || self.kind == ChangeKind::Unknown || !self.worsened.is_empty()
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
        let are_classes = old.asm().is_none() && new.asm().is_none();
        let has_all_findings = old.has_all_findings() && new.has_all_findings();
        self.limits.by_cost |= !has_all_findings;
        let [old, new] = [old, new].map(|side| {
            let mut methods = side.measure(&self.batch, are_classes, console);
            // A finding of a kind that a report leaves out would seem new or gone.
            for method in methods.iter_mut().filter(|_| !has_all_findings) {
                method.findings.retain(|it| it.level > Level::Note && it.tool.is_some());
            }
            methods
        });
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
    let of_classes = [old, new].map(ClassFindings::of);
    let mut changes = Vec::new();
    for (method, partner) in new.iter().zip(&partners) {
        let partner = partner.and_then(|index| unpaired[index].take());
        changes.extend(limits.change(partner, Some(method), &of_classes));
    }
    let gone = unpaired.into_iter().flatten();
    changes.extend(gone.filter_map(|method| limits.change(Some(method), None, &of_classes)));
    changes.sort_by_cached_key(|change| {
        let (old, new) = (change.old.as_ref(), change.new.as_ref());
        let name = new.or(old).map(|method| (method.identity.clone(), method.origin.clone()));
        (
            !change.regression,
            !change.needs_attention(),
            change.cleared.is_empty(),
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

/// The findings about whole classes in one build. Each is listed with the longest method of its
/// class, which may be another in the other build.
#[derive(Default)]
struct ClassFindings<'a>(HashMap<&'a str, Vec<&'a RecordedFinding>>);

impl<'a> ClassFindings<'a> {
    fn of(methods: &'a [Measured]) -> Self {
        let mut by_class = HashMap::<_, Vec<_>>::new();
        for method in methods {
            for finding in method.findings.iter().filter(|it| it.whole_class) {
                by_class.entry(&*method.identity.class).or_default().push(finding);
            }
        }
        Self(by_class)
    }

    /// The findings of this build that have the rule and the tool of one in the other. That one is
    /// listed with a method of `class`, whose `partner` is in this build.
    fn like<'b>(
        &'b self,
        finding: &'b RecordedFinding,
        class: &str,
        partner: Option<&'b Measured>,
    ) -> impl Iterator<Item = &'b RecordedFinding> + use<'a, 'b> {
        let of_class = self.0.get(class).filter(|_| finding.whole_class).into_iter().flatten();
        let all = partner.into_iter().flat_map(|it| &it.findings).chain(of_class.copied());
        all.filter(|it| it.rule == finding.rule && it.tool_name() == finding.tool_name())
    }
}

impl RegressionLimits {
    /// Whether a finding is about the method itself, or about a tool that is known to meet it.
    fn is_certain(self, finding: &RecordedFinding) -> bool {
        let least = if self.only_tools { Level::Warning } else { Level::Error };
        finding.tool.is_none() || finding.level >= least
    }

    /// Past a limit that only warns, a method may grow without passing another.
    fn is_as_bad(self, old: &RecordedFinding, new: &RecordedFinding) -> bool {
        let must_not_grow = new.level == Level::Error || new.tool.is_some() && self.is_certain(new);
        old.level >= new.level
            && !(must_not_grow && exceeds_by(new.value, old.value, self.tolerance))
    }

    /// The findings of `new` that `old` did not have as badly, and those of `old` that `new` lacks.
    fn changed_findings(
        self,
        old: Option<&Measured>,
        new: Option<&Measured>,
        [in_old, in_new]: &[ClassFindings<'_>; 2],
    ) -> [Vec<RecordedFinding>; 2] {
        let Some(method) = new else { return Default::default() };
        let class = &method.identity.class;
        let counts = |it: &&RecordedFinding| {
            !self.by_cost || it.rule != Rule::MERGE_COST || it.value >= self.min_cost
        };
        let worsened = (method.findings.iter().filter(counts))
            .filter(|it| !in_old.like(it, class, old).any(|was| self.is_as_bad(was, it)));
        let cleared = (old.into_iter().flat_map(|old| &old.findings).filter(counts))
            .filter(|it| method.exact && in_new.like(it, class, new).next().is_none());
        [worsened.cloned().collect(), cleared.cloned().collect()]
    }

    /// `None` if nothing worth a line happened.
    fn change(
        self,
        old: Option<&Measured>,
        new: Option<&Measured>,
        of_classes: &[ClassFindings<'_>; 2],
    ) -> Option<Change> {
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
        let [worsened, cleared] = self.changed_findings(old, new, of_classes);
        let is_about_cost = |it: &RecordedFinding| {
            it.tool.is_none() && [Rule::MERGE_COST, Rule::OUT_OF_BUDGET].contains(&it.rule)
        };
        // The configuration may ignore the method, or turn the rule off.
        let is_flagged = new.is_some_and(|new| new.findings.iter().any(is_about_cost));
        let regression = regression && (is_flagged || self.by_cost && !self.only_tools)
            || worsened.iter().any(|it| self.is_certain(it) && self.fail_on.covers(it.level));
        let kind = match kind {
            _ if old.is_some() && worsened.iter().any(|it| it.rule != Rule::OUT_OF_BUDGET) => {
                ChangeKind::Worse
            }
            Some(kind) => kind,
            None if !worsened.is_empty() => ChangeKind::Unknown,
            None if !cleared.is_empty() => ChangeKind::Better,
            None => return None,
        };
        let is_noise = before.abs_diff(after) < self.min_cost / NOISE_DIVISOR
            && is_exact(old)
            && is_exact(new)
            && worsened.is_empty()
            && cleared.is_empty();
        let (old, new) = (regression || !is_noise).then(|| (old.cloned(), new.cloned()))?;
        Some(Change { kind, regression, old, new, worsened, cleared })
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
        let limits = RegressionLimits {
            min_cost: 25_000_000,
            tolerance: 10,
            by_cost: true,
            only_tools: false,
            fail_on: FailOn::default(),
        };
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
            let (was, is) = (old.map(method), new.map(method));
            let change = limits.change(was.as_ref(), is.as_ref(), &Default::default());
            assert_eq!(change.map(|it| (it.kind, it.regression)), expected, "{old:?} to {new:?}");
        }
    }
}
