//! A method's control-flow graph for Graphviz, coloured by visits.

use std::collections::BTreeSet;
use std::io::{self, Write};

use crate::batch::Record;
use crate::text::columns::PAGE;
use crate::text::figures::counted;
use crate::text::names;
use jvmframes::diagnose::Explanation;

/// The steps of Graphviz's `ylorrd9` scheme.
const SHADES: u64 = 9;

/// Blocks outside the hot region are drawn as one node before it and one after.
pub fn write(out: &mut dyn Write, record: &Record, explanation: &Explanation) -> io::Result<()> {
    let region = &explanation.graph;
    let title = format!(
        "{}: visits by ASM's {}",
        names::method_within(&record.class, &record.method, &record.descriptor, PAGE),
        explanation.diagnosis.engine
    );
    writeln!(out, "digraph method {{")?;
    writeln!(out, "  label=\"{}\"; labelloc=t; fontname=Helvetica;", quoted(&title))?;
    writeln!(out, "  node [shape=box, style=filled, colorscheme=ylorrd9, fontname=Helvetica];")?;
    for (node, count) in [("earlier", region.before), ("later", region.after)] {
        if count > 0 {
            let blocks = counted(count as u64, &format!("{node} block"), &format!("{node} blocks"));
            writeln!(out, "  {node} [label=\"{blocks}\", style=dashed];")?;
        }
    }

    let most = region.blocks.iter().map(|block| u64::from(block.visits)).max().unwrap_or(0);
    let node = |index: usize| match index.checked_sub(region.before) {
        None => "earlier".to_owned(),
        Some(shown) if shown >= region.blocks.len() => "later".to_owned(),
        Some(_) => format!("b{index}"),
    };
    let entries = region.entries.iter().map(|&(from, to)| (node(from), to));
    for (from, to) in entries.collect::<BTreeSet<_>>() {
        writeln!(out, "  {from} -> b{to} [style=dotted];")?;
    }
    for (index, block) in (region.before..).zip(&region.blocks) {
        // One visit is the least possible, and stays pale even if nothing is hotter.
        let shade = 1
            + (SHADES - 1) * u64::from(block.visits.saturating_sub(1))
                / most.max(SHADES).saturating_sub(1);
        let lines = block.lines.map_or(String::new(), |lines| format!("{lines}\\n"));
        let visits = counted(block.visits.into(), "visit", "visits");
        let (repeats, border) =
            if block.repeats_work { ("\\nsets off repeats", ", penwidth=4") } else { ("", "") };
        let ink = if shade > 6 { ", fontcolor=\"#ffffff\"" } else { "" };
        let label = format!(
            "{lines}bytes {}-{}\\n{visits}{repeats}",
            block.offsets.start,
            block.offsets.end - 1
        );
        writeln!(out, "  b{index} [label=\"{label}\", fillcolor={shade}{border}{ink}];")?;
        let targets: BTreeSet<_> =
            block.successors.iter().map(|&(target, thrown)| (node(target), thrown)).collect();
        for (target, thrown) in targets {
            writeln!(
                out,
                "  b{index} -> {target}{};",
                if thrown { " [style=dashed]" } else { "" }
            )?;
        }
    }
    writeln!(out, "}}")
}

/// In a label a backslash starts an escape, and Graphviz also expands HTML entities.
fn quoted(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;")
}
