//! Runs the passes on a method, and keeps what is both cheaper and confirmed.

use super::same_paths::{self, Steps};
use super::slot_reuse::Allocation;
use super::straighten::straighten;
use super::{Obstacle, remainder, same_values};
use crate::asm::{ClassState, MethodReport, Refusal, Replayer};
use crate::classfile::write::{self, NewConstants, OldFrames};
use crate::classfile::{Body, Class, Method};
use crate::dataflow::{RunBudget, RunLimit};

/// Decoding, writing and comparing are paid for by the size of the `Code` attribute.
const WORK_PER_BYTE: u64 = 48;
/// Likewise for each local of each declared frame.
const WORK_PER_TYPE: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Passes {
    straighten: bool,
    reuse_slots: bool,
}

impl Passes {
    pub const BOTH: Self = Self { straighten: true, reuse_slots: true };
    pub const STRAIGHTEN: Self = Self { straighten: true, reuse_slots: false };
    pub const REUSE_SLOTS: Self = Self { straighten: false, reuse_slots: true };
}

pub(crate) struct Rewrite {
    /// The contents of the `Code` attribute.
    pub(super) code: Vec<u8>,
    pub report: MethodReport,
    /// If the method is still flagged, why.
    pub still_flagged: Option<String>,
}

/// What the rewrites of one class share.
pub(crate) struct PassManager<'a, 'class> {
    pub(super) replayer: &'a mut Replayer,
    state: ClassState<'class>,
    pub(super) constants: NewConstants<'class>,
}

impl<'a, 'class> PassManager<'a, 'class> {
    pub fn new(class: &'class Class<'class>, replayer: &'a mut Replayer) -> Self {
        Self {
            state: ClassState::new(class, replayer.options),
            constants: NewConstants::new(&class.pool),
            replayer,
        }
    }

    /// Applies `passes` for as long as they make the method cheaper, so a second run finds nothing.
    pub fn improve(
        &mut self,
        method: Method<'class>,
        before: &MethodReport,
        passes: Passes,
    ) -> Result<Rewrite, Obstacle> {
        match before.analyzer.as_ref().and(before.writer.as_ref()) {
            Err(Refusal::Subroutines) => return Err(Obstacle::Subroutines),
            Err(refusal) => return Err(Obstacle::Refused(refusal.clone())),
            Ok(_) if before.cost() == 0 && before.is_exact() => return Err(Obstacle::NoGain),
            Ok(_) => {}
        }
        let code = method.code_attribute();
        let mut best = self
            .round(method, code, before, passes)
            .map_err(|obstacle| self.with_cause(obstacle, method, code, before))?;
        // This ends, since each round lowers the cost and is paid for.
        let last = loop {
            match self.round(method, &best.code, &best.report, passes) {
                Ok(better) => best = better,
                Err(obstacle) => break obstacle,
            }
        };
        if best.report.cost() >= MethodReport::WARNING_COST {
            let cause = self.with_cause(last, method, &best.code, &best.report);
            best.still_flagged = Some(cause.to_string());
        }
        Ok(best)
    }

    /// Finds out why a flagged method gains nothing.
    fn with_cause(
        &mut self,
        obstacle: Obstacle,
        method: Method<'class>,
        code: &[u8],
        report: &MethodReport,
    ) -> Obstacle {
        if obstacle != Obstacle::NoGain || report.cost() < MethodReport::WARNING_COST {
            return obstacle;
        }
        let cause = self.charged(code, report, |_, limit, run_budget| {
            remainder::explain(method, code, limit, run_budget).ok_or(Obstacle::NoGain)
        });
        cause.map_or(obstacle, Obstacle::Stuck)
    }

    /// Does some work on `code` at the class's expense.
    fn charged<T>(
        &mut self,
        code: &[u8],
        report: &MethodReport,
        work: impl FnOnce(&mut Self, RunLimit, &mut RunBudget) -> Result<T, Obstacle>,
    ) -> Result<T, Obstacle> {
        if self.state.budget.is_spent() {
            return Err(Obstacle::OutOfBudget);
        }
        let limit = self.state.budget.run_limit(report.size.nodes);
        let mut run_budget = RunBudget::new(limit);
        let outcome = work(self, limit, &mut run_budget);
        let unmetered = WORK_PER_BYTE * code.len() as u64;
        self.state.budget.spend(run_budget.work_done() + unmetered);
        outcome
    }

