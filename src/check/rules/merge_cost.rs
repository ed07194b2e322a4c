use crate::asm::MethodReport;
use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::check::{Level, Limit, Status};
use crate::diagnose::Concern;
use crate::text::duration;

impl Limit {
    /// The cost from which a method gets a warning.
    pub const COST_WARNING: Self =
        Self { name: "cost-warning", default: MethodReport::WARNING_COST };
    /// The cost from which a method gets an error.
    pub const COST_ERROR: Self = Self { name: "cost-error", default: MethodReport::ERROR_COST };
}

impl Rule {
    /// The value is the number of frame slots that ASM's analyzer and writer merge.
    pub const MERGE_COST: Self = Self(&Definition {
        name: "merge-cost",
        default_level: Level::Error,
        description: "ASM merges so many frame slots for the method that builds slow down",
        remedy: "split the method at the lines that its explanation gives",
        limits: &[Limit::COST_WARNING, Limit::COST_ERROR],
        status: Status::Explodes,
        is_general: true,
        lower_thresholds: |settings, it| {
            it.cost = settings.limit(Limit::COST_WARNING).min(settings.limit(Limit::COST_ERROR));
        },
        grade: |value, settings| {
            let tiers = [(Level::Error, Limit::COST_ERROR), (Level::Warning, Limit::COST_WARNING)];
            let mut tiers = tiers.into_iter().map(|(level, limit)| (level, settings.limit(limit)));
            tiers.find(|&(_, limit)| value >= limit).map(|(level, limit)| (level, Some(limit)))
        },
        find,
        concern: Some(|_| Concern::Cost),
        ..Definition::DEFAULT
    });
}

fn find(method: &Candidate<'_>) -> Option<Violation> {
    let (cost, exact) = (method.report.cost(), method.report.is_exact());
    let found = method.violation(cost, |cost, limit| {
        let time = match duration(method.report.estimated_time().as_micros() as u64) {
            time if exact && !time.starts_with('<') => format!(", about {time}"),
            _ => String::new(),
        };
        let at_least = if exact { "" } else { "at least " };
        format!("costs ASM {at_least}{cost} frame slots{time}; the limit is {limit}")
    })?;
    let explodes = cost >= method.settings.limit(Limit::COST_ERROR);
    Some(Violation { exact, status: if explodes { found.status } else { Status::Costly }, ..found })
}
