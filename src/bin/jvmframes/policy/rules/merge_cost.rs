//! `merge-cost`: the value is the frame slots that ASM's analyzer and writer merge.

use jvmframes::MethodReport;

use crate::policy::rule::{Candidate, Definition, Limit, Reading, Rule};
use crate::policy::{Level, Status};
use crate::text::figures::duration;

pub const RULE: Rule = Rule(&DEFINITION);
pub const WARNING: Limit = Limit { name: "cost-warning", default: MethodReport::WARNING_COST };
pub const ERROR: Limit = Limit { name: "cost-error", default: MethodReport::ERROR_COST };

pub(super) const DEFINITION: Definition = Definition {
    name: "merge-cost",
    default_level: Level::Error,
    description: "ASM merges so many frame slots for the method that builds slow down",
    advice: "for the cause and a remedy, run: jvmframes explain PATH METHOD",
    limits: &[WARNING, ERROR],
    status: Status::Explodes,
    is_explained: true,
    is_generic: true,
    lower: |settings, it| it.cost = settings.limit(WARNING).min(settings.limit(ERROR)),
    judge: |value, settings| {
        let tiers = [(Level::Error, ERROR), (Level::Warning, WARNING)];
        let mut tiers = tiers.into_iter().map(|(level, limit)| (level, settings.limit(limit)));
        tiers.find(|&(_, limit)| value >= limit).map(|(level, limit)| (level, Some(limit)))
    },
    read,
    ..Definition::PLAIN
};

fn read(method: &Candidate<'_>) -> Option<Reading> {
    let (cost, exact) = (method.report.cost(), method.report.is_exact());
    let reading = method.reading(RULE, cost, |cost, limit| {
        let time = match duration(method.report.estimated_time().as_micros() as u64) {
            time if exact && !time.starts_with('<') => format!(", about {time}"),
            _ => String::new(),
        };
        let at_least = if exact { "" } else { "at least " };
        format!("costs ASM {at_least}{cost} frame slots{time}; the limit is {limit}")
    })?;
    let explodes = cost >= method.settings.limit(ERROR);
    Some(Reading {
        exact,
        status: if explodes { reading.status } else { Status::Costly },
        ..reading
    })
}
