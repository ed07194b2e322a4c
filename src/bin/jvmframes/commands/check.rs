//! `jvmframes check`

use std::path::PathBuf;

use jvmframes::archive;
use jvmframes::check::{Level, Limit, Rule, Screening, Settings};

use crate::policy::{Assignment, FailOn, Percent, Policy, Quantity, Word, idle};
use crate::report::check::{github, json, sarif, text};

use super::args::{BatchArgs, PathArgs, replace};
use crate::batch::{Batch, Check};
use crate::console::{Console, Outcome, Verdict};

/// Fail a build on methods that break the rules
#[derive(clap::Args)]
#[command(after_help = after_help())]
pub struct Args {
    #[command(flatten)]
    paths: PathArgs,

    /// Known findings, which pass until they get worse
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Accept all findings, and write them to the baseline
    #[arg(long)]
    update_baseline: bool,

    /// How much a known finding may grow [default: what the baseline says; 10 in a new one]
    #[arg(long, value_name = "PERCENT")]
    tolerance: Option<Percent>,

    /// A folder to look for source files in (repeatable)
    #[arg(long, value_name = "DIR")]
    source_root: Vec<PathBuf>,

    /// Set a rule to off, note, warning or error (repeatable)
    #[arg(long, value_name = "RULE=LEVEL")]
    rule: Vec<Assignment<Rule, Word<Level>>>,

    /// Move a limit, as in cost-warning=10M (repeatable)
    #[arg(long, value_name = "LIMIT=N")]
    limit: Vec<Assignment<Limit, Quantity>>,

    /// The lowest level that fails: note, warning, error or never [default: error]
    #[arg(long, value_name = "LEVEL")]
    fail_on: Option<Word<FailOn>>,

    /// How to print the findings
    #[arg(long, default_value = "text")]
    format: Format,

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

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// As a compiler does
    #[value(alias = "table")]
    Text,
    /// One document, known findings included
    Json,
    /// SARIF 2.1.0, for code scanning
    Sarif,
    /// Annotations for GitHub Actions
    Github,
}

pub fn run(args: Args, console: &mut Console) -> Outcome {
    let mut policy = args.applied_to(args.batch.config(console)?.policy);
    policy.open_callees(&args.paths.paths)?;
    if args.update_baseline && policy.baseline.is_none() {
        let text =
            "--update-baseline needs a file: give --baseline FILE, or `baseline` in jvmframes.toml";
        return Err(text.into());
    }
    args.batch.warn_of(args.idle_settings(&policy), console);
    let inputs = args.batch.input.inputs(args.paths.paths);
    let check = Check {
        dependencies: args.dependencies,
        batch: Batch { screening: Screening::SkipCleared, ..Batch::new(inputs, policy) },
        update_baseline: args.update_baseline,
        is_baseline_optional: args.optional_baseline,
        merged_baseline: args.merge_baseline,
    };
    let checked = check.run(console)?;
    let sarif = matches!(args.format, Format::Sarif).then(|| sarif::Log::new(&checked));
    if let Some(omission) = sarif.as_ref().and_then(|log| log.omission.as_ref()) {
        console.message(archive::Level::Warning, omission);
    }
    console.print(|out| match args.format {
        Format::Text => text::write(out, &checked),
        Format::Json => json::write(out, &checked),
        Format::Sarif => sarif.iter().try_for_each(|log| log.write(out)),
        Format::Github => github::write(out, &checked),
    })?;
    Ok(if checked.totals.failing > 0 { Verdict::Fail } else { Verdict::Pass })
}

impl Args {
    fn idle_settings(&self, policy: &Policy) -> Vec<String> {
        let mut idle = [
            self.batch.idle_replay_flags(policy),
            policy.idle_rules(self.limit.iter().map(|it| it.0)),
        ]
        .concat();
        let (lacks_baseline, updates) = (policy.baseline.is_none(), self.update_baseline);
        let has_agent = policy.for_dependencies().is_some();
        let tolerance = if self.tolerance.is_some() { "--tolerance" } else { "`tolerance`" };
        let accepts_all = "with --update-baseline, which accepts every finding";
        for (is_idle, setting, reason) in [
            (policy.tolerance.is_some() && lacks_baseline, tolerance, "without a baseline"),
            (self.optional_baseline && lacks_baseline, "--optional-baseline", "without a baseline"),
            (self.tolerance.is_some() && updates, tolerance, accepts_all),
            (self.fail_on.is_some() && updates, "--fail-on", accepts_all),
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

    /// `policy` with the flags that were given. A list of flags replaces the file's list.
    fn applied_to(&self, mut policy: Policy) -> Policy {
        replace(&mut policy.source_roots, &self.source_root);
        self.rule.iter().for_each(|it| policy.settings.set_level(it.0, it.1.0));
        self.limit.iter().for_each(|it| policy.settings.set_limit(it.0, it.1.0));
        policy.fail_on = self.fail_on.map_or(policy.fail_on, |word| word.0);
        policy.tolerance = self.tolerance.map(|percent| percent.0).or(policy.tolerance);
        policy.baseline = self.baseline.clone().or(policy.baseline.take());
        policy
    }
}
