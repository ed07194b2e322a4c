//! One row for each method, for spreadsheets.

use std::io::{self, Write};

use crate::batch::Record;
use crate::text::escape::spreadsheet;
use jvmframes::Counts;

type Column<T> = (&'static str, fn(&T) -> String);

const METHOD_COLUMNS: &[Column<Record>] = &[
    ("class", |it| it.class.to_string()),
    ("method", |it| it.method.clone()),
    ("descriptor", |it| it.descriptor.clone()),
    ("origin", |it| it.origin.to_string()),
    ("container", |it| it.container.to_string()),
    ("release", |it| optional(it.release)),
    ("source", |it| optional(it.source.as_ref())),
    ("line", |it| optional(it.line)),
    ("cost", |it| it.cost.to_string()),
    ("estimated_micros", |it| it.estimated_micros.to_string()),
    ("bytes", |it| it.size.bytes.to_string()),
    ("instructions", |it| it.size.instructions.to_string()),
    ("nodes", |it| it.size.nodes.to_string()),
    ("max_locals", |it| it.size.max_locals.to_string()),
    ("max_stack", |it| it.size.max_stack.to_string()),
    ("blocks", |it| it.size.blocks.to_string()),
    ("edges", |it| it.size.edges.to_string()),
    ("handlers", |it| it.size.handlers.to_string()),
];

const ENGINE_COLUMNS: &[Column<Counts>] = &[
    ("merges", |it| it.merges.to_string()),
    ("slots", |it| it.slots.to_string()),
    ("ordered_merges", |it| it.ordered_merges.to_string()),
    ("bound", |it| it.bound.to_string()),
    ("exact", |it| it.exact.to_string()),
];

/// Writes a header and the rows. The columns are the JSON fields, flattened.
pub fn write(out: &mut dyn Write, records: &[Record]) -> io::Result<()> {
    let mut header: Vec<String> = METHOD_COLUMNS.iter().map(|(name, _)| name.to_string()).collect();
    for engine in ["analyzer", "writer"] {
        let names = ENGINE_COLUMNS.iter().map(|(name, _)| *name).chain(["refusal"]);
        header.extend(names.map(|name| format!("{engine}_{name}")));
    }
    let mut writer = csv::Writer::from_writer(out);
    for row in [header].into_iter().chain(records.iter().map(row)) {
        let cells = row.iter().map(|cell| spreadsheet(cell).into_owned());
        writer.write_record(cells).map_err(|error| match error.into_kind() {
            // The caller tells a closed pipe by the kind of the error.
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })?;
    }
    writer.flush()
}

fn row(record: &Record) -> Vec<String> {
    let mut row: Vec<String> = METHOD_COLUMNS.iter().map(|(_, cell)| cell(record)).collect();
    let engines =
        [(&record.analyzer, &record.analyzer_refusal), (&record.writer, &record.writer_refusal)];
    for (counts, refusal) in engines {
        row.extend(ENGINE_COLUMNS.iter().map(|(_, cell)| optional(counts.as_ref().map(cell))));
        row.push(optional(refusal.as_ref()));
    }
    row
}

fn optional(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}
