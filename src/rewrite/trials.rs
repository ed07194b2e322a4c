//! The methods of one class that are being tried, each with its best rewrite so far.

use super::judge::{Interest, Judge, Review};
use super::obstacle::Obstacle;
use super::outcome::{MethodFix, Outcome};
use super::pass_manager::{Goal, Improved, PassManager, Version};
use super::passes::Passes;
use crate::asm::{AsmVersion, ClassState, MethodReport, Replayer};
use crate::classfile::{Class, Method};
use crate::code::ClassPatch;

/// What is tried, in this order, when a judge finds a rewrite harmful.
const FALLBACKS: &[Passes] =
    &[Passes::JUMPS_AND_SLOTS, Passes::REUSE_SLOTS, Passes::STRAIGHTEN, Passes::PIN_TYPES];

pub(super) struct Trials<'a, 'class> {
    manager: PassManager<'a, 'class>,
    trials: Vec<Trial<'class>>,
}

struct Trial<'class> {
    index: usize,
    method: Method<'class>,
    goal: Goal,
    original: Version,
    outcome: Result<Improved, Obstacle>,
    fallbacks: &'static [Passes],
    /// What is left to gain, if the method is flagged as it now stands.
    unmet: Option<Goal>,
}

impl<'a, 'class> Trials<'a, 'class> {
    pub fn run(
        class: &'class Class<'class>,
        replayer: &'a mut Replayer,
        min_cost: u64,
        mut interest: impl FnMut(usize, &Method<'_>) -> Interest,
    ) -> Self {
        let (mut state, asm) = (ClassState::new(class, replayer.options), replayer.options.asm);
        let (mut manager, mut trials) = (PassManager::new(class, replayer), Vec::new());
        for (index, method) in class.methods().enumerate() {
            let goal = match interest(index, &method) {
                Interest::None => continue,
                Interest::IfCostly => Goal::Cost,
                Interest::Flagged(releases) => Goal::Flags(unlike(asm, releases)),
                Interest::TooLong => Goal::Length,
            };
            let report = manager.replayer.measure(method, method.code_attribute(), &mut state);
            if goal == Goal::Cost && report.cost() < min_cost && report.is_exact() {
                continue;
            }
            let original = manager.version(method, method.code_attribute().to_vec(), report, &goal);
            let outcome = manager.search(method, &original, Passes::ALL, &goal);
            let (fallbacks, unmet) = (FALLBACKS, if_flagged(&goal));
            trials.push(Trial { index, method, goal, original, outcome, fallbacks, unmet });
        }
        Self { manager, trials }
    }

    pub fn flag_by_cost(&mut self) {
        for trial in &mut self.trials {
            let version = trial.outcome.as_ref().map_or(&trial.original, |done| &done.best);
            trial.unmet =
                (version.report.cost() >= MethodReport::WARNING_COST).then_some(Goal::Cost);
        }
    }

    /// `None` if no method has changed.
    pub fn patched_class(&mut self) -> Option<Vec<u8>> {
        let mut patch = None::<ClassPatch>;
        for Trial { method, outcome, .. } in &self.trials {
            if let Ok(Improved { best, .. }) = outcome {
                patch.get_or_insert_default().replace_code(*method, best.code.clone());
            }
        }
        let written = patch?.write(&mut self.manager.rewriter.types.constants);
        written.map_err(|error| self.refuse_all(&error.into())).ok()
    }

    fn refuse_all(&mut self, obstacle: &Obstacle) {
        for trial in self.trials.iter_mut().filter(|trial| trial.outcome.is_ok()) {
            trial.outcome = Err(obstacle.clone());
        }
    }

    /// Whether `judge` accepts `patched` whole. Each rewrite that it refuses is replaced.
    pub fn submit(&mut self, patched: &[u8], judge: &mut dyn Judge) -> bool {
        let rewritten: Vec<_> = self.trials.iter_mut().filter(|it| it.outcome.is_ok()).collect();
        let indices: Vec<_> = rewritten.iter().map(|trial| trial.index).collect();
        let reviews = Class::parse(patched).ok().map(|patched| judge.review(&patched, &indices));
        let Some(reviews) = reviews.filter(|reviews| reviews.len() == indices.len()) else {
            self.refuse_all(&Obstacle::Unreviewed);
            return false;
        };
        let mut is_accepted = true;
        for (trial, review) in rewritten.into_iter().zip(reviews) {
            trial.unmet = match review {
                Review::Clear => None,
                Review::StillFlagged => Some(trial.goal.clone()),
                Review::StillTooLong => Some(Goal::Length),
                Review::Worse(harm) => {
                    trial.fall_back(Obstacle::Harmful(harm), &mut self.manager);
                    is_accepted = false;
                    if_flagged(&trial.goal)
                }
            };
        }
        is_accepted
    }

    pub fn results(self) -> Vec<MethodFix> {
        let Self { mut manager, trials } = self;
        let result = |Trial { index, method, original, outcome, unmet, .. }| {
            let mut explain = |obstacle, version: &Version| match &unmet {
                Some(goal) => manager.cause(obstacle, method, version, goal),
                None => obstacle,
            };
            let (outcome, still_flagged) = match outcome {
                Ok(Improved { best, last }) => {
                    let cause = unmet.is_some().then(|| explain(last, &best));
                    (Outcome::Rewritten(Box::new(best.report)), cause)
                }
                Err(obstacle) => (Outcome::LeftAlone(explain(obstacle, &original)), None),
            };
            MethodFix { index, before: original.report, outcome, still_flagged }
        };
        trials.into_iter().map(result).collect()
    }
}

impl<'class> Trial<'class> {
    /// Takes the first fallback that gives other code than the refused rewrite.
    fn fall_back(&mut self, harm: Obstacle, manager: &mut PassManager<'_, 'class>) {
        let refused = std::mem::replace(&mut self.outcome, Err(harm.clone()));

        while let Some(&passes) = self.fallbacks.split_off_first() {
            if let Ok(Improved { best, .. }) =
                manager.search(self.method, &self.original, passes, &self.goal)
                && refused.as_ref().is_ok_and(|refused| refused.best.code != best.code)
            {
                self.outcome = Ok(Improved { best, last: harm });
                return;
            }
        }
    }
}

/// The goal, unless it is that of a method which nothing flags.
fn if_flagged(goal: &Goal) -> Option<Goal> {
    (*goal != Goal::Cost).then(|| goal.clone())
}

/// One of `releases` for each way of counting, other than that of `asm`.
fn unlike(asm: AsmVersion, releases: Vec<AsmVersion>) -> Vec<AsmVersion> {
    let mut kept = vec![asm];
    for release in releases {
        if !kept.iter().any(|known| known.counts_like(release)) {
            kept.push(release);
        }
    }
    kept.split_off(1)
}
