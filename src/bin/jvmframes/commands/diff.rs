//! `jvmframes diff`

use std::path::PathBuf;

use jvmframes::check::Limit;

use crate::batch::{Batch, Diff, RegressionLimits};
use crate::policy::{Config, Percent, Quantity};
use crate::report::diff::{write_json, write_table};

use super::args::BatchArgs;
use crate::console::{Console, Outcome, Verdict};

/// Compare two builds, and list the methods that became costly
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The earlier build: a folder, an archive, a classpath, @FILE, or a report saved with
    /// `analyze --all --format json`
    old: PathBuf,

    /// The later build, in any of the same forms
    new: PathBuf,

    /// The cost below which a method is no regression
    #[arg(long, value_name = "COST", default_value_t = Quantity(RegressionLimits::default().min_cost))]
    min_cost: Quantity,

    /// How much a method's cost may grow
    #[arg(long, value_name = "PERCENT", default_value_t = Percent(RegressionLimits::default().tolerance))]
    tolerance: Percent,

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
    if only_tools {
        policy.settings.set_limit(Limit::COST_WARNING, args.min_cost.0);
    }
    let diff = Diff {
        old: args.old,
        new: args.new,
        batch: Batch::new(args.batch.input.inputs(Vec::new()), policy),
        asm,
        limits: RegressionLimits {
            min_cost: args.min_cost.0,
            tolerance: args.tolerance.0,
            only_tools,
        },
    };
    let compared = diff.run(console)?;
    console.print(|out| match args.format {
        Format::Table => write_table(out, &compared, if args.all { usize::MAX } else { args.top }),
        Format::Json => write_json(out, &compared),
    })?;
    Ok(if compared.regressions > 0 { Verdict::Fail } else { Verdict::Pass })
}
