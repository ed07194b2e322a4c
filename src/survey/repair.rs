//! Runs `fix` on every class of the input, and keeps the totals.

use std::cmp::Reverse;

use super::{Record, Survey};
use crate::input::{Observer, Origin};
use crate::output::{self, Change, Destination};
use crate::{Class, ClassReport, FixOptions, Fixer, MethodReport, Outcome};

/// A method that was tried.
#[derive(Debug)]
pub struct Repair {
    /// As it was.
    pub before: Record,
    /// As it is now, or why it was left alone.
    pub after: Result<Box<MethodReport>, String>,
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
    /// Classes changed.
    pub classes: u64,
    /// What the rewritten methods cost before.
    pub cost_before: u64,
    /// What they cost now.
    pub cost_after: u64,
}

impl Repairs {
    /// Keeps the `top` costliest, and any further ones that are flagged.
    fn trim(&mut self, top: usize) {
        self.listed
            .sort_by_key(|repair| Reverse(repair.before.cost));
        let mut rank = 0;
        self.listed.retain(|Repair { before, .. }| {
            rank += 1;
            rank <= top || before.cost >= MethodReport::WARNING_COST || !before.is_exact()
        });
    }
}

impl Survey {
    /// Rewrites the methods that cost at least `min_cost`.
    pub fn repair(
        &self,
        min_cost: u64,
        top: usize,
        destination: &Destination,
        observer: &mut dyn Observer,
    ) -> Repairs {
        let options = FixOptions {
            replay: self.options,
            min_cost,
        };
        let work = |fixer: &mut Fixer, origin: &Origin, bytes: &[u8]| {
            let class = Class::parse(bytes)?;
            let name = class.name();
            let fixed = fixer.fix_where(&class, |method| {
                self.filter.takes_all() || self.filter.takes(&name, &method.name())
            });
            let record = Record::maker(
                origin,
                &ClassReport {
                    name: name.into_owned(),
                    source: class.source(),
                    methods: Vec::new(),
                },
            );
            let repairs = fixed.methods.into_iter().map(|method| Repair {
                before: record(&method.before),
                after: match method.outcome {
                    Outcome::Rewritten(after) => Ok(after),
                    Outcome::LeftAlone(reason) => Err(reason),
                },
            });
            Ok((fixed.bytes, repairs.collect::<Vec<_>>()))
        };
        let mut repairs = Repairs::default();
        let mut kept = 0;
        output::rewrite(
            &self.inputs,
            destination,
            observer,
            || Fixer::new(options),
            work,
            |class| {
                repairs.classes += u64::from(class.change == Change::Made);
                for mut repair in class.value {
                    if class.change == Change::Refused && repair.after.is_ok() {
                        repair.after = Err("its file could not be written".to_owned());
                    }
                    match &repair.after {
                        Ok(after) => {
                            repairs.rewritten += 1;
                            repairs.cost_before += repair.before.cost;
                            repairs.cost_after += after.cost();
                        }
                        Err(_) => repairs.left_alone += 1,
                    }
                    repairs.listed.push(repair);
                }
                if repairs.listed.len() > 2 * kept + 1024 {
                    repairs.trim(top);
                    kept = repairs.listed.len();
                }
            },
        );
        repairs.trim(top);
        repairs
    }
}
