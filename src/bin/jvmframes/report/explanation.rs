//! The report of `explain` for people, and as JSON.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde::Serialize;

use super::sections::{self, Block, Section};
use super::{causes, json, table};
use crate::batch::{Assessment, Explained, Observation, Record, RecordedFinding, Rehearsal};
use crate::text::columns::{PAGE, shorten, wrapped};
use crate::text::escape::terminal;
use crate::text::names;
use crate::text::style::{DETAIL, HEADING};
use jvmframes::archive::path_text;
use jvmframes::check::Status;
use jvmframes::diagnose::{Advice, Cause, Explanation, ShapeFinding};

/// `docs/explain.md` describes the fields of these.
#[derive(Serialize)]
struct Document<'a> {
    method: &'a Record,
    status: Status,
    observed: Option<&'a Observation>,
    findings: Vec<Entry<'a>>,
    #[serde(flatten)]
    explanation: &'a Explanation,
    fixes: Vec<&'a Rehearsal>,
    fix: Gain<'a>,
    split: Option<Split<'a>>,
    source: Option<Source>,
}

#[derive(Serialize)]
struct Entry<'a> {
    #[serde(flatten)]
    finding: &'a RecordedFinding,
    cause: Cause,
    shapes: &'a [ShapeFinding],
    advice: &'a [Advice],
}

#[derive(Serialize)]
struct Gain<'a> {
    cost: Option<u64>,
    reason: Option<&'a str>,
}

#[derive(Serialize)]
struct Split<'a> {
    limit: u32,
    parts: usize,
    reason: Option<&'a str>,
}

#[derive(Serialize)]
struct Source {
    file: String,
    lines: BTreeMap<u32, String>,
}

impl<'a> From<&'a Explained> for Entry<'a> {
    fn from(Explained { finding, cause, explanation }: &'a Explained) -> Self {
        let (shapes, advice) = explanation
            .as_ref()
            .map_or((&[][..], &[][..]), |it| (&it.diagnosis.shapes[..], &it.advice[..]));
        Self { finding, cause: *cause, shapes, advice }
    }
}

/// The method's record, with the explanation's fields beside it.
pub fn write_json(out: &mut dyn Write, found: &Assessment) -> io::Result<()> {
    let Assessment { main, fixes, .. } = found;
    let untried = match found.observation {
        Some(_) => "this is a copy that `watch` saved, and not the class to fix",
        None => "it has no warning or error, so it is not tried",
    };
    let listed = main.diagnosis.joins.iter().flat_map(|it| &it.listing).filter_map(|it| it.line);
    let lines = (listed.chain(main.diagnosis.longest_lines.iter().map(|it| it.line)))
        .chain(main.advice.iter().flat_map(|it| &it.parts).map(|part| part.first));
    let document = Document {
        method: &found.record,
        status: found.status(),
        observed: found.observation.as_ref(),
        findings: found.findings.iter().map(Entry::from).collect(),
        explanation: main,
        fixes: fixes.iter().collect(),
        fix: fixes.plain.as_ref().map_or(Gain { cost: None, reason: Some(untried) }, |it| Gain {
            cost: it.cost,
            reason: it.reason.as_deref(),
        }),
        split: fixes.split_above.as_ref().map(|(limit, it)| Split {
            limit: *limit,
            parts: it.parts,
            reason: it.reason.as_deref(),
        }),
        source: found.source.as_ref().map(|source| Source {
            file: path_text(&source.path).into_owned(),
            lines: lines.filter_map(|line| Some((line, source.line(line, PAGE)?))).collect(),
        }),
    };
    json::write_versioned(out, 1, found.asm, document)
}

/// About one screen: findings, shape, place and remedies.
pub fn write(out: &mut dyn Write, found: &Assessment) -> io::Result<()> {
    let record = &found.record;
    let (status, style) = (found.status().to_string(), table::style(record, found.status()));
    let room = PAGE - status.len() - 2;
    let name = names::method_within(&record.class, &record.method, &record.descriptor, room);
    writeln!(out, "{HEADING}{name}{HEADING:#}: {style}{status}{style:#}")?;
    writeln!(out, "{DETAIL}{}{DETAIL:#}", table::place(record, PAGE))?;
    sections::summary(found).iter().try_for_each(|sentence| paragraph(out, "", sentence))?;
    for Section { title, blocks } in sections::of(found) {
        writeln!(out, "\n{HEADING}{title}{HEADING:#}")?;
        blocks.iter().try_for_each(|block| match block {
            Block::Paragraph(text) => paragraph(out, "  ", text),
            Block::Item(text) => paragraph(out, "  - ", text),
            Block::Rows(rows) => rows.iter().try_for_each(|row| writeln!(out, "    {row}")),
            Block::Engines => write_engines(out, record),
        })?;
    }
    Ok(())
}

fn paragraph(out: &mut dyn Write, lead: &str, text: &str) -> io::Result<()> {
    writeln!(out, "{}", wrapped(lead, &terminal(text)))
}

fn write_engines(out: &mut dyn Write, record: &Record) -> io::Result<()> {
    let headings = ("", Ok(causes::COUNT_HEADINGS.map(String::from)));
    for (engine, figures) in [headings].into_iter().chain(causes::engines(record)) {
        match figures {
            Ok([merges, ordered, waste, slots]) => {
                writeln!(out, "  {engine:8} {merges:>15} {ordered:>21} {waste:>7} {slots:>19}")?
            }
            Err(refusal) => {
                writeln!(out, "  {engine:8} {}", shorten(&terminal(refusal), PAGE - 11))?
            }
        }
    }
    Ok(())
}
