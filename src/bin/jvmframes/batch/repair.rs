//! Runs `fix` on every class of the input, and keeps the totals.

use std::cmp::Reverse;

use super::{Batch, FailureTracker, Record};
use jvmframes::archive::{self, Change, Destination};
use jvmframes::archive::{Level, Observer, Origin, Problem};
use jvmframes::{Class, FixOptions, Fixer, Method, MethodReport, Outcome};

/// A method that was tried.
#[derive(Debug)]
pub struct Repair {
    /// As it was.
    pub before: Record,
    /// As it is now, or why it was left alone.
    pub after: Result<Box<MethodReport>, String>,
    /// If it is flagged even after its rewrite, why.
    pub still_flagged: Option<String>,
}

/// What a run of `fix` did.
#[derive(Debug, Default)]
pub struct Repairs {
    /// The costliest methods that were tried, in that order.
    pub listed: Vec<Repair>,
    /// Methods rewritten.
    pub rewritten: u64,
    /// Methods tried and left alone.
    pub left_alone: u64,
    /// Methods of either kind that are flagged in the end, for a cause that lies in their code.
    pub still_flagged: u64,
    /// Classes changed.
    pub classes: u64,
    /// What the rewritten methods cost before.
    pub cost_before: u64,
    /// What they cost now.
    pub cost_after: u64,
    /// Whether any method was looked at.
    pub took_any: bool,
    /// Whether an error has been reported.
    pub failed: bool,
}

impl Repair {
    fn was_flagged(&self) -> bool {
        self.before.cost >= MethodReport::WARNING_COST || !self.before.is_exact()
    }
}

impl Repairs {
    fn add(&mut self, mut repair: Repair, change: Change) {
        match &repair.after {
            Ok(_) if change == Change::Refused => {
                self.left_alone += 1;
                repair.after = Err("its file could not be written".to_owned());
            }
            Ok(after) => {
                self.rewritten += 1;
                self.still_flagged += u64::from(repair.still_flagged.is_some());
                self.cost_before = self.cost_before.saturating_add(repair.before.cost);
                self.cost_after = self.cost_after.saturating_add(after.cost());
            }
            Err(_) => {
                self.left_alone += 1;
                self.still_flagged += u64::from(repair.was_flagged());
            }
        }
        self.listed.push(repair);
    }

    /// Keeps the `top` costliest, and any further ones that are flagged.
    fn trim(&mut self, top: usize) {
        self.listed.sort_by_key(|repair| Reverse(repair.before.cost));
        let mut rank = 0;
        self.listed.retain(|repair| {
            rank += 1;
            rank <= top || repair.was_flagged()
        });
    }
}

impl Batch {
    /// Rewrites the methods that cost at least `min_cost`.
    pub fn repair(
        &self,
        min_cost: u64,
        top: usize,
        destination: &Destination,
        observer: &mut dyn Observer,
    ) -> Repairs {
        let mut options = FixOptions::default();
        (options.replay, options.min_cost) = (self.settings.options, min_cost);
        let work = |fixer: &mut Fixer, origin: &Origin, bytes: &[u8]| {
            let class = Class::parse(bytes)?;
            let name = class.name();
            let wanted = |method: &Method<'_>| {
                self.settings.filter.takes_all()
                    || self.settings.filter.takes(&name, &method.name())
            };
            let took_any = class.methods().any(|method| wanted(&method));
            let fixed = fixer.fix_where(&class, wanted);
            let record = Record::maker(origin, &class);
            let repairs = fixed.methods.into_iter().map(|method| Repair {
                before: record(&method.before, &[]),
                still_flagged: method.still_flagged,
                after: match method.outcome {
                    Outcome::Rewritten(after) => Ok(after),
                    Outcome::LeftAlone(reason) => Err(reason),
                    other => Err(format!("{other:?}")),
                },
            });
            let remark = |warning: &jvmframes::Warning| Problem::remark(origin, warning);
            let remarks: Vec<_> = class.warnings().iter().map(remark).collect();
            Ok((fixed.bytes, (repairs.collect::<Vec<_>>(), remarks, took_any)))
        };
        let mut repairs = Repairs::default();
        let (mut kept, mut all_remarks) = (0, Vec::new());
        let mut tracker = FailureTracker::new(observer);
        archive::rewrite(
            &self.inputs,
            destination,
            &mut tracker,
            || Fixer::new(options),
            work,
            |class| {
                repairs.classes += u64::from(class.change == Change::Made);
                let (tried, remarks, took_any) = class.value;
                repairs.took_any |= took_any;
                all_remarks.extend(remarks);
                tried.into_iter().for_each(|repair| repairs.add(repair, class.change));
                if repairs.listed.len() > 2 * kept + 1024 {
                    repairs.trim(top);
                    kept = repairs.listed.len();
                }
            },
        );
        for remark in &all_remarks {
            tracker.problem(Level::Warning, remark);
        }
        if !repairs.took_any && !tracker.failed && !self.settings.filter.takes_all() {
            self.report_empty_filter(&mut tracker);
        }
        repairs.failed = tracker.failed;
        repairs.trim(top);
        repairs
    }
}
