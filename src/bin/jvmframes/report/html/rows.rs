//! The sortable table of methods.

use std::io::{self, Write};

use super::{NAME_COLUMNS, Sections, badge, name, text};
use crate::batch::{Overview, Record};
use crate::report::table;
use crate::text::figures::{counted, grouped};

/// In the order of [`table::figures`].
const FIGURES: [&str; 7] = ["cost", "time", "merges", "bound", "waste", "bytes", "locals"];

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
        write!(out, "<th class=number><button>{heading}</button>")?;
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
        let shape = section.and_then(|(_, diagnosis)| Some(diagnosis?.shape().to_string()));
        write!(
            out,
            "<small>{}</small><td>{}<td>{}",
            text(&table::place(record, NAME_COLUMNS)),
            badge(record),
            shape.unwrap_or_default()
        )?;
        for (key, figure) in sort_keys(record).into_iter().zip(table::figures(record)) {
            write!(out, "<td class=number data-key={key}>{}", text(&figure))?;
        }
        writeln!(out)?;
    }
    writeln!(out, "</table></div>\n</section>")
}

fn sort_keys(record: &Record) -> [u64; 7] {
    [
        record.cost,
        record.estimated_micros,
        record.total(|counts| counts.merges),
        record.total(|counts| counts.bound),
        (record.waste() * 1000.0) as u64,
        record.size.bytes.into(),
        record.size.max_locals.into(),
    ]
}
