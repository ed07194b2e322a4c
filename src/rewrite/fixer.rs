//! Runs the passes on a class's costly methods, and keeps what is both cheaper and confirmed.

use super::same_paths::{self, Steps};
use super::slot_reuse::Allocation;
use super::straighten::straighten;
use super::{Obstacle, same_values};
use crate::asm::{ClassState, MethodReport, Options, Refusal, Replayer};
use crate::classfile::write::{self, NewConstants};
use crate::classfile::{Body, Class, Error, Method};
use crate::dataflow::{Allowance, Meter};

/// Each round must lower the cost. Real methods stop gaining after two or three.
const MAX_ROUNDS: usize = 16;

/// Rewrites the flagged methods of one class file, with the default [`FixOptions`].
///
/// ```
/// let bytes = std::fs::read("classfiles/java/demo/GuardChain.class")?;
/// let fixed = jvmframes::fix(&bytes)?.bytes.expect("`run` is flagged");
/// assert!(jvmframes::analyze(&fixed)?.methods.iter().all(|method| method.cost() < 100_000));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`Class::parse`]. A method that cannot be rewritten is not an error: see [`Outcome`].
pub fn fix(bytes: &[u8]) -> Result<Fixed, Error> {
    Ok(Fixer::new(FixOptions::default()).fix(&Class::parse(bytes)?))
}

/// Settings of a [`Fixer`]. Start from [`FixOptions::default`] and assign the fields you need.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct FixOptions {
    /// The replay that judges what is cheaper. Its budget also bounds the passes.
    pub replay: Options,
    /// Methods that cost less are not tried. [`MethodReport::WARNING_COST`] by default.
    pub min_cost: u64,
}

impl Default for FixOptions {
    fn default() -> Self {
        Self {
            replay: Options::default(),
            min_cost: MethodReport::WARNING_COST,
        }
    }
}

/// What became of a class.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fixed {
    /// The new class file, or `None` if no method changed.
    pub bytes: Option<Vec<u8>>,
    /// The methods that were tried.
    pub methods: Vec<MethodFix>,
}

/// What became of a method.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MethodFix {
    /// The method as it was.
    pub before: MethodReport,
    /// Whether it changed.
    pub outcome: Outcome,
}

/// The result of trying to rewrite a method.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It was rewritten, and now measures as given.
    Rewritten(Box<MethodReport>),
    /// It stays byte for byte, for the reason given.
    LeftAlone(String),
}

/// Rewrites classes. It keeps its buffers, so use one for many classes, and one on each thread.
#[derive(Debug)]
pub struct Fixer {
    replayer: Replayer,
    min_cost: u64,
}

impl Fixer {
    /// A fixer with the given settings.
    pub fn new(options: FixOptions) -> Self {
        Self {
            replayer: Replayer::new(Options {
                predict_limits: false,
                ..options.replay
            }),
            min_cost: options.min_cost,
        }
    }

    /// Tries each method that costs enough, or whose cost a budget left unknown.
    pub fn fix(&mut self, class: &Class<'_>) -> Fixed {
        self.fix_where(class, |_| true)
    }

