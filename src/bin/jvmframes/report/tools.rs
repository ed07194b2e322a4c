//! The list of tools.

use std::io::{self, Write};

use jvmframes::tools::Tool;

use crate::text::columns::wrapped;
use crate::text::style::HEADING;

/// Each tool with what it runs, and its versions by the release of ASM that they carry.
pub fn write(out: &mut dyn Write) -> io::Result<()> {
    for tool in Tool::all() {
        writeln!(out, "{HEADING}{tool}{HEADING:#}\n{}", wrapped("  ", tool.summary()))?;
        let releases: Vec<Tool> = tool.releases().collect();
        let groups = releases.chunk_by(|a, b| a.asm() == b.asm()).map(|group| {
            let versions: Vec<_> = group.iter().filter_map(|release| release.version()).collect();
            format!("{} (ASM {})", versions.join(", "), group[0].asm())
        });
        writeln!(out, "{}", wrapped("  versions: ", &Vec::from_iter(groups).join("; ")))?;
    }
    writeln!(
        out,
        "\nGive one as --tool NAME or --tool NAME@VERSION. Any other version gets the one most like it."
    )
}
