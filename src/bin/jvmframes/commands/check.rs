//! `jvmframes check`

use std::path::PathBuf;

use jvmframes::archive;

use crate::policy::{Assignment, FailOn, Keyword, Level, Limit, Percent, Quantity, Rule, Settings};
use crate::report::check::{github, json, sarif, text};

use super::args::{BatchArgs, PathArgs, replace};
use crate::batch::Check;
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
    rule: Vec<Assignment<Rule, Level>>,

    /// Move a limit, as in cost-warning=10M (repeatable)
    #[arg(long, value_name = "LIMIT=N")]
    limit: Vec<Assignment<Limit, Quantity>>,

    /// The lowest level that fails: note, warning, error or never [default: error]
    #[arg(long, value_name = "LEVEL")]
    fail_on: Option<FailOn>,

    /// How to print the findings
    #[arg(long, default_value = "text")]
    format: Format,

    #[command(flatten)]
    batch: BatchArgs,
}

const EXAMPLES: &str = "\
Examples:
  jvmframes check target/classes
  jvmframes check --baseline jvmframes-baseline.json --update-baseline target/classes
  jvmframes check --format sarif --source-root src/main/scala app.jar > jvmframes.sarif";

fn after_help() -> String {
    let rule =
        |rule: Rule| format!("  {rule:19}  {:7}  {}\n", rule.default_level, rule.description);
    let limit = |limit: Limit| format!("  {limit:18}  {}\n", limit.default);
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
    let mut settings = args.applied_to(args.batch.config(console)?.settings);
    settings.open_callees(&args.paths.paths)?;
    let check = Check {
        settings,
        inputs: args.batch.input.inputs(args.paths.paths),
        update_baseline: args.update_baseline,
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
    Ok(if checked.tally.failing > 0 { Verdict::Fail } else { Verdict::Pass })
}

impl Args {
    /// `settings` with the flags that were given. A list of flags replaces the file's list.
    fn applied_to(&self, mut settings: Settings) -> Settings {
        replace(&mut settings.source_roots, &self.source_root);
        settings.levels.extend(self.rule.iter().map(|&Assignment(rule, level)| (rule, level)));
        settings
            .limits
            .extend(self.limit.iter().map(|&Assignment(limit, Quantity(value))| (limit, value)));
        settings.fail_on = self.fail_on.unwrap_or(settings.fail_on);
        settings.tolerance = self.tolerance.map(|percent| percent.0).or(settings.tolerance);
        settings.baseline = self.baseline.clone().or(settings.baseline.take());
        settings
    }
}
