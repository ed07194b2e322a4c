//! The before-and-after table of `fix`.

use std::io::{self, Write};

use super::columns::{PAGE, shorten};
use super::escape::terminal;
use super::figures::{compact, counted, grouped, ratio};
use super::style::{DETAIL, HEADING};
use super::{names, table};
use crate::survey::{Repair, Repairs};

const FIGURES_WIDTH: usize = 44;

/// The costliest methods that were tried, then the totals.
pub fn write(out: &mut dyn Write, repairs: &Repairs, dry_run: bool) -> io::Result<()> {
    if !repairs.listed.is_empty() {
        writeln!(
            out,
            "{HEADING}BEFORE  AFTER        GAIN           LOCALS  METHOD{HEADING:#}"
        )?;
        repairs
            .listed
            .iter()
            .try_for_each(|repair| write_row(out, repair))?;
        writeln!(out)?;
    }
    let methods = |count| counted(count, "method", "methods");
    if repairs.rewritten + repairs.left_alone == 0 {
        return writeln!(out, "No method needs rewriting.");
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
    match repairs.left_alone {
        0 => writeln!(out, "."),
        count => writeln!(out, ". {} left alone.", methods(count)),
    }
}

fn write_row(out: &mut dyn Write, Repair { before, after }: &Repair) -> io::Result<()> {
    let locals = grouped(before.size.max_locals.into());
    let (cost, gain, locals) = match after {
        Ok(after) => (
            compact(after.cost()),
            ratio(before.cost as f64 / after.cost().max(1) as f64),
            format!("{locals} -> {}", grouped(after.size.max_locals.into())),
        ),
        Err(_) => ("-".to_owned(), "-".to_owned(), locals),
    };
    let was = format!(
        "{}{}",
        if before.is_exact() { "" } else { ">" },
        compact(before.cost)
    );
    let name = names::method_within(
        &before.class,
        &before.method,
        &before.descriptor,
        PAGE - FIGURES_WIDTH,
    );
    writeln!(out, "{was:>6} {cost:>6} {gain:>11} {locals:>16}  {name}")?;
    let reason = after
        .as_ref()
        .err()
        .map(|reason| shorten(&terminal(&format!("left alone: {reason}")), PAGE - 2));
    [table::place(before, PAGE - 2)]
        .into_iter()
        .chain(reason)
        .try_for_each(|detail| writeln!(out, "  {DETAIL}{detail}{DETAIL:#}"))
}
