//! `jvmframes repro`

use std::path::PathBuf;

use jvmframes::diagnose::Repro;
use jvmframes::input::Level;
use jvmframes::report;

use crate::args::MethodArgs;
use crate::console::{Console, Outcome, Verdict};

/// Write an anonymous class with one method's shape, to attach to a bug report
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// The folder for Repro.class and RunAsm.java
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,

    /// Replace those files if they are already there
    #[arg(long)]
    force: bool,

    #[command(flatten)]
    method: MethodArgs,
}

const EXAMPLE: &str = "\
Example:
  jvmframes repro app.jar Router.route -o report";

pub fn run(args: &Args, console: &mut Console) -> Outcome {
    let (selected, options) = args.method.select(console)?;
    let repro = selected
        .with_method(|method| Repro::of(method, selected.report.clone(), options))
        .ok_or("the method was not found again")??;
    repro.save(&args.output, args.force)?;
    if !repro.is_faithful() {
        console.message(Level::Warning, "the counts of the copy differ from those of the original");
    }
    console.print(|out| report::repro::write(out, &args.output, options.asm, &repro))?;
    Ok(Verdict::Pass)
}
