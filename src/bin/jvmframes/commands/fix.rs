//! `jvmframes fix`

use std::path::PathBuf;

use crate::batch::{Repairs, Scope, Splitting};
use crate::policy::{Quantity, idle};
use crate::report::fixes;

use jvmframes::archive::{Destination, Level};

use super::args::{BatchArgs, PathArgs};
use crate::console::{Console, Outcome, Verdict};

/// Rewrite the methods that `check` flags into equivalent cheap ones
///
/// This helps the tools that run after the compiler, not the compile that made the class.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES, group = clap::ArgGroup::new("destination").required(true).multiple(true))]
pub struct Args {
    #[command(flatten)]
    paths: PathArgs,

    /// Where to write the result: a folder for a folder, a jar for a jar
    #[arg(short, long, value_name = "OUT", group = "destination")]
    output: Option<PathBuf>,

    /// Replace the input, each file atomically
    #[arg(long, group = "destination", conflicts_with = "output")]
    in_place: bool,

    /// Only show what would change
    #[arg(long, group = "destination")]
    dry_run: bool,

    /// Replace files that are already in OUT
    #[arg(long, conflicts_with = "in_place")]
    force: bool,

    /// Try every method, not only the flagged ones
    #[arg(long)]
    all: bool,

    /// Try the methods that cost at least this, flagged or not
    #[arg(long, value_name = "COST", conflicts_with = "all")]
    min_cost: Option<Quantity>,

    /// Cut each method that is still flagged into private methods; stack traces gain a frame
    #[arg(long)]
    split: bool,

    /// Also cut every method that has more bytes than this; HotSpot compiles none over 8000
    #[arg(long, value_name = "BYTES", value_parser = clap::value_parser!(u32).range(32..=65_535))]
    split_above: Option<u32>,

    /// How many methods to list; flagged ones always are
    #[arg(long, value_name = "N", default_value_t = 20)]
    top: usize,

    /// How to print the report
    #[arg(long, default_value = "text")]
    format: Format,

    #[command(flatten)]
    batch: BatchArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// A table, for people
    #[value(alias = "table")]
    Text,
    /// One document
    Json,
}

const EXAMPLES: &str = "\
Examples:
  jvmframes fix app.jar -o app-fixed.jar
  jvmframes fix --dry-run target/classes
  jvmframes fix --in-place --tool jacoco target/classes
  jvmframes fix --split --tool jacoco app.jar -o app-fixed.jar
  jvmframes fix --split-above 8000 app.jar -o app-fixed.jar";

pub fn run(args: Args, console: &mut Console) -> Outcome {
    let is_idle = args.force && args.output.is_none();
    args.batch.warn_of(
        Vec::from_iter(is_idle.then(|| idle::message("--force", "without --output"))),
        console,
    );
    let is_stdout = args.output.as_ref().is_some_and(|path| path.as_os_str() == "-");
    let copy = args.output.map(|path| Destination::Out { path, overwrite: args.force });
    let destination = match copy.or(args.in_place.then_some(Destination::InPlace)) {
        Some(destination) if !args.dry_run => destination,
        planned => Destination::DryRun(planned.map(Box::new)),
    };
    let min_cost = args.min_cost.map(u64::from).or(args.all.then_some(0));
    let scope = min_cost.map_or(Scope::Flagged, Scope::From);
    let batch = args.batch.batch(args.paths.paths, console)?;
    let repairs = if is_stdout {
        console.message(Level::Error, "-: not written: fix cannot write to standard output");
        Repairs::default()
    } else {
        let splitting = Splitting {
            is_wanted: args.split || args.split_above.is_some(),
            above: args.split_above,
        };
        batch.repair(scope, splitting, args.top, &destination, console)
    };
    console.print(|out| match args.format {
        Format::Text => fixes::write(out, &repairs, args.dry_run),
        Format::Json => fixes::write_json(out, &repairs, &batch.policy, args.dry_run),
    })?;
    Ok(Verdict::Pass)
}
