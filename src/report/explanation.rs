//! The report of `explain` for people.

use std::io::{self, Write};

use super::columns::{PAGE, shorten};
use super::escape::terminal;
use super::figures::{compact, counted, duration, grouped, ratio};
use super::style::{DETAIL, HEADING};
use super::{names, table};
use crate::AsmVersion;
use crate::diagnose::{Explanation, Join, JoinGroup, JoinKind, Shape};
use crate::survey::Record;

/// Groups that set off less than this share of the work are left to the JSON.
const MIN_PERCENT: u32 = 5;
const INLINED_SHOWN: usize = 5;
const LOCALS_SHOWN: usize = 6;

/// About one screen: cost, shape, place and remedy.
pub fn write(
    out: &mut dyn Write,
    asm: AsmVersion,
    record: &Record,
    explanation: &Explanation,
) -> io::Result<()> {
    let (status, style) = table::status(record);
    let name = names::method_within(
        &record.class,
        &record.method,
        &record.descriptor,
        PAGE - status.len() - 2,
    );
    writeln!(out, "{HEADING}{name}{HEADING:#}: {style}{status}{style:#}")?;
    writeln!(out, "{DETAIL}{}{DETAIL:#}", table::place(record, PAGE))?;
    write_cost(out, asm, record)?;

    heading(out, "Shape")?;
    for found in &explanation.shapes {
        let lines = found
            .lines
            .map_or(String::new(), |lines| format!(", {lines}"));
        paragraph(
            out,
            "  ",
            &format!("{}{lines}: {}", found.shape, found.text),
        )?;
    }
    if explanation
        .shapes
        .iter()
        .all(|found| found.shape == Shape::Healthy)
    {
        return write_inlined(out, record, explanation);
    }

    for (index, group) in explanation
        .joins
        .iter()
        .filter(|group| group.percent >= MIN_PERCENT)
        .take(2)
        .enumerate()
    {
        if index == 0 {
            heading(out, "Where")?;
        }
        write_group(out, explanation, group, index == 0)?;
    }
    write_inlined(out, record, explanation)?;

    heading(out, "What to do in the source")?;
    for advice in &explanation.advice {
        let gain = advice.expected_cost.map_or(String::new(), |cost| {
            format!(" Expect a cost of about {}.", lowered(record, cost))
        });
        paragraph(out, "  - ", &format!("{}{gain}", advice.text))?;
    }

    heading(
        out,
        "What `jvmframes fix` can do, for tools that run after the compiler",
    )?;
    match explanation.fix.cost {
        Some(cost) => paragraph(
            out,
            "  ",
            &format!("It lowers the cost to {}.", lowered(record, cost)),
        ),
        None => paragraph(
            out,
            "  ",
            &format!(
                "Nothing: {}.",
                explanation.fix.reason.as_deref().unwrap_or_default()
            ),
        ),
    }
}

/// `94M, 100x less`.
fn lowered(record: &Record, cost: u64) -> String {
    format!(
        "{}, {} less",
        compact(cost),
        ratio(record.cost as f64 / cost.max(1) as f64)
    )
}

fn heading(out: &mut dyn Write, text: &str) -> io::Result<()> {
    writeln!(out, "\n{HEADING}{text}{HEADING:#}")
}

fn paragraph(out: &mut dyn Write, lead: &str, text: &str) -> io::Result<()> {
    let options = textwrap::Options::new(PAGE)
        .initial_indent(lead)
        .subsequent_indent("    ");
    writeln!(
        out,
        "{}",
        textwrap::fill(
            &terminal(text),
            options.word_splitter(textwrap::WordSplitter::NoHyphenation)
        )
    )
}

