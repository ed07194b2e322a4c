//! The report of `fix`: a before-and-after table, or JSON. `docs/fix.md` describes the fields.

use std::io::{self, Write};

use serde::Serialize;

use super::json::write_versioned;
use super::table;
use crate::batch::{Parts, Record, RecordedFinding, Repair, RepairTotals, Repairs};
use crate::policy::Policy;
use crate::text::columns::{PAGE, wrapped};
use crate::text::figures::{compact, counted, grouped, mark, ratio};
use crate::text::names;
use crate::text::style::{DETAIL, HEADING};

const FIGURES_WIDTH: usize = 44;
const FORMAT_VERSION: u32 = 1;

/// The costliest methods that were tried, then the totals.
pub fn write(out: &mut dyn Write, repairs: &Repairs, dry_run: bool) -> io::Result<()> {
    if !repairs.listed.is_empty() {
        writeln!(out, "{HEADING}BEFORE  AFTER        GAIN           LOCALS  METHOD{HEADING:#}")?;
        repairs.listed.iter().try_for_each(|repair| write_row(out, repair))?;
        writeln!(out)?;
    }
    write_totals(out, repairs, dry_run)?;
    if repairs.totals.noted > 0 {
        let methods = counted(repairs.totals.noted, "method", "methods");
        let hint = " To split those that HotSpot will not compile, try --split-above 8000.";
        let hint = if repairs.has_uncompiled { hint } else { "" };
        let text =
            format!("`check` has only notes on {methods}, and fix does not act on notes.{hint}");
        writeln!(out, "{}", wrapped("", &text))?;
    }
    Ok(())
}

fn write_totals(out: &mut dyn Write, repairs: &Repairs, dry_run: bool) -> io::Result<()> {
    let (totals, methods) = (&repairs.totals, |count| counted(count, "method", "methods"));
    if totals.rewritten + totals.left_alone == 0 {
        return match (repairs.took_any, totals.complete) {
            (false, _) => writeln!(out, "No method was looked at."),
            (true, true) => writeln!(out, "No method needs rewriting."),
            (true, false) => writeln!(out, "No method that was read needs rewriting."),
        };
    }
    let verb = if dry_run { "Would rewrite" } else { "Rewrote" };
    let classes = counted(totals.classes, "class", "classes");
    write!(out, "{verb} {} in {classes}", methods(totals.rewritten))?;
    if totals.rewritten > 0 {
        let (after, before) = (compact(totals.cost_after), compact(totals.cost_before));
        write!(out, ", for a cost of {after} instead of {before}")?;
    }
    write!(out, ".")?;
    if totals.split > 0 {
        write!(out, " {} split.", methods(totals.split))?;
    }
    if totals.left_alone > totals.classes_flagged {
        write!(out, " {} left alone.", methods(totals.left_alone - totals.classes_flagged))?;
    }
    writeln!(out)?;
    if totals.still_flagged > totals.classes_flagged {
        let count = totals.still_flagged - totals.classes_flagged;
        let count = counted(count, "method stays", "methods stay");
        writeln!(out, "{count} flagged. `jvmframes explain` shows what to change in the source.")?;
    }
    if totals.classes_flagged > 0 {
        writeln!(
            out,
            "{} flagged.",
            counted(totals.classes_flagged, "class stays", "classes stay")
        )?;
    }
    let helped = repairs.listed.iter().filter(|repair| repair.split_would_help).count() as u64;
    if helped > 0 {
        writeln!(
            out,
            "--split would help {}, at the price of a frame more in stack traces.",
            methods(helped)
        )?;
    }
    let gone = repairs.listed.iter().flat_map(|repair| &repair.gone);
    if let Some(compile) = gone.flat_map(|it| &it.verdict).find(|it| it.made_the_class) {
        let compiler = compile.tool.title();
        writeln!(out, "{compiler} itself gets no faster, since it starts from the source.")?;
    }
    Ok(())
}

