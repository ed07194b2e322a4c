//! Runs `fix` on every class of the input, and keeps the totals.

use std::cmp::Reverse;

use serde::Serialize;

use super::review::{Reviewer, Scope};
use super::{Batch, Record, RecordedFinding};
use crate::console::Console;
use crate::policy::PolicyChecker;
use crate::text::obstacles;
use jvmframes::archive::{self, Change, Destination, Level, Origin};
use jvmframes::check::Screening;
use jvmframes::{Class, FixOptions, Fixer, MethodFix, Outcome};

/// A method that was tried.
#[derive(Debug)]
pub struct Repair {
    pub before: Record,
    /// `None` if it was left alone.
    pub after: Option<Record>,
    /// Why it was left alone, or why it is still flagged.
    pub reason: Option<String>,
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

impl Repairs {
    fn add(&mut self, mut repair: Repair, change: Change) {
        let totals = &mut self.totals;
        let is_unwritten = change == Change::Refused && repair.after.take().is_some();
        if is_unwritten {
            repair.reason = Some("its file could not be written".to_owned());
        }
        if change != Change::Made {
            (repair.gone, repair.remaining) = (Vec::new(), repair.flags.clone());
        }
        if let Some(after) = &repair.after {
            totals.rewritten += 1;
            totals.cost_before = totals.cost_before.saturating_add(repair.before.cost);
            totals.cost_after = totals.cost_after.saturating_add(after.cost);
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
            rank <= top || !repair.flags.is_empty() || !repair.before.is_exact()
        });
    }
}

impl Batch {
    /// Rewrites the methods in `scope`.
    pub fn repair(
        &self,
        scope: Scope,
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
            let record = Record::maker(origin, &class);
            let repair = |MethodFix { index, before, outcome, still_flagged, .. }| {
                let (after, reason) = match outcome {
                    Outcome::Rewritten(after) => (Some(record(&after, &[])), still_flagged),
                    Outcome::LeftAlone(reason) => (None, Some(reason)),
                    _ => (None, None),
                };
                Repair {
                    before: record(&before, &[]),
                    after,
                    reason: reason.as_ref().map(obstacles::reason),
                    flags: reviewer.flags(index).map(RecordedFinding::from).collect(),
                    gone: reviewer.gone(index).map(RecordedFinding::from).collect(),
                    remaining: reviewer.remaining(index).map(RecordedFinding::from).collect(),
                }
            };
            let repairs: Vec<_> = fixed.methods.into_iter().map(repair).collect();
            let remark = |warning: &jvmframes::Warning| format!("{origin}: {warning}");
            let remarks: Vec<_> = class.warnings().iter().map(remark).collect();
            Ok((fixed.bytes, (repairs, remarks, reviewer.took_any)))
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
