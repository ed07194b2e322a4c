//! The file of known findings. Its format is promised: fields may be added, but never changed.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use jvmframes::AsmVersion;
use jvmframes::archive::write_atomically;
use jvmframes::check::{Level, Rule, Settings};
use jvmframes::tools::Tool;
use serde::{Deserialize, Serialize};

use super::keyword::read_rule;
use super::pairing::{Candidate, pair};
use super::quantity::exceeds_by;
use super::{BaselineState, Identity, LocatedFinding, Policy};
use crate::text::file::{at, parse_versioned, read_text};

const FORMAT_VERSION: u32 = 1;
/// Room for a few more lines in a known method.
const NEW_TOLERANCE: u32 = 10;
/// What a baseline that states none has always meant.
const UNSTATED_TOLERANCE: u32 = 1;
const CONFLICT: &str =
    "the baseline has a merge conflict; take either side, then run --update-baseline";
const MALFORMED: &str = "not a baseline, and left as it is";

/// A known finding.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Entry {
    #[serde(flatten)]
    pub identity: Identity,
    #[serde(deserialize_with = "read_rule")]
    pub rule: Rule,
    /// The name of the tool that the finding is about.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// The figure that the rule measures.
    pub value: u64,
}

impl Entry {
    /// Whether a check with these settings would report this finding, if it were still there.
    pub fn is_checked_by(&self, settings: &Settings) -> bool {
        let is_predicted = |name: &str| {
            let is_usual = || name.parse().is_ok_and(Tool::is_predicted_by_default);
            settings.tools.is_empty() && is_usual()
                || settings.tools.iter().any(|tool| tool.name() == name)
        };
        settings.level(self.rule) != Level::Off && self.tool.as_deref().is_none_or(is_predicted)
    }
}

