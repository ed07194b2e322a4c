//! `jvmframes explain`

use std::path::PathBuf;

use jvmframes::archive::Level;

use crate::batch::Assessment;
use crate::policy::Quantity;
use crate::report::{dot, explanation, html};
use crate::text::file::at;

use super::args::{MethodArgs, replace};
use crate::console::{Console, Outcome, Verdict};

/// Say why a method is too costly or too large, where, and what to do about it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How to print it
    #[arg(long, default_value = "text")]
    pub format: Format,

    /// Look for a cause from this cost on, even if `check` has no finding for the method
    #[arg(long, value_name = "COST")]
    min_cost: Option<Quantity>,

    /// A folder to look for source files in (repeatable) [default: the working directory]
    #[arg(long, value_name = "DIR")]
    pub source_root: Vec<PathBuf>,

    #[command(flatten)]
    pub method: MethodArgs,
}

const EXAMPLES: &str = "\
Examples:
  jvmframes explain target/classes
  jvmframes explain app.jar Router.route
  jvmframes explain --format dot app.jar Router.route | dot -Tsvg > route.svg";

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    /// For people, in about one screen
    #[value(alias = "table")]
    Text,
    /// Everything, with each join
    Json,
    /// The control-flow graph for Graphviz, coloured by visits
    Dot,
    /// One offline page with a heat strip, and the method among the others of its class
    Html,
}

pub fn run(args: &Args, console: &mut Console) -> Outcome {
    let (mut selected, mut batch) = args.method.select(console)?;
    if let Some(root) =
        args.source_root.first().filter(|_| !args.source_root.iter().any(|it| it.is_dir()))
    {
        console.message(Level::Warning, at(root, "the source root is not a folder"));
    }
    replace(&mut batch.policy.source_roots, &args.source_root);
    let found = Assessment::of(&mut selected, &mut batch, args.min_cost.map(u64::from))?;
    console.print(|out| match args.format {
        Format::Text => explanation::write(out, &found),
        Format::Json => explanation::write_json(out, &found),
        Format::Dot => dot::write(out, &found.record, &found.main),
        Format::Html => html::write_explanation(out, &selected.overview(&batch.policy), &found),
    })?;
    Ok(Verdict::Pass)
}
