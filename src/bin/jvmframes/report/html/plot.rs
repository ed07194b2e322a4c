//! Size against cost, on logarithmic axes.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::ops::Range;

use super::{Section, Sections, name, text};
use crate::batch::{Histogram, Overview, Record};
use crate::text::figures::{compact, counted};
use crate::text::names;
use jvmframes::MethodReport;

const LEFT: f64 = 64.0;
const RIGHT: f64 = 990.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 330.0;
/// Each axis shows at least this many powers of ten, which leaves room for the thresholds.
const MIN_DECADES: [u32; 2] = [8, 9];
const MAX_LABELS: usize = 8;
const LABEL_COLUMNS: usize = 28;
/// About the width and the height of a label's characters, and the room that a point needs.
const GLYPH: [f64; 2] = [7.0, 13.0];
const POINT_RADIUS: f64 = 8.0;

/// The powers of ten on each axis.
#[derive(Clone, Copy)]
struct Axes([u32; 2]);

impl Axes {
    fn around(histogram: &Histogram) -> Self {
        let decades = |cell: u16| (f64::from(cell) / Histogram::STEPS) as u32 + 1;
        Self(histogram.cells.keys().fold(MIN_DECADES, |[x, y], &(column, row)| {
            [x.max(decades(column)), y.max(decades(row))]
        }))
    }

    fn x(self, log: f64) -> f64 {
        LEFT + (RIGHT - LEFT) * log / f64::from(self.0[0])
    }

    fn y(self, log: f64) -> f64 {
        BOTTOM - (BOTTOM - TOP) * log / f64::from(self.0[1])
    }

    fn point(self, record: &Record) -> [f64; 2] {
        let [size, cost] = Histogram::position(record);
        [self.x(size), self.y(cost)]
    }
}

pub(super) fn write(
    out: &mut dyn Write,
    overview: &Overview,
    sections: &Sections<'_>,
) -> io::Result<()> {
    let axes = Axes::around(&overview.histogram);
    writeln!(
        out,
        "<section>\n<h2>Size against cost</h2>\n\
         <figure><svg class=plot viewBox=\"0 0 1000 372\" role=img aria-label=\"Size against cost\">"
    )?;
    write_axes(out, axes)?;
    write_cells(out, axes, &overview.histogram)?;
    write_guides(out, axes)?;
    write_points(out, axes, sections)?;
    writeln!(
        out,
        "</svg><figcaption>{}; each darker shade is ten times as many in a cell. Healthy code lies \
         near or below the diagonal, and explosions stand far above it.</figcaption></figure>\n</section>",
        counted(overview.summary.methods, "method", "methods")
    )
}

fn write_axes(out: &mut dyn Write, axes: Axes) -> io::Result<()> {
    let power = |decade| compact(10_u64.saturating_pow(decade)).replace(".0", "");
    for decade in 0..=axes.0[0] {
        let x = axes.x(decade.into());
        writeln!(
            out,
            "<path class=grid d=\"M{x:.0} {TOP}V{BOTTOM}\"/><text class=middle x={:.0} y={}>{}</text>",
            x.min(RIGHT - 8.0),
            BOTTOM + 16.0,
            power(decade)
        )?;
    }
    for decade in 0..=axes.0[1] {
        let y = axes.y(decade.into());
        writeln!(
            out,
            "<path class=grid d=\"M{LEFT} {y:.0}H{RIGHT}\"/><text class=end x={} y={:.0}>{}</text>",
            LEFT - 7.0,
            y + 4.0,
            power(decade)
        )?;
    }
    writeln!(
        out,
        "<text class=middle x={} y={}>size: nodes \u{D7} frame slots</text>\n\
         <text class=middle transform=\"translate(12 {}) rotate(-90)\">cost: slots merged</text>",
        (LEFT + RIGHT) / 2.0,
        BOTTOM + 36.0,
        (TOP + BOTTOM) / 2.0,
    )
}

/// One path for each shade.
fn write_cells(out: &mut dyn Write, axes: Axes, histogram: &Histogram) -> io::Result<()> {
    let step = 1.0 / Histogram::STEPS;
    let (width, height) = (axes.x(step) - LEFT, BOTTOM - axes.y(step));
    let mut paths: BTreeMap<u32, String> = BTreeMap::new();
    for (&(column, row), count) in &histogram.cells {
        let (x, y) = (axes.x(f64::from(column) * step), axes.y(f64::from(row) * step));
        *paths.entry(count.ilog10().min(4)).or_default() +=
            &format!("M{x:.1} {y:.1}h{width:.1}v-{height:.1}h-{width:.1}z");
    }
    (paths.iter())
        .try_for_each(|(shade, cells)| writeln!(out, "<path class=c{shade} d=\"{cells}\"/>"))
}

fn write_guides(out: &mut dyn Write, axes: Axes) -> io::Result<()> {
    let end = f64::from(axes.0[0].min(axes.0[1]));
    let (x, y) = (axes.x(end), axes.y(end));
    writeln!(out, "<path class=diagonal d=\"M{LEFT} {BOTTOM}L{x:.0} {y:.0}\"/>")?;
    for (status, cost) in
        [("costly", MethodReport::WARNING_COST), ("explodes", MethodReport::ERROR_COST)]
    {
        let y = axes.y((cost as f64).log10());
        writeln!(
            out,
            "<g class=\"limit {status}\"><path d=\"M{LEFT} {y:.0}H{RIGHT}\"/>\
             <text x={} y={:.0}>{status} from {}</text></g>",
            LEFT + 8.0,
            y - 5.0,
            compact(cost)
        )?;
    }
    Ok(())
}

/// A stretch of the plot, one line of text high, that holds a point or a label.
struct Taken {
    across: Range<f64>,
    y: f64,
}

impl Taken {
    fn overlaps(&self, other: &Self) -> bool {
        self.across.start < other.across.end
            && other.across.start < self.across.end
            && (self.y - other.y).abs() < GLYPH[1]
    }
}

fn write_points(out: &mut dyn Write, axes: Axes, sections: &Sections<'_>) -> io::Result<()> {
    let points = sections.0.iter().map(|section| axes.point(section.record));
    let mut taken: Vec<_> =
        points.map(|[x, y]| Taken { across: x - POINT_RADIUS..x + POINT_RADIUS, y }).collect();
    for (index, &Section { record, status, .. }) in sections.0.iter().enumerate() {
        let [x, y] = axes.point(record);
        write!(
            out,
            "<a class={} href=#method-{index}><title>{}: {}</title><circle cx={x:.1} cy={y:.1} r=5.5 />",
            status,
            name(record),
            compact(record.cost)
        )?;
        let class = names::simple_name(&record.class);
        let label = names::method_within(class, &record.method, "", LABEL_COLUMNS);
        let width = GLYPH[0] * label.chars().count() as f64;
        let (left, right) = (x - POINT_RADIUS - 2.0, x + POINT_RADIUS + 2.0);
        let sides = [("end", left, left - width..left), ("start", right, right..right + width)];
        let clear = (sides.into_iter())
            .filter(|(_, _, across)| {
                index < MAX_LABELS && LEFT < across.start && across.end < RIGHT
            })
            .map(|(anchor, x, across)| (anchor, x, Taken { across, y }))
            .find(|(_, _, place)| !taken.iter().any(|other| other.overlaps(place)));
        if let Some((anchor, x, place)) = clear {
            taken.push(place);
            write!(out, "<text class={anchor} x={x:.0} y={:.0}>{}</text>", y + 4.0, text(&label))?;
        }
        writeln!(out, "</a>")?;
    }
    Ok(())
}
