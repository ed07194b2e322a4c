//! One side of a `diff`: classes to analyze, or a saved report.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;

use super::{AnalyzedClass, Batch, Document, DocumentError, Record, RecordedFinding};
use crate::console::Console;
use crate::policy::{Filter, Identity, Pattern, Policy};
use crate::text::file::{Unreadable, read_text};
use jvmframes::AsmVersion;
use jvmframes::archive::{Level, path_text};

const SAVE: &str = "jvmframes analyze --all --format json";

/// What `diff` keeps of a method.
#[derive(Debug, Clone, Serialize)]
pub struct Measured {
    #[serde(flatten)]
    pub identity: Identity,
    pub origin: Arc<str>,
    pub source: Option<Arc<str>>,
    pub line: Option<u32>,
    pub cost: u64,
    pub estimated_micros: u64,
    pub bytes: u32,
    pub max_locals: u32,
    /// False if `cost` is a lower bound.
    pub exact: bool,
    /// Its warnings and errors about tools.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<RecordedFinding>,
}

impl From<Record> for Measured {
    fn from(record: Record) -> Self {
        let exact = record.is_exact();
        let Record {
            class,
            method,
            descriptor,
            container,
            release,
            origin,
            source,
            line,
            cost,
            estimated_micros,
            size,
            mut findings,
            ..
        } = record;
        findings.retain(|finding| finding.tool.is_some());
        let identity = Identity {
            class,
            method: method.into(),
            descriptor: descriptor.into(),
            container,
            release,
        };
        Self {
            identity,
            origin,
            source,
            line,
            cost,
            estimated_micros,
            bytes: size.bytes,
            max_locals: size.max_locals,
            exact,
            findings,
        }
    }
}

/// The sums over one build.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Totals {
    /// Methods with code.
    pub methods: u64,
    /// The sum of their costs.
    pub cost: u64,
    /// Roughly how long ASM takes for them all.
    pub estimated_micros: u64,
    /// Methods whose cost is a lower bound.
    pub inexact: u64,
}

impl Totals {
    pub(super) fn of(methods: &[Measured]) -> Self {
        let sum =
            |figure: fn(&Measured) -> u64| methods.iter().map(figure).fold(0, u64::saturating_add);
        Self {
            methods: methods.len() as u64,
            cost: sum(|method| method.cost),
            estimated_micros: sum(|method| method.estimated_micros),
            inexact: sum(|method| u64::from(!method.exact)),
        }
    }
}

/// A saved report that cannot be compared.
#[derive(Debug, thiserror::Error)]
#[error("{}: {reason}", path_text(.path))]
pub struct SnapshotError {
    path: PathBuf,
    reason: Reason,
}

#[derive(Debug, thiserror::Error)]
enum Reason {
    #[error("{0}")]
    Unreadable(Unreadable),
    #[error("{0}")]
    Document(DocumentError),
    #[error(
        "the report lists only the top {listed} of {all} methods, so the others would seem new or gone; \
         save it with `{SAVE}`"
    )]
    TopOnly { listed: usize, all: u64 },
    #[error(
        "the report was saved with --include or --exclude, so the other methods would seem new or gone; \
         give diff the same patterns, or save it with `{SAVE}`"
    )]
    Filtered,
    #[error(
        "the report replayed ASM {saved}, which counts differently from ASM {wanted}; \
         save it with `{SAVE} --asm {wanted}`"
    )]
    OtherAsm { saved: AsmVersion, wanted: AsmVersion },
    #[error(
        "the report was not saved for the same tools; give the same --tool to diff and to `{SAVE}`"
    )]
    OtherTools,
}

pub(super) struct Snapshot<'a> {
    path: &'a Path,
    /// `None` for classes.
    report: Option<Document>,
}

