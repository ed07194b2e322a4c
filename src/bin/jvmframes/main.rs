//! The `jvmframes` command.

#![forbid(unsafe_code)]

mod batch;
mod commands;
mod console;
mod policy;
mod report;
mod text;
mod watch;

use std::process::ExitCode;

use clap::{ColorChoice, CommandFactory, Parser};

use crate::commands::Command;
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

fn main() -> ExitCode {
    let cli = Cli::parse();
    let mut console = Console::new(cli.color);
    let result = cli.command.run(&mut console, Cli::command);
    console.exit_status(result)
}
