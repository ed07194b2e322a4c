//! What `fix` makes of one class. `explain` runs the same, so that it promises nothing else.

use std::collections::BTreeMap;

use super::review::{Reviewer, Scope};
use super::splitting::{self, Parts, Splitting};
use super::{Record, RecordedFinding};
use crate::policy::{Policy, PolicyChecker};
use crate::text::obstacles;
use jvmframes::archive::Origin;
use jvmframes::check::{Finding, Rule};
use jvmframes::diagnose::Cause;
use jvmframes::{
    Class, FixOptions, Fixed, Fixer, MethodFix, MethodReport, Obstacle, Options, Outcome, Replayer,
};

/// A method that was tried, or that stands for a finding about its class.
#[derive(Debug)]
pub struct Repair {
    pub before: Record,
    /// `None` if it was left alone.
    pub after: Option<Record>,
    /// Why it was left alone, or why it is still flagged.
    pub reason: Option<String>,
    /// The methods that it now calls, if it was split.
    pub parts: Option<Parts>,
    /// Whether `--split` would take a finding away, if it was not given.
    pub split_would_help: bool,
    /// Whether it was split or to be split, which lists it whatever it costs.
    pub(super) is_for_splitting: bool,
    /// What flagged it before.
    pub(super) flags: Vec<RecordedFinding>,
    /// Those of them that `check` no longer gives.
    pub gone: Vec<RecordedFinding>,
    /// The same for its notes.
    pub(super) gone_notes: Vec<RecordedFinding>,
    /// What flags it now.
    pub remaining: Vec<RecordedFinding>,
}

impl Repair {
    /// With its parts.
    pub fn cost_after(&self) -> Option<u64> {
        Some(self.after.as_ref()?.cost.saturating_add(self.parts.as_ref().map_or(0, |it| it.cost)))
    }

    /// Whether nothing is wrong with the method itself, only with its class.
    pub fn is_about_class(&self) -> bool {
        self.after.is_none()
            && !self.is_for_splitting
            && !self.flags.is_empty()
            && self.flags.iter().all(|flag| flag.whole_class)
    }
}

/// A class as `fix` leaves it.
pub(super) struct Repaired {
    /// `None` if it has not changed.
    pub bytes: Option<Vec<u8>>,
    pub repairs: Vec<Repair>,
    /// How many of its methods have only notes.
    pub noted: u64,
    /// Whether one of those says that HotSpot will not compile the method.
    pub has_uncompiled: bool,
}

/// A class after the passes, which can then be split in one way or another.
pub(super) struct ClassRepair<'a, 'p> {
    class: &'a Class<'a>,
    pub reviewer: Reviewer<'a, 'p>,
    fixed: Fixed,
    options: Options,
}

/// The fixer that [`ClassRepair::new`] needs.
pub(super) fn fixer(policy: &Policy, scope: Scope) -> Fixer {
    let mut options = FixOptions::default();
    options.replay = policy.settings.options;
    if let Scope::From(min_cost) = scope {
        options.min_cost = min_cost;
    }
    Fixer::new(options)
}

impl<'a, 'p> ClassRepair<'a, 'p> {
    pub fn new(
        class: &'a Class<'a>,
        scope: Scope,
        fixer: &mut Fixer,
        checker: &'a mut PolicyChecker<'p>,
    ) -> Self {
        let options = checker.policy.settings.options;
        let mut reviewer = Reviewer::new(checker, scope, class);
        let fixed = fixer.fix_for(class, &mut reviewer);
        Self { class, reviewer, fixed, options }
    }

    pub fn finish(
        &mut self,
        origin: &Origin,
        splitting: Splitting,
    ) -> Result<Repaired, jvmframes::Error> {
        let Self { class, reviewer, fixed, options } = self;
        let rewritten = fixed.bytes.as_deref().map(Class::parse).transpose()?;
        let current = rewritten.as_ref().unwrap_or(class);
        let (split, mut splits) = match splitting.applies(current, reviewer) {
            true => splitting.run(current, reviewer, *options),
            false => Default::default(),
        };
        let bytes = split.or_else(|| fixed.bytes.clone());

        let mut tried: BTreeMap<_, _> =
            fixed.methods.iter().map(|it| (it.index, Tried::from(it.clone()))).collect();
        let others = splits.keys().chain(&reviewer.class_holders).copied().collect();
        add_untried(&mut tried, others, class, *options);
        let record = Record::maker(origin, class);
        let repair = |(index, tried)| {
            repair(tried, splits.remove(&index), splitting, reviewer, index, &record)
        };
        let repairs = tried.into_iter().map(repair).collect();
        let notes = || reviewer.notes(bytes.is_some());
        let noted = notes().count() as u64;
        let has_uncompiled = notes().flatten().any(|note| note.rule == Rule::JIT_SIZE);
        Ok(Repaired { bytes, repairs, noted, has_uncompiled })
    }
}

