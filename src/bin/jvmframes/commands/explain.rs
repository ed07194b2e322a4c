//! `jvmframes explain`

use crate::batch::{Record, Remark};
use crate::policy::rules::{
    asm_limits, frame_memory, jit_size, merge_cost, method_size, out_of_budget,
};
use crate::policy::{Quantity, Settings};
use crate::report::{dot, explanation, html, json};
use jvmframes::diagnose::{self, Concern};

use super::args::MethodArgs;
use crate::console::{Console, Outcome, Verdict};

/// Say why a method is costly, where, and what to do about it
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// How to print it
    #[arg(long, default_value = "text")]
    format: Format,

    /// Look for a cause from this cost on, even if `check` has no finding for the method
    #[arg(long, value_name = "COST")]
    min_cost: Option<Quantity>,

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
    let concern = concern(record, &batch.settings, args.min_cost);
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

/// The gravest finding is the one to explain, so that the verdict is always that of `check`. But with
/// no tool named, a high cost is the cause behind what any tool meets.
fn concern<'a>(record: &'a Record, settings: &Settings, min_cost: Option<Quantity>) -> Concern<'a> {
    let gravest = record.findings.first();
    let is_as_grave = |it: &&Remark| Some(it.level) == gravest.map(|gravest| gravest.level);
    let cost =
        record.findings.iter().take_while(is_as_grave).find(|it| it.rule == merge_cost::RULE);
    let Some(&Remark { rule, value, ref verdict, .. }) = cost.or(gravest) else {
        let is_wanted = min_cost.is_some_and(|min_cost| record.cost >= min_cost.0);
        return if is_wanted { Concern::Cost } else { Concern::Nothing };
    };
    let limit = settings.judge(rule, value).and_then(|(_, limit)| limit);
    let percent = value.saturating_mul(100) / limit.unwrap_or(value).max(1);
    match verdict {
        Some(verdict) => Concern::Tool(verdict),
        None if rule == merge_cost::RULE || rule == out_of_budget::RULE => Concern::Cost,
        None if rule == asm_limits::RULE => Concern::Limits,
        None if rule == frame_memory::RULE => Concern::FrameMemory { percent },
        None if rule == method_size::RULE || rule == jit_size::RULE => Concern::Size { percent },
        None => Concern::Other { remedy: rule.advice },
    }
}
