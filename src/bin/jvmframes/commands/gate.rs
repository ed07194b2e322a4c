//! `jvmframes watch --fail-on`

use std::error::Error;
use std::path::PathBuf;

use jvmframes::archive::{Level, write_atomically};
use jvmframes::check::Limit;

use super::args::FilterArgs;
use super::rule_args::{Format, RuleArgs};
use crate::batch::{Gate, Observed};
use crate::console::{Console, Outcome, Verdict};
use crate::policy::Config;
use crate::report::check::wording;
use crate::text::file::at;

/// The flags that do nothing without `--fail-on`.
const DEPENDENT: [&str; 12] = [
    "baseline",
    "update_baseline",
    "tolerance",
    "source_root",
    "rule",
    "limit",
    "format",
    "report",
    "config",
    "allow_unwatched",
    "include",
    "exclude",
];
const HEADING: &str = "Failing on counted work";

#[derive(clap::Args)]
#[command(next_help_heading = HEADING)]
#[command(mut_arg("fail_on", |flag| flag.conflicts_with("pid").help(
    "Exit with 1 if the command passes but a method breaks a rule at this level: note, warning, error or never"
)))]
#[command(mut_args(|flag| match DEPENDENT.contains(&flag.get_id().as_str()) {
    true => flag.requires("fail_on").help_heading(HEADING),
    false => flag,
}))]
pub struct GateArgs {
    #[command(flatten)]
    rules: RuleArgs,

    /// Write the findings to this file [default: standard error]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,

    /// The configuration, which flags override [default: jvmframes.toml, if it exists]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Judge what was seen, even if some of the command's work could not be watched
    #[arg(long)]
    allow_unwatched: bool,

    #[command(flatten)]
    filter: FilterArgs,
}

impl GateArgs {
    /// `None` without `--fail-on`. A fault in the settings shows here, before the build has taken its time.
    pub fn open(&self) -> Result<Option<Gate>, Box<dyn Error>> {
        if self.rules.fail_on.is_none() {
            return Ok(None);
        } else if matches!(self.rules.format, Format::Json | Format::Sarif) && self.report.is_none()
        {
            return Err(
                "this format needs --report FILE, as the command keeps standard output".into()
            );
        }
        let mut policy = self.rules.applied_to(Config::load(self.config.as_deref())?.policy)?;
        self.filter.apply_to(&mut policy.filter);
        Ok(Some(Gate::new(policy, self.rules.update_baseline)?))
    }

    /// Writes the report. `observed` is `None` if the agent could not be set up.
    pub fn judge(
        &self,
        gate: &Gate,
        observed: Option<Observed>,
        has_passed: bool,
        console: &mut Console,
    ) -> Outcome {
        let mut observed = observed.unwrap_or_default();
        let is_seen = observed.complete || self.allow_unwatched;
        observed.complete = is_seen && has_passed;
        let checked = gate.check(&observed, console)?;
        let mut bytes = Vec::new();
        self.rules.report(&checked, console)(&mut anstream::StripStream::new(&mut bytes))?;
        match &self.report {
            Some(path) => {
                // A clean build may have removed the folder.
                let folder = path.parent().map(std::fs::create_dir_all).transpose();
                folder
                    .and_then(|_| write_atomically(path, &bytes))
                    .map_err(|error| at(path, error))?;
                console.remark(format_args!("jvmframes: {}", wording::summary(&checked)));
            }
            None => String::from_utf8_lossy(&bytes).lines().for_each(|line| console.remark(line)),
        }
        if !is_seen && has_passed {
            console.message(
                Level::Error,
                "not all of the command's work was watched, so there is no verdict; stop the build's daemons \
                 first, or add --allow-unwatched",
            );
        }
        Ok(if checked.totals.failing > 0 { Verdict::Fail } else { Verdict::Pass })
    }
}

/// The cost from which the agent must report a method.
pub fn lowest_cost(gate: &Gate) -> u64 {
    let limits = [Limit::COST_WARNING, Limit::COST_ERROR].map(|it| gate.policy.settings.limit(it));
    if gate.update_baseline { 0 } else { limits[0].min(limits[1]) }
}
