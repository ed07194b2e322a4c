//! `jvmframes explain`

use crate::policy::Quantity;
use crate::policy::rules::merge_cost;
use crate::report::{dot, explanation, html, json};
use jvmframes::{MethodReport, diagnose};

use super::args::MethodArgs;
use crate::console::{Console, Outcome, Verdict};

/// Say why a method is costly, where, and what to do about it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How to print it
    #[arg(long, default_value = "text")]
    format: Format,

    /// Call a method healthy only if it costs less than this
    #[arg(long, value_name = "COST", default_value_t = Quantity(MethodReport::WARNING_COST))]
    min_cost: Quantity,

    #[command(flatten)]
    method: MethodArgs,
}

const EXAMPLES: &str = "\
Examples:
  jvmframes explain target/classes
  jvmframes explain app.jar Router.route
  jvmframes explain --format dot app.jar Router.route | dot -Tsvg > route.svg";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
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
    let (selected, batch) = args.method.select(console)?;
    let options = batch.settings.options;
    let record = &selected.record;
    // A method with a finding is not healthy, whatever it costs.
    let is_costly = record.findings.iter().any(|it| it.rule != merge_cost::RULE);
    let min_cost = if is_costly { 0 } else { args.min_cost.0 };
    let found = selected
        .with_method(|method| diagnose::explain(method, &selected.report, options, min_cost))
        .flatten();
    let found = found.ok_or_else(|| {
        let reason = record
            .analyzer_refusal
            .as_deref()
            .unwrap_or("its budget ran out before the replay began");
        format!("{}.{} cannot be explained: {reason}", record.class, record.method)
    })?;
    console.print(|out| match args.format {
        Format::Text => explanation::write(out, options.asm, record, &found),
        Format::Json => json::write_explanation(out, options.asm, record, &found),
        Format::Dot => dot::write(out, record, &found),
        Format::Html => {
            html::write_explanation(out, &selected.overview(&batch.settings), record, &found)
        }
    })?;
    Ok(Verdict::Pass)
}
