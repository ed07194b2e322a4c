//! The before-and-after table of `fix`.

use std::io::{self, Write};

use super::style::{DETAIL, HEADING};
use super::table;
use crate::batch::{Repair, Repairs};
use crate::text::columns::PAGE;
use crate::text::escape::terminal;
use crate::text::figures::{compact, counted, grouped, ratio};
use crate::text::names;

const FIGURES_WIDTH: usize = 44;

/// The costliest methods that were tried, then the totals.
pub fn write(out: &mut dyn Write, repairs: &Repairs, dry_run: bool) -> io::Result<()> {
    if !repairs.listed.is_empty() {
        writeln!(out, "{HEADING}BEFORE  AFTER        GAIN           LOCALS  METHOD{HEADING:#}")?;
        repairs.listed.iter().try_for_each(|repair| write_row(out, repair))?;
        writeln!(out)?;
    }
    let methods = |count| counted(count, "method", "methods");
    if repairs.rewritten + repairs.left_alone == 0 {
        return match (repairs.took_any, repairs.failed) {
            (false, _) => writeln!(out, "No method was looked at."),
            (true, false) => writeln!(out, "No method needs rewriting."),
            (true, true) => writeln!(out, "No method that was read needs rewriting."),
        };
    }
    let verb = if dry_run { "Would rewrite" } else { "Rewrote" };
    write!(
        out,
        "{verb} {} in {}",
        methods(repairs.rewritten),
        counted(repairs.classes, "class", "classes")
    )?;
    if repairs.rewritten > 0 {
        write!(
            out,
            ", for a cost of {} instead of {}",
            compact(repairs.cost_after),
            compact(repairs.cost_before)
        )?;
    }
    write!(out, ".")?;
    if repairs.left_alone > 0 {
        write!(out, " {} left alone.", methods(repairs.left_alone))?;
    }
    writeln!(out)?;
    if repairs.still_flagged > 0 {
        let count = counted(repairs.still_flagged, "method stays", "methods stay");
        writeln!(out, "{count} flagged. `jvmframes explain` shows what to change in the source.")?;
    }
    Ok(())
}

fn write_row(out: &mut dyn Write, repair: &Repair) -> io::Result<()> {
    let Repair { before, after, .. } = repair;
    let locals = grouped(before.size.max_locals.into());
    let (cost, gain, locals) = match after {
        Ok(after) => (
            compact(after.cost()),
            ratio(before.cost as f64 / after.cost().max(1) as f64),
            format!("{locals} -> {}", grouped(after.size.max_locals.into())),
        ),
        Err(_) => ("-".to_owned(), "-".to_owned(), locals),
    };
    let was = format!("{}{}", if before.is_exact() { "" } else { ">" }, compact(before.cost));
    let name = names::method_within(
        &before.class,
        &before.method,
        &before.descriptor,
        PAGE - FIGURES_WIDTH,
    );
    writeln!(out, "{was:>6} {cost:>6} {gain:>11} {locals:>16}  {name}")?;
    writeln!(out, "  {DETAIL}{}{DETAIL:#}", table::place(before, PAGE - 2))?;
    let reason = match (after, &repair.still_flagged) {
        (Err(reason), _) => format!("left alone: {reason}"),
        (Ok(_), Some(reason)) => format!("still flagged: {reason}"),
        (Ok(_), None) => return Ok(()),
    };
    textwrap::wrap(&terminal(&reason), PAGE - 2)
        .iter()
        .try_for_each(|line| writeln!(out, "  {line}"))
}
