//! Runs the passes on a method, and keeps what is both cheaper and confirmed.

use super::obstacle::{Obstacle, confirm};
use super::passes::{Coverage, Passes, Rewriter};
use super::{checker, remainder};
use crate::asm::{AsmVersion, ClassState, MethodReport, Options, Refusal, Replayer};
use crate::classfile::{Class, Method};
use crate::dataflow::{RunBudget, RunLimit};

/// Decoding, writing and comparing are paid for by the size of the `Code` attribute.
const WORK_PER_BYTE: u64 = 48;

/// ASM's limit stops the writer at 2 million slots, a twelfth of the cost that flags a method.
const WRITER_WEIGHT: u64 = 12;

/// What a rewrite must lower.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) enum Goal {
    Cost,
    /// The sum of all that flags a method. The work of these further releases of ASM counts too.
    Flags(Vec<AsmVersion>),
    Length,
}

/// A method's code in one state, measured.
#[derive(Debug, Clone)]
pub(super) struct Version {
    /// The contents of the `Code` attribute.
    pub code: Vec<u8>,
    pub report: MethodReport,
    /// By the [`Goal`].
    score: u64,
    /// False if a budget left `score` a lower bound.
    is_exact: bool,
}

/// The best that the passes made of a method.
pub(super) struct Improved {
    pub best: Version,
    /// What ended the search.
    pub last: Obstacle,
}

/// What the rewrites of one class share.
pub(crate) struct PassManager<'a, 'class> {
    pub(super) replayer: &'a mut Replayer,
    pub(super) rewriter: Rewriter<'class>,
    state: ClassState<'class>,
    /// For each further release of ASM that a goal has named.
    other_states: Vec<(AsmVersion, ClassState<'class>)>,
}

impl<'a, 'class> PassManager<'a, 'class> {
    pub fn new(class: &'class Class<'class>, replayer: &'a mut Replayer) -> Self {
        let state = ClassState::new(class, replayer.options);
        Self { rewriter: Rewriter::new(class), state, other_states: Vec::new(), replayer }
    }

    /// What the method costs once its slots are reused. `None` if that gains nothing.
    pub fn cost_after_reuse(
        &mut self,
        method: Method<'class>,
        before: &MethodReport,
    ) -> Option<u64> {
        let (code, goal) = (method.code_attribute().to_vec(), Goal::Cost);
        let original = self.version(method, code, before.clone(), &goal);
        Some(self.search(method, &original, Passes::REUSE_SLOTS, &goal).ok()?.best.report.cost())
    }

    /// Scores `code`, on which `report` is the replayer's own.
    pub(super) fn version(
        &mut self,
        method: Method<'class>,
        code: Vec<u8>,
        report: MethodReport,
        goal: &Goal,
    ) -> Version {
        let work = |report: &MethodReport| {
            let writer = report.writer.as_ref().map_or(0, |counts| counts.slots);
            report.cost().saturating_add(writer.saturating_mul(WRITER_WEIGHT - 1))
        };
        let (size, mut is_exact) = (report.size, report.is_exact());
        let frames = u64::from(size.nodes) * u64::from(size.max_locals + size.max_stack);
        let (mut score, releases) = match goal {
            Goal::Cost => (report.cost(), &[][..]),
            Goal::Flags(releases) => {
                (work(&report).saturating_add(frames + u64::from(size.bytes)), &releases[..])
            }
            Goal::Length => (size.bytes.into(), &[][..]),
        };
        let options = self.replayer.options;
        for &asm in releases {
            self.replayer.options = Options { asm, ..options };
            let states = &mut self.other_states;
            let index = states.iter().position(|&(known, _)| known == asm).unwrap_or_else(|| {
                states.push((asm, ClassState::new(method.class, self.replayer.options)));
                states.len() - 1
            });
            let other = self.replayer.measure(method, &code, &mut states[index].1);
            (score, is_exact) = (score.saturating_add(work(&other)), is_exact && other.is_exact());
        }
        self.replayer.options = options;
        Version { code, report, score, is_exact }
    }

    /// Applies `passes` for as long as they lower the score, so a second run finds nothing.
    pub(super) fn search(
        &mut self,
        method: Method<'class>,
        original: &Version,
        passes: Passes,
        goal: &Goal,
    ) -> Result<Improved, Obstacle> {
        match original.report.analyzer.as_ref().and(original.report.writer.as_ref()) {
            Err(Refusal::Subroutines) => return Err(Obstacle::Subroutines),
            Err(refusal) => return Err(Obstacle::Refused(refusal.clone())),
            Ok(_) if original.score == 0 && original.is_exact => return Err(Obstacle::NoGain),
            Ok(_) => {}
        }
        let mut best = self.round(method, original, passes, goal)?;
        // This ends, since each round lowers the score or the cost, raises no score, and is paid for.
        loop {
            match self.round(method, &best, passes, goal) {
                Ok(better) => best = better,
                Err(last) => return Ok(Improved { best, last }),
            }
        }
    }

