//! The last step of `fix`: chooses how far to split each method, by what `check` says of the result.

use std::collections::BTreeMap;

use serde::Serialize;

use super::review::Reviewer;
use crate::text::obstacles;
use jvmframes::diagnose::Cause;
use jvmframes::edit::{self, AssemblyError};
use jvmframes::split::{self, SplitClass, split_class};
use jvmframes::{Class, MethodReport, Options, Replayer};

/// The longest method that HotSpot compiles, and so the first limit to try.
const JIT_LIMIT: u32 = 8000;
/// Shorter parts than this would mostly be calls.
const MIN_LIMIT: u32 = 200;
/// Each part takes constants. If the pool has no room for them, these limits need fewer parts.
const WIDER_LIMITS: [u32; 2] = [32_000, 52_000];

/// Which methods are split.
#[derive(Debug, Clone, Copy, Default)]
pub struct Splitting {
    /// Whether to split those that are still flagged. If not, it is only tried, for the report.
    pub is_wanted: bool,
    /// Every longer method is split.
    pub above: Option<u32>,
}

/// `docs/fix.md` describes the fields.
#[derive(Debug, Clone, Serialize)]
pub struct Parts {
    pub names: Vec<String>,
    /// The bytes of the longest, or of the method itself if that is longer.
    pub longest: u32,
    pub cost: u64,
}

/// What became of one method.
pub struct Outcome {
    /// What is left of the method, and its parts, if it was split.
    pub split: Option<(MethodReport, Parts)>,
    /// Why it was not split, or is still over its limit or flagged.
    pub reason: Option<String>,
    /// Whether the split takes a finding away.
    pub helps: bool,
}

/// How one method is tried.
struct Goal {
    limit: u32,
    /// The limit that the user has set, if the method is over it.
    required: Option<u32>,
    flags: usize,
    has_widened: bool,
}

impl Splitting {
    /// Whether the class may have anything to split.
    pub fn applies(&self, class: &Class<'_>, reviewer: &Reviewer<'_, '_>) -> bool {
        let is_long = |length| self.above.is_some_and(|above| length > above);
        let mut methods = class.methods().enumerate();
        methods.any(|(index, method)| {
            is_long(method.code_length()) || reviewer.flags(index).next().is_some()
        })
    }

    /// Gives the new class, if there is one. The reviewer is left with the findings of that class, or else of `class`.
    pub fn run(
        &self,
        class: &Class<'_>,
        reviewer: &mut Reviewer<'_, '_>,
        options: Options,
    ) -> (Option<Vec<u8>>, BTreeMap<usize, Outcome>) {
        reviewer.look_at(class, BTreeMap::new());
        let (mut goals, mut outcomes) = (self.goals(class, reviewer), BTreeMap::new());
        // This ends, since each turn but the last drops a goal, or moves its limit on towards an end.
        while !goals.is_empty() {
            let limits = goals.iter().map(|(&index, goal)| (index, goal.limit)).collect();
            let SplitClass { bytes, methods, .. } = split_class(class, &limits, options.budget);
            let new = bytes.as_deref().and_then(|bytes| Class::parse(bytes).ok());
            let parts = methods
                .iter()
                .filter_map(|(&index, it)| Some((index, it.as_ref().ok()?.parts.clone())));
            reviewer.look_at(new.as_ref().unwrap_or(class), parts.collect());
            let mut is_final = true;
            for (index, result) in &methods {
                let Some(goal) = goals.get_mut(index) else { continue };
                match goal.judge(*index, result, reviewer) {
                    Next::Keep { reason, helps } => {
                        outcomes.insert(*index, Outcome { split: None, reason, helps });
                    }
                    Next::Retry => is_final = false,
                    Next::Drop { reason, is_in_class } => {
                        outcomes.insert(*index, Outcome { split: None, reason, helps: false });
                        goals.remove(index);
                        is_final &= !is_in_class;
                    }
                }
            }
            if is_final {
                if let Some(new) = new.as_ref().filter(|_| self.is_wanted) {
                    measure(new, &methods, options, &mut outcomes);
                    return (bytes.clone(), outcomes);
                }
                break;
            }
        }
        reviewer.look_at(class, BTreeMap::new());
        (None, outcomes)
    }