fn write_row(out: &mut dyn Write, repair: &Repair) -> io::Result<()> {
    let Repair { before, after, .. } = repair;
    let locals = grouped(before.size.max_locals.into());
    let (cost, gain, locals) = match after.as_ref().zip(repair.cost_after()) {
        Some((after, cost)) => (
            compact(cost),
            ratio(before.cost as f64 / cost.max(1) as f64),
            format!("{locals} -> {}", grouped(after.size.max_locals.into())),
        ),
        None => ("-".to_owned(), "-".to_owned(), locals),
    };
    let was = format!("{}{}", mark(before.is_exact()), compact(before.cost));
    let room = PAGE - FIGURES_WIDTH;
    if repair.is_about_class() {
        let name = names::method_within(&before.class, "", "", room);
        writeln!(out, "{0:>6} {0:>6} {0:>11} {0:>16}  {name}", "-")?;
    } else {
        let name = names::method_within(&before.class, &before.method, &before.descriptor, room);
        writeln!(out, "{was:>6} {cost:>6} {gain:>11} {locals:>16}  {name}")?;
    }
    let line = before.line.filter(|_| !repair.is_about_class());
    let place = table::place(&Record { line, ..before.clone() }, PAGE - 2);
    writeln!(out, "  {DETAIL}{place}{DETAIL:#}")?;

    let gone: Vec<_> = repair.gone.iter().map(table::label).collect();
    let gone = (!gone.is_empty()).then(|| format!("gone: {}", gone.join(", ")));
    let remains = |it: &RecordedFinding| {
        format!("remains: {}: {}", it.rule, names::brief_message(&it.message))
    };
    let remaining = repair.remaining.iter().map(remains);
    let split = repair.parts.iter().map(|Parts { names, longest, .. }| {
        let (bytes, count) = (grouped(before.size.bytes.into()), grouped(names.len() as u64 + 1));
        format!(
            "split: {bytes} bytes into {count} methods of at most {}",
            grouped((*longest).into())
        )
    });
    let state = match after {
        None => "left alone",
        Some(_) if repair.remaining.is_empty() => "still too long",
        Some(_) => "still flagged",
    };
    let reason =
        repair.reason.iter().map(|reason| format!("{state}: {}", names::brief_message(reason)));
    let hint = repair.split_would_help.then(|| "--split would help".to_owned());
    let mut lines = split.chain(gone).chain(remaining).chain(reason).chain(hint);
    lines.try_for_each(|line| writeln!(out, "{}", wrapped("  ", &line)))
}

#[derive(Serialize)]
struct Document<'a> {
    tools: Vec<String>,
    dry_run: bool,
    summary: &'a RepairTotals,
    methods: Vec<Entry<'a>>,
}

#[derive(Serialize)]
struct Entry<'a> {
    outcome: &'static str,
    reason: Option<&'a str>,
    gone: &'a [RecordedFinding],
    remaining: &'a [RecordedFinding],
    before: &'a Record,
    after: Option<&'a Record>,
    parts: Option<&'a Parts>,
    split_would_help: bool,
}

/// The same as [`write`], as one JSON document.
pub fn write_json(
    out: &mut dyn Write,
    repairs: &Repairs,
    policy: &Policy,
    dry_run: bool,
) -> io::Result<()> {
    let methods = repairs.listed.iter().map(|repair| Entry {
        outcome: if repair.after.is_some() { "rewritten" } else { "left-alone" },
        reason: repair.reason.as_deref(),
        gone: &repair.gone,
        remaining: &repair.remaining,
        before: &repair.before,
        after: repair.after.as_ref(),
        parts: repair.parts.as_ref(),
        split_would_help: repair.split_would_help,
    });
    let document = Document {
        tools: policy.tool_names(),
        dry_run,
        summary: &repairs.totals,
        methods: methods.collect(),
    };
    write_versioned(out, FORMAT_VERSION, policy.settings.options.asm, document)
}
