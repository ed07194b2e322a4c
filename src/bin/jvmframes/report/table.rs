//! The report of `analyze` for people.

use std::io::{self, Write};

use anstyle::Style;
use jvmframes::check::{Level, Rule, Status};

use crate::batch::{Document, Record, RecordedFinding, Summary};
use crate::text::columns::{PAGE, shorten, width, wrapped};
use crate::text::escape::terminal;
use crate::text::figures::{compact, counted, duration, grouped, mark, marked_duration, ratio};
use crate::text::names;
use crate::text::style::{DETAIL, ERROR, GOOD, HEADING, WARNING};

const HEADINGS: [&str; 8] = ["COST", "TIME", "IN", "MERGES", "BOUND", "WASTE", "BYTES", "LOCALS"];
/// The rules that have no more to say than the figures and the refusal.
const IN_THE_ROW: [Rule; 4] =
    [Rule::MERGE_COST, Rule::OUT_OF_BUDGET, Rule::INVALID_CODE, Rule::UNSUPPORTED_CODE];
const STATUS_WIDTH: usize = "explodes".len();

/// Two lines for each method, its figures and its place, and then the verdict.
pub fn write(out: &mut dyn Write, document: &Document) -> io::Result<()> {
    if !document.methods.is_empty() {
        write_rows(out, &document.methods)?;
        writeln!(out)?;
    }
    write_summary(out, document)
}

fn write_rows(out: &mut dyn Write, methods: &[Record]) -> io::Result<()> {
    let mut widths = HEADINGS.map(str::len);
    for cells in methods.iter().map(figures) {
        for (width, cell) in widths.iter_mut().zip(cells) {
            *width = cell.len().max(*width);
        }
    }
    let aligned = |cells: [String; 8]| -> String {
        cells.iter().zip(widths).map(|(cell, width)| format!("{cell:>width$}  ")).collect()
    };
    let headings = aligned(HEADINGS.map(String::from));
    let name_width = PAGE.saturating_sub(STATUS_WIDTH + 2 + headings.len());
    writeln!(out, "{HEADING}{:STATUS_WIDTH$}  {headings}METHOD{HEADING:#}", "STATUS")?;
    for record in methods {
        let (status, style) = (record.status(), style(record, record.status()));
        let name =
            names::method_within(&record.class, &record.method, &record.descriptor, name_width);
        writeln!(
            out,
            "{style}{status:STATUS_WIDTH$}{style:#}  {}{name}",
            aligned(figures(record))
        )?;
        let room = PAGE - STATUS_WIDTH - 2;
        let refusal = record.analyzer_refusal.as_deref().or(record.writer_refusal.as_deref());
        let refusal = refusal.map(|refusal| shorten(&terminal(refusal), room));
        for detail in [place(record, room)].into_iter().chain(refusal) {
            writeln!(out, "{:STATUS_WIDTH$}  {DETAIL}{detail}{DETAIL:#}", "")?;
        }
        let is_in_the_row =
            |it: &RecordedFinding| it.tool.is_none() && IN_THE_ROW.contains(&it.rule);
        for sentence in sentences(record.all_findings().filter(|it| !is_in_the_row(it))) {
            writeln!(out, "{}", wrapped(&" ".repeat(STATUS_WIDTH + 2), &sentence))?;
        }
    }
    Ok(())
}

/// How to print the method's `status`.
pub(super) fn style(record: &Record, status: Status) -> Style {
    match record.worst().map(|worst| worst.level) {
        Some(Level::Error) => ERROR,
        _ if status == Status::Healthy => GOOD,
        _ => WARNING,
    }
}

/// The most severe finding and every error in full, and the others by name.
pub(super) fn sentences<'a>(findings: impl Iterator<Item = &'a RecordedFinding>) -> Vec<String> {
    let (mut sentences, mut others) = (Vec::new(), Vec::new());
    for finding in findings {
        match sentences.is_empty() || finding.level == Level::Error {
            true => sentences.push(sentence(finding)),
            false => others.push(label(finding)),
        }
    }
    sentences.extend(
        (!others.is_empty()).then(|| format!("`check` also finds: {}.", others.join(", "))),
    );
    sentences
}

/// `merge-cost`, or `tool-stall (pit@1.30.2)`.
pub(super) fn label(finding: &RecordedFinding) -> String {
    let tool = finding.tool.as_ref().map(|tool| format!(" ({})", terminal(tool)));
    format!("{}{}", finding.rule, tool.unwrap_or_default())
}

pub(super) fn sentence(finding: &RecordedFinding) -> String {
    format!("{}.", names::brief_message(&finding.message))
}

