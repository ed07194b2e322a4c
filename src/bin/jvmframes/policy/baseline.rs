//! The file of known findings. Its format is promised: fields may be added, but never changed.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};

use super::pairing::{Candidate, pair};
use super::quantity::exceeds_by;
use super::rules::merge_cost;
use super::{Finding, Identity, Rule, Settings, Standing};
use jvmframes::AsmVersion;

use crate::text::file::{Unreadable, read_text};
use jvmframes::archive::path_text;
use jvmframes::archive::write_atomically;

const FORMAT_VERSION: u32 = 1;
/// Room for a few more lines in a known method.
const NEW_TOLERANCE: u32 = 10;
/// What a baseline that states none has always meant.
const UNSTATED_TOLERANCE: u32 = 1;

/// A known finding.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    /// The method.
    #[serde(flatten)]
    pub identity: Identity,
    /// The rule that it breaks.
    pub rule: Rule,
    /// The name of the tool that the finding is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// See [`Finding::value`].
    pub value: u64,
}

impl From<&Finding> for Entry {
    fn from(finding: &Finding) -> Self {
        Self {
            identity: finding.identity.clone(),
            rule: finding.rule,
            tool: finding.baseline_tool().map(str::to_owned),
            value: finding.value,
        }
    }
}

/// A baseline that cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {reason}", path_text(.path))]
pub struct BaselineError {
    path: PathBuf,
    reason: Reason,
}

#[derive(Debug, thiserror::Error)]
enum Reason {
    #[error("there is no baseline yet; make one with --update-baseline")]
    Missing,
    #[error("{0}")]
    Unreadable(Unreadable),
    #[error("the baseline has a merge conflict; take either side, then run --update-baseline")]
    Conflict,
    #[error("not a baseline, and left as it is: {0}")]
    Malformed(#[from] serde_json::Error),
    #[error(
        "the baseline has format version {0}, and this jvmframes reads version {FORMAT_VERSION}"
    )]
    Version(u32),
    #[error("cannot write the baseline: {0}")]
    Unwritable(io::Error),
}

#[derive(Debug, PartialEq, Eq, Deserialize)]
pub struct Baseline {
    /// Text, as a later jvmframes may have replayed a release that this one does not know.
    pub asm: String,
    /// By how many per cent a known finding may grow, unless the settings say otherwise.
    tolerance: Option<u32>,
    pub entries: Vec<Entry>,
}

impl Baseline {
    /// It keeps the tolerance of the baseline that it `replaces`.
    pub fn new(asm: AsmVersion, mut entries: Vec<Entry>, replaces: Option<&Self>) -> Self {
        entries.sort_unstable();
        let tolerance = replaces.map_or(Some(NEW_TOLERANCE), |old| old.tolerance);
        Self { asm: asm.to_string(), tolerance, entries }
    }

    fn has_outgrown(&self, value: u64, known: u64, settings: &Settings) -> bool {
        exceeds_by(
            value,
            known,
            settings.tolerance.or(self.tolerance).unwrap_or(UNSTATED_TOLERANCE),
        )
    }

    /// `None` if the file is missing or blank and `may_be_new`.
    pub fn read(path: &Path, may_be_new: bool) -> Result<Option<Self>, BaselineError> {
        let baseline = match read_text(path) {
            Ok(text) if !text.trim().is_empty() => Self::parse(&text).map(Some),
            Err(cause) if !cause.is_missing() => Err(Reason::Unreadable(cause)),
            _ => may_be_new.then_some(None).ok_or(Reason::Missing),
        };
        baseline.map_err(|reason| BaselineError { path: path.to_owned(), reason })
    }

    fn parse(text: &str) -> Result<Self, Reason> {
        #[derive(Deserialize)]
        #[serde(expecting = "an object with a `format_version`")]
        struct Versioned {
            format_version: u32,
        }
        if text.lines().any(|line| line.starts_with("<<<<<<<")) {
            return Err(Reason::Conflict);
        }
        match serde_json::from_str::<Versioned>(text)?.format_version {
            FORMAT_VERSION => Ok(serde_json::from_str(text)?),
            other => Err(Reason::Version(other)),
        }
    }

    pub fn write(&self, path: &Path) -> Result<(), BaselineError> {
        let write = || {
            // Modules may share one baseline through links.
            let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            target.parent().map(fs::create_dir_all).transpose()?;
            write_atomically(&target, self.text()?.as_bytes())
        };
        write().map_err(|error| BaselineError {
            path: path.to_owned(),
            reason: Reason::Unwritable(error),
        })
    }

    /// One entry a line, so that a review shows each change with its method.
    fn text(&self) -> serde_json::Result<String> {
        let line = |entry| Ok(format!("\n    {}", ascii(&serde_json::to_string(entry)?)));
        let lines =
            self.entries.iter().map(line).collect::<serde_json::Result<Vec<_>>>()?.join(",");
        let asm = &self.asm;
        let tolerance =
            self.tolerance.map_or(String::new(), |it| format!("\n  \"tolerance\": {it},"));
        Ok(format!(
            "{{\n  \"format_version\": {FORMAT_VERSION},\n  \"asm\": \"{asm}\",{tolerance}\n  \"entries\": [{lines}\n  ]\n}}\n"
        ))
    }

