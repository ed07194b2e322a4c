//! The section about one method.

use std::io::{self, Write};

use super::{NAME_COLUMNS, badge, name, strip, text};
use crate::batch::{Flagged, Overview, Record};
use crate::report::{causes, table};
use crate::text::{commands, names};
use jvmframes::diagnose::{Diagnosis, Explanation, Shape};
use jvmframes::{AsmVersion, MethodReport};

/// The heat strip and the cause, with the command that gives the rest.
pub(super) fn write_brief(
    out: &mut dyn Write,
    index: usize,
    overview: &Overview,
    flagged: &Flagged,
) -> io::Result<()> {
    let record = &flagged.record;
    open(out, index, overview.asm, record, flagged.diagnosis.as_ref())?;
    match &flagged.diagnosis {
        Some(diagnosis) => {
            let groups =
                causes::main_groups(diagnosis).map(|group| causes::group(diagnosis, group));
            write_list(out, diagnosis.shapes.iter().map(causes::shape).chain(groups))?;
        }
        None if record.cost < MethodReport::WARNING_COST => {}
        None => writeln!(out, "<p>The budget of its class did not last for a profile.</p>")?,
    }
    let method = names::method(&record.class, &record.method, &record.descriptor);
    let command = commands::explain(&overview.flags, &record.origin, &method);
    writeln!(out, "<p class=note>For a remedy: <code>{}</code></p>\n</section>", text(&command))
}

/// All that `explain` prints as text.
pub(super) fn write_full(
    out: &mut dyn Write,
    asm: AsmVersion,
    record: &Record,
    explanation: &Explanation,
) -> io::Result<()> {
    let diagnosis = &explanation.diagnosis;
    open(out, 0, asm, record, Some(diagnosis))?;
    write!(out, "<table class=engines><tr><th>")?;
    for heading in causes::COUNT_HEADINGS {
        write!(out, "<th class=number>{heading}")?;
    }
    for (engine, figures) in causes::engines(record) {
        write!(out, "<tr><th>{engine}")?;
        match figures {
            Ok(figures) => (figures.iter())
                .try_for_each(|figure| write!(out, "<td class=number>{}", text(figure)))?,
            Err(refusal) => write!(out, "<td colspan=4>{}", text(refusal))?,
        }
    }
    writeln!(out, "</table>")?;

    write_part(out, "Shape", diagnosis.shapes.iter().map(causes::shape))?;
    let groups = causes::main_groups(diagnosis).map(|group| causes::group(diagnosis, group));
    write_part(out, "Where", groups)?;
    if let Some(group) = causes::main_groups(diagnosis).next() {
        let rows: Vec<_> = causes::listing(group).iter().map(|row| text(row)).collect();
        writeln!(
            out,
            "<p>{}</p>\n<pre>{}</pre>",
            text(&causes::typical_join(group)),
            rows.join("\n")
        )?;
    }
    write_part(out, "Inline functions", causes::inlined(record, explanation))?;
    if diagnosis.shape() != Shape::Healthy {
        write_part(out, causes::ADVICE_TITLE, causes::advice(explanation))?;
        write_part(out, causes::FIX_TITLE, [causes::fix(record, explanation)])?;
    }
    writeln!(out, "</section>")
}

fn open(
    out: &mut dyn Write,
    index: usize,
    asm: AsmVersion,
    record: &Record,
    diagnosis: Option<&Diagnosis>,
) -> io::Result<()> {
    writeln!(
        out,
        "<section id=method-{index}>\n<h2><code>{}</code> {}</h2>\n<p class=note>{}. {}.</p>",
        name(record),
        badge(record),
        text(&table::place(record, NAME_COLUMNS)),
        text(&causes::cost(asm, record)),
    )?;
    for finding in &record.findings {
        writeln!(out, "<p>{}</p>", text(&table::sentence(finding)))?;
    }
    diagnosis.map_or(Ok(()), |diagnosis| strip::write(out, diagnosis))
}

/// Writes nothing if there are no items.
fn write_part(
    out: &mut dyn Write,
    title: &str,
    items: impl IntoIterator<Item = String>,
) -> io::Result<()> {
    let mut items = items.into_iter().peekable();
    if items.peek().is_none() {
        return Ok(());
    }
    writeln!(out, "<h3>{}</h3>", title.replace('`', ""))?;
    write_list(out, items)
}

fn write_list(out: &mut dyn Write, mut items: impl Iterator<Item = String>) -> io::Result<()> {
    write!(out, "<ul>")?;
    items.try_for_each(|item| writeln!(out, "<li>{}", text(&item)))?;
    writeln!(out, "</ul>")
}
