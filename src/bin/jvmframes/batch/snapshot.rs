//! One side of a `diff`: classes to analyze, or a saved report.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde::Serialize;

use super::{AnalyzedClass, Batch, Document, Record, RecordedFinding, Time};
use crate::console::Console;
use crate::policy::{Filter, Identity, Policy};
use crate::text::file::{at, read_text};
use jvmframes::AsmVersion;
use jvmframes::archive::Level;
use jvmframes::check::Finding;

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
    /// All that `check` finds, the most severe first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<RecordedFinding>,
}

impl From<Record> for Measured {
    fn from(record: Record) -> Self {
        let exact = record.is_exact();
        let Record { class, container, release, size, .. } = record;
        let (method, descriptor) = (record.method.into(), record.descriptor.into());
        Self {
            identity: Identity { class, method, descriptor, container, release },
            origin: record.origin,
            source: record.source,
            line: record.line,
            cost: record.cost,
            estimated_micros: record.estimated_micros,
            bytes: size.bytes,
            max_locals: size.max_locals,
            exact,
            findings: record.findings.into_iter().chain(record.notes).collect(),
        }
    }
}

impl Measured {
    /// An abstract or native method, with its finding.
    fn declared(class: &AnalyzedClass<'_>, finding: &Finding) -> Option<Self> {
        let method = finding.method.as_ref()?;
        Some(Self {
            identity: Identity::maker(class.origin, &class.class.name())(
                &method.name,
                &method.descriptor,
            ),
            origin: class.origin.to_string().into(),
            source: finding.source.as_deref().map(Arc::from),
            line: None,
            cost: 0,
            estimated_micros: 0,
            bytes: 0,
            max_locals: 0,
            exact: true,
            findings: vec![finding.into()],
        })
    }

    pub fn time(&self) -> Time<'_> {
        Time::of(&self.findings, self.estimated_micros, self.exact)
    }
}

/// The sums over one build. `docs/diff.md` describes the fields.
#[derive(Debug, Clone, Copy, Serialize)]
pub struct Totals {
    pub methods: u64,
    pub cost: u64,
    pub estimated_micros: u64,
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

pub(super) struct Snapshot<'a> {
    path: &'a Path,
    /// `None` for classes.
    report: Option<Document>,
}

impl<'a> Snapshot<'a> {
    /// Reads a saved report at once, so that a refusal comes before any analysis.
    pub fn open(path: &'a Path, filter: &Filter) -> Result<Self, String> {
        let report = is_report(path).then(|| read_report(path, filter)).transpose();
        Ok(Self { path, report: report.map_err(|reason| at(path, reason))? })
    }

    /// The release that a saved report replayed.
    pub fn asm(&self) -> Option<AsmVersion> {
        self.report.as_ref().map(|report| report.asm)
    }

    pub fn has_all_findings(&self) -> bool {
        self.report.as_ref().is_none_or(|report| report.all_findings)
    }

    /// Refuses a report whose figures cannot be compared with those of `policy`.
    pub fn require(&self, policy: &Policy) -> Result<(), String> {
        let Some(Document { asm, tools, .. }) = &self.report else { return Ok(()) };
        let wanted = policy.settings.options.asm;
        let reason = if BTreeSet::from_iter(tools) != BTreeSet::from_iter(&policy.tool_names()) {
            format!(
                "the report was not saved for the same tools; give the same --tool to diff and to `{SAVE}`"
            )
        } else if !asm.counts_like(wanted) {
            format!(
                "the report replayed ASM {asm}, which counts differently from ASM {wanted}; \
                 save it with `{SAVE} --asm {wanted}`"
            )
        } else {
            return Ok(());
        };
        Err(at(self.path, reason))
    }

    /// The methods of this build. `template` gives everything but the path. Methods without code
    /// are only taken for their findings, and only `with_declarations`, since no report has them.
    pub fn measure(
        self,
        template: &Batch,
        with_declarations: bool,
        console: &mut Console,
    ) -> Vec<Measured> {
        let Some(report) = self.report else {
            let mut batch = Batch { is_part: true, ..template.clone() };
            batch.inputs.arguments = vec![self.path.to_owned()];
            let mut methods = Vec::new();
            if let Err(problem) = batch.policy.open_callees(&batch.inputs.arguments) {
                console.message(Level::Error, problem);
                return methods;
            }
            let work = |it: AnalyzedClass<'_>| {
                let declared = it.declarations.iter().filter(|_| with_declarations);
                let declared = declared.filter_map(|finding| Measured::declared(&it, finding));
                Vec::from_iter(it.records().map(Measured::from).chain(declared))
            };
            batch.run(console, |_| true, work, |class| methods.extend(class));
            return methods;
        };
        // A report stands for its input, so the same faults have the same effect.
        let inputs = &template.inputs;
        let mut complain = |tolerated, remark: &str| {
            let level = if tolerated { Level::Warning } else { Level::Error };
            console.message(level, at(self.path, remark));
        };
        if !report.all_findings {
            let remark = "an older release saved the report, so only costs and the findings of tools are \
                          compared; save it again to compare the rest";
            complain(true, remark);
        }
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

fn read_report(path: &Path, filter: &Filter) -> Result<Document, String> {
    let report = Document::parse(&read_text(path)?)?;
    let (listed, all) = (report.methods.len(), report.summary.methods);
    if (listed as u64) < all {
        return Err(format!(
            "the report lists only the top {listed} of {all} methods, so the others would seem new or gone; \
             save it with `{SAVE}`"
        ));
    }
    // The report must hold every method that this run takes.
    let ([include, exclude], saved) = (filter.texts(), &report.selection);
    let includes_enough = saved.include.is_empty()
        || !include.is_empty() && include.iter().all(|it| saved.include.contains(it));
    if includes_enough && saved.exclude.iter().all(|it| exclude.contains(it)) {
        Ok(report)
    } else {
        Err(format!(
            "the report was saved with --include or --exclude, so the other methods would seem new or gone; \
             give diff the same patterns, or save it with `{SAVE}`"
        ))
    }
}
