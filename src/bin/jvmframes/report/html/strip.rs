//! Visits along a method's source lines, with marks below for the joins that set off repeated work.

use std::io::{self, Write};

use crate::text::figures::{compact, counted, grouped};
use jvmframes::diagnose::{Diagnosis, Heat};

const WIDTH: f64 = 1000.0;
const BAR_HEIGHT: f64 = 40.0;
/// Neighbouring lines share a cell so that there are no more than this.
const MAX_CELLS: usize = 125;
/// The classes `h0` and up in `page.css`.
const SHADES: u32 = 6;
const LABELS: usize = 8;

struct Cell<'a> {
    first: &'a Heat,
    last: &'a Heat,
    visits: u32,
    join_slots: u64,
}

pub(super) fn write(out: &mut dyn Write, diagnosis: &Diagnosis) -> io::Result<()> {
    let heat = &diagnosis.heat;
    let cells: Vec<_> = (heat.chunks(heat.len().div_ceil(MAX_CELLS).max(1)))
        .map(|chunk| Cell {
            first: &chunk[0],
            last: &chunk[chunk.len() - 1],
            visits: chunk.iter().map(|it| it.visits).max().unwrap_or(0),
            join_slots: chunk.iter().map(|it| it.join_slots).sum(),
        })
        .collect();
    let most_visits = cells.iter().map(|cell| cell.visits).max().unwrap_or(0);
    let most_slots = cells.iter().map(|cell| cell.join_slots).max().unwrap_or(0);
    let unit = if heat.iter().any(|it| it.line.is_some()) { "line" } else { "offset" };
    let place = |heat: &Heat| heat.line.unwrap_or(heat.offset);
    let width = WIDTH / cells.len() as f64;

    writeln!(
        out,
        "<figure><svg class=strip viewBox=\"0 0 {WIDTH} 68\" role=img aria-label=\"Visits by {unit}\">\n\
         <rect class=track width={WIDTH} height={BAR_HEIGHT} />"
    )?;
    for (index, cell) in cells.iter().enumerate() {
        let x = index as f64 * width;
        // A method that is visited only a few times stays pale and low.
        let share = f64::from(cell.visits) / f64::from(most_visits.max(2 * SHADES));
        let shade = ((share * f64::from(SHADES)) as u32).min(SHADES - 1);
        let height = (share * BAR_HEIGHT).max(if cell.visits > 0 { 2.0 } else { 0.0 });
        let span = match [cell.first, cell.last].map(place) {
            [first, last] if first == last => format!("{unit} {first}"),
            [first, last] => format!("{unit}s {first}-{last}"),
        };
        writeln!(
            out,
            "<rect class=h{shade} x={x:.1} y={:.1} width={:.1} height={height:.1}><title>{span}: {}</title></rect>",
            BAR_HEIGHT - height,
            width - 1.0,
            counted(cell.visits.into(), "visit", "visits"),
        )?;
        if cell.join_slots > 0 {
            writeln!(
                out,
                "<path class=join opacity={:.1} d=\"M{:.1} 43l3.5 8h-7z\"><title>{span}: joins set off {} slots</title></path>",
                0.2 + 0.8 * cell.join_slots as f64 / most_slots as f64,
                x + width / 2.0 - 0.5,
                compact(cell.join_slots),
            )?;
        }
        if index % cells.len().div_ceil(LABELS) == 0 {
            let prefix = if index == 0 { unit } else { "" };
            writeln!(out, "<text x={x:.0} y=65>{prefix} {}</text>", place(cell.first))?;
        }
    }
    writeln!(
        out,
        "</svg><figcaption>Visits by the {}, up to {}. \u{25B2} marks joins that set off repeated \
         work; darker ones set off more.</figcaption></figure>",
        diagnosis.engine,
        grouped(most_visits.into()),
    )
}
