//! Runs `fix` on the class of one method without writing anything, to learn what it will do.

use serde::Serialize;

use super::class_repair::{self, ClassRepair, Repair};
use super::{Batch, RecordedFinding, Scope, Selected, Splitting};
use crate::policy::PolicyChecker;
use jvmframes::Class;
use jvmframes::archive::{self, Destination, Level, Observer, Origin, Problem, ProblemKind};
use jvmframes::check::{Limit, Screening};

/// What one `fix` command does to the method. `docs/explain.md` describes the fields.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Rehearsal {
    pub flags: Vec<String>,
    pub cost: Option<u64>,
    pub bytes: Option<u32>,
    pub parts: usize,
    pub gone: Vec<RecordedFinding>,
    pub reason: Option<String>,
}

/// The commands that bear on a method.
#[derive(Debug, Default)]
pub struct Rehearsals {
    /// `None` if it would not try the method.
    pub plain: Option<Rehearsal>,
    /// `--split`, if the method stays flagged without.
    pub split: Option<Rehearsal>,
    /// `--split-above` with this limit, if the method is too long for HotSpot to compile.
    pub split_above: Option<(u32, Rehearsal)>,
}

impl Rehearsals {
    pub fn iter(&self) -> impl Iterator<Item = &Rehearsal> {
        self.plain.iter().chain(&self.split).chain(self.split_above.iter().map(|it| &it.1))
    }
}

impl Rehearsal {
    fn new(flags: Vec<String>, repair: Repair) -> Self {
        let cost = repair.cost_after();
        let Repair { after, reason, parts, gone, gone_notes, .. } = repair;
        let bytes = parts.as_ref().map(|it| it.longest).or(after.map(|it| it.size.bytes));
        // A compiler starts from the source, so it will meet the method as it was.
        let gone = gone.into_iter().chain(gone_notes).filter(|it| !it.is_a_compilers());
        let gone = gone.filter(|_| cost.is_some()).collect();
        Self { flags, cost, bytes, parts: parts.map_or(0, |it| it.names.len()), gone, reason }
    }
}

impl Selected {
    /// With a `min_cost`, `fix` is told to try the method although nothing flags it.
    pub(super) fn rehearse(&self, batch: &Batch, min_cost: Option<u64>) -> Rehearsals {
        let policy = &batch.policy;
        let limit = policy.settings.limit(Limit::JIT_SIZE).clamp(32, 65_535) as u32;
        let is_long = self.record.size.bytes > limit;
        let is_needed = is_long || min_cost.is_some() || !self.findings.is_empty();
        let Some(class) = Class::parse(&self.bytes).ok().filter(|_| is_needed) else {
            return Rehearsals::default();
        };
        let scope = min_cost.map_or(Scope::Flagged, Scope::From);
        let mut checker = PolicyChecker::new(policy, Screening::SkipCleared);
        let mut fixer = class_repair::fixer(policy, scope);
        let mut passes = ClassRepair::new(&class, scope, &mut fixer, &mut checker);

        let mut refusal = None;
        let mut run = |own_flags: &[&str], splitting| {
            let repaired = passes.finish(&self.origin, splitting).ok()?;
            let is_it = |Repair { before, .. }: &Repair| {
                before.method == self.record.method && before.descriptor == self.record.descriptor
            };
            let repair = repaired.repairs.into_iter().find(is_it)?;
            let can_split = !repair.remaining.is_empty() && !repair.is_about_class();
            let scope = min_cost.iter().flat_map(|it| ["--min-cost".to_owned(), it.to_string()]);
            let flags = scope.chain(own_flags.iter().map(|&flag| flag.to_owned())).collect();
            let done = Rehearsal::new(flags, repair);
            let new = repaired.bytes.filter(|_| done.cost.is_some());
            match new
                .and_then(|new| refusal.get_or_insert_with(|| self.refusal(batch, &new)).clone())
            {
                None => Some((done, can_split)),
                reason => {
                    Some((Rehearsal { flags: done.flags, reason, ..Rehearsal::default() }, false))
                }
            }
        };
        let (plain, can_split) = run(&[], Splitting::default()).unzip();
        let wanted = |above| Splitting { is_wanted: true, above };
        let split = (can_split == Some(true)).then(|| run(&["--split"], wanted(None)));
        let split_above =
            is_long.then(|| run(&["--split-above", &limit.to_string()], wanted(Some(limit))));
        Rehearsals {
            plain,
            split: split.flatten().map(|it| it.0),
            split_above: split_above.flatten().map(|it| (limit, it.0)),
        }
    }

    /// Why `fix` would not write the class as `new`: its jar may be signed, for one.
    fn refusal(&self, batch: &Batch, new: &[u8]) -> Option<String> {
        struct Refusal(Option<String>);
        impl Observer for Refusal {
            fn problem(&mut self, _: Level, problem: &Problem) {
                if problem.kind() == ProblemKind::NotWritten {
                    self.0.get_or_insert_with(|| problem.to_string());
                }
            }
        }
        let (mut inputs, file) = (batch.inputs.clone(), self.origin.file());
        let origin = self.origin.to_string();
        // Other archives have no say in this one.
        if origin != archive::path_text(&file) {
            inputs.arguments = vec![file];
        }
        let work = |(): &mut (), other: &Origin, bytes: &[u8]| {
            Ok(((bytes == self.bytes && other.to_string() == origin).then(|| new.to_vec()), ()))
        };
        let mut refusal = Refusal(None);
        archive::rewrite(&inputs, &Destination::DryRun(None), &mut refusal, || (), work, drop);
        refusal.0
    }
}