impl<'a> Snapshot<'a> {
    /// Reads a saved report at once, so that a refusal comes before any analysis.
    pub fn open(path: &'a Path, filter: &Filter) -> Result<Self, SnapshotError> {
        let report = is_report(path).then(|| read_report(path, filter)).transpose();
        Ok(Self {
            path,
            report: report.map_err(|reason| SnapshotError { path: path.to_owned(), reason })?,
        })
    }

    /// The release that a saved report replayed.
    pub fn asm(&self) -> Option<AsmVersion> {
        self.report.as_ref().map(|report| report.asm)
    }

    pub fn require(&self, policy: &Policy) -> Result<(), SnapshotError> {
        let (wanted, tools) = (policy.settings.options.asm, policy.tool_names().into_iter());
        if self
            .report
            .as_ref()
            .is_some_and(|it| BTreeSet::from_iter(it.tools.clone()) != tools.collect())
        {
            return Err(SnapshotError { path: self.path.to_owned(), reason: Reason::OtherTools });
        }
        match self.asm().filter(|saved| !saved.counts_like(wanted)) {
            Some(saved) => Err(SnapshotError {
                path: self.path.to_owned(),
                reason: Reason::OtherAsm { saved, wanted },
            }),
            None => Ok(()),
        }
    }

    /// The methods of this build. `template` gives everything but the path.
    pub fn measure(self, template: &Batch, console: &mut Console) -> Vec<Measured> {
        let Some(report) = self.report else {
            let mut batch = template.clone();
            batch.inputs.arguments = vec![self.path.to_owned()];
            let mut methods = Vec::new();
            if let Err(problem) = batch.policy.open_callees(&batch.inputs.arguments) {
                console.message(Level::Error, problem);
                return methods;
            }
            let work =
                |class: AnalyzedClass<'_>| class.records().map(Measured::from).collect::<Vec<_>>();
            let Ok(_) = batch.run_part(
                console,
                |_| true,
                work,
                |class| {
                    methods.extend(class);
                    Ok::<(), Infallible>(())
                },
            );
            return methods;
        };
        // A report stands for its input, so the same faults have the same effect.
        let inputs = &template.inputs;
        let mut complain = |tolerated, remark: &str| {
            let level = if tolerated { Level::Warning } else { Level::Error };
            console.message(level, format_args!("{}: {remark}", path_text(self.path)));
        };
        if report.summary.unreadable > 0 {
            complain(
                inputs.skip_unreadable,
                "some input could not be read when the report was saved",
            );
        } else if report.summary.classes == 0 && !inputs.allow_empty {
            complain(false, "the report has no classes");
        }
        let taken = report
            .methods
            .into_iter()
            .filter(|record| template.policy.filter.takes(&record.class, &record.method));
        taken.map(Measured::from).collect()
    }
}

/// Goes by the content, as a report saved with `>` may have any name.
fn is_report(path: &Path) -> bool {
    let mut start = Vec::new();
    path.is_file()
        && File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_ok()
        && encoding_rs::UTF_8.decode(&start).0.trim_start().starts_with('{')
}

fn read_report(path: &Path, filter: &Filter) -> Result<Document, Reason> {
    let text = read_text(path).map_err(Reason::Unreadable)?;
    let report = Document::parse(&text).map_err(Reason::Document)?;
    let (listed, all) = (report.methods.len(), report.summary.methods);
    if (listed as u64) < all {
        return Err(Reason::TopOnly { listed, all });
    }
    // The report must hold every method that this run takes.
    let texts = |patterns: &[Pattern]| patterns.iter().map(Pattern::to_string).collect::<Vec<_>>();
    let (include, exclude, saved) =
        (texts(&filter.include), texts(&filter.exclude), &report.selection);
    let includes_enough = saved.include.is_empty()
        || !include.is_empty() && include.iter().all(|it| saved.include.contains(it));
    if includes_enough && saved.exclude.iter().all(|it| exclude.contains(it)) {
        Ok(report)
    } else {
        Err(Reason::Filtered)
    }
}