fn write_cost(out: &mut dyn Write, asm: AsmVersion, record: &Record) -> io::Result<()> {
    let at_least = if record.is_exact() { "" } else { "at least " };
    let time = duration(record.estimated_micros);
    heading(
        out,
        &format!(
            "Cost: {at_least}{} in ASM {asm}, estimated at {time}",
            compact(record.cost)
        ),
    )?;
    writeln!(
        out,
        "  {:8} {:>15} {:>21} {:>7} {:>19}",
        "", "merges", "in reverse postorder", "waste", "slots"
    )?;
    let engines = [
        ("analyzer", record.analyzer, &record.analyzer_refusal),
        ("writer", record.writer, &record.writer_refusal),
    ];
    for (engine, counts, refusal) in engines {
        let Some(counts) = counts else {
            writeln!(
                out,
                "  {engine:8} {}",
                terminal(refusal.as_deref().unwrap_or_default())
            )?;
            continue;
        };
        let figure = |number| format!("{}{}", if counts.exact { "" } else { ">" }, grouped(number));
        let waste = if counts.exact {
            ratio(crate::survey::waste(counts.merges, counts.ordered_merges))
        } else {
            "?".to_owned()
        };
        let [merges, ordered, slots] =
            [counts.merges, counts.ordered_merges, counts.slots].map(figure);
        writeln!(
            out,
            "  {engine:8} {merges:>15} {ordered:>21} {waste:>7} {slots:>19}"
        )?;
    }
    Ok(())
}

fn write_group(
    out: &mut dyn Write,
    explanation: &Explanation,
    group: &JoinGroup,
    with_listing: bool,
) -> io::Result<()> {
    let count = group.joins.len() as u64;
    let what = match group.kind {
        JoinKind::Unsets => counted(count, "join", "joins like this"),
        JoinKind::Widens => counted(count, "join that widens types", "joins that widen types"),
        JoinKind::Loop => counted(count, "loop", "loops"),
        JoinKind::Handler => counted(count, "handler", "handlers"),
    };
    let lines = group
        .lines
        .map_or(String::new(), |lines| format!(", {lines},"));
    let verb = if count == 1 { "sets" } else { "set" };
    paragraph(
        out,
        "  ",
        &format!(
            "{what}{lines} {verb} off {}% of the {}'s work.",
            group.percent, explanation.engine
        ),
    )?;
    if !with_listing {
        return Ok(());
    }
    let typical = &group.joins[group.typical];
    let place = typical
        .line
        .map_or(format!("offset {}", typical.offset), |line| {
            format!("line {line}")
        });
    paragraph(
        out,
        "  ",
        &format!(
            "The one at {place} sets off {} slots by changing {}:",
            compact(typical.slots),
            changed(typical)
        ),
    )?;
    for listed in &group.listing {
        let line = listed
            .line
            .map_or(String::new(), |line| format!("line {line}"));
        let note = listed
            .note
            .map_or(String::new(), |note| format!("<- {note}"));
        let row = format!(
            "{line:10} {:>5}: {:36} {note}",
            listed.offset,
            shorten(&terminal(&listed.instruction), 36)
        );
        writeln!(out, "    {}", row.trim_end())?;
    }
    Ok(())
}

/// `tenant, amount, key and other locals`.
fn changed(join: &Join) -> String {
    let mut shown: Vec<_> = join
        .locals
        .iter()
        .filter_map(|local| local.name.clone())
        .collect();
    if shown.is_empty() {
        shown.extend(
            join.locals
                .iter()
                .map(|local| format!("slot {}", local.slot)),
        );
    }
    shown.truncate(LOCALS_SHOWN);
    match (shown.len(), join.locals.len()) {
        (_, 0) => "the stack".to_owned(),
        (named, all) if named == all => shown.join(", "),
        _ => format!("{} and other locals", shown.join(", ")),
    }
}

fn write_inlined(
    out: &mut dyn Write,
    record: &Record,
    explanation: &Explanation,
) -> io::Result<()> {
    if !explanation.inlined.is_empty() {
        heading(out, "Inline functions")?;
    }
    for function in explanation.inlined.iter().take(INLINED_SHOWN) {
        let copies = counted(function.copies.into(), "copy", "copies");
        let share = 100 * function.bytes / record.size.bytes.max(1);
        paragraph(
            out,
            "  ",
            &format!(
                "{}: {copies}, {} bytes, {share}% of the method",
                function.name,
                grouped(function.bytes.into())
            ),
        )?;
    }
    Ok(())
}
