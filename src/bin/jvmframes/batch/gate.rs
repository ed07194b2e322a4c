//! A check of the work that `watch` has counted, with the same policy and baseline as a check of classes.

use std::collections::HashSet;
use std::path::PathBuf;

use jvmframes::archive::{Level, Origin};
use jvmframes::check::Observation;

use super::check::{BaselineUse, CheckTotals, Checked, find_files};
use super::summary::Summary;
use crate::console::Console;
use crate::policy::pairing::unnumbered;
use crate::policy::{Baseline, BaselineState, Entry, Identity, LocatedFinding, Policy, WATCH};

/// What the agents have counted.
#[derive(Default)]
pub struct Observed {
    /// At least the methods that can have a finding, and all of them if a baseline is to be updated.
    pub observations: Vec<Observation>,
    pub methods: u64,
    pub classes: u64,
    /// False if some work was not seen, or the command failed.
    pub complete: bool,
}

/// A policy with its baseline, which is read before the command starts.
pub struct Gate {
    pub policy: Policy,
    pub update_baseline: bool,
    baseline: Option<Baseline>,
}

impl Gate {
    pub fn new(policy: Policy, update_baseline: bool) -> Result<Self, String> {
        let path = policy.baseline.as_ref();
        let baseline = path.map_or(Ok(None), |path| Baseline::read(path, update_baseline))?;
        Ok(Self { policy, update_baseline, baseline })
    }

    pub fn check(&self, observed: &Observed, console: &mut Console) -> Result<Checked<'_>, String> {
        let policy = &self.policy;
        let mut findings =
            Vec::from_iter(observed.observations.iter().flat_map(|it| locate(it, policy)));
        // A build can compile one method in several JVMs. The worst of those counts.
        findings.sort_by(|a, b| (a.rank(), &a.identity).cmp(&(b.rank(), &b.identity)));
        let mut seen = HashSet::new();
        findings.retain(|finding| seen.insert((finding.identity.clone(), finding.rule.name())));
        find_files(&policy.source_roots, &mut findings, console);
        let baseline = self.use_baseline(observed, &mut findings, console)?;
        let mut summary = Summary::default();
        (summary.classes, summary.methods) = (observed.classes, observed.methods);
        let totals = CheckTotals::of(&findings, &summary, policy, observed.complete);
        Ok(Checked { policy, findings, baseline, unused_ignores: Vec::new(), totals })
    }

    /// A build only compiles what has changed, so an entry is stale only if its class was seen. That is
    /// known in an update alone.
    fn use_baseline(
        &self,
        observed: &Observed,
        findings: &mut [LocatedFinding],
        console: &mut Console,
    ) -> Result<Option<BaselineUse<'_>>, String> {
        let Some(path) = &self.policy.baseline else { return Ok(None) };
        let old = self.baseline.as_ref();
        let unmatched =
            old.iter().flat_map(|it| it.compare(findings, &HashSet::new(), &self.policy));
        let updated = self.update_baseline && observed.complete;
        let classes: HashSet<_> =
            observed.observations.iter().map(|it| unnumbered(&it.class)).collect();
        let (stale, mut entries): (Vec<_>, Vec<_>) = unmatched.partition(|entry| {
            let Identity { class, method, .. } = &entry.identity;
            updated
                && entry.tool.as_deref() == Some(WATCH)
                && classes.contains(&unnumbered(class))
                && self.policy.filter.takes(class, method)
        });
        let not_checked = entries.len() as u64;
        if updated {
            entries.extend(findings.iter().map(Entry::from));
            let mut new = Baseline::new(self.policy.settings.options.asm, entries, old);
            // That release is the one for which the entries of `check` were made.
            old.inspect(|old| new.asm.clone_from(&old.asm));
            if old != Some(&new) {
                new.write(path)?;
            }
            for finding in findings {
                (finding.state, finding.baseline_value) =
                    (Some(BaselineState::Known), Some(finding.value));
            }
        } else if self.update_baseline {
            let text =
                format!("{}: not written, as the build was not seen to its end", path.display());
            console.message(Level::Warning, text);
        }
        Ok(Some(BaselineUse { path, stale, not_checked, updated }))
    }
}

fn locate(observation: &Observation, policy: &Policy) -> Vec<LocatedFinding> {
    let (class, [name, descriptor]) =
        (&observation.class, observation.method.clone().unwrap_or_default());
    let origin = Origin::from(PathBuf::from(format!("{class}.class")));
    let findings = observation.findings(&policy.settings).into_iter();
    let wanted =
        findings.filter(|it| policy.filter.takes(class, &name) && !policy.ignores(class, it));
    Vec::from_iter(wanted.map(|finding| LocatedFinding {
        identity: Identity::maker(&origin, class)(&name, &descriptor),
        origin: origin.clone(),
        cost: finding.value,
        finding,
        file: None,
        shape: None,
        state: None,
        baseline_value: None,
    }))
}
