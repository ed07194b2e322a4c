//! What the HTML page shows of a batch, in a space that does not grow with the input.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::convert::Infallible;

use super::summary::ClassTotals;
use super::{AnalyzedClass, Batch, Record, Selected, SortKey, Summary};
use jvmframes::archive::Observer;
use jvmframes::diagnose::{Diagnoser, Diagnosis};
use jvmframes::{AsmVersion, Class, MethodReport, Options, Replayer};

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
    /// Totals over all methods.
    pub summary: Summary,
    /// All methods, by size and cost.
    pub cloud: Cloud,
    /// The first methods in the order asked for.
    pub methods: Vec<Record>,
    /// The costliest of the flagged methods.
    pub flagged: Vec<Flagged>,
}

/// A flagged method and its cause.
#[derive(Debug)]
pub struct Flagged {
    /// Its place and counts.
    pub record: Record,
    /// `None` if its class's budget was spent on costlier methods.
    pub diagnosis: Option<Diagnosis>,
}

/// How many methods lie in each cell of a log-log grid.
#[derive(Debug, Default)]
pub struct Cloud {
    /// By column, then row.
    pub cells: BTreeMap<(u16, u16), u64>,
}

impl Cloud {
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
    pub fn overview(
        &self,
        sort: SortKey,
        top: Option<usize>,
        observer: &mut dyn Observer,
    ) -> Overview {
        let rows = top.unwrap_or(MAX_ROWS).min(MAX_ROWS);
        let mut overview = Overview { asm: self.options.asm, ..Overview::default() };
        let Overview { cloud, methods, flagged, .. } = &mut overview;
        let work = |class: AnalyzedClass<'_>| {
            (class.records().collect::<Vec<_>>(), diagnose(&class, self.options))
        };
        let Ok(summary) = self.run(observer, work, |(records, mut found)| {
            records.iter().for_each(|record| cloud.add(record));
            methods.extend(records);
            if methods.len() / 2 > rows {
                sort.keep_first(methods, rows);
            }
            if !found.is_empty() {
                flagged.append(&mut found);
                flagged.sort_by_key(|method| Reverse(method.record.cost));
                flagged.truncate(MAX_FLAGGED);
            }
            Ok::<(), Infallible>(())
        });
        sort.keep_first(methods, rows);
        Overview { summary, ..overview }
    }
}

/// The costliest go first, in case the budget does not last.
fn diagnose(class: &AnalyzedClass<'_>, options: Options) -> Vec<Flagged> {
    let mut reports: Vec<_> = (class.report.methods.iter())
        .filter(|method| method.cost() >= MethodReport::WARNING_COST)
        .collect();
    reports.sort_by_key(|method| Reverse(method.cost()));
    let mut diagnoser = Diagnoser::new(class.class, options);
    let flagged = |report: &MethodReport| {
        let record = Record::maker(class.origin, &class.report)(report);
        let method = class.class.methods().find(|method| record.is_of(method));
        Flagged { diagnosis: method.and_then(|method| diagnoser.diagnose(method, report)), record }
    };
    reports.into_iter().take(MAX_FLAGGED).map(flagged).collect()
}

impl Selected {
    /// The method among the others of its class. Nothing is diagnosed.
    pub fn overview(&self, options: Options) -> Overview {
        let mut overview = Overview { asm: options.asm, ..Overview::default() };
        if let Ok(class) = Class::parse(&self.bytes) {
            let others = Replayer::new(options).analyze_where(&class, |it| !self.record.is_of(it));
            overview
                .methods
                .extend(others.methods.iter().map(Record::maker(&self.origin, &others)));
            let mut totals = ClassTotals::default();
            others.methods.iter().chain([&self.report]).for_each(|method| totals.add(method));
            overview.summary = totals.summary();
        }
        for record in overview.methods.iter().chain([&self.record]) {
            overview.cloud.add(record);
        }
        SortKey::Cost.keep_first(&mut overview.methods, NEIGHBOURS);
        overview.methods.push(self.record.clone());
        SortKey::Cost.keep_first(&mut overview.methods, usize::MAX);
        overview
    }
}
