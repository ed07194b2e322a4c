//! `jvmframes explain`

use std::path::PathBuf;

use crate::batch::{Prospect, Selected, SourceText};
use crate::policy::Quantity;
use crate::report::{dot, explanation, html};
use jvmframes::check::{Level, Rule};
use jvmframes::diagnose::{self, Concern};

use super::args::{MethodArgs, replace};
use crate::console::{Console, Outcome, Verdict};

/// Say why a method is costly, where, and what to do about it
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
    let (selected, mut batch) = args.method.select(console)?;
    replace(&mut batch.policy.source_roots, &args.source_root);
    let options = batch.policy.settings.options;
    let record = &selected.record;
    let concern = concern(&selected, args.min_cost);
    let found = selected
        .with_method(|method| diagnose::explain(method, &selected.report, options, concern))
        .flatten();
    let found = found.ok_or_else(|| {
        let reason = record
            .analyzer_refusal
            .as_deref()
            .unwrap_or("its budget ran out before the replay began");
        format!("{}.{} cannot be explained: {reason}", record.class, record.method)
    })?;
    let split = selected.with_method(|method| Prospect::of(method, options.budget)).flatten();
    let source = record.source.as_ref();
    let source = source.and_then(|source| SourceText::find(&batch.policy.source_roots, source));
    console.print(|out| match args.format {
        Format::Text => {
            explanation::write(out, options.asm, record, &found, split.as_ref(), source.as_ref())
        }
        Format::Json => explanation::write_json(out, options.asm, record, &found, split.as_ref()),
        Format::Dot => dot::write(out, record, &found),
        Format::Html => {
            html::write_explanation(out, &selected.overview(&batch.policy), record, &found)
        }
    })?;
    Ok(Verdict::Pass)
}

/// The most severe warning or error is the one to explain, so that the verdict is that of `check`.
/// Among equals `merge-cost` goes first, as a high cost is the cause behind what any tool meets.
fn concern(selected: &Selected, min_cost: Option<Quantity>) -> Concern<'_> {
    let Some(first) = selected.findings.first().filter(|it| it.level >= Level::Warning) else {
        let is_wanted = min_cost.is_some_and(|min_cost| selected.record.cost >= min_cost.0);
        return if is_wanted { Concern::Cost } else { Concern::Nothing };
    };
    let mut equals = selected.findings.iter().take_while(|it| it.level == first.level);
    equals.find(|it| it.rule == Rule::MERGE_COST).unwrap_or(first).concern()
}
