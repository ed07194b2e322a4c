//! Runs `fix` on every class of the input, and keeps the totals.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::Serialize;

use super::review::{Reviewer, Scope};
use super::splitting::{self, Parts, Splitting};
use super::{Batch, Record, RecordedFinding};
use crate::console::Console;
use crate::policy::PolicyChecker;
use crate::text::obstacles;
use jvmframes::archive::{self, Change, Destination, Level, Origin};
use jvmframes::check::Screening;
use jvmframes::{Class, FixOptions, Fixer, MethodFix, MethodReport, Options, Outcome, Replayer};

/// A method that was tried.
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
    is_for_splitting: bool,
    /// What flagged it before.
    flags: Vec<RecordedFinding>,
    /// Those of them that `check` no longer gives.
    pub gone: Vec<RecordedFinding>,
    /// What flags it now.
    pub remaining: Vec<RecordedFinding>,
}

/// What a run of `fix` did.
#[derive(Debug, Default)]
pub struct Repairs {
    /// The costliest methods that were tried, in that order.
    pub listed: Vec<Repair>,
    pub totals: RepairTotals,
    /// Whether any method was looked at.
    pub took_any: bool,
}

/// `docs/fix.md` describes the fields.
#[derive(Debug, Default, Serialize)]
pub struct RepairTotals {
    pub rewritten: u64,
    /// Those of the rewritten methods that were split.
    pub split: u64,
    pub left_alone: u64,
    /// Leaves out methods whose file could not be written, as their code is not to blame.
    pub still_flagged: u64,
    pub classes: u64,
    pub cost_before: u64,
    pub cost_after: u64,
    pub findings_gone: u64,
    pub findings_remaining: u64,
    /// False if an error has been reported.
    pub complete: bool,
}

impl Repair {
    /// With its parts.
    pub fn cost_after(&self) -> Option<u64> {
        Some(self.after.as_ref()?.cost.saturating_add(self.parts.as_ref().map_or(0, |it| it.cost)))
    }
}

/// A method as the passes and the splitter leave it.
struct Tried {
    before: MethodReport,
    after: Option<MethodReport>,
    reason: Option<String>,
    split: Option<splitting::Outcome>,
}

impl From<MethodFix> for Tried {
    fn from(MethodFix { before, outcome, still_flagged, .. }: MethodFix) -> Self {
        let (after, reason) = match outcome {
            Outcome::Rewritten(after) => (Some(*after), still_flagged),
            Outcome::LeftAlone(reason) => (None, Some(reason)),
            _ => (None, None),
        };
        Self { before, after, reason: reason.as_ref().map(obstacles::reason), split: None }
    }
}

/// Adds what splitting has done, and the methods that only splitting has tried.
fn add_splits(
    tried: &mut BTreeMap<usize, Tried>,
    splits: BTreeMap<usize, splitting::Outcome>,
    class: &Class<'_>,
    options: Options,
) {
    let new: Vec<_> = splits.keys().copied().filter(|index| !tried.contains_key(index)).collect();
    let mut indices = 0..;
    let is_new =
        |_: &jvmframes::Method<'_>| indices.next().is_some_and(|it| new.binary_search(&it).is_ok());
    let reports = Replayer::new(options).analyze_where(class, is_new).methods;
    let untouched = |before| Tried { before, after: None, reason: None, split: None };
    tried.extend(new.iter().copied().zip(reports.into_iter().map(untouched)));
    for (index, split) in splits {
        tried.entry(index).and_modify(|method| method.split = Some(split));
    }
}

impl Repairs {
    fn add(&mut self, mut repair: Repair, change: Change) {
        let totals = &mut self.totals;
        let is_unwritten = change == Change::Refused && repair.after.take().is_some();
        if is_unwritten {
            repair.reason = Some("its file could not be written".to_owned());
            repair.parts = None;
        }
        if change != Change::Made {
            (repair.gone, repair.remaining) = (Vec::new(), repair.flags.clone());
        }
        if let Some(cost) = repair.cost_after() {
            totals.rewritten += 1;
            totals.split += u64::from(repair.parts.is_some());
            totals.cost_before = totals.cost_before.saturating_add(repair.before.cost);
            totals.cost_after = totals.cost_after.saturating_add(cost);
        } else {
            totals.left_alone += 1;
        }
        totals.still_flagged += u64::from(!is_unwritten && !repair.remaining.is_empty());
        totals.findings_gone += repair.gone.len() as u64;
        totals.findings_remaining += repair.remaining.len() as u64;
        self.listed.push(repair);
    }