pub(super) fn figures(record: &Record) -> [String; 8] {
    let mark = mark(record.is_exact());
    let time = record.time();
    [
        format!("{mark}{}", compact(record.cost)),
        marked_duration(time.micros, time.exact),
        time.whose.to_owned(),
        format!("{mark}{}", compact(record.total(|counts| counts.merges))),
        compact(record.total(|counts| counts.bound)),
        // The ratio of two lower bounds says nothing.
        if record.is_exact() { ratio(record.waste()) } else { "?".to_owned() },
        grouped(record.size.bytes.into()),
        grouped(record.size.max_locals.into()),
    ]
}

/// `demo/Router.scala:207 in lib/app.jar`: the origin goes without the class's own path.
pub(super) fn place(record: &Record, room: usize) -> String {
    let holder =
        record.origin.strip_suffix(".class").and_then(|path| path.strip_suffix(&*record.class));
    let holder = holder.and_then(|path| path.strip_suffix(['/', '!']));
    let origin = terminal(holder.unwrap_or(&record.origin));
    let Some(mut position) = names::position(record.source.as_deref(), record.line) else {
        return format!("in {}", shorten(&origin, room - "in ".len()));
    };
    let room = room - " in ".len();
    let own_room = room - width(&origin).min(room / 2);
    if width(&position) > own_room {
        position = shorten(position.rsplit('/').next().unwrap_or_default(), own_room);
    }
    format!("{position} in {}", shorten(&origin, room - width(&position)))
}

/// One line that tells a method from others with a like name, in a form that selects it.
pub fn candidate(record: &Record) -> String {
    let name = format!("{}.{}{}", record.class.replace('/', "."), record.method, record.descriptor);
    format!("{:>6}  {name}  in {}", compact(record.cost), record.origin)
}

fn write_summary(out: &mut dyn Write, document: &Document) -> io::Result<()> {
    let summary = &document.summary;
    let methods = |number| counted(number, "method", "methods");
    let listed = document.methods.len() as u64;
    write!(
        out,
        "{} in {}",
        methods(summary.methods),
        counted(summary.classes, "class", "classes")
    )?;
    if listed < summary.methods {
        write!(out, ", {} shown", grouped(listed))?;
    }
    let time = match duration(summary.estimated_micros) {
        time if summary.inexact > 0 => format!("more than {}", time.replace("<1", "0")),
        time if time.starts_with('<') => time.replace('<', "under "),
        time => format!("about {time}"),
    };
    writeln!(out, ". Merging takes ASM {} {time}.", document.asm)?;
    if summary.inexact > 0 {
        let count = methods(summary.inexact);
        writeln!(
            out,
            "{count} ran out of budget: > marks a lower bound. See --help to raise the budgets."
        )?;
    }
    if summary.refused > 0 {
        writeln!(
            out,
            "No counts for {} (invalid or unsupported code, or jsr/ret).",
            methods(summary.refused)
        )?;
    }
    if summary.unreadable > 0 {
        writeln!(out, "{} could not be read.", counted(summary.unreadable, "file", "files"))?;
    }
    let (verdict, style) = verdict(summary);
    writeln!(out, "{style}{verdict}{style:#}")
}

pub(super) fn verdict(summary: &Summary) -> (String, Style) {
    let others = [
        (Status::Fails, "method makes a tool fail", "methods make a tool fail"),
        (Status::Stalls, "method stalls a tool", "methods stall a tool"),
        (Status::Large, "method is too large", "methods are too large"),
        (Status::Invalid, "method is invalid", "methods are invalid"),
    ];
    let others = others.into_iter().filter(|&(status, ..)| summary.count(status) > 0);
    let mut sentences: Vec<_> =
        others.map(|(status, one, many)| counted(summary.count(status), one, many) + ".").collect();
    let (exploding, costly) = (summary.count(Status::Explodes), summary.count(Status::Costly));
    let explode = counted(exploding, "method explodes", "methods explode");
    let (sentence, style) = match (exploding, costly) {
        (0, 0) if summary.methods == 0 => ("No method was analyzed.".into(), Style::new()),
        (0, 0) if !sentences.is_empty() => return (sentences.join(" "), WARNING),
        (0, 0) if summary.inexact + summary.count(Status::Unknown) > 0 => {
            ("Nothing explodes as far as it was counted.".into(), WARNING)
        }
        (0, 0) => ("Nothing explodes.".into(), GOOD),
        (0, _) => {
            let lead = if sentences.is_empty() { "Nothing explodes, but " } else { "" };
            (format!("{lead}{} costly.", counted(costly, "method is", "methods are")), WARNING)
        }
        (_, 0) => (format!("{explode}."), ERROR),
        _ => (format!("{explode}, and {} costly.", counted(costly, "more is", "more are")), ERROR),
    };
    sentences.push(sentence);
    (sentences.join(" "), style)
}