impl From<&LocatedFinding> for Entry {
    fn from(finding: &LocatedFinding) -> Self {
        Self {
            identity: finding.identity.clone(),
            rule: finding.rule,
            tool: finding.baseline_tool().map(str::to_owned),
            value: finding.value,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct Baseline {
    /// This is text, as a later jvmframes may have replayed a release that this one does not know.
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

    /// Takes in the entries of `other`, which win over its own for the same finding.
    pub fn merged(mut self, other: Self) -> Self {
        let key = |entry: &Entry| Entry { value: 0, ..entry.clone() };
        let replaced: BTreeSet<_> = other.entries.iter().map(key).collect();
        self.entries.retain(|entry| !replaced.contains(&key(entry)));
        self.entries.extend(other.entries);
        self
    }

    fn has_outgrown(&self, value: u64, known: u64, policy: &Policy) -> bool {
        exceeds_by(value, known, policy.tolerance.or(self.tolerance).unwrap_or(UNSTATED_TOLERANCE))
    }

    /// `None` if the file is missing or blank and `may_be_new`.
    pub fn read(path: &Path, may_be_new: bool) -> Result<Option<Self>, String> {
        let is_missing = path.try_exists().is_ok_and(|exists| !exists);
        let text = if is_missing { Ok(String::new()) } else { read_text(path) };
        let baseline = text.and_then(|text| match text.trim() {
            "" if may_be_new => Ok(None),
            "" => Err("there is no baseline yet; make one with --update-baseline".into()),
            _ if text.lines().any(|line| line.starts_with("<<<<<<<")) => Err(CONFLICT.into()),
            _ => parse_versioned(&text, FORMAT_VERSION, ["baseline", MALFORMED]).map(Some),
        });
        baseline.map_err(|reason| at(path, reason))
    }

    pub fn write(&self, path: &Path) -> Result<(), String> {
        let write = || {
            // Modules may share one baseline through links.
            let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
            target.parent().map(fs::create_dir_all).transpose()?;
            write_atomically(&target, self.text()?.as_bytes())
        };
        write().map_err(|error| at(path, format_args!("cannot write the baseline: {error}")))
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

    /// Gives each finding its state, and returns the entries that match none. `present` holds
    /// the methods that the input has in the baseline's classes, with or without findings.
    pub fn compare(
        &self,
        findings: &mut [LocatedFinding],
        present: &HashSet<Identity>,
        policy: &Policy,
    ) -> Vec<Entry> {
        let kinds = self.entries.iter().map(|entry| (entry.rule, entry.tool.as_deref()));
        let kinds: BTreeSet<_> =
            kinds.chain(findings.iter().map(|it| (it.rule, it.baseline_tool()))).collect();
        let mut unmatched = Vec::new();
        for (rule, tool) in kinds {
            let entries = self.entries_of(rule, tool);
            let mut findings: Vec<&mut LocatedFinding> = findings
                .iter_mut()
                .filter(|it| (it.rule, it.baseline_tool()) == (rule, tool))
                .collect();
            let partners =
                pair_with(&entries, present, findings.iter().map(|it| (&it.identity, it.value)));
            let mut entries: Vec<Option<&Entry>> = entries.into_iter().map(Some).collect();
            for (finding, partner) in findings.iter_mut().zip(partners) {
                finding.baseline_value =
                    partner.and_then(|index| entries[index].take()).map(|entry| entry.value);
                finding.state = Some(self.state(finding, policy));
            }
            unmatched.extend(entries.into_iter().flatten().cloned());
        }
        self.cover_refinements(findings, present, policy);
        migrate_invalid_code(findings, &mut unmatched);
        unmatched.sort_unstable();
        unmatched
    }

    fn state(&self, finding: &LocatedFinding, policy: &Policy) -> BaselineState {
        let level = |value| policy.settings.level_of_value(finding.rule, value);
        match finding.baseline_value {
            None => BaselineState::New,
            Some(known) if self.has_outgrown(finding.value, known, policy) => BaselineState::Worse,
            // Growth within the tolerance still counts if it takes the finding to a higher level.
            Some(known) if level(finding.value) > level(known) => BaselineState::Worse,
            Some(_) => BaselineState::Known,
        }
    }

    fn entries_of(&self, rule: Rule, tool: Option<&str>) -> Vec<&Entry> {
        self.entries.iter().filter(|it| (it.rule, it.tool.as_deref()) == (rule, tool)).collect()
    }

    /// A baseline that knows no tools has accepted a method for what it does to ASM. As long as that
    /// is no worse, it has accepted what the method does to the tools.
    fn cover_refinements(
        &self,
        findings: &mut [LocatedFinding],
        present: &HashSet<Identity>,
        policy: &Policy,
    ) {
        if self.entries.iter().any(|entry| entry.tool.as_ref().is_some_and(|it| it != super::WATCH))
        {
            return;
        }
        let known = findings.iter().filter(|finding| finding.is_known());
        let mut accepted: BTreeSet<_> = known.map(|it| (it.identity.clone(), it.rule)).collect();
        // With named tools there are no findings of `merge-cost` to go by.
        let costs: BTreeMap<_, _> = findings.iter().map(|it| (&it.identity, it.cost)).collect();
        let entries = self.entries_of(Rule::MERGE_COST, None);
        let partners = pair_with(&entries, present, costs.iter().map(|(&id, &cost)| (id, cost)));
        let has_tools = !policy.tools().is_empty();
        for ((&identity, &cost), partner) in costs.iter().zip(partners) {
            if has_tools
                && partner.is_some_and(|at| !self.has_outgrown(cost, entries[at].value, policy))
            {
                accepted.insert((identity.clone(), Rule::MERGE_COST));
            }
        }
        for finding in findings {
            if finding
                .rule
                .refines()
                .iter()
                .any(|&rule| accepted.contains(&(finding.identity.clone(), rule)))
            {
                finding.state = Some(BaselineState::Known);
            }
        }
    }
}

/// Early baselines have an entry of `invalid-code` for what three rules of their own now report. Only
/// the class can tell which of them it was, so the entry is migrated when it meets its finding. It
/// accepts that finding whatever the value, which is in another unit, and an update replaces it.
fn migrate_invalid_code(findings: &mut [LocatedFinding], unmatched: &mut Vec<Entry>) {
    let was_invalid_code = |it: &&mut LocatedFinding| {
        [Rule::METHOD_TOO_LARGE, Rule::TOO_MANY_PARAMETERS, Rule::UNSUPPORTED_CODE]
            .contains(&it.rule)
            && it.state == Some(BaselineState::New)
    };
    let candidates = findings.iter_mut().filter(was_invalid_code);
    let mut candidates: BTreeMap<_, _> = candidates.map(|it| (it.identity.clone(), it)).collect();
    unmatched.retain(|entry| {
        let finding =
            (entry.rule == Rule::INVALID_CODE).then(|| candidates.remove(&entry.identity));
        finding.flatten().map(|finding| finding.state = Some(BaselineState::Known)).is_none()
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
