//! `jvmframes tools`

use super::args::CompilerArgs;
use crate::console::{Console, Outcome, Verdict};
use crate::report;

/// List the tools that --tool takes, with their versions
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    #[command(
        flatten,
        next_help_heading = "To print only the tools that a build's compilers count as"
    )]
    compilers: CompilerArgs,
}

const EXAMPLE: &str = "\
Example:
  jvmframes tools";

pub fn run(args: &Args, console: &mut Console) -> Outcome {
    let compilers = args.compilers.resolve();
    console.print(|out| match compilers.is_empty() {
        true => report::tools::write(out),
        false => compilers.iter().try_for_each(|tool| writeln!(out, "{tool}")),
    })?;
    Ok(Verdict::Pass)
}
