//! An assessment as titled blocks of words, which the text and the HTML only lay out.

use super::{causes, remedies, table};
use crate::batch::{Assessment, Observation, SourceText};
use crate::text::columns::PAGE;
use crate::text::escape::terminal;
use crate::text::figures::{counted, duration, grouped};
use jvmframes::archive::path_text;
use jvmframes::diagnose::{Cause, Diagnosis, Shape};

/// A line is one of the longest if it makes this share of the method.
const LONG_LINE_PERCENT: u32 = 5;
const LINES_SHOWN: usize = 10;
/// What is left of a row beside its indentation and a line's number.
const SOURCE_COLUMNS: usize = PAGE - 12;

pub struct Section {
    pub title: String,
    pub blocks: Vec<Block>,
}

/// Names in the texts are not yet escaped.
pub enum Block {
    Paragraph(String),
    Item(String),
    /// Aligned already.
    Rows(Vec<String>),
    /// The counts of each engine.
    Engines,
}

/// What is wrong: first what a real tool was seen to do, then the findings.
pub fn summary(found: &Assessment) -> Vec<String> {
    let seen = found.observation.iter().map(observation);
    seen.chain(table::sentences(found.record.all_findings())).collect()
}

fn observation(seen: &Observation) -> String {
    let at_least = if seen.running { "at least " } else { "" };
    let mut text = format!(
        "`watch` saw the tool's own ASM spend {at_least}{} on it in the {}, for {} in {}.",
        duration(seen.cpu_nanos / 1000),
        seen.engine,
        counted(seen.merges, "merge", "merges"),
        counted(seen.runs, "run", "runs"),
    );
    text += match seen.failure.as_deref() {
        None => "",
        Some("limit") => " It then threw LimitExceededException.",
        Some("memory") => " It then ran out of memory.",
        Some("size") => " It then found the method too large.",
        Some(_) => " It then failed.",
    };
    text.extend(seen.unsettled.iter().map(|why| format!(" Its frames never settle: {why}.")));
    text
}

pub fn of(found: &Assessment) -> Vec<Section> {
    let Assessment { record, main, .. } = found;
    let diagnosis = &main.diagnosis;
    // The cost is that of ASM alone, and says nothing of a tool's delay or of the length of the code.
    let has_cost =
        diagnosis.tool.is_none() && matches!(found.cause, Cause::Frames | Cause::LongJump);
    let inlined = causes::inlined(record, main).map(Block::Paragraph);
    let fix_title = match found.has_flags {
        true => "What to do without changing the source, with the same flags",
        false => "What to do without changing the source",
    };
    let sections = [
        (causes::cost(found.asm, record), Vec::from_iter(has_cost.then_some(Block::Engines))),
        ("Shape".into(), shapes(found).into_iter().map(Block::Paragraph).collect()),
        ("Where".into(), place(diagnosis, found.source.as_ref())),
        ("Inline functions".into(), inlined.collect()),
        ("What to do in the source".into(), advice(found)),
        (fix_title.into(), remedies::without_source(found).into_iter().map(Block::Item).collect()),
    ];
    let sections = sections.into_iter().filter(|(_, blocks)| !blocks.is_empty());
    sections.map(|(title, blocks)| Section { title, blocks }).collect()
}

/// Those of the main explanation, and then the main shape of each finding that has another cause.
fn shapes(found: &Assessment) -> Vec<String> {
    let mut shapes: Vec<_> = found.main.diagnosis.shapes.iter().collect();
    for other in found.weighty().filter(|it| ![found.cause, Cause::Other].contains(&it.cause)) {
        let first = other.explanation.as_ref().and_then(|it| it.diagnosis.shapes.first());
        let is_new = first.is_some_and(|first| shapes.iter().all(|it| it.shape != first.shape));
        shapes.extend(first.filter(|it| is_new && it.shape != Shape::Unknown));
    }
    shapes.into_iter().map(causes::shape).collect()
}

fn place(diagnosis: &Diagnosis, source: Option<&SourceText>) -> Vec<Block> {
    let mut blocks = Vec::new();
    for (index, group) in causes::main_groups(diagnosis).enumerate() {
        blocks.push(Block::Paragraph(causes::group(diagnosis, group)));
        if index == 0 {
            blocks.push(Block::Paragraph(causes::typical_join(group)));
            blocks.push(Block::Rows(causes::listing(group)));
            blocks.extend(quote(source, "In", group.listing.iter().filter_map(|it| it.line)));
        }
    }
    let longest = diagnosis.longest_lines.iter();
    let longest: Vec<_> = longest.filter(|it| it.percent >= LONG_LINE_PERCENT).collect();
    if !longest.is_empty() {
        let each =
            longest.iter().map(|it| format!("{} ({} bytes)", it.line, grouped(it.bytes.into())));
        let lines = if longest.len() == 1 { "line is" } else { "lines are" };
        blocks.push(Block::Paragraph(format!(
            "The longest {lines} {}.",
            Vec::from_iter(each).join(", ")
        )));
        blocks.extend(quote(source, "In", longest.iter().map(|it| it.line)));
    }
    blocks
}

fn advice(found: &Assessment) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut has_quoted = false;
    for (text, advice) in remedies::in_source(found) {
        blocks.push(Block::Item(text));
        if !has_quoted && !advice.parts.is_empty() {
            let lead = if advice.parts.len() == 1 { "That starts in" } else { "They start in" };
            blocks.extend(quote(
                found.source.as_ref(),
                lead,
                advice.parts.iter().map(|it| it.first),
            ));
            has_quoted = true;
        }
    }
    blocks
}

/// The text of some lines under the name of their file, if that was found.
fn quote(
    source: Option<&SourceText>,
    lead: &str,
    lines: impl Iterator<Item = u32>,
) -> Option<Block> {
    let (source, mut lines) = (source?, Vec::from_iter(lines.take(LINES_SHOWN)));
    lines.sort_unstable();
    lines.dedup();
    let row = |line| Some(format!("{line:>5} | {}", source.line(line, SOURCE_COLUMNS)?));
    let rows: Vec<_> = lines.into_iter().filter_map(row).collect();
    let heading = format!("{lead} {}:", terminal(&path_text(&source.path)));
    (!rows.is_empty()).then(|| Block::Rows([heading].into_iter().chain(rows).collect()))
}
