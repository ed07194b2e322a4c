//! `jvmframes agent`

use std::error::Error;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use jvmframes::archive::write_atomically;

use crate::console::{Console, Outcome, Verdict};
use crate::watch::jar;
use crate::watch::session::{DEFAULT_CURE_AFTER, Settings};

/// Write a Java agent that keeps the cure of `watch --cure` in a build's own JVM options
#[derive(clap::Args)]
#[command(after_help = AFTER_HELP)]
pub struct Args {
    /// The jar to write
    #[arg(short, long, value_name = "FILE", required_unless_present = "patch")]
    output: Option<PathBuf>,

    /// Replace that file if it is already there
    #[arg(long)]
    force: bool,

    /// Cure a method once ASM has made this many merges in one run over it
    #[arg(long, value_name = "MERGES", default_value_t = DEFAULT_CURE_AFTER)]
    cure_after: u64,

    /// What the agent runs: patch the class on standard input for this version of its hooks
    #[arg(long, value_name = "VERSION", hide = true, exclusive = true)]
    patch: Option<u32>,
}

const AFTER_HELP: &str = "\
Example:
  jvmframes agent -o project/jvmframes-agent.jar
  echo -javaagent:project/jvmframes-agent.jar >> .jvmopts

The agent runs jvmframes to patch ASM: this copy, or else the one on the PATH. Without either it
says so, and the build runs uncured.";

/// The same as in the agent's `Patcher`.
const HOOKS_VERSION: u32 = 2;
const OLDER_AGENT: &str = "the agent's jar is from an older release of jvmframes; write it again \
    with `jvmframes agent --force -o JAR`, and restart any daemon that has loaded it";
const NEWER_AGENT: &str = "the agent's jar is from a newer release than the jvmframes on the PATH";

pub fn run(args: &Args, console: &mut Console) -> Outcome {
    match &args.output {
        Some(path) => {
            write_jar(path, args)
                .map_err(|error| format!("cannot write {}: {error}", path.display()))?;
            let path = std::path::absolute(path)?;
            console.print(|out| writeln!(out, "-javaagent:{}", path.display()))?;
        }
        None => answer_agent(args.patch.unwrap_or_default())?,
    }
    Ok(Verdict::Pass)
}

fn write_jar(path: &Path, args: &Args) -> Result<(), Box<dyn Error>> {
    let settings =
        Settings { cure_after: Some(args.cure_after), name_after: Duration::MAX, save: false };
    let name = path.file_name().ok_or("it is not the name of a file")?.to_string_lossy();
    let bytes = jar::build(&name, Some(&settings.text()?))?;
    if !args.force && fs::read(path).is_ok_and(|old| old != bytes) {
        return Err("it is already there; --force replaces it".into());
    }
    Ok(write_atomically(path, &bytes)?)
}

/// Writes a letter for the kind of answer, its length in four bytes, and the answer.
fn answer_agent(hooks_version: u32) -> io::Result<()> {
    let mut class = Vec::new();
    io::stdin().read_to_end(&mut class)?;
    let (kind, answer) = match jvmframes::agent::patch(&class) {
        Ok(None) => (b'N', Vec::new()),
        _ if hooks_version < HOOKS_VERSION => (b'R', OLDER_AGENT.into()),
        _ if hooks_version > HOOKS_VERSION => (b'R', NEWER_AGENT.into()),
        Ok(Some(patched)) => (b'P', patched),
        Err(reason) => (b'R', reason.to_string().into_bytes()),
    };
    let mut out = io::stdout().lock();
    out.write_all(&[&[kind][..], &(answer.len() as u32).to_be_bytes(), &answer].concat())?;
    out.flush()
}
