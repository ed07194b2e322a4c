//! The section about one method.

use std::io::{self, Write};

use super::{NAME_COLUMNS, badge, name, strip, text};
use crate::batch::{Assessment, Flagged, Overview, Record};
use crate::report::sections::{self, Block, Section};
use crate::report::{causes, table};
use crate::text::{commands, names};
use jvmframes::check::Status;
use jvmframes::diagnose::{Cause, Diagnosis};

/// The findings, the heat strip and the cause, with the command that gives the rest.
pub(super) fn write_brief(
    out: &mut dyn Write,
    index: usize,
    overview: &Overview,
    Flagged { record, cause, diagnosis }: &Flagged,
) -> io::Result<()> {
    open(out, index, record, record.status(), record.all_findings().map(table::sentence))?;
    match diagnosis {
        Some(diagnosis) => {
            write_strip(out, *cause, diagnosis)?;
            let groups = causes::main_groups(diagnosis).map(|it| causes::group(diagnosis, it));
            write!(out, "<ul>")?;
            for item in diagnosis.shapes.iter().map(causes::shape).chain(groups) {
                writeln!(out, "<li>{}", text(&item))?;
            }
            writeln!(out, "</ul>")?;
        }
        None if *cause == Cause::Other || record.analyzer.is_none() || record.writer.is_none() => {}
        None => writeln!(out, "<p>The budget of its class did not last for a profile.</p>")?,
    }
    let method = names::brief(&names::method(&record.class, &record.method, &record.descriptor));
    let command = commands::explain(&overview.flags, &record.origin, &method);
    writeln!(out, "<p class=note>For a remedy: <code>{}</code></p>\n</section>", text(&command))
}

/// All that `explain` prints as text.
pub(super) fn write_full(out: &mut dyn Write, found: &Assessment) -> io::Result<()> {
    open(out, 0, &found.record, found.status(), sections::summary(found))?;
    write_strip(out, found.cause, &found.main.diagnosis)?;
    for Section { title, blocks } in sections::of(found) {
        writeln!(out, "<h3>{}</h3>", text(&title))?;
        blocks.iter().try_for_each(|block| match block {
            Block::Paragraph(words) => writeln!(out, "<p>{}</p>", text(words)),
            Block::Item(words) => writeln!(out, "<ul><li>{}</ul>", text(words)),
            Block::Rows(rows) => {
                writeln!(
                    out,
                    "<pre>{}</pre>",
                    Vec::from_iter(rows.iter().map(|row| text(row))).join("\n")
                )
            }
            Block::Engines => write_engines(out, &found.record),
        })?;
    }
    writeln!(out, "</section>")
}

fn open(
    out: &mut dyn Write,
    index: usize,
    record: &Record,
    status: Status,
    sentences: impl IntoIterator<Item = String>,
) -> io::Result<()> {
    writeln!(
        out,
        "<section id=method-{index}>\n<h2><code>{}</code> {}</h2>\n<p class=note>{}</p>",
        name(record),
        badge(status),
        text(&table::place(record, NAME_COLUMNS)),
    )?;
    sentences.into_iter().try_for_each(|sentence| writeln!(out, "<p>{}</p>", text(&sentence)))
}

/// The strip shows ASM's visits, which have no part in any other cause.
fn write_strip(out: &mut dyn Write, cause: Cause, diagnosis: &Diagnosis) -> io::Result<()> {
    if cause == Cause::Frames { strip::write(out, diagnosis) } else { Ok(()) }
}

fn write_engines(out: &mut dyn Write, record: &Record) -> io::Result<()> {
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
    writeln!(out, "</table>")
}