    /// Tries the passes together and, if that fails, each alone. The first obstacle is the one given.
    fn round(
        &mut self,
        method: Method<'class>,
        code: &[u8],
        before: &MethodReport,
        passes: Passes,
    ) -> Result<Rewrite, Obstacle> {
        let mut outcome = self.attempt(method, code, before, passes);
        let worth_splitting =
            || Body::with_code(method, code).is_ok_and(|body| straighten(&body, &[]).is_some());
        if passes == Passes::BOTH
            && outcome.is_err()
            && !self.state.budget.is_spent()
            && worth_splitting()
        {
            for single in [Passes::REUSE_SLOTS, Passes::STRAIGHTEN] {
                outcome = outcome
                    .or_else(|first| self.attempt(method, code, before, single).map_err(|_| first));
            }
        }
        outcome
    }

    fn attempt(
        &mut self,
        method: Method<'class>,
        code: &[u8],
        before: &MethodReport,
        passes: Passes,
    ) -> Result<Rewrite, Obstacle> {
        let mark = self.constants.mark();
        let outcome = self.charged(code, before, |this, limit, run_budget| {
            let new_code = this.rewrite(method, code, passes, limit, run_budget)?;
            let growth = new_code.len().saturating_sub(code.len());
            this.state.budget.spend(WORK_PER_BYTE * growth as u64);
            let report = this.replayer.measure(method, &new_code, &mut this.state);
            if !report.is_exact() {
                return Err(Obstacle::OutOfBudget);
            }
            same_paths::confirm(
                report.analyzer.is_ok() && report.writer.is_ok(),
                "ASM would refuse it",
            )?;
            if report.cost() >= before.cost() {
                return Err(Obstacle::NoGain);
            }
            check(method, code, &new_code, limit, run_budget)?;
            Ok(Rewrite { code: new_code, report, still_flagged: None })
        });
        if outcome.is_err() {
            self.constants.roll_back(mark);
        }
        outcome
    }

    fn rewrite(
        &mut self,
        method: Method<'class>,
        code: &[u8],
        passes: Passes,
        limit: RunLimit,
        run_budget: &mut RunBudget,
    ) -> Result<Vec<u8>, Obstacle> {
        let mut body = Body::with_code(method, code)?;
        if body.uses_subroutines {
            return Err(Obstacle::Subroutines);
        }
        let frames = OldFrames::of(method, &body)?;
        let frame_work = WORK_PER_TYPE * frames.types;
        let mut rewritten = None;
        if passes.straighten {
            run_budget.spend(frame_work)?;
            if let Some(edit) = straighten(&body, &frames.narrowing_gotos()?) {
                let code = write::code_attribute(method, &body, &edit, None, &mut self.constants)?;
                body.decode_attribute(method, &code)?;
                rewritten = Some(code);
            }
        }
        if passes.reuse_slots {
            let allocation = Allocation::of(method, &body, limit, run_budget)?;
            if let Some(edit) = allocation.edit(&body) {
                run_budget.spend(frame_work)?;
                rewritten = Some(write::code_attribute(
                    method,
                    &body,
                    &edit,
                    Some(&allocation),
                    &mut self.constants,
                )?);
            }
        }
        rewritten.ok_or(Obstacle::NoGain)
    }
}

/// Confirms that two versions of a method's `Code` attribute do the same.
pub(super) fn check(
    method: Method<'_>,
    old: &[u8],
    new: &[u8],
    limit: RunLimit,
    run_budget: &mut RunBudget,
) -> Result<(), Obstacle> {
    let (old, new) = (Body::with_code(method, old)?, Body::with_code(method, new)?);
    let (old, new) = (Steps::of(&old), Steps::of(&new));
    same_paths::check(&old, &new)?;
    same_values::check(&old, &new, method.pool(), limit, run_budget)
}
