//! The sortable table of methods.

use std::io::{self, Write};

use super::{NAME_COLUMNS, Sections, badge, name, text};
use crate::batch::{Overview, Record};
use crate::report::table;
use crate::text::figures::{counted, grouped};

/// In the order of [`table::figures`].
const FIGURES: [&str; 8] = ["cost", "time", "in", "merges", "bound", "waste", "bytes", "locals"];

pub(super) fn write(
    out: &mut dyn Write,
    overview: &Overview,
    sections: &Sections<'_>,
) -> io::Result<()> {
    let (listed, all) = (overview.methods.len() as u64, overview.summary.methods);
    let of = if listed < all { format!("{} of ", grouped(listed)) } else { String::new() };
    write!(
        out,
        "<section>\n<h2>{of}{}</h2>\n<div class=scroll><table id=methods><thead><tr>",
        counted(all, "method", "methods")
    )?;
    for heading in ["method", "status", "shape"] {
        write!(out, "<th><button>{heading}</button>")?;
    }
    for heading in FIGURES {
        let class = if heading == "in" { "" } else { " class=number" };
        write!(out, "<th{class}><button>{heading}</button>")?;
    }
    writeln!(out, "<tbody>")?;
    for record in &overview.methods {
        let section = sections.find(record);
        match section {
            Some((index, _)) => {
                write!(out, "<tr><td><a href=#method-{index}><code>{}</code></a>", name(record))?
            }
            None => write!(out, "<tr><td><code>{}</code>", name(record))?,
        }
        let shape = section.and_then(|(_, it)| Some(it.diagnosis?.shape().to_string()));
        write!(
            out,
            "<small>{}</small><td>{}<td>{}",
            text(&table::place(record, NAME_COLUMNS)),
            badge(section.map_or(record.status(), |(_, it)| it.status)),
            shape.unwrap_or_default()
        )?;
        for (key, figure) in sort_keys(record).into_iter().zip(table::figures(record)) {
            let key = key.map_or(String::new(), |key| format!(" class=number data-key={key}"));
            write!(out, "<td{key}>{}", text(&figure))?;
        }
        writeln!(out)?;
    }
    writeln!(out, "</table></div>\n</section>")
}

/// A column without a key is sorted by its text.
fn sort_keys(record: &Record) -> [Option<u64>; 8] {
    [
        Some(record.cost),
        Some(record.time().micros),
        None,
        Some(record.total(|counts| counts.merges)),
        Some(record.total(|counts| counts.bound)),
        Some((record.waste() * 1000.0) as u64),
        Some(record.size.bytes.into()),
        Some(record.size.max_locals.into()),
    ]
}
