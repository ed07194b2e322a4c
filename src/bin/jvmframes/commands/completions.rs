//! `jvmframes completions`

use clap::{Arg, Command, ValueHint};
use clap_complete::Shell;

use crate::console::{Console, Outcome, Verdict};

/// Print a script that completes commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = EXAMPLE)]
pub struct Args {
    /// The shell to write it for
    shell: Shell,
}

const EXAMPLE: &str = "\
Example:
  jvmframes completions bash > ~/.local/share/bash-completion/completions/jvmframes";

pub fn run(args: &Args, grammar: Command, console: &mut Console) -> Outcome {
    // Without a hint, shells offer file names for any value. Paths have a hint of their own.
    let hinted = |arg: Arg| match arg.get_value_hint() {
        ValueHint::Unknown if arg.get_action().takes_values() => arg.value_hint(ValueHint::Other),
        _ => arg,
    };
    let mut command = grammar.mut_subcommands(|command| command.mut_args(hinted));
    // The generator panics when a write fails, so it must not meet a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "jvmframes", &mut script);
    console.print(|out| out.write_all(&script))?;
    Ok(Verdict::Pass)
}
