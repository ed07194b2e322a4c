//! The report of `explain` for people, and as JSON.

use std::io::{self, Write};

use super::{causes, json, table};
use crate::batch::{Prospect, Record, SourceText};
use crate::text::columns::{PAGE, shorten, wrapped};
use crate::text::escape::terminal;
use crate::text::figures::grouped;
use crate::text::names;
use crate::text::style::{DETAIL, HEADING};
use jvmframes::AsmVersion;
use jvmframes::archive::path_text;
use jvmframes::diagnose::{Explanation, Shape};

/// The method's record, with the explanation's fields beside it.
pub fn write_json(
    out: &mut dyn Write,
    asm: AsmVersion,
    method: &Record,
    explanation: &Explanation,
    split: Option<&Prospect>,
) -> io::Result<()> {
    #[derive(serde::Serialize)]
    struct Document<'a> {
        method: &'a Record,
        #[serde(flatten)]
        explanation: &'a Explanation,
        split: Option<&'a Prospect>,
    }
    json::write_versioned(out, 1, asm, Document { method, explanation, split })
}

/// About one screen: cost, shape, place and remedy.
pub fn write(
    out: &mut dyn Write,
    asm: AsmVersion,
    record: &Record,
    explanation: &Explanation,
    split: Option<&Prospect>,
    source: Option<&SourceText>,
) -> io::Result<()> {
    let (status, style) = table::status(record);
    let status = status.to_string();
    let name = names::method_within(
        &record.class,
        &record.method,
        &record.descriptor,
        PAGE - status.len() - 2,
    );
    writeln!(out, "{HEADING}{name}{HEADING:#}: {style}{status}{style:#}")?;
    writeln!(out, "{DETAIL}{}{DETAIL:#}", table::place(record, PAGE))?;
    for sentence in table::sentences(record.findings.iter()) {
        paragraph(out, "", &sentence)?;
    }
    let diagnosis = &explanation.diagnosis;
    // The cost is that of ASM alone, and says nothing of a tool's delay.
    if diagnosis.tool.is_none() {
        write_cost(out, asm, record)?;
    }
    section(out, "Shape", "  ", diagnosis.shapes.iter().map(causes::shape))?;
    for (index, group) in causes::main_groups(diagnosis).enumerate() {
        if index == 0 {
            heading(out, "Where")?;
        }
        paragraph(out, "  ", &causes::group(diagnosis, group))?;
        if index == 0 {
            paragraph(out, "  ", &causes::typical_join(group))?;
            for row in causes::listing(group) {
                writeln!(out, "    {row}")?;
            }
            let line = group.joins[group.typical].line;
            if let Some((source, line)) = source.zip(line)
                && let Some(text) = source.line(line, PAGE - 4)
            {
                let path = terminal(&path_text(&source.path)).into_owned();
                writeln!(out, "  {path}:{line}:\n    {text}")?;
            }
        }
    }
    section(out, "Inline functions", "  ", causes::inlined(record, explanation))?;
    if diagnosis.shape() != Shape::Healthy {
        section(out, causes::ADVICE_TITLE, "  - ", causes::advice(explanation))?;
        section(out, causes::FIX_TITLE, "  ", [causes::fix(record, explanation)])?;
    }
    section(out, "What `jvmframes fix --split` can do", "  ", split.map(prospect))
}

fn prospect(Prospect { limit, parts, reason }: &Prospect) -> String {
    let cuts =
        format!("`--split-above {limit}` cuts it into {} methods", grouped(*parts as u64 + 1));
    match (parts, reason) {
        (_, None) => format!("{cuts}, each short enough for HotSpot to compile."),
        (0, Some(reason)) => format!("Nothing: {reason}."),
        (_, Some(reason)) => format!("{cuts}, but it stays too long for HotSpot: {reason}."),
    }
}

/// Writes nothing if there are no paragraphs.
fn section(
    out: &mut dyn Write,
    title: &str,
    lead: &str,
    paragraphs: impl IntoIterator<Item = String>,
) -> io::Result<()> {
    for (index, text) in paragraphs.into_iter().enumerate() {
        if index == 0 {
            heading(out, title)?;
        }
        paragraph(out, lead, &text)?;
    }
    Ok(())
}

fn heading(out: &mut dyn Write, text: &str) -> io::Result<()> {
    writeln!(out, "\n{HEADING}{text}{HEADING:#}")
}

fn paragraph(out: &mut dyn Write, lead: &str, text: &str) -> io::Result<()> {
    writeln!(out, "{}", wrapped(lead, &terminal(text)))
}

fn write_cost(out: &mut dyn Write, asm: AsmVersion, record: &Record) -> io::Result<()> {
    heading(out, &causes::cost(asm, record))?;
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
