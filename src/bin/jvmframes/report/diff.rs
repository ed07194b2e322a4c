//! The report of `diff`, for people and as JSON.

use std::io::{self, Write};

use super::json::write_versioned;
use super::table;
use crate::batch::{Change, ChangeKind, Compared, Measured, Time, Totals};
use crate::text::columns::{PAGE, shorten, width, wrapped};
use crate::text::escape::terminal;
use crate::text::figures::{compact, counted, grouped, mark, marked_duration, ratio};
use crate::text::names;
use crate::text::style::{DETAIL, ERROR, GOOD, HEADING, WARNING};

const FORMAT_VERSION: u32 = 1;
const CHANGE_WIDTH: usize = "unknown".len();

/// Writes every change.
pub fn write_json(out: &mut dyn Write, compared: &Compared) -> io::Result<()> {
    write_versioned(out, FORMAT_VERSION, compared.asm, compared)
}

/// Writes all regressions and open cases, the `top` largest other changes, and then the totals.
pub fn write_table(out: &mut dyn Write, compared: &Compared, top: usize) -> io::Result<()> {
    let (regressions, others) =
        compared.changes.split_at(compared.changes.partition_point(|it| it.regression));
    let shown =
        others.partition_point(Change::needs_attention).saturating_add(top).min(others.len());
    write_section(out, "Regressions", regressions)?;
    let heading = match others.len() {
        all if all == shown => "Other changes".to_owned(),
        all => format!("Other changes ({} of {})", grouped(shown as u64), grouped(all as u64)),
    };
    write_section(out, &heading, &others[..shown])?;
    write_totals(out, compared)
}

fn write_section(out: &mut dyn Write, heading: &str, changes: &[Change]) -> io::Result<()> {
    if changes.is_empty() {
        return Ok(());
    }
    let times = changes.iter().filter_map(|change| Some(change.new.as_ref()?.time()));
    let whose_width = times.map(|time| width(&whose(&time))).max().unwrap_or(0).max("IN".len());
    let columns = |[old, new, factor, time, whose]: [&str; 5]| {
        format!("  {old:>8}  {new:>8}  {factor:>6}  {time:>8}  {whose:>whose_width$}  ")
    };
    let headings = columns(["OLD COST", "NEW COST", "FACTOR", "NEW TIME", "IN"]);
    writeln!(out, "{HEADING}{heading}\n{:CHANGE_WIDTH$}{headings}METHOD{HEADING:#}", "CHANGE")?;
    for change in changes {
        let (old, new) = (change.old.as_ref(), change.new.as_ref());
        let Some(method) = new.or(old) else { continue };
        let style = match change.kind {
            _ if change.regression => ERROR,
            ChangeKind::Better | ChangeKind::Gone => GOOD,
            _ => WARNING,
        };
        let cost = |side: Option<&Measured>| {
            side.map_or("-".into(), |it| format!("{}{}", mark(it.exact), compact(it.cost)))
        };
        let [time, whose] = new.map(Measured::time).map_or(["-".into(), "-".into()], |time| {
            [marked_duration(time.micros, time.exact), whose(&time)]
        });
        let figures = columns([&cost(old), &cost(new), &factor(old, new), &time, &whose]);
        let id = &method.identity;
        let name = names::method_within(
            &id.class,
            &id.method,
            &id.descriptor,
            PAGE - CHANGE_WIDTH - headings.len(),
        );
        let kind = format!("{:?}", change.kind).to_lowercase();
        writeln!(out, "{style}{kind:CHANGE_WIDTH$}{style:#}{figures}{name}")?;
        let room = PAGE - CHANGE_WIDTH - 2;
        let position =
            names::position(method.source.as_deref(), method.line).map(|position| position + " ");
        let place = format!("{}in {}", position.unwrap_or_default(), terminal(&method.origin));
        writeln!(out, "{:CHANGE_WIDTH$}  {DETAIL}{}{DETAIL:#}", "", shorten(&place, room))?;
        let cleared: Vec<_> = change.cleared.iter().map(table::label).collect();
        let cleared = (!cleared.is_empty()).then(|| format!("Gone: {}.", cleared.join(", ")));
        for sentence in table::sentences(change.worsened.iter()).into_iter().chain(cleared) {
            writeln!(out, "{}", wrapped(&" ".repeat(CHANGE_WIDTH + 2), &sentence))?;
        }
    }
    writeln!(out)
}

/// A stored report may name anything as a tool.
fn whose(time: &Time<'_>) -> String {
    shorten(&terminal(time.whose), 16)
}

/// `25x` for a rise and `/25` for a fall.
fn factor(old: Option<&Measured>, new: Option<&Measured>) -> String {
    match old.zip(new).map(|(old, new)| (old.cost as f64, new.cost as f64, old.exact && new.exact))
    {
        Some((_, _, false)) => "?".into(),
        None | Some((0.0, ..) | (_, 0.0, _)) => "-".into(),
        Some((old, new, _)) if new >= old => ratio(new / old),
        Some((old, new, _)) => format!("/{}", ratio(old / new).trim_end_matches('x')),
    }
}

fn write_totals(out: &mut dyn Write, compared: &Compared) -> io::Result<()> {
    let Compared { asm, old, new, paired, regressions, .. } = compared;
    let describe = |totals: &Totals| {
        let (methods, exact) = (counted(totals.methods, "method", "methods"), totals.inexact == 0);
        format!(
            "{methods}, cost {}{}, {} in ASM",
            mark(exact),
            grouped(totals.cost),
            marked_duration(totals.estimated_micros, exact)
        )
    };
    writeln!(out, "Old: {}\nNew: {}", describe(old), describe(new))?;
    let (added, gone) = (grouped(new.methods - paired), grouped(old.methods - paired));
    writeln!(
        out,
        "{} paired, {added} new, {gone} gone. ASM {asm} was replayed.",
        grouped(*paired)
    )?;
    if old.inexact + new.inexact > 0 {
        writeln!(
            out,
            "Some methods ran out of budget: > marks a lower bound. See --help to raise the budgets."
        )?;
    }
    let count = counted(*regressions, "regression", "regressions");
    match (*regressions, compared.complete) {
        (0, true) => writeln!(out, "{GOOD}No regression.{GOOD:#}"),
        (_, true) => writeln!(out, "{ERROR}{count}.{ERROR:#}"),
        (_, false) => writeln!(out, "{ERROR}Incomplete: {count} in what was read.{ERROR:#}"),
    }
}
