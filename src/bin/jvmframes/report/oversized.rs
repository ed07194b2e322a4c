//! The report of `explain` on a method that was too large for its class.

use std::cmp::Reverse;
use std::io::{self, Write};

use jvmframes::archive::path_text;
use jvmframes::oversized::{Cut, LineBytes, MAX_CODE_LENGTH, Obstacle, Piece, Profile};
use serde_json::json;

use super::json;
use crate::batch::SourceText;
use crate::text::columns::{PAGE, shorten, wrapped};
use crate::text::escape::terminal;
use crate::text::figures::{counted, grouped};
use crate::text::names;
use crate::text::style::{DETAIL, ERROR, HEADING};

/// How many rows each table has for people. The JSON has them all.
const ROWS: usize = 8;
const CALLEES: usize = 3;
const PIECES_NAMED: usize = 30;

pub struct Explained {
    pub class: String,
    pub name: String,
    pub descriptor: String,
    pub source: Option<String>,
    pub code_length: u32,
    pub profile: Profile,
    /// How many parts the cure gives it, as found by splitting it.
    pub parts: Result<usize, Obstacle>,
}

pub fn write(
    out: &mut dyn Write,
    method: &Explained,
    source: Option<&SourceText>,
    others: &[String],
) -> io::Result<()> {
    let Explained { profile, code_length, .. } = method;
    let name = names::method_within(&method.class, &method.name, &method.descriptor, PAGE - 11);
    writeln!(out, "{HEADING}{name}{HEADING:#}: {ERROR}too large{ERROR:#}")?;
    let file = source.map(|it| path_text(&it.path).to_string()).or(method.source.clone());
    if let Some(place) = names::position(file.as_deref(), profile.lines.first().map(|it| it.line)) {
        writeln!(out, "{DETAIL}{}{DETAIL:#}", shorten(&place, PAGE))?;
    }
    let (length, limit) = (grouped((*code_length).into()), grouped(MAX_CODE_LENGTH.into()));
    writeln!(out, "It has {length} bytes of code, and a method may have {limit}.")?;
    let figures = |bytes: u32| {
        let share = u64::from(bytes) * 100 / u64::from(*code_length);
        format!(
            "{:>11} {:>5}",
            grouped(bytes.into()),
            if share == 0 { "<1%".into() } else { format!("{share}%") }
        )
    };

    let mut lines = profile.lines.clone();
    lines.sort_by_key(|it| Reverse(it.bytes));
    if !lines.is_empty() {
        heading(out, "Its largest lines")?;
        writeln!(out, "  {:>7} {:>11} {:>5}", "line", "bytes", "share")?;
    }
    for &LineBytes { line, bytes, .. } in lines.iter().take(ROWS) {
        let text = source.and_then(|it| it.line(line, PAGE - 29)).unwrap_or_default();
        writeln!(out, "{}", format!("  {line:>7} {}  {text}", figures(bytes)).trim_end())?;
    }
    if let Some(rest @ [_, ..]) = lines.get(ROWS..) {
        let more = counted(rest.len() as u64, "more line", "more lines");
        writeln!(out, "  {:>7} {}  {more}", "", figures(rest.iter().map(|it| it.bytes).sum()))?;
    }

    if !profile.inline_functions.is_empty() {
        heading(out, "Inline functions, each with those that it inlines")?;
        writeln!(out, "  {:>7} {:>11} {:>5}", "copies", "bytes", "share")?;
    }
    for function in profile.inline_functions.iter().take(ROWS) {
        let within = if function.is_called_directly { "" } else { " (within the others)" };
        let (copies, name) = (grouped(function.copies.into()), terminal(&function.name));
        writeln!(out, "  {copies:>7} {}  {}{within}", figures(function.bytes), shorten(&name, 50))?;
    }

    if !profile.callees.is_empty() {
        heading(out, "What it calls most")?;
    }
    for callee in profile.callees.iter().take(CALLEES) {
        writeln!(
            out,
            "  {:>7}  {}",
            grouped(callee.calls.into()),
            shorten(&callee.name, PAGE - 11)
        )?;
    }

    heading(out, "What to do")?;
    for text in advice(method) {
        writeln!(out, "{}", wrapped("  - ", &terminal(&text)))?;
    }
    if !others.is_empty() {
        let text = format!("Also too large: {}. Name one to have it explained.", others.join(", "));
        writeln!(out, "\n{}", wrapped("", &text))?;
    }
    Ok(())
}

fn heading(out: &mut dyn Write, text: &str) -> io::Result<()> {
    writeln!(out, "\n{HEADING}{text}{HEADING:#}")
}

