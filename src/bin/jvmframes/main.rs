//! The `jvmframes` command.

#![forbid(unsafe_code)]

mod analyze;
mod args;
mod check;
mod completions;
mod console;
mod diff;
mod explain;
mod fix;
mod repro;

use std::process::ExitCode;

use clap::{ColorChoice, Parser, Subcommand};

use crate::console::Console;

/// Finds the JVM methods whose shape makes ASM's Frame.merge explode
#[derive(Parser)]
#[command(version, max_term_width = 100, after_help = AFTER_HELP)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// When to use colour
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", display_order = 900)]
    color: ColorChoice,
}

const AFTER_HELP: &str = "\
Example:
  jvmframes analyze target/classes

Exit status:
  0  done
  1  check or diff found something at a failing level
  2  wrong usage, no class found, or some input could not be read";

#[derive(Subcommand)]
enum Command {
    Analyze(analyze::Args),
    Check(check::Args),
    Diff(diff::Args),
    Explain(explain::Args),
    Repro(repro::Args),
    Fix(fix::Args),
    Completions(completions::Args),
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    let mut console = Console::new(cli.color);
    let result = match cli.command {
        Command::Analyze(args) => analyze::run(args, &mut console),
        Command::Check(args) => check::run(args, &mut console),
        Command::Diff(args) => diff::run(args, &mut console),
        Command::Explain(args) => explain::run(&args, &mut console),
        Command::Repro(args) => repro::run(&args, &mut console),
        Command::Fix(args) => fix::run(args, &mut console),
        Command::Completions(args) => completions::run(&args, &mut console),
    };
    console.exit_status(result)
}
