//! One run of `check`: the batch, the rules, the baseline and the verdict.

use std::collections::{HashMap, HashSet};
use std::convert::Infallible;
use std::path::PathBuf;

use serde::Serialize;

use jvmframes::AsmVersion;
use jvmframes::archive::{self, Inputs, Observer, Problem, path_text};

use super::{AnalyzedClass, Batch, FailureTracker, Summary};
use crate::policy::pairing::unnumbered;
use crate::policy::{
    Baseline, BaselineError, Depth, Entry, Finding, Identity, Ignore, Level, Settings, SourceRoots,
    Standing,
};

/// What to check, and against what.
#[derive(Debug)]
pub struct Check {
    /// The paths to read.
    pub inputs: Inputs,
    /// The rules and all else.
    pub settings: Settings,
    /// Whether to accept every finding and write it to the baseline.
    pub update_baseline: bool,
}

/// Why a check could not be done.
#[derive(Debug, thiserror::Error)]
pub enum CheckError {
    /// There is no baseline to update.
    #[error(
        "--update-baseline needs a file: give --baseline FILE, or `baseline` in jvmframes.toml"
    )]
    NoBaseline,
    /// The baseline cannot be read or written.
    #[error(transparent)]
    Baseline(#[from] BaselineError),
}

/// The result of a check.
#[derive(Debug)]
pub struct Checked {
    /// The release replayed.
    pub asm: AsmVersion,
    /// The tools that were named.
    pub tools: Vec<String>,
    /// Gravest first, the known ones included.
    pub findings: Vec<Finding>,
    /// `None` without a baseline.
    pub baseline: Option<BaselineUse>,
    /// The globs of `[[ignore]]` that silenced nothing.
    pub unused_ignores: Vec<Ignore>,
    /// The totals and the verdict.
    pub tally: Tally,
}

/// What became of the baseline.
#[derive(Debug)]
pub struct BaselineUse {
    /// Its file.
    pub path: PathBuf,
    /// The entries that match no finding. An update has removed them.
    pub stale: Vec<Entry>,
    /// How many entries this run did not look for. An update has kept them.
    pub not_checked: u64,
    /// Whether it was brought up to date.
    pub updated: bool,
}

/// The totals of a check. Known findings count only as `known`.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Tally {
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

impl Checked {
    /// The findings that the baseline does not let pass.
    pub fn reported(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().filter(|finding| !finding.is_known())
    }
}

/// What the batch leaves for the baseline and the verdict.
struct Harvest {
    findings: Vec<Finding>,
    /// All methods of the classes that the baseline names.
    present: HashSet<Identity>,
    summary: Summary,
    /// False if a problem with the input fails the run.
    complete: bool,
}

impl Harvest {
    fn has_read_all(&self) -> bool {
        self.complete && self.summary.unreadable == 0 && self.summary.classes > 0
    }
}

impl Check {
    /// Runs the check. Problems with the input go to `observer`, and the rest is still checked.
    pub fn run(&self, observer: &mut dyn Observer) -> Result<Checked, CheckError> {
        let old = match &self.settings.baseline {
            Some(path) => Baseline::read(path, self.update_baseline)?,
            None if self.update_baseline => return Err(CheckError::NoBaseline),
            None => None,
        };
        let mut harvest = self.batch(old.as_ref(), observer);
        let baseline = self.settings.baseline.clone();
        let baseline = baseline
            .map(|path| self.use_baseline(path, old, &mut harvest, observer))
            .transpose()?;
        self.find_files(&mut harvest.findings, observer);
        let tally = self.tally(&harvest);
        let unused = self.settings.unused_ignores().filter(|_| harvest.has_read_all());
        Ok(Checked {
            asm: self.settings.options.asm,
            tools: self.settings.tools.iter().map(ToString::to_string).collect(),
            unused_ignores: unused.cloned().collect(),
            findings: harvest.findings,
            baseline,
            tally,
        })
    }

