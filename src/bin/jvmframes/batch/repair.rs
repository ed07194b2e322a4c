//! Runs `fix` on every class of the input, and keeps the totals.

use std::cmp::Reverse;

use serde::Serialize;

use super::Batch;
use super::class_repair::{self, ClassRepair, Repair, Repaired};
use super::review::Scope;
use super::splitting::Splitting;
use crate::console::Console;
use crate::policy::PolicyChecker;
use jvmframes::archive::{self, Change, Destination, Level, Origin};
use jvmframes::check::Screening;
use jvmframes::{Class, Fixer};

/// What a run of `fix` did.
#[derive(Debug, Default)]
pub struct Repairs {
    /// The costliest methods that were tried, in that order.
    pub listed: Vec<Repair>,
    pub totals: RepairTotals,
    /// Whether any method was looked at.
    pub took_any: bool,
    /// Whether one of the methods that have only notes is too long for HotSpot to compile.
    pub has_uncompiled: bool,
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
    /// Those of them that only stand for their class.
    pub classes_flagged: u64,
    /// The methods that have only notes afterwards.
    pub noted: u64,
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
            (repair.parts, repair.split_would_help) = (None, false);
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
        totals.classes_flagged += u64::from(!is_unwritten && repair.is_about_class());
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
        let policy = &self.policy;
        let init = || {
            (class_repair::fixer(policy, scope), PolicyChecker::new(policy, Screening::SkipCleared))
        };
        let work = |(fixer, checker): &mut (Fixer, _), origin: &Origin, bytes: &[u8]| {
            let class = Class::parse(bytes)?;
            let mut repair = ClassRepair::new(&class, scope, fixer, checker);
            let mut repaired = repair.finish(origin, splitting)?;
            let remark = |warning: &jvmframes::Warning| format!("{origin}: {warning}");
            let remarks: Vec<_> = class.warnings().iter().map(remark).collect();
            Ok((repaired.bytes.take(), (repaired, remarks, repair.reviewer.took_any)))
        };
        let mut repairs = Repairs::default();
        let (mut kept, mut all_remarks) = (0, Vec::new());
        archive::rewrite(&self.inputs, destination, console, init, work, |class| {
            repairs.totals.classes += u64::from(class.change == Change::Made);
            let (Repaired { repairs: tried, noted, has_uncompiled, .. }, remarks, took_any) =
                class.value;
            if class.change != Change::Refused {
                repairs.totals.noted += noted;
                repairs.has_uncompiled |= has_uncompiled;
            }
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
