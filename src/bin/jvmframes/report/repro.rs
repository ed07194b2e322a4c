//! The report of `repro`.

use std::io::{self, Write};
use std::path::Path;

use crate::text::escape::terminal;
use crate::text::figures::{grouped, mark};
use crate::text::style::HEADING;
use jvmframes::diagnose::Repro;
use jvmframes::{AsmVersion, Counts, MethodReport, Refusal};

/// The names of the class file and of the program that runs real ASM on it.
pub const FILES: [&str; 2] = ["Repro.class", "RunAsm.java"];

/// The files, the counts of the copy beside the original's, and how to run real ASM on it.
pub fn write(out: &mut dyn Write, folder: &Path, asm: AsmVersion, repro: &Repro) -> io::Result<()> {
    let [class, runner] =
        FILES.map(|name| terminal(&folder.join(name).to_string_lossy()).into_owned());
    writeln!(out, "Wrote {class} and {runner}.\n")?;
    writeln!(
        out,
        "{HEADING}{:16} {:>19} {:>19}{HEADING:#}",
        format!("ASM {asm}"),
        "ORIGINAL",
        "COPY"
    )?;
    let rows = ["nodes", "analyzer merges", "analyzer slots", "writer merges", "writer slots"];
    for (index, (original, copy)) in
        column(&repro.original).into_iter().zip(column(&repro.copy)).enumerate()
    {
        writeln!(out, "{:16} {original:>19} {copy:>19}", rows[index])?;
    }
    let verdict =
        if repro.is_faithful() { "The counts are the same." } else { "The counts differ." };
    writeln!(out, "\n{verdict} To time real ASM on the copy, with its jars from Maven Central:")?;
    // Quoting fails only on a NUL, which has been spelled out.
    let files = shlex::try_join([&*runner, &*class]).unwrap_or_default();
    writeln!(out, "  java -cp asm.jar:asm-tree.jar:asm-analysis.jar {files}")
}

fn column(method: &MethodReport) -> [String; 5] {
    let cells = |engine: &Result<Counts, Refusal>| match engine {
        Ok(counts) => [counts.merges, counts.slots]
            .map(|count| format!("{}{}", mark(counts.exact), grouped(count))),
        Err(_) => ["-", "-"].map(String::from),
    };
    let ([analyzer_merges, analyzer_slots], [writer_merges, writer_slots]) =
        (cells(&method.analyzer), cells(&method.writer));
    [
        grouped(method.size.nodes.into()),
        analyzer_merges,
        analyzer_slots,
        writer_merges,
        writer_slots,
    ]
}