fn advice(method: &Explained) -> Vec<String> {
    let is_scala = method.source.as_ref().is_some_and(|it| it.ends_with(".scala"));
    let mut advice = vec![match &method.profile.cut {
        Cut::Statements(pieces) if method.name.starts_with('<') => format!(
            "Move its lines into {} methods, or those that define values into as many classes or objects: {}.",
            pieces.len(),
            ranges(pieces)
        ),
        Cut::Statements(pieces) => {
            format!("Move its lines into {} methods: {}.", pieces.len(), ranges(pieces))
        }
        Cut::Expression(pieces) => format!(
            "One expression spans these lines. Build it from {} smaller ones, each in a method of its own: {}.",
            pieces.len(),
            ranges(pieces)
        ),
        Cut::WithinLines(lines) => {
            let numbers =
                Vec::from_iter(lines.iter().take(PIECES_NAMED).map(|it| it.line.to_string()));
            let subject = match &numbers[..] {
                [one] => format!("Line {one} is too large by itself"),
                _ => format!("Lines {} are each too large by themselves", numbers.join(", ")),
            };
            let expanded = " If implicits or a macro expand it, define the instances for the inner types as \
                implicit values or givens, so that each is written only once.";
            format!(
                "{subject}, so no cut between lines helps. Move parts of the expression into methods of their own.{}",
                if is_scala { expanded } else { "" }
            )
        }
        Cut::Evenly(count) => {
            format!("It has no line numbers. Cut it evenly into {count} methods.")
        }
        _ => "Cut it into smaller methods.".to_owned(),
    }];
    let direct = method.profile.inline_functions.iter().filter(|it| it.is_called_directly);
    if let Some(largest) = direct.clone().next()
        && direct.map(|it| it.bytes).sum::<u32>() > method.code_length / 2
    {
        advice.push(format!(
            "Most of it is copies of inline functions. Put the calls that repeat, such as those of `{}`, into a \
             function that is not inline.",
            largest.name
        ));
    }
    advice.push(match &method.parts {
        Ok(parts) => format!(
            "Or leave the source as it is: under `jvmframes watch --cure` it becomes {} methods, and the build goes on.",
            grouped(*parts as u64 + 1)
        ),
        Err(Obstacle::NoFrames) => {
            "Or try `jvmframes watch --cure`, which splits such a method where it can.".to_owned()
        }
        Err(obstacle) => format!("`jvmframes watch --cure` cannot split its class: {obstacle}."),
    });
    advice
}

fn ranges(pieces: &[Piece]) -> String {
    let named = pieces.iter().take(PIECES_NAMED).map(|it| format!("{}-{}", it.first, it.last));
    let more =
        if pieces.len() > PIECES_NAMED { ", and so on as `--format json` lists" } else { "" };
    Vec::from_iter(named).join(", ") + more
}

pub fn write_json(out: &mut dyn Write, method: &Explained) -> io::Result<()> {
    let Explained { profile, parts, .. } = method;
    let lines = |lines: &[LineBytes]| {
        Vec::from_iter(lines.iter().map(|it| json!({"line": it.line, "bytes": it.bytes})))
    };
    let pieces = |pieces: &[Piece]| {
        let each =
            pieces.iter().map(|it| json!({"first": it.first, "last": it.last, "bytes": it.bytes}));
        Vec::from_iter(each)
    };
    let functions = profile.inline_functions.iter().map(|it| {
        json!({"name": it.name, "copies": it.copies, "bytes": it.bytes, "called_directly": it.is_called_directly})
    });
    let callees = profile.callees.iter().map(|it| json!({"method": it.name, "calls": it.calls}));
    let document = json!({
        "format_version": 1,
        "method": {
            "class": method.class, "method": method.name, "descriptor": method.descriptor,
            "source": method.source, "code_length": method.code_length,
        },
        "lines": lines(&profile.lines),
        "inline_functions": Vec::from_iter(functions),
        "callees": Vec::from_iter(callees),
        "cut": match &profile.cut {
            Cut::Statements(all) => json!({"kind": "statements", "pieces": pieces(all)}),
            Cut::Expression(all) => json!({"kind": "expression", "pieces": pieces(all)}),
            Cut::WithinLines(all) => json!({"kind": "within-lines", "lines": lines(all)}),
            Cut::Evenly(count) => json!({"kind": "evenly", "methods": count}),
            _ => json!(null),
        },
        "advice": advice(method),
        "cure": {"parts": parts.as_ref().ok(), "obstacle": parts.as_ref().err().map(ToString::to_string)},
    });
    json::write_document(out, &document)
}