    fn batch(&self, baseline: Option<&Baseline>, observer: &mut dyn Observer) -> Harvest {
        let settings = &self.settings;
        let batch = Batch {
            inputs: self.inputs.clone(),
            settings: settings.clone(),
            depth: Depth::Findings,
        };
        let entries = baseline.iter().flat_map(|baseline| &baseline.entries);
        let known_classes: HashSet<_> =
            entries.map(|entry| unnumbered(&entry.identity.class)).collect();
        let work = |class: AnalyzedClass<'_>| {
            let (mut present, name) = (Vec::new(), class.class.name());
            if !known_classes.is_empty() && known_classes.contains(&unnumbered(&name)) {
                let identify = Identity::maker(class.origin, &name);
                let taken =
                    class.class.methods().filter(|it| settings.filter.takes(&name, &it.name()));
                present.extend(
                    taken
                        .map(|it| identify(&it.name(), &it.descriptor()))
                        .chain([identify("", "")]),
                );
            }
            (
                class.methods.into_iter().flat_map(|method| method.findings).collect::<Vec<_>>(),
                present,
            )
        };
        let (mut findings, mut present) = (Vec::new(), HashSet::new());
        let mut tracker = FailureTracker::new(observer);
        let Ok(summary) = batch.run_keeping(
            &mut tracker,
            |_| false,
            work,
            |(found, methods)| {
                findings.extend(found);
                present.extend(methods);
                Ok::<(), Infallible>(())
            },
        );
        findings.sort_by(|a, b| a.rank().cmp(&b.rank()).then_with(|| a.identity.cmp(&b.identity)));
        Harvest { findings, present, summary, complete: !tracker.failed }
    }

    fn use_baseline(
        &self,
        path: PathBuf,
        old: Option<Baseline>,
        harvest: &mut Harvest,
        observer: &mut dyn Observer,
    ) -> Result<BaselineUse, BaselineError> {
        let settings = &self.settings;
        let asm = settings.options.asm;
        let unmatched =
            old.as_ref().map(|old| old.compare(&mut harvest.findings, &harvest.present, settings));
        // An entry that this run did not look for is neither stale nor dropped.

        let is_predicted = |name: &str| {
            settings.tools.is_empty() || settings.tools.iter().any(|tool| tool.name() == name)
        };
        let (stale, mut entries): (Vec<_>, Vec<_>) =
            unmatched.into_iter().flatten().partition(|entry| {
                settings.level(entry.rule) != Level::Off
                    && entry.tool.as_deref().is_none_or(is_predicted)
                    && settings.filter.takes(&entry.identity.class, &entry.identity.method)
                    && (harvest.has_read_all() || harvest.present.contains(&entry.identity))
            });
        let not_checked = entries.len() as u64;
        let updated = self.update_baseline && harvest.complete;
        if updated {
            entries.extend(harvest.findings.iter().map(Entry::from));
            let new = Baseline::new(asm, entries, old.as_ref());
            // An untouched file keeps its line ends, and triggers no build tool.
            if old.as_ref() != Some(&new) {
                new.write(&path)?;
            }
            for finding in &mut harvest.findings {
                (finding.standing, finding.baseline_value) =
                    (Some(Standing::Known), Some(finding.value));
            }
        } else if self.update_baseline {
            let cause = "not written: some input could not be read";
            observer.problem(archive::Level::Error, &Problem::remark(path_text(&path), cause));
        } else if let Some(old) =
            old.filter(|old| !old.asm.parse().is_ok_and(|old| asm.counts_like(old)))
        {
            let remark = format!(
                "made for ASM {0}, which counts differently from {asm}; use --asm {0}, or --update-baseline",
                old.asm
            );
            observer.problem(archive::Level::Warning, &Problem::remark(path_text(&path), remark));
        }
        Ok(BaselineUse { path, stale, not_checked, updated })
    }

    fn find_files(&self, findings: &mut [Finding], observer: &mut dyn Observer) {
        let roots = &self.settings.source_roots;
        // Build tools list source folders that were never made, so one that exists is enough.
        if let Some(first) = roots
            .first()
            .filter(|_| !findings.is_empty() && !roots.iter().any(|root| root.is_dir()))
        {
            let cause = "the source root is not a folder";
            observer.problem(archive::Level::Warning, &Problem::remark(path_text(first), cause));
        }
        let mut roots = SourceRoots::new(roots);
        let mut files = HashMap::new();
        for finding in findings {
            if let Some(source) = &finding.source {
                finding.file =
                    files.entry(source.clone()).or_insert_with(|| roots.find(source)).clone();
            }
        }
    }

    fn tally(&self, harvest: &Harvest) -> Tally {
        let levels = harvest
            .findings
            .iter()
            .filter(|finding| !finding.is_known())
            .map(|finding| finding.level);
        let count = |level| levels.clone().filter(|&it| it == level).count() as u64;
        let Summary { classes, methods, inexact, unreadable, .. } = harvest.summary;
        Tally {
            classes,
            methods,
            errors: count(Level::Error),
            warnings: count(Level::Warning),
            notes: count(Level::Note),
            known: (harvest.findings.len() - levels.clone().count()) as u64,
            failing: levels.clone().filter(|&level| self.settings.fail_on.covers(level)).count()
                as u64,
            inexact,
            unreadable,
            complete: harvest.complete,
        }
    }
}