/// A method as the passes leave it.
struct Tried {
    before: MethodReport,
    after: Option<MethodReport>,
    obstacle: Option<Obstacle>,
}

impl From<MethodFix> for Tried {
    fn from(MethodFix { before, outcome, still_flagged, .. }: MethodFix) -> Self {
        let (after, obstacle) = match outcome {
            Outcome::Rewritten(after) => (Some(*after), still_flagged),
            Outcome::LeftAlone(reason) => (None, Some(reason)),
            _ => (None, None),
        };
        Self { before, after, obstacle }
    }
}

/// Adds those of the methods at these positions that the passes have not tried.
fn add_untried(
    tried: &mut BTreeMap<usize, Tried>,
    mut wanted: Vec<usize>,
    class: &Class<'_>,
    options: Options,
) {
    wanted.retain(|index| !tried.contains_key(index));
    if wanted.is_empty() {
        return;
    }
    wanted.sort_unstable();
    wanted.dedup();
    let mut indices = 0..;
    let is_wanted = |_: &jvmframes::Method<'_>| {
        indices.next().is_some_and(|it| wanted.binary_search(&it).is_ok())
    };
    let reports = Replayer::new(options).analyze_where(class, is_wanted).methods;
    let untouched = |before| Tried { before, after: None, obstacle: None };
    tried.extend(wanted.iter().copied().zip(reports.into_iter().map(untouched)));
}

fn repair(
    Tried { before, mut after, obstacle }: Tried,
    split: Option<splitting::Outcome>,
    splitting: Splitting,
    reviewer: &Reviewer<'_, '_>,
    index: usize,
    record: &impl Fn(&MethodReport, &[Finding]) -> Record,
) -> Repair {
    let remaining: Vec<_> = reviewer.remaining(index).collect();
    let split_would_help = !splitting.is_wanted && split.as_ref().is_some_and(|it| it.helps);
    let (split, mut parts) = (split.filter(|_| splitting.is_wanted), None);
    let is_for_splitting = split.is_some();
    let reason = match split {
        Some(outcome) => {
            (after, parts) = outcome.split.map_or((after, None), |it| (Some(it.0), Some(it.1)));
            outcome.reason.or_else(|| reason(None, &remaining))
        }
        None => reason(obstacle.as_ref(), &remaining),
    };
    let (gone, gone_notes) = reviewer.gone(index).partition(|it| reviewer.is_flag(it));
    let recorded = |findings: Vec<&Finding>| findings.into_iter().map(Into::into).collect();
    Repair {
        before: record(&before, &[]),
        after: after.map(|after| record(&after, &[])),
        reason,
        parts,
        split_would_help,
        is_for_splitting,
        flags: recorded(reviewer.flags(index).collect()),
        gone: recorded(gone),
        gone_notes: recorded(gone_notes),
        remaining: recorded(remaining),
    }
}

/// The passes know only what keeps a method's frames costly. That is no reason for a finding that
/// has another cause.
fn reason(obstacle: Option<&Obstacle>, remaining: &[&Finding]) -> Option<String> {
    let has = |cause| remaining.iter().any(|finding| finding.cause() == cause);
    let gains_nothing = matches!(obstacle, None | Some(Obstacle::NoGain | Obstacle::Stuck(_)));
    let own = remaining.first().filter(|_| gains_nothing && !has(Cause::Frames));
    Some(match own {
        None => obstacles::reason(obstacle?),
        Some(_) if has(Cause::Length) => {
            "no safe rewrite makes its code short enough; split the method".to_owned()
        }
        Some(_) if has(Cause::LongJump) => {
            "no safe rewrite makes the long jump short enough; split the method".to_owned()
        }
        Some(finding) if finding.method.is_none() => {
            format!("the class as a whole is the cause, so no rewrite helps; {}", finding.remedy)
        }
        Some(finding) => format!("no rewrite of its code helps; {}", finding.remedy),
    })
}
