//! An explanation in words, shared by the text and the HTML. Names in the results are not yet escaped.

use crate::batch::{Record, waste};
use crate::text::columns::shorten;
use crate::text::escape::terminal;
use crate::text::figures::{compact, counted, duration, grouped, mark, ratio};
use jvmframes::diagnose::{Diagnosis, Explanation, Join, JoinGroup, JoinKind, Shape, ShapeFinding};
use jvmframes::{AsmVersion, Counts};

pub const COUNT_HEADINGS: [&str; 4] = ["merges", "in reverse postorder", "waste", "slots"];

/// Groups that set off less than this share of the work are left to the JSON.
const MIN_PERCENT: u32 = 5;
const GROUPS_SHOWN: usize = 2;
const INLINED_SHOWN: usize = 5;
const LOCALS_SHOWN: usize = 6;
const NAME_COLUMNS: usize = 36;

pub fn cost(asm: AsmVersion, record: &Record) -> String {
    let at_least = if record.is_exact() { "" } else { "at least " };
    format!(
        "Cost: {at_least}{} frame slots, or {at_least}{} for one run of each engine of ASM {asm}",
        compact(record.cost),
        duration(record.estimated_micros)
    )
}

/// Each engine's figures under [`COUNT_HEADINGS`], or why it has none.
pub fn engines(record: &Record) -> [(&'static str, Result<[String; 4], &str>); 2] {
    let figures = |counts: Counts| {
        let figure = |number| format!("{}{}", mark(counts.exact), grouped(number));
        let waste = match counts.exact {
            true => ratio(waste(counts.merges, counts.ordered_merges)),
            false => "?".to_owned(),
        };
        [figure(counts.merges), figure(counts.ordered_merges), waste, figure(counts.slots)]
    };
    [
        ("analyzer", record.analyzer, &record.analyzer_refusal),
        ("writer", record.writer, &record.writer_refusal),
    ]
    .map(|(engine, counts, refusal)| {
        (engine, counts.map(figures).ok_or(refusal.as_deref().unwrap_or_default()))
    })
}

pub fn shape(found: &ShapeFinding) -> String {
    let lines = found.lines.map_or(String::new(), |lines| format!(", {lines}"));
    format!("{}{lines}: {}", found.shape, found.text)
}

/// The groups of joins that are worth a sentence.
pub fn main_groups(diagnosis: &Diagnosis) -> impl Iterator<Item = &JoinGroup> {
    let matters =
        |group: &&JoinGroup| diagnosis.shape() != Shape::Healthy && group.percent >= MIN_PERCENT;
    diagnosis.joins.iter().filter(matters).take(GROUPS_SHOWN)
}

pub fn group(diagnosis: &Diagnosis, group: &JoinGroup) -> String {
    let count = group.joins.len() as u64;
    let what = match group.kind {
        JoinKind::Unsets => counted(count, "join that unsets locals", "joins that unset locals"),
        JoinKind::Widens => counted(count, "join that widens types", "joins that widen types"),
        JoinKind::AddsProducers => {
            counted(count, "join that a path reaches late", "joins that paths reach late")
        }
        JoinKind::Loop => counted(count, "loop", "loops"),
        JoinKind::Handler => counted(count, "handler", "handlers"),
        _ => counted(count, "join", "joins"),
    };
    let lines = group.lines.map_or(String::new(), |lines| format!(", {lines},"));
    let verb = if count == 1 { "sets" } else { "set" };
    format!("{what}{lines} {verb} off {}% of the {}'s work.", group.percent, diagnosis.engine)
}

pub fn typical_join(group: &JoinGroup) -> String {
    let join = &group.joins[group.typical];
    let subject = match (group.joins.len(), join.line) {
        (1, _) => "It".to_owned(),
        (_, Some(line)) => format!("The one at line {line}"),
        (_, None) => format!("The one at offset {}", join.offset),
    };
    format!("{subject} sets off {} slots by changing {}:", compact(join.slots), changed(join))
}

/// `tenant, amount, key and other locals`.
fn changed(join: &Join) -> String {
    let names = join.locals.iter().filter_map(|local| local.name.as_deref());
    let mut shown: Vec<_> = names.map(|name| shorten(&terminal(name), NAME_COLUMNS)).collect();
    if shown.is_empty() {
        shown.extend(join.locals.iter().map(|local| format!("slot {}", local.slot)));
    }
    shown.truncate(LOCALS_SHOWN);
    match (shown.len(), join.locals.len()) {
        (_, 0) => "the stack".to_owned(),
        (named, all) if named == all => shown.join(", "),
        _ => format!("{} and other locals", shown.join(", ")),
    }
}

/// Aligned rows, safe for a terminal.
pub fn listing(group: &JoinGroup) -> Vec<String> {
    let mut rows = Vec::new();
    for listed in &group.listing {
        if listed.follows_gap {
            rows.push(format!("{:>16}", "..."));
        }
        let line = listed.line.map_or(String::new(), |line| format!("line {line}"));
        let note = listed.note.map_or(String::new(), |note| format!("<- {note}"));
        let instruction = shorten(&terminal(&listed.instruction), NAME_COLUMNS);
        let row = format!("{line:10} {:>5}: {instruction:NAME_COLUMNS$} {note}", listed.offset);
        rows.push(row.trim_end().to_owned());
    }
    rows
}

pub fn inlined(record: &Record, explanation: &Explanation) -> impl Iterator<Item = String> {
    explanation.inlined.iter().take(INLINED_SHOWN).map(|function| {
        format!(
            "{}: {}, {} bytes, {}% of the method",
            shorten(&terminal(&function.name), NAME_COLUMNS),
            counted(function.copies.into(), "copy", "copies"),
            grouped(function.bytes.into()),
            100 * function.bytes / record.size.bytes.max(1),
        )
    })
}
