//! One file a subcommand: arguments in, exit status out.

mod agent;
mod analyze;
mod args;
mod check;
mod completions;
mod diff;
mod explain;
mod fix;
mod gate;
mod oversized;
mod repro;
mod rule_args;
mod tools;
mod watch;

use crate::batch::Oversized;
use crate::console::{Console, Outcome};

#[derive(clap::Subcommand)]
pub enum Command {
    Analyze(analyze::Args),
    Check(check::Args),
    Diff(diff::Args),
    Explain(explain::Args),
    Repro(repro::Args),
    Fix(fix::Args),
    Tools(tools::Args),
    Watch(watch::Args),
    Agent(agent::Args),
    Completions(completions::Args),
}

impl Command {
    /// `grammar` gives the whole command line, of which this is a part.
    pub fn run(self, console: &mut Console, grammar: fn() -> clap::Command) -> Outcome {
        match self {
            Self::Analyze(args) => analyze::run(args, console),
            Self::Check(args) => check::run(args, console),
            Self::Diff(args) => diff::run(args, console),
            Self::Explain(args) => {
                match Oversized::select(&args.method.path, args.method.method.as_ref())? {
                    Some(saved) => oversized::explain(&saved, &args, console),
                    None => explain::run(&args, console),
                }
            }
            Self::Repro(args) => repro::run(&args, console),
            Self::Fix(args) => fix::run(args, console),
            Self::Tools(args) => tools::run(&args, console),
            Self::Watch(args) => watch::run(&args, console),
            Self::Agent(args) => agent::run(&args, console),
            Self::Completions(args) => completions::run(&args, grammar(), console),
        }
    }
}
