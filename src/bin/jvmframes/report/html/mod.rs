//! One self-contained page: a plot, a table, and a heat strip for each flagged method.

mod method;
mod plot;
mod rows;
mod strip;

use std::io::{self, Write};

use super::table;
use crate::batch::{Assessment, Flagged, Overview, Record};
use crate::text::escape::terminal;
use crate::text::figures::{compact, counted, duration, grouped};
use crate::text::names;
use jvmframes::check::Status;
use jvmframes::diagnose::Diagnosis;

/// Nothing may be loaded, whatever the page should come to hold.
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";
const NAME_COLUMNS: usize = 120;

/// The methods that have a section of their own, in the page's order.
struct Sections<'a>(Vec<Section<'a>>);

#[derive(Clone, Copy)]
struct Section<'a> {
    record: &'a Record,
    status: Status,
    diagnosis: Option<&'a Diagnosis>,
}

impl<'a> Sections<'a> {
    /// The method's section, with the number in its anchor.
    fn find(&self, record: &Record) -> Option<(usize, Section<'a>)> {
        self.0.iter().copied().enumerate().find(|(_, section)| section.record == record)
    }
}

/// The page of `analyze`.
pub fn write_overview(out: &mut dyn Write, overview: &Overview) -> io::Result<()> {
    let flagged = &overview.flagged;
    let sections = flagged.iter().map(|Flagged { record, diagnosis, .. }| Section {
        record,
        status: record.status(),
        diagnosis: diagnosis.as_ref(),
    });
    let sections = Sections(sections.collect());
    write_head(out, &table::verdict(&overview.summary).0)?;
    write_totals(out, overview)?;
    plot::write(out, overview, &sections)?;
    for (index, found) in flagged.iter().enumerate() {
        method::write_brief(out, index, overview, found)?;
    }
    if overview.summary.unhealthy() > flagged.len() as u64 {
        let all = grouped(overview.summary.unhealthy());
        writeln!(
            out,
            "<p class=note>These are the {} worst of {all} flagged methods.</p>",
            flagged.len()
        )?;
    }
    rows::write(out, overview, &sections)?;
    write_foot(out)
}

/// The page of `explain`. `overview` is that of the method's class.
pub fn write_explanation(
    out: &mut dyn Write,
    overview: &Overview,
    found: &Assessment,
) -> io::Result<()> {
    let record = &found.record;
    let (status, diagnosis) = (found.status(), Some(&found.main.diagnosis));
    let sections = Sections(vec![Section { record, status, diagnosis }]);
    let name = names::method_within(&record.class, &record.method, "", NAME_COLUMNS);
    write_head(out, &format!("{name}: {status}"))?;
    method::write_full(out, found)?;
    plot::write(out, overview, &sections)?;
    rows::write(out, overview, &sections)?;
    write_foot(out)
}

fn write_head(out: &mut dyn Write, title: &str) -> io::Result<()> {
    let title = text(title);
    writeln!(
        out,
        "<!DOCTYPE html>\n<html lang=en>\n<meta charset=utf-8>\n\
         <meta name=viewport content=\"width=device-width, initial-scale=1\">\n\
         <meta http-equiv=Content-Security-Policy content=\"{POLICY}\">\n\
         <title>jvmframes: {title}</title>\n<style>\n{}</style>\n<main>\n\
         <header><p class=brand>jvmframes</p><h1>{title}</h1></header>",
        include_str!("page.css")
    )
}

fn write_foot(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "</main>\n<script>\n{}</script>\n</html>", include_str!("sort.js"))
}

fn write_totals(out: &mut dyn Write, overview: &Overview) -> io::Result<()> {
    let summary = &overview.summary;
    let mark = if summary.inexact > 0 { "at least " } else { "" };
    let classes = counted(summary.classes, "class", "classes");
    let always = [
        (grouped(summary.methods), format!("methods in {classes}")),
        (grouped(summary.unhealthy()), "flagged".to_owned()),
        (format!("{mark}{}", compact(summary.cost)), "slots merged".to_owned()),
        (
            format!("{mark}{}", duration(summary.estimated_micros)),
            format!("for one run of ASM {}", overview.asm),
        ),
    ];
    let troubles = [
        (summary.inexact, "out of budget"),
        (summary.refused, "refused by ASM"),
        (summary.unreadable, "unreadable files"),
    ];
    let troubles = (troubles.into_iter())
        .filter(|&(count, _)| count > 0)
        .map(|(count, label)| (grouped(count), label.to_owned()));
    write!(out, "<ul class=totals>")?;
    for (figure, label) in always.into_iter().chain(troubles) {
        write!(out, "<li><b>{}</b> {label}", text(&figure))?;
    }
    writeln!(out, "</ul>")
}

/// Any string as the text of an element.
fn text(raw: &str) -> String {
    html_escape::encode_quoted_attribute(&terminal(raw)).into_owned()
}

/// The method's name, escaped.
fn name(record: &Record) -> String {
    text(&names::method_within(&record.class, &record.method, &record.descriptor, NAME_COLUMNS))
}

fn badge(status: Status) -> String {
    format!("<span class=\"badge {status}\">{status}</span>")
}
