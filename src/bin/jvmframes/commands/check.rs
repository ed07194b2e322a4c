//! `jvmframes check`

use std::path::PathBuf;

use jvmframes::check::{Limit, Rule, Screening, Settings};

use crate::policy::{Policy, idle};

use super::args::{BatchArgs, PathArgs};
use super::rule_args::RuleArgs;
use crate::batch::{Batch, Check};
use crate::console::{Console, Outcome, Verdict};

/// Fail a build on methods that break the rules
#[derive(clap::Args)]
#[command(after_help = after_help())]
pub struct Args {
    #[command(flatten)]
    paths: PathArgs,

    #[command(flatten)]
    rules: RuleArgs,

    #[command(flatten)]
    batch: BatchArgs,

    /// Libraries to check only for the named agents, jacoco and kover, which instrument them too (repeatable)
    #[arg(long, value_name = "PATH", help_heading = "For build plugins")]
    dependencies: Vec<PathBuf>,

    /// Take a missing baseline as none, and make one only if there is something to accept
    #[arg(long, help_heading = "For build plugins")]
    optional_baseline: bool,

    /// Also accept the entries of this baseline, if it exists; an update copies them into the other
    #[arg(long, value_name = "FILE", requires = "baseline", help_heading = "For build plugins")]
    merge_baseline: Option<PathBuf>,
}

const EXAMPLES: &str = "\
Examples:
  jvmframes check target/classes
  jvmframes check --baseline jvmframes-baseline.json --update-baseline target/classes
  jvmframes check --format sarif --source-root src/main/scala app.jar > jvmframes.sarif";

fn after_help() -> String {
    let rule =
        |rule: Rule| format!("  {rule:19}  {:7}  {}\n", rule.default_level(), rule.description());
    let limit = |limit: Limit| format!("  {limit:18}  {}\n", Settings::default().limit(limit));
    let (rules, limits): (String, String) =
        (Rule::all().map(rule).collect(), Limit::all().map(limit).collect());
    format!("Rules:\n{rules}\nLimits:\n{limits}\n{EXAMPLES}")
}

pub fn run(args: Args, console: &mut Console) -> Outcome {
    let mut policy = args.rules.applied_to(args.batch.config(console)?.policy)?;
    policy.open_callees(&args.paths.paths)?;
    args.batch.warn_of(args.idle_settings(&policy), console);
    let inputs = args.batch.input.inputs(args.paths.paths);
    let check = Check {
        dependencies: args.dependencies,
        batch: Batch { screening: Screening::SkipCleared, ..Batch::new(inputs, policy) },
        update_baseline: args.rules.update_baseline,
        is_baseline_optional: args.optional_baseline,
        merged_baseline: args.merge_baseline,
    };
    let checked = check.run(console)?;
    let report = args.rules.report(&checked, console);
    console.print(report)?;
    Ok(if checked.totals.failing > 0 { Verdict::Fail } else { Verdict::Pass })
}

impl Args {
    fn idle_settings(&self, policy: &Policy) -> Vec<String> {
        let mut idle = [
            self.batch.idle_replay_flags(policy),
            policy.idle_rules(self.rules.limit.iter().map(|it| it.0)),
        ]
        .concat();
        let (lacks_baseline, updates) = (policy.baseline.is_none(), self.rules.update_baseline);
        let has_agent = policy.for_dependencies().is_some();
        let tolerance = if self.rules.tolerance.is_some() { "--tolerance" } else { "`tolerance`" };
        let accepts_all = "with --update-baseline, which accepts every finding";
        for (is_idle, setting, reason) in [
            (policy.tolerance.is_some() && lacks_baseline, tolerance, "without a baseline"),
            (self.optional_baseline && lacks_baseline, "--optional-baseline", "without a baseline"),
            (self.rules.tolerance.is_some() && updates, tolerance, accepts_all),
            (self.rules.fail_on.is_some() && updates, "--fail-on", accepts_all),
            (
                !self.dependencies.is_empty() && !has_agent,
                "--dependencies",
                "without the tool jacoco or kover",
            ),
        ] {
            idle.extend(is_idle.then(|| idle::message(setting, reason)));
        }
        idle
    }
}