    /// Gives each finding its standing, and returns the entries that match none. `present` holds
    /// the methods that the input has in the baseline's classes, with or without findings.
    pub fn compare(
        &self,
        findings: &mut [Finding],
        present: &HashSet<Identity>,
        settings: &Settings,
    ) -> Vec<Entry> {
        let kinds = self.entries.iter().map(|entry| (entry.rule, entry.tool.as_deref()));
        let kinds: BTreeSet<_> =
            kinds.chain(findings.iter().map(|it| (it.rule, it.baseline_tool()))).collect();
        let mut unmatched = Vec::new();
        for (rule, tool) in kinds {
            let entries = self.entries_of(rule, tool);
            let mut findings: Vec<&mut Finding> = findings
                .iter_mut()
                .filter(|it| (it.rule, it.baseline_tool()) == (rule, tool))
                .collect();
            let partners =
                pair_with(&entries, present, findings.iter().map(|it| (&it.identity, it.value)));
            let mut entries: Vec<Option<&Entry>> = entries.into_iter().map(Some).collect();
            for (finding, partner) in findings.iter_mut().zip(partners) {
                finding.baseline_value =
                    partner.and_then(|index| entries[index].take()).map(|entry| entry.value);
                finding.standing = Some(self.standing(finding, settings));
            }
            unmatched.extend(entries.into_iter().flatten().cloned());
        }
        self.cover_refinements(findings, present, settings);
        cover_renamed(findings, &mut unmatched);
        unmatched.sort_unstable();
        unmatched
    }

    fn standing(&self, finding: &Finding, settings: &Settings) -> Standing {
        let level = |value| settings.judge(finding.rule, value).map(|(level, _)| level);
        match finding.baseline_value {
            None => Standing::New,
            Some(known) if self.has_outgrown(finding.value, known, settings) => Standing::Worse,
            // The tolerance carries no finding over a limit.
            Some(known) if level(finding.value) > level(known) => Standing::Worse,
            Some(_) => Standing::Known,
        }
    }

    fn entries_of(&self, rule: Rule, tool: Option<&str>) -> Vec<&Entry> {
        self.entries.iter().filter(|it| (it.rule, it.tool.as_deref()) == (rule, tool)).collect()
    }

    /// A baseline that knows no tools has accepted a method for what it does to ASM. As long as that
    /// is no worse, it has accepted what the method does to the tools.
    fn cover_refinements(
        &self,
        findings: &mut [Finding],
        present: &HashSet<Identity>,
        settings: &Settings,
    ) {
        if self.entries.iter().any(|entry| entry.tool.is_some()) {
            return;
        }
        let known = findings.iter().filter(|finding| finding.is_known());
        let mut accepted: HashSet<_> =
            known.map(|it| (it.identity.clone(), it.rule.name)).collect();
        // With named tools there are no findings of `merge-cost` to go by.
        let costs: BTreeMap<_, _> = findings.iter().map(|it| (&it.identity, it.cost)).collect();
        let entries = self.entries_of(merge_cost::RULE, None);
        let partners = pair_with(&entries, present, costs.iter().map(|(&id, &cost)| (id, cost)));
        for ((&identity, &cost), partner) in costs.iter().zip(partners) {
            if !settings.tools.is_empty()
                && partner.is_some_and(|at| !self.has_outgrown(cost, entries[at].value, settings))
            {
                accepted.insert((identity.clone(), merge_cost::RULE.name));
            }
        }
        for finding in findings {
            if finding
                .rule
                .refines
                .iter()
                .any(|&rule| accepted.contains(&(finding.identity.clone(), rule)))
            {
                finding.standing = Some(Standing::Known);
            }
        }
    }
}

/// An entry from before a rule was split accepts the same method under the new rule, whose value
/// may be in another unit. The findings of tools have [`Baseline::cover_refinements`] for that.
fn cover_renamed(findings: &mut [Finding], unmatched: &mut Vec<Entry>) {
    let is_renamed = |it: &&mut Finding| it.verdict.is_none() && it.standing == Some(Standing::New);
    let mut renamed: HashMap<_, _> = (findings.iter_mut().filter(is_renamed))
        .filter_map(|it| Some(((it.identity.clone(), it.rule.split_from?), it)))
        .collect();
    unmatched.retain(|entry| {
        let finding = renamed.remove(&(entry.identity.clone(), entry.rule.name));
        finding.map(|finding| finding.standing = Some(Standing::Known)).is_none()
    });
}

/// For each method and its value, the index of its entry.
fn pair_with<'a>(
    entries: &[&Entry],
    present: &HashSet<Identity>,
    methods: impl Iterator<Item = (&'a Identity, u64)>,
) -> Vec<Option<usize>> {
    // The entry of a corrected method must not cover for an overload or another copy.
    let is_pinned = |identity: &Identity| !identity.is_numbered() && present.contains(identity);
    let old = entries.iter().map(|it| Candidate {
        identity: &it.identity,
        value: it.value,
        pinned: is_pinned(&it.identity),
    });
    let new = methods.map(|(identity, value)| Candidate { identity, value, pinned: false });
    pair(&old.collect::<Vec<_>>(), &new.collect::<Vec<_>>())
}

/// JSON that no editor's encoding can damage, and in which no name can act on a reviewer's screen.
fn ascii(json: &str) -> String {
    let spell = |unit: u16| match u8::try_from(unit) {
        Ok(byte @ ..=b'~') => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    json.encode_utf16().map(spell).collect()
}
