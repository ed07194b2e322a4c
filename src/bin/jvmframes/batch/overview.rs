//! What the HTML page shows of a batch, in a space that does not grow with the input.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::assessment::leading;
use super::summary::ClassTotals;
use super::{AnalyzedClass, Batch, Record, Selected, SortKey, Summary};
use crate::console::Console;
use crate::policy::{Policy, PolicyChecker};
use jvmframes::check::{CheckedMethod, Screening};
use jvmframes::diagnose::{Cause, Diagnoser, Diagnosis};
use jvmframes::{AsmVersion, Class};

/// A browser sorts this many rows without a pause.
const MAX_ROWS: usize = 2000;
const MAX_FLAGGED: usize = 100;
/// How many of its class's methods stand beside an explained one.
const NEIGHBOURS: usize = 20;

/// A batch, condensed.
#[derive(Debug, Default)]
pub struct Overview {
    /// The release replayed.
    pub asm: AsmVersion,
    /// The flags with which `explain` gives the same verdicts.
    pub flags: Vec<String>,
    /// Totals over all methods.
    pub summary: Summary,
    /// All methods, by size and cost.
    pub histogram: Histogram,
    /// The first methods in the order asked for.
    pub methods: Vec<Record>,
    /// The worst of the flagged methods.
    pub flagged: Vec<Flagged>,
}

/// A flagged method and its cause.
#[derive(Debug)]
pub struct Flagged {
    /// Its place and counts.
    pub record: Record,
    pub cause: Cause,
    /// `None` if its code is not the cause, ASM refuses it, or its class's budget was spent on costlier methods.
    pub diagnosis: Option<Diagnosis>,
}

/// How many methods lie in each cell of a log-log grid.
#[derive(Debug, Default)]
pub struct Histogram {
    /// By column, then row.
    pub cells: BTreeMap<(u16, u16), u64>,
}

impl Histogram {
    /// Cells for each power of ten.
    pub const STEPS: f64 = 12.0;

    /// The logarithms of a method's size and cost. Its size is the slots in a frame for each node,
    /// which is about the cost of passing through it once.
    pub fn position(record: &Record) -> [f64; 2] {
        let size = record.size;
        let slots = u64::from(size.nodes) * u64::from(size.max_locals + size.max_stack);
        [slots, record.cost].map(|figure| (figure.max(1) as f64).log10())
    }

    fn add(&mut self, record: &Record) {
        let [column, row] = Self::position(record).map(|log| (log * Self::STEPS) as u16);
        *self.cells.entry((column, row)).or_default() += 1;
    }
}

impl Batch {
    /// The first `top` methods in the order of `sort`, the flagged ones diagnosed, and the rest counted.
    pub fn overview(&self, sort: SortKey, top: Option<usize>, console: &mut Console) -> Overview {
        let rows = top.unwrap_or(MAX_ROWS).min(MAX_ROWS);
        let mut overview = Overview {
            asm: self.policy.settings.options.asm,
            flags: self.policy.flags(None),
            ..Overview::default()
        };
        let Overview { histogram, methods, flagged, .. } = &mut overview;
        let work = |class: AnalyzedClass<'_>| {
            (class.records().collect::<Vec<_>>(), diagnose(&class, &self.policy))
        };
        let summary = self.run(
            console,
            |_| true,
            work,
            |(records, mut found)| {
                records.iter().for_each(|record| histogram.add(record));
                methods.extend(records);
                if methods.len() / 2 > rows {
                    sort.keep_first(methods, rows);
                }
                if !found.is_empty() {
                    flagged.append(&mut found);
                    flagged.sort_by_key(|method| {
                        Reverse((method.record.severity(), method.record.cost))
                    });
                    flagged.truncate(MAX_FLAGGED);
                }
            },
        );
        sort.keep_first(methods, rows);
        Overview { summary, ..overview }
    }
}

/// The costliest go first, in case the budget does not last.
fn diagnose<'a>(class: &AnalyzedClass<'a>, policy: &Policy) -> Vec<Flagged> {
    let mut methods: Vec<_> = class.methods.iter().filter(|it| !it.findings.is_empty()).collect();
    methods.sort_by_key(|method| Reverse(method.report.cost()));
    let mut diagnoser = Diagnoser::new(class.class, policy.settings.options);
    let flagged = |method: &CheckedMethod<'a>| {
        let finding = &method.findings[leading(&method.findings, policy)?];
        let (cause, record) = (finding.cause(), class.recorder()(method));
        let diagnosis = (cause != Cause::Other)
            .then(|| diagnoser.diagnose_concern(method.method, &method.report, finding.concern()));
        Some(Flagged { record, cause, diagnosis: diagnosis.flatten() })
    };
    methods.into_iter().take(MAX_FLAGGED).filter_map(flagged).collect()
}

impl Selected {
    /// The method among the others of its class. Nothing is diagnosed.
    pub fn overview(&self, policy: &Policy) -> Overview {
        let mut overview = Overview { asm: policy.settings.options.asm, ..Overview::default() };
        if let Ok(class) = Class::parse(&self.bytes) {
            let (mut totals, record) =
                (ClassTotals::default(), Record::maker(&self.origin, &class));
            for other in PolicyChecker::new(policy, Screening::MeasureAll).check(&class, |_| true) {
                let is_selected = self.record.is_of(&other.method);
                totals.add(Some(if is_selected { &self.report } else { &other.report }));
                totals.add_findings(&other.findings);
                overview
                    .methods
                    .extend((!is_selected).then(|| record(&other.report, &other.findings)));
            }
            overview.summary = totals.summary();
        }
        for record in overview.methods.iter().chain([&self.record]) {
            overview.histogram.add(record);
        }
        SortKey::Cost.keep_first(&mut overview.methods, NEIGHBOURS);
        overview.methods.push(self.record.clone());
        SortKey::Cost.keep_first(&mut overview.methods, usize::MAX);
        overview
    }
}
