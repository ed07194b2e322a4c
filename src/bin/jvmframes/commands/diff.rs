//! `jvmframes diff`

use std::path::PathBuf;

use jvmframes::check::Limit;

use crate::batch::{Batch, Diff, RegressionLimits};
use crate::policy::{Config, FailOn, Percent, Quantity, Word};
use crate::report::diff::{write_json, write_table};

use super::args::BatchArgs;
use crate::console::{Console, Outcome, Verdict};

/// Compare two builds, and list the methods that became too costly or too large
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The earlier build: a folder, an archive, a classpath, @FILE, or a report saved with
    /// `analyze --all --format json`
    old: PathBuf,

    /// The later build, in any of the same forms
    new: PathBuf,

    /// The cost below which a rise is no regression [default: the limit cost-warning of `check`]
    #[arg(long, value_name = "COST")]
    min_cost: Option<Quantity>,

    /// How much a method's cost may grow
    #[arg(long, value_name = "PERCENT", default_value_t = Percent(10))]
    tolerance: Percent,

    /// The lowest level at which a new finding is a regression: note, warning, error or never
    #[arg(long, value_name = "LEVEL", default_value = "note")]
    fail_on: Word<FailOn>,

    /// How many changes to list besides the regressions
    #[arg(long, value_name = "N", default_value_t = 10)]
    top: usize,

    /// List every change
    #[arg(long, conflicts_with = "top")]
    all: bool,

    /// How to print them
    #[arg(long, default_value = "table")]
    format: Format,

    #[command(flatten)]
    batch: BatchArgs,
}

const EXAMPLES: &str = "\
Examples:
  jvmframes diff app-1.0.jar app-1.1.jar
  jvmframes analyze --all --format json target/classes > before.json
  jvmframes diff before.json target/classes";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// For people, in 100 columns
    #[value(alias = "text")]
    Table,
    /// One document with every change
    Json,
}

pub fn run(args: Args, console: &mut Console) -> Outcome {
    let Config { mut policy, asm, .. } = args.batch.config(console)?;
    let only_tools = !policy.settings.tools.is_empty();
    let min_cost = args.min_cost.map_or(policy.settings.limit(Limit::COST_WARNING), u64::from);
    if only_tools {
        policy.settings.set_limit(Limit::COST_WARNING, min_cost);
    }
    let diff = Diff {
        old: args.old,
        new: args.new,
        batch: Batch::new(args.batch.input.inputs(Vec::new()), policy),
        asm,
        limits: RegressionLimits {
            min_cost,
            tolerance: args.tolerance.0,
            by_cost: args.min_cost.is_some(),
            only_tools,
            fail_on: args.fail_on.0,
        },
    };
    let compared = diff.run(console)?;
    console.print(|out| match args.format {
        Format::Table => write_table(out, &compared, if args.all { usize::MAX } else { args.top }),
        Format::Json => write_json(out, &compared),
    })?;
    Ok(if compared.regressions > 0 { Verdict::Fail } else { Verdict::Pass })
}