    /// As [`Fixer::fix`], among the methods that `wanted` accepts.
    pub fn fix_where(
        &mut self,
        class: &Class<'_>,
        mut wanted: impl FnMut(&Method<'_>) -> bool,
    ) -> Fixed {
        let mut state = ClassState::new(class, self.replayer.options);
        let mut workshop = Workshop::new(class, &mut self.replayer);
        let (mut methods, mut replacements) = (Vec::new(), Vec::new());
        for method in class.methods().filter(|method| wanted(method)) {
            let before = workshop
                .replayer
                .measure(method, method.code_attribute(), &mut state);
            if before.cost() < self.min_cost && before.is_exact() {
                continue;
            }
            let outcome = match workshop.improve(method, &before, Passes::BOTH) {
                Ok(Rewrite { code, report }) => {
                    replacements.push((method.entry.code.clone(), code));
                    Outcome::Rewritten(Box::new(report))
                }
                Err(obstacle) => Outcome::LeftAlone(obstacle.to_string()),
            };
            methods.push(MethodFix { before, outcome });
        }
        let bytes = (!replacements.is_empty())
            .then(|| write::patch_class(class, &workshop.constants, &replacements));
        Fixed { bytes, methods }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Passes {
    straighten: bool,
    reuse_slots: bool,
}

impl Passes {
    pub const BOTH: Self = Self {
        straighten: true,
        reuse_slots: true,
    };
    pub const STRAIGHTEN: Self = Self {
        straighten: true,
        reuse_slots: false,
    };
    pub const REUSE_SLOTS: Self = Self {
        straighten: false,
        reuse_slots: true,
    };
}

pub(crate) struct Rewrite {
    /// The contents of the `Code` attribute.
    code: Vec<u8>,
    pub report: MethodReport,
}

/// What the rewrites of one class share.
pub(crate) struct Workshop<'a, 'class> {
    replayer: &'a mut Replayer,
    state: ClassState<'class>,
    constants: NewConstants<'class>,
}

impl<'a, 'class> Workshop<'a, 'class> {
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
            Err(refusal) => return Err(Obstacle::NoGain(refusal.to_string())),
            Ok(_) => {}
        }
        let mut best = self.round(method, method.code_attribute(), before, passes)?;
        for _ in 1..MAX_ROUNDS {
            match self.round(method, &best.code, &best.report, passes) {
                Ok(better) => best = better,
                Err(_) => break,
            }
        }
        Ok(best)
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
        for single in [Passes::REUSE_SLOTS, Passes::STRAIGHTEN] {
            if passes == Passes::BOTH {
                outcome = outcome.or_else(|first| {
                    self.attempt(method, code, before, single)
                        .map_err(|_| first)
                });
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
        if self.state.purse.is_empty() {
            return Err(Obstacle::OutOfBudget);
        }
        let allowance = self.state.purse.allowance(before.size.nodes);
        let mut meter = Meter::new(allowance);
        let mark = self.constants.mark();
        let outcome = self
            .rewrite(method, code, passes, allowance, &mut meter)
            .and_then(|new_code| {
                let report = self.replayer.measure(method, &new_code, &mut self.state);
                if !report.is_exact() {
                    return Err(Obstacle::OutOfBudget);
                }
                same_paths::confirm(
                    report.analyzer.is_ok() && report.writer.is_ok(),
                    "ASM would refuse it",
                )?;
                if report.cost() >= before.cost() {
                    return Err(Obstacle::NoGain("no rewrite makes it cheaper".to_owned()));
                }
                check(method, code, &new_code, allowance, &mut meter)?;
                Ok(Rewrite {
                    code: new_code,
                    report,
                })
            });
        // Decoding and writing are not metered step by step.
        self.state
            .purse
            .pay(meter.work_done() + 16 * code.len() as u64);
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
        allowance: Allowance,
        meter: &mut Meter,
    ) -> Result<Vec<u8>, Obstacle> {
        let mut body = Body::with_code(method, code)?;
        if body.uses_subroutines {
            return Err(Obstacle::Subroutines);
        }
        let frame_work = body.transfers.len() * usize::from(body.max_locals);
        let mut rewritten = None;
        if let Some(edit) = passes.straighten.then(|| straighten(&body)).flatten() {
            meter.spend(frame_work)?;
            let code = write::code_attribute(method, &body, &edit, None, &mut self.constants)?;
            body.decode_attribute(method, &code)?;
            rewritten = Some(code);
        }
        if passes.reuse_slots {
            let allocation = Allocation::of(method, &body, allowance, meter)?;
            if let Some(edit) = allocation.edit(&body) {
                meter.spend(frame_work)?;
                rewritten = Some(write::code_attribute(
                    method,
                    &body,
                    &edit,
                    Some(&allocation),
                    &mut self.constants,
                )?);
            }
        }
        rewritten.ok_or_else(|| Obstacle::NoGain(nothing_to_do(&body)))
    }
}

fn nothing_to_do(body: &Body) -> String {
    format!(
        "no jump to straighten, and all {} slots are live or in a debug range at once",
        body.max_locals
    )
}

/// Confirms that two versions of a method's `Code` attribute do the same.
pub(super) fn check(
    method: Method<'_>,
    old: &[u8],
    new: &[u8],
    allowance: Allowance,
    meter: &mut Meter,
) -> Result<(), Obstacle> {
    let (old, new) = (Body::with_code(method, old)?, Body::with_code(method, new)?);
    let (old, new) = (Steps::of(&old), Steps::of(&new));
    same_paths::check(&old, &new)?;
    same_values::check(&old, &new, method.pool(), allowance, meter)
}
