//! `jvmframes tools`

use crate::console::{Console, Outcome, Verdict};
use crate::report;

/// List the tools that --tool takes, with their versions
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {}

const EXAMPLE: &str = "\
Example:
  jvmframes tools";

pub fn run(console: &mut Console) -> Outcome {
    console.print(report::tools::write)?;
    Ok(Verdict::Pass)
}
