//! `jvmframes agent`

use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use jvmframes::archive::{Level, write_atomically};
use jvmframes::oversized::OversizedClass;

use crate::console::{Console, Outcome, Verdict};
use crate::watch::session::DEFAULT_CURE_AFTER;
use crate::watch::{jar, launch};

/// Write a Java agent that keeps the cure of `watch --cure` in a build's own JVM options
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The jar to write
    #[arg(short, long, value_name = "FILE", required_unless_present_any = ["patch", "split", "vet"])]
    output: Option<PathBuf>,

    /// Replace that file if it is already there
    #[arg(long)]
    force: bool,

    /// Cure a method once it has taken this many merges, in the writer or over all the analyzer's runs
    #[arg(long, value_name = "MERGES", default_value_t = DEFAULT_CURE_AFTER)]
    cure_after: u64,

    /// What the agent runs: patch the class on standard input for this version of its hooks
    #[arg(long, value_name = "VERSION", hide = true, exclusive = true)]
    patch: Option<u32>,

    /// What the agent runs: split the oversized class on standard input
    #[arg(long, value_name = "VERSION", hide = true, exclusive = true)]
    split: Option<u32>,

    /// What the agent runs: answer R if this command must start without the agent
    #[arg(long, hide = true, exclusive = true, num_args = 1.., allow_hyphen_values = true)]
    vet: Vec<OsString>,
}

const AFTER_HELP: &str = "\
Example:
  jvmframes agent -o project/jvmframes-agent.jar
  echo -javaagent:project/jvmframes-agent.jar >> .jvmopts

The agent runs the jvmframes on the PATH to patch ASM and to split a method that is too large.
Without one it says so, and the build runs uncured. The plugins for sbt, Maven and Gradle keep the
cure with one setting; docs/watch.md has that, and the lines for a build without a plugin.";

/// The same as in the agent's `Patcher`.
const HOOKS_VERSION: u32 = 3;
const OLDER_AGENT: &str = "the agent's jar is from an older release of jvmframes; write it again \
    with `jvmframes agent --force -o JAR`, and restart any daemon that has loaded it";
const NEWER_AGENT: &str = "the agent's jar is from a newer release than the jvmframes on the PATH";

pub fn run(args: &Args, console: &mut Console) -> Outcome {
    match &args.output {
        Some(path) => {
            write_jar(path, args)
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            let full = std::path::absolute(path)?;
            let path = if has_equals_sign(&full) { path } else { &full };
            console.print(|out| writeln!(out, "-javaagent:{}", path.display()))?;
            if which::which("jvmframes").is_err() {
                let warning =
                    "the agent cures only where jvmframes is on the PATH, and here it is not";
                console.message(Level::Warning, warning);
            }
        }
        None if args.vet.is_empty() => answer_agent(args)?,
        None => {
            let answer = if launch::obstacle(&args.vet).is_some() { "R" } else { "" };
            console.print(|out| write!(out, "{answer}"))?;
        }
    }
    Ok(Verdict::Pass)
}

/// The JVM takes what follows one for the agent's argument.
fn has_equals_sign(path: &Path) -> bool {
    path.to_string_lossy().contains('=')
}

fn write_jar(path: &Path, args: &Args) -> Result<(), Box<dyn Error>> {
    if has_equals_sign(path) {
        return Err("the JVM takes no agent whose path has a `=`".into());
    }
    let name = path.file_name().ok_or("it is not the name of a file")?.to_string_lossy();
    let bytes = jar::build(&name, Some(args.cure_after))?;
    if !args.force && fs::read(path).is_ok_and(|old| old != bytes) {
        return Err("it is already there; --force replaces it".into());
    }
    Ok(write_atomically(path, &bytes)?)
}

/// Writes a letter for the kind of answer, its length in four bytes, and the answer.
fn answer_agent(args: &Args) -> io::Result<()> {
    let mut question = Vec::new();
    io::stdin().read_to_end(&mut question)?;
    let hooks_version = args.patch.or(args.split).unwrap_or_default();
    let result = match args.split {
        Some(_) => split(&question).map(Some),
        None => jvmframes::agent::patch(&question).map_err(|reason| reason.to_string()),
    };
    let (kind, answer) = match result {
        Ok(None) => (b'N', Vec::new()),
        _ if hooks_version < HOOKS_VERSION => (b'R', OLDER_AGENT.into()),
        _ if hooks_version > HOOKS_VERSION => (b'R', NEWER_AGENT.into()),
        Ok(Some(result)) => (b'P', result),
        Err(reason) => (b'R', reason.into_bytes()),
    };
    let mut out = io::stdout().lock();
    out.write_all(&[&[kind][..], &(answer.len() as u32).to_be_bytes(), &answer].concat())?;
    out.flush()
}

/// The number of parts for each long method in four bytes, and then the class.
fn split(copy: &[u8]) -> Result<Vec<u8>, String> {
    let class = OversizedClass::parse(copy).map_err(|error| error.to_string())?;
    let fitted = class.split().map_err(|failure| match class.methods().count() {
        1 => failure.obstacle.to_string(),
        _ => failure.to_string(),
    })?;
    let parts = fitted.parts.iter().flat_map(|&parts| (parts as u32).to_be_bytes());
    Ok(parts.chain(fitted.bytes).collect())
}