    /// Finds out why a flagged method gains nothing.
    pub(super) fn cause(
        &mut self,
        obstacle: Obstacle,
        method: Method<'class>,
        version: &Version,
        goal: &Goal,
    ) -> Obstacle {
        if obstacle != Obstacle::NoGain {
            return obstacle;
        }
        if *goal == Goal::Length {
            return Obstacle::Stuck(remainder::LENGTH.to_owned());
        }
        let mark = self.rewriter.types.constants.mark();
        let cause = self.charged(version, |this, limit, run_budget| {
            let unconstrained = (Passes::STRAIGHTEN, Coverage::Ignored);
            match this.candidate(method, version, unconstrained, goal, limit, run_budget) {
                Ok(found) if found.score <= version.score / 2 => Ok(remainder::COVERAGE.to_owned()),
                _ => remainder::explain(method, &version.code, limit, run_budget),
            }
        });
        self.rewriter.types.constants.roll_back(mark);
        cause.map_or_else(|obstacle| obstacle, Obstacle::Stuck)
    }

    /// Does some work on a method at the class's expense.
    fn charged<T>(
        &mut self,
        version: &Version,
        work: impl FnOnce(&mut Self, RunLimit, &mut RunBudget) -> Result<T, Obstacle>,
    ) -> Result<T, Obstacle> {
        if self.state.budget.is_spent() {
            return Err(Obstacle::OutOfBudget);
        }
        let limit = self.state.budget.run_limit(version.report.size.nodes);
        let mut run_budget = RunBudget::new(limit);
        let outcome = work(self, limit, &mut run_budget);
        let unmetered = WORK_PER_BYTE * version.code.len() as u64;
        self.state.budget.spend(run_budget.work_done() + unmetered);
        outcome
    }

    /// Tries straightening and slot reuse together, then each alone, and lastly pinning, which makes
    /// code longer. The obstacle given is the first that says more than that nothing was gained.
    fn round(
        &mut self,
        method: Method<'class>,
        before: &Version,
        passes: Passes,
        goal: &Goal,
    ) -> Result<Version, Obstacle> {
        let (mut obstacle, mut has_straightened) = (Obstacle::NoGain, false);
        let together = Passes { pin_types: false, ..passes };
        for tried in [together, Passes::REUSE_SLOTS, Passes::STRAIGHTEN, Passes::PIN_TYPES] {
            let is_worthwhile = match tried {
                Passes::PIN_TYPES => passes.pin_types,
                _ => tried == together || has_straightened,
            };
            if !is_worthwhile {
                continue;
            }
            match self.attempt(method, before, tried, goal) {
                Ok(better) => return Ok(better),
                Err(found) if obstacle == Obstacle::NoGain => obstacle = found,
                Err(_) => {}
            }
            has_straightened |= tried == Passes::JUMPS_AND_SLOTS && self.rewriter.has_straightened;
        }
        Err(obstacle)
    }

    fn attempt(
        &mut self,
        method: Method<'class>,
        before: &Version,
        passes: Passes,
        goal: &Goal,
    ) -> Result<Version, Obstacle> {
        let mark = self.rewriter.types.constants.mark();
        let outcome = self.charged(before, |this, limit, run_budget| {
            let safe = (passes, Coverage::Kept);
            let new = this.candidate(method, before, safe, goal, limit, run_budget)?;
            // Longer code has a price of its own, so pinning must gain a tenth.
            let gains = |was: u64, is| is < was - if passes.pin_types { was / 10 } else { 0 };
            // Once the method is no longer flagged, a second run would go by its cost alone.
            let is_cheaper =
                gains(before.report.cost(), new.report.cost()) && new.score <= before.score;
            if !gains(before.score, new.score) && !is_cheaper {
                return Err(if before.is_exact { Obstacle::NoGain } else { Obstacle::OutOfBudget });
            }
            let types = &mut this.rewriter.types;
            checker::check(method, &before.code, &new.code, types, limit, run_budget)?;
            Ok(new)
        });
        if outcome.is_err() {
            self.rewriter.types.constants.roll_back(mark);
        }
        outcome
    }

    fn candidate(
        &mut self,
        method: Method<'class>,
        before: &Version,
        how: (Passes, Coverage),
        goal: &Goal,
        limit: RunLimit,
        run_budget: &mut RunBudget,
    ) -> Result<Version, Obstacle> {
        let code = self.rewriter.rewrite(method, &before.code, how, limit, run_budget)?;
        let growth = code.len().saturating_sub(before.code.len());
        self.state.budget.spend(WORK_PER_BYTE * growth as u64);
        let report = self.replayer.measure(method, &code, &mut self.state);
        let new = self.version(method, code, report, goal);
        if !new.is_exact {
            return Err(Obstacle::OutOfBudget);
        }
        confirm(new.report.analyzer.is_ok() && new.report.writer.is_ok(), "ASM would refuse it")?;
        Ok(new)
    }
}
