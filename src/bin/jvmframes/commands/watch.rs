//! `jvmframes watch`

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jvmframes::archive::Level;

use super::gate::{self, GateArgs};
use crate::console::{Console, Outcome, Verdict};
use crate::watch::jvm::Jvm;
use crate::watch::session::{DEFAULT_CURE_AFTER, Session, Settings};
use crate::watch::{Preferences, Saver, Watcher, child, running};

/// Name the methods that are too slow or too large inside a running build, and cure them
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
#[command(group = clap::ArgGroup::new("target").required(true).args(["pid", "command"]))]
pub struct Args {
    /// Split a method that is too large, and let ASM finish a costly one in a better order
    #[arg(long)]
    cure: bool,

    /// Save each method that is named in this folder, for `explain` and `repro`
    #[arg(short, long, value_name = "DIR")]
    output: Option<PathBuf>,

    /// Attach to a JVM that is already running, such as an sbt server, and to its workers
    #[arg(long)]
    pid: Option<u32>,

    /// Name a method once it has taken ASM this much CPU time
    #[arg(long, value_name = "SECONDS", default_value = "0.2", value_parser = seconds)]
    name_after: Duration,

    /// Cure a method once it has taken this many merges, in the writer or over all the analyzer's runs
    #[arg(long, value_name = "MERGES", default_value_t = DEFAULT_CURE_AFTER, requires = "cure")]
    cure_after: u64,

    /// How many methods to list at the end
    #[arg(long, value_name = "N", default_value_t = 5)]
    top: usize,

    /// Where the agent writes its reports [default: jvmframes in the user's folder for program data]
    #[arg(long, value_name = "DIR")]
    agent_dir: Option<PathBuf>,

    /// The command that runs the build
    #[arg(trailing_var_arg = true)]
    command: Vec<OsString>,

    #[command(flatten)]
    gate: GateArgs,
}

const AFTER_HELP: &str = "\
Examples:
  jvmframes watch -- sbt compile
  jvmframes watch --cure -o slow-methods -- mvn package
  jvmframes watch --cure --pid 4242
  jvmframes watch --fail-on error -- sbt clean compile

Exit status:
  That of the command. With --pid it is 0, or 2 if the JVM cannot be attached to. With
  --fail-on and a command that passes, it is 1 for a finding and 2 for work that was not watched.";

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    seconds.ok_or("expected a number of seconds, such as 0.5")
}

/// The options that a suggested command must keep, to cure and to save as this one does.
fn repeated_options(args: &Args) -> String {
    let mut options = String::from(if args.cure { " --cure" } else { "" });
    if args.cure_after != DEFAULT_CURE_AFTER {
        options += &format!(" --cure-after {}", args.cure_after);
    }
    for (option, path) in [("-o", &args.output), ("--agent-dir", &args.agent_dir)] {
        if let Some(path) = path.as_deref().map(Path::to_string_lossy) {
            options += &format!(" {option} {}", shlex::try_quote(&path).unwrap_or_default());
        }
    }
    options
}

pub fn run(args: &Args, console: &mut Console) -> Outcome {
    let gate = args.gate.open()?;
    let jvm = args.pid.map(Jvm::find).transpose()?;
    let saver = args.output.as_deref().map(Saver::new).transpose()?;
    let settings = Settings {
        cure_after: args.cure.then_some(args.cure_after),
        name_after: args.name_after,
        save: saver.is_some(),
        tally_from: gate.as_ref().map(gate::lowest_cost),
    };
    let session = Session::start(args.agent_dir.as_deref(), &settings);
    let preferences = Preferences {
        cures: args.cure,
        has_gate: gate.is_some(),
        top: args.top,
        saver,
        options: repeated_options(args),
    };
    if let Some(jvm) = jvm {
        running::watch(jvm, Watcher::new(session?, console, preferences))?;
        return Ok(Verdict::Pass);
    }

    let session = session
        .inspect_err(|reason| console.remark(format!("jvmframes: not watching: {reason}")))
        .ok();
    let watcher = session.map(|session| Watcher::new(session, console, preferences));
    match child::run(&args.command, watcher) {
        Ok((status, observed)) => {
            let outcome = gate.map(|it| args.gate.judge(&it, observed, status.success(), console));
            match outcome {
                Some(outcome) if status.success() => return outcome,
                Some(Err(error)) => console.message(Level::Error, error),
                _ => {}
            }
            child::exit_like(status)
        }
        Err(error) => {
            console.remark(format!("jvmframes: cannot run {}: {error}", args.command[0].display()));
            std::process::exit(child::status_for(&error))
        }
    }
}