    /// Keeps the `top` costliest, and any further ones that were flagged.
    fn trim(&mut self, top: usize) {
        self.listed.sort_by_key(|repair| Reverse(repair.before.cost));
        let mut rank = 0;
        self.listed.retain(|repair| {
            rank += 1;
            rank <= top
                || repair.is_for_splitting
                || !repair.flags.is_empty()
                || !repair.before.is_exact()
        });
    }
}

impl Batch {
    /// Rewrites the methods in `scope`.
    pub fn repair(
        &self,
        scope: Scope,
        splitting: Splitting,
        top: usize,
        destination: &Destination,
        console: &mut Console,
    ) -> Repairs {
        let mut options = FixOptions::default();
        options.replay = self.policy.settings.options;
        if let Scope::From(min_cost) = scope {
            options.min_cost = min_cost;
        }
        let init =
            || (Fixer::new(options), PolicyChecker::new(&self.policy, Screening::SkipCleared));
        let work = |(fixer, checker): &mut (Fixer, _), origin: &Origin, bytes: &[u8]| {
            let class = Class::parse(bytes)?;
            let mut reviewer = Reviewer::new(checker, scope, &class);
            let fixed = fixer.fix_for(&class, &mut reviewer);
            let mut tried: BTreeMap<_, _> =
                fixed.methods.into_iter().map(|it| (it.index, Tried::from(it))).collect();
            let mut new = fixed.bytes;
            let rewritten = new.as_deref().map(Class::parse).transpose()?;
            let current = rewritten.as_ref().unwrap_or(&class);
            if splitting.applies(current, &reviewer) {
                let (split, outcomes) = splitting.run(current, &mut reviewer, options.replay);
                add_splits(&mut tried, outcomes, &class, options.replay);
                new = split.or(new);
            }
            let record = Record::maker(origin, &class);
            let repair = |(index, Tried { before, mut after, mut reason, split })| {
                let split_would_help =
                    !splitting.is_wanted && split.as_ref().is_some_and(|it| it.helps);
                let (split, mut parts) = (split.filter(|_| splitting.is_wanted), None);
                let is_for_splitting = split.is_some();
                if let Some(outcome) = split {
                    reason = outcome.reason;
                    (after, parts) =
                        outcome.split.map_or((after, None), |it| (Some(it.0), Some(it.1)));
                }
                Repair {
                    before: record(&before, &[]),
                    after: after.map(|after| record(&after, &[])),
                    reason,
                    parts,
                    split_would_help,
                    is_for_splitting,
                    flags: reviewer.flags(index).map(RecordedFinding::from).collect(),
                    gone: reviewer.gone(index).map(RecordedFinding::from).collect(),
                    remaining: reviewer.remaining(index).map(RecordedFinding::from).collect(),
                }
            };
            let repairs: Vec<_> = tried.into_iter().map(repair).collect();
            let remark = |warning: &jvmframes::Warning| format!("{origin}: {warning}");
            let remarks: Vec<_> = class.warnings().iter().map(remark).collect();
            Ok((new, (repairs, remarks, reviewer.took_any)))
        };
        let mut repairs = Repairs::default();
        let (mut kept, mut all_remarks) = (0, Vec::new());
        archive::rewrite(&self.inputs, destination, console, init, work, |class| {
            repairs.totals.classes += u64::from(class.change == Change::Made);
            let (tried, remarks, took_any) = class.value;
            repairs.took_any |= took_any;
            all_remarks.extend(remarks);
            tried.into_iter().for_each(|repair| repairs.add(repair, class.change));
            if repairs.listed.len() > 2 * kept + 1024 {
                repairs.trim(top);
                kept = repairs.listed.len();
            }
        });
        for remark in &all_remarks {
            console.message(Level::Warning, remark);
        }
        if !repairs.took_any && !console.has_failed() && !self.policy.filter.takes_all() {
            self.report_empty_filter(console);
        }
        repairs.totals.complete = !console.has_failed();
        repairs.trim(top);
        repairs
    }
}
