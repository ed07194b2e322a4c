//! One run of `check`: the batch, the baseline and the totals.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use jvmframes::archive::{self, path_text};
use jvmframes::check::{Finding, Level, Rule};
use jvmframes::diagnose::Diagnoser;
use serde::Serialize;

use super::{AnalyzedClass, Batch, Summary};
use crate::console::Console;
use crate::policy::pairing::unnumbered;
use crate::policy::{
    Baseline, BaselineState, Entry, Identity, Ignore, LocatedFinding, Policy, SourceRoots,
};

/// What to check, and what to do with the baseline.
#[derive(Debug)]
pub struct Check {
    pub batch: Batch,
    /// Further paths, whose classes only the named agents meet.
    pub dependencies: Vec<PathBuf>,
    /// Whether to accept every finding and write it to the baseline.
    pub update_baseline: bool,
    /// Whether the baseline need not exist, and is only made once there is something to accept.
    pub is_baseline_optional: bool,
    /// Another baseline, whose entries count as those of the policy's.
    pub merged_baseline: Option<PathBuf>,
}

/// The result of a check.
#[derive(Debug)]
pub struct Checked<'a> {
    pub policy: &'a Policy,
    /// The most severe first, the known ones included.
    pub findings: Vec<LocatedFinding>,
    pub baseline: Option<BaselineUse<'a>>,
    pub unused_ignores: Vec<&'a Ignore>,
    pub totals: CheckTotals,
}

/// What became of the baseline.
#[derive(Debug)]
pub struct BaselineUse<'a> {
    pub path: &'a Path,
    /// The entries that match no finding. An update has removed them.
    pub stale: Vec<Entry>,
    /// How many entries this run did not look for. An update has kept them.
    pub not_checked: u64,
    pub updated: bool,
}

/// `docs/check.md` describes the fields. Known findings count only as `known`.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct CheckTotals {
    pub classes: u64,
    pub methods: u64,
    pub errors: u64,
    pub warnings: u64,
    pub notes: u64,
    pub known: u64,
    pub failing: u64,
    pub inexact: u64,
    pub unreadable: u64,
    pub complete: bool,
}

impl Checked<'_> {
    /// The findings that the baseline does not let pass.
    pub fn reported(&self) -> impl Iterator<Item = &LocatedFinding> {
        self.findings.iter().filter(|finding| !finding.is_known())
    }
}

/// What the pass over the input has found.
#[derive(Default)]
struct Scan {
    findings: Vec<LocatedFinding>,
    /// All methods of the classes that the baseline names.
    present: HashSet<Identity>,
    /// For each of those classes, by its unnumbered name, whether a compiler of the build made it.
    is_compiled: HashMap<String, bool>,
    /// Whether those compilers made every class.
    are_all_compiled: bool,
    summary: Summary,
    /// False if a problem with the input fails the run.
    complete: bool,
}

impl Scan {
    fn has_read_all(&self) -> bool {
        self.complete && self.summary.unreadable == 0 && self.summary.classes > 0
    }
}

impl Check {
    /// Problems with the input go to the console, and the rest is still checked.
    pub fn run(&self, console: &mut Console) -> Result<Checked<'_>, String> {
        let policy = &self.batch.policy;
        let (path, may_be_missing) =
            (&policy.baseline, self.update_baseline || self.is_baseline_optional);
        let stored = path.as_ref().map_or(Ok(None), |it| Baseline::read(it, may_be_missing))?;
        let other =
            self.merged_baseline.as_ref().map_or(Ok(None), |it| Baseline::read(it, true))?;
        let old = stored.clone().into_iter().chain(other).reduce(Baseline::merged);

