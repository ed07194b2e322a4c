//! The flags that `check` and `watch --fail-on` share: rules, the baseline and the format.

use std::io::{self, Write};
use std::path::PathBuf;

use jvmframes::archive;
use jvmframes::check::{Level, Limit, Rule};

use super::args::replace;
use crate::batch::Checked;
use crate::console::Console;
use crate::policy::{Assignment, FailOn, Percent, Policy, Quantity, Word};
use crate::report::check::{github, json, sarif, text};

#[derive(clap::Args)]
pub struct RuleArgs {
    /// Known findings, which pass until they get worse
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,

    /// Accept all findings, and write them to the baseline
    #[arg(long)]
    pub update_baseline: bool,

    /// How much a known finding may grow [default: what the baseline says; 10 in a new one]
    #[arg(long, value_name = "PERCENT")]
    pub tolerance: Option<Percent>,

    /// A folder to look for source files in (repeatable)
    #[arg(long, value_name = "DIR")]
    source_root: Vec<PathBuf>,

    /// Set a rule to off, note, warning or error (repeatable)
    #[arg(long, value_name = "RULE=LEVEL")]
    rule: Vec<Assignment<Rule, Word<Level>>>,

    /// Move a limit, as in cost-warning=10M (repeatable)
    #[arg(long, value_name = "LIMIT=N")]
    pub limit: Vec<Assignment<Limit, Quantity>>,

    /// The lowest level that fails: note, warning, error or never [default: error]
    #[arg(long, value_name = "LEVEL")]
    pub fail_on: Option<Word<FailOn>>,

    /// How to print the findings
    #[arg(long, default_value = "text")]
    pub format: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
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

impl RuleArgs {
    /// `policy` with the flags that were given. A list of flags replaces the file's list.
    pub fn applied_to(&self, mut policy: Policy) -> Result<Policy, &'static str> {
        replace(&mut policy.source_roots, &self.source_root);
        self.rule.iter().for_each(|it| policy.settings.set_level(it.0, it.1.0));
        self.limit.iter().for_each(|it| policy.settings.set_limit(it.0, it.1.0));
        policy.fail_on = self.fail_on.map_or(policy.fail_on, |word| word.0);
        policy.tolerance = self.tolerance.map(|percent| percent.0).or(policy.tolerance);
        policy.baseline = self.baseline.clone().or(policy.baseline.take());
        if self.update_baseline && policy.baseline.is_none() {
            return Err(
                "--update-baseline needs a file: give --baseline FILE, or `baseline` in jvmframes.toml",
            );
        }
        Ok(policy)
    }

    /// A function that writes the findings. What their format leaves out is said at once.
    pub fn report<'a>(
        &self,
        checked: &'a Checked<'a>,
        console: &mut Console,
    ) -> impl FnOnce(&mut dyn Write) -> io::Result<()> + use<'a> {
        let format = self.format;
        let sarif = matches!(format, Format::Sarif).then(|| sarif::Log::new(checked));
        if let Some(omission) = sarif.as_ref().and_then(|log| log.omission.as_ref()) {
            console.message(archive::Level::Warning, omission);
        }
        move |out| match format {
            Format::Text => text::write(out, checked),
            Format::Json => json::write(out, checked),
            Format::Sarif => sarif.iter().try_for_each(|log| log.write(out)),
            Format::Github => github::write(out, checked),
        }
    }
}