    fn goals(&self, class: &Class<'_>, reviewer: &Reviewer<'_, '_>) -> BTreeMap<usize, Goal> {
        let goals = class.methods().enumerate().filter_map(|(index, method)| {
            let length = method.code_length();
            let required = self.above.filter(|&above| length > above && reviewer.takes(&method));
            let flags = flags_of_code(reviewer, index);
            let for_flags =
                (flags > 0).then_some(if length > JIT_LIMIT { JIT_LIMIT } else { length / 2 });
            let limit = required.into_iter().chain(for_flags).min()?;
            Some((index, Goal { limit, required, flags, has_widened: false }))
        });
        goals.collect()
    }
}

/// How many of the method's flags a split could take away. It only adds to a class, so it cannot help
/// with a finding about the whole class.
fn flags_of_code(reviewer: &Reviewer<'_, '_>, method: usize) -> usize {
    reviewer.remaining(method).filter(|it| it.cause() != Cause::Other).count()
}

enum Next {
    Keep {
        reason: Option<String>,
        helps: bool,
    },
    Retry,
    /// If the method's split is in the class that was tried, that class must be made again.
    Drop {
        reason: Option<String>,
        is_in_class: bool,
    },
}

impl Goal {
    fn judge(
        &mut self,
        index: usize,
        result: &Result<split::SplitMethod, split::Error>,
        reviewer: &Reviewer<'_, '_>,
    ) -> Next {
        let split = match result {
            Ok(split) => split,
            Err(split::Error::Edit(edit::Error::Assembly(AssemblyError::PoolFull)))
                if self.widen() =>
            {
                return Next::Retry;
            }
            Err(error) => {
                return Next::Drop {
                    reason: Some(obstacles::split_error(error)),
                    is_in_class: false,
                };
            }
        };
        let (remainder, is_in_class) =
            (split.remainder.as_ref().map(obstacles::remainder), !split.parts.is_empty());
        if !is_in_class {
            return Next::Drop { reason: remainder, is_in_class };
        }
        if let Some(harm) = reviewer.harm(index) {
            // A tool's own constants may be what no longer fits.
            if harm.method.is_none() && self.widen() {
                return Next::Retry;
            }
            return Next::Drop {
                reason: Some(format!("a split was refused, because after it {}", harm.message)),
                is_in_class,
            };
        }
        let flags = flags_of_code(reviewer, index);
        if flags > 0 && remainder.is_none() && !self.has_widened && self.limit / 2 >= MIN_LIMIT {
            self.limit /= 2;
            return Next::Retry;
        }
        let is_short = |required| self.limit <= required && remainder.is_none();
        let reason = match self.required {
            Some(required) if self.limit > required => Some(AssemblyError::PoolFull.to_string()),
            _ if flags > 0 => remainder.or_else(|| Some("shorter parts do not help".to_owned())),
            Some(required) if !is_short(required) => remainder,
            _ => None,
        };
        match flags < self.flags {
            false if self.required.is_none() => Next::Drop { reason, is_in_class },
            helps => Next::Keep { reason, helps },
        }
    }

    fn widen(&mut self) -> bool {
        let wider = WIDER_LIMITS.into_iter().find(|&wider| wider > self.limit && self.flags > 0);
        self.has_widened = true;
        wider.map(|wider| self.limit = wider).is_some()
    }
}

/// Fills in what the split methods are now.
fn measure(
    class: &Class<'_>,
    methods: &BTreeMap<usize, Result<split::SplitMethod, split::Error>>,
    options: Options,
    outcomes: &mut BTreeMap<usize, Outcome>,
) {
    let split =
        || methods.iter().filter_map(|(&index, it)| Some((index, it.as_ref().ok()?.parts.clone())));
    let split: BTreeMap<_, _> = split().filter(|it| !it.1.is_empty()).collect();
    let first_part = split.values().map(|parts| parts.start).min().unwrap_or(usize::MAX);
    let is_new = |index: &usize| *index >= first_part || split.contains_key(index);
    let mut indices = 0..;
    let measured = Replayer::new(options)
        .analyze_where(class, |_| indices.next().is_some_and(|it| is_new(&it)));
    let reports: BTreeMap<_, _> = (0..).filter(is_new).zip(measured.methods).collect();
    for (index, parts) in &split {
        let (Some(outcome), Some(report)) = (outcomes.get_mut(index), reports.get(index)) else {
            continue;
        };
        let parts = || reports.range(parts.clone()).map(|it| it.1);
        let parts = Parts {
            names: parts().map(|part| part.name.clone()).collect(),
            longest: parts().fold(report.size.bytes, |longest, part| longest.max(part.size.bytes)),
            cost: parts().fold(0, |sum, part| part.cost().saturating_add(sum)),
        };
        outcome.split = Some((report.clone(), parts));
    }
}