        let mut scan = self.scan(old.as_ref(), console);
        let is_needed = old.is_some()
            || !self.is_baseline_optional
            || self.update_baseline && !scan.findings.is_empty();
        let path = path.as_deref().filter(|_| is_needed);
        let baseline = path.map(|it| self.use_baseline(it, old, stored, &mut scan, console));
        let baseline = baseline.transpose()?;
        find_files(&policy.source_roots, &mut scan.findings, console);
        let settings = policy.settings_for(scan.are_all_compiled);
        // Where the input may be empty, it is one module of several that share the configuration.
        let is_all = scan.has_read_all() && !self.batch.inputs.allow_empty;
        let unused = policy.ignores.iter().filter(|it| is_all && it.is_unused(&settings));
        let (unused_ignores, totals) = (
            unused.collect(),
            CheckTotals::of(&scan.findings, &scan.summary, policy, scan.complete),
        );
        Ok(Checked { policy, findings: scan.findings, baseline, unused_ignores, totals })
    }

    fn scan(&self, baseline: Option<&Baseline>, console: &mut Console) -> Scan {
        let policy = &self.batch.policy;
        let entries = baseline.iter().flat_map(|baseline| &baseline.entries);
        let known_classes: HashSet<_> = entries.map(|it| unnumbered(&it.identity.class)).collect();
        let work = |analyzed: AnalyzedClass<'_>| {
            let (mut present, class, name) = (Vec::new(), analyzed.class, analyzed.class.name());
            if !known_classes.is_empty() && known_classes.contains(&unnumbered(&name)) {
                let identify = Identity::maker(analyzed.origin, &name);
                let taken =
                    class.declared_methods().filter(|it| policy.filter.takes(&name, &it.name));
                present.extend(taken.map(|it| identify(&it.name, &it.descriptor)));
                present.push(identify("", ""));
            }
            (locate_findings(analyzed, policy), present, policy.is_compiled(class))
        };
        let mut scan = Scan { are_all_compiled: true, ..Scan::default() };
        let mut sink = |(findings, present, is_compiled): (_, Vec<Identity>, bool)| {
            let class = present.first().map(|it| unnumbered(&it.class).into_owned());
            scan.is_compiled.extend(class.map(|class| (class, is_compiled)));
            scan.are_all_compiled &= is_compiled;
            scan.findings.extend::<Vec<_>>(findings);
            scan.present.extend(present);
        };
        let mut summary = self.batch.run(console, |_| false, work, &mut sink);
        if let Some(batch) = self.batch_of_dependencies() {
            let work = |analyzed: AnalyzedClass<'_>| {
                let (findings, present, _) = work(analyzed);
                (findings, present, false)
            };
            summary.add(&batch.run(console, |_| false, work, sink));
        }
        scan.findings.sort_by(|a, b| (a.rank(), &a.identity).cmp(&(b.rank(), &b.identity)));
        Scan { summary, complete: !console.has_failed(), ..scan }
    }

    /// A class path may hold anything, and the user cannot mend it, so no file there fails the run.
    fn batch_of_dependencies(&self) -> Option<Batch> {
        let policy =
            self.batch.policy.for_dependencies().filter(|_| !self.dependencies.is_empty())?;
        let mut inputs = self.batch.inputs.clone();
        inputs.arguments.clone_from(&self.dependencies);
        (inputs.skip_unreadable, inputs.allow_empty) = (true, true);
        Some(Batch { inputs, policy, screening: self.batch.screening, is_part: true })
    }

    /// `old` is what the findings are compared with, and `stored` is what the file itself holds.
    fn use_baseline<'a>(
        &self,
        path: &'a Path,
        old: Option<Baseline>,
        stored: Option<Baseline>,
        scan: &mut Scan,
        console: &mut Console,
    ) -> Result<BaselineUse<'a>, String> {
        let policy = &self.batch.policy;
        let (asm, name) = (policy.settings.options.asm, path_text(path));
        let unmatched =
            old.iter().flat_map(|it| it.compare(&mut scan.findings, &scan.present, policy));
        let unmatched: Vec<_> = unmatched.collect();
        // An entry that this run did not look for is neither stale nor dropped.
        let settings = [false, true].map(|is_compiled| policy.settings_for(is_compiled));
        let (stale, mut entries): (Vec<_>, Vec<_>) = unmatched.into_iter().partition(|entry| {
            let Identity { class, method, .. } = &entry.identity;
            let applied = match scan.is_compiled.get(&*unnumbered(class)) {
                Some(&is_compiled) => std::slice::from_ref(&settings[usize::from(is_compiled)]),
                None => &settings,
            };
            applied.iter().any(|settings| entry.is_checked_by(settings))
                && policy.filter.takes(class, method)
                && (scan.has_read_all() || scan.present.contains(&entry.identity))
        });
        let not_checked = entries.len() as u64;
        let updated = self.update_baseline && scan.complete;
        if updated {
            entries.extend(scan.findings.iter().map(Entry::from));
            let new = Baseline::new(asm, entries, old.as_ref());
            // An untouched file keeps its line ends, and triggers no build tool.
            if stored.as_ref() != Some(&new) {
                new.write(path)?;
            }
            for finding in &mut scan.findings {
                finding.state = Some(BaselineState::Known);
                finding.baseline_value = Some(finding.value);
            }
        } else if self.update_baseline {
            let text = format!("{name}: not written: some input could not be read");
            console.message(archive::Level::Error, text);
        } else if let Some(Baseline { asm: made_for, .. }) = old
            && policy.replay_decides()
            && !made_for.parse().is_ok_and(|made_for| asm.counts_like(made_for))
        {
            let text = format!(
                "{name}: made for ASM {made_for}, which counts differently from {asm}; \
                 use --asm {made_for}, or --update-baseline"
            );
            console.message(archive::Level::Warning, text);
        }
        Ok(BaselineUse { path, stale, not_checked, updated })
    }
}

impl CheckTotals {
    pub(super) fn of(
        findings: &[LocatedFinding],
        summary: &Summary,
        policy: &Policy,
        complete: bool,
    ) -> Self {
        let levels = findings.iter().filter(|it| !it.is_known()).map(|it| it.level);
        let count = |level| levels.clone().filter(|&it| it == level).count() as u64;
        let &Summary { classes, methods, inexact, unreadable, .. } = summary;
        Self {
            classes,
            methods,
            errors: count(Level::Error),
            warnings: count(Level::Warning),
            notes: count(Level::Note),
            known: (findings.len() - levels.clone().count()) as u64,
            failing: levels.filter(|&it| policy.fail_on.covers(it)).count() as u64,
            inexact,
            unreadable,
            complete,
        }
    }
}

fn locate_findings(analyzed: AnalyzedClass<'_>, policy: &Policy) -> Vec<LocatedFinding> {
    let AnalyzedClass { origin, class, methods, declarations, .. } = analyzed;
    if methods.is_empty() && declarations.is_empty() {
        return Vec::new();
    }
    let (mut located, identify) = (Vec::new(), Identity::maker(origin, &class.name()));
    let locate = |finding: Finding, shape, cost| LocatedFinding {
        identity: match &finding.method {
            Some(method) => identify(&method.name, &method.descriptor),
            None => identify("", ""),
        },
        finding,
        origin: origin.clone(),
        file: None,
        shape,
        cost,
        state: None,
        baseline_value: None,
    };
    located.extend(declarations.into_iter().map(|finding| locate(finding, None, 0)));
    let mut diagnoser = Diagnoser::new(class, policy.settings.options);
    for checked in methods {
        for finding in checked.findings {
            let is_about_cost = finding.rule == Rule::MERGE_COST;
            let diagnosis =
                is_about_cost.then(|| diagnoser.diagnose(checked.method, &checked.report));
            let shape = diagnosis.flatten().map(|diagnosis| diagnosis.shape());
            located.push(locate(finding, shape, checked.report.cost()));
        }
    }
    located
}

pub(super) fn find_files(
    roots: &[PathBuf],
    findings: &mut [LocatedFinding],
    console: &mut Console,
) {
    // Build tools list source folders that were never made, so one that exists is enough.
    if !findings.is_empty() && !roots.is_empty() && !roots.iter().any(|root| root.is_dir()) {
        let text = format!("{}: the source root is not a folder", path_text(&roots[0]));
        console.message(archive::Level::Warning, text);
    }
    let (mut roots, mut files) = (SourceRoots::new(roots), HashMap::new());
    for located in findings {
        if let Some(source) = &located.finding.source {
            located.file = files.entry(source).or_insert_with(|| roots.find(source)).clone();
        }
    }
}
