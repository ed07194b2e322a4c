//! All that is known of one method: its findings, the cause of each, and the remedies.

use super::{Batch, Observation, Record, RecordedFinding, Rehearsals, Selected, SourceText};
use crate::policy::Policy;
use jvmframes::AsmVersion;
use jvmframes::check::{Finding, Rule, Status};
use jvmframes::diagnose::{self, Cause, Concern, Explanation};

/// What every format of `explain` shows.
pub struct Assessment {
    /// The release that was replayed.
    pub asm: AsmVersion,
    pub record: Record,
    pub observation: Option<Observation>,
    /// Those of `check`, the most severe first.
    pub findings: Vec<Explained>,
    /// The explanation that is given in full.
    pub main: Explanation,
    /// What is behind the finding that `main` is about.
    pub cause: Cause,
    pub fixes: Rehearsals,
    /// Whether `fix` needs flags that `explain` was given, to do the same.
    pub has_flags: bool,
    pub source: Option<SourceText>,
}

/// A finding, with its cause and what to change in the source.
pub struct Explained {
    pub finding: RecordedFinding,
    pub cause: Cause,
    /// `None` if the engine in question refuses the method.
    pub explanation: Option<Explanation>,
}

/// The position of the finding to explain first, which is one of the most severe. Among those the
/// stall of a tool that the user has named goes first, since that is what they wait for. Next is
/// `merge-cost`, as a high cost is the cause behind what any other tool meets.
pub(super) fn leading(findings: &[Finding], policy: &Policy) -> Option<usize> {
    let level = findings.first()?.level;
    let equals = || findings.iter().take_while(|it| it.level == level);
    let is_named =
        |it: &Finding| it.verdict.as_ref().is_some_and(|it| policy.tools().contains(&it.tool));
    let stall = equals().position(|it| it.rule == Rule::TOOL_STALL && is_named(it));
    stall.or_else(|| equals().position(|it| it.rule == Rule::MERGE_COST)).or(Some(0))
}

impl Assessment {
    /// From `min_cost` on, a cause is sought for the cost even if nothing is found.
    pub fn of(
        selected: &mut Selected,
        batch: &mut Batch,
        min_cost: Option<u64>,
    ) -> Result<Self, String> {
        let observation = Observation::of(selected);
        if let Some(asm) =
            observation.as_ref().and_then(|it| it.likelier_release(selected, &batch.policy))
        {
            batch.policy.settings.options.asm = asm;
            selected.measure_alone(&batch.policy);
        }
        let Selected { record, report, findings, .. } = &*selected;
        let (policy, is_flagged) = (&batch.policy, !record.findings.is_empty());
        let min_cost = min_cost.filter(|&least| !is_flagged && record.cost >= least);
        let asked =
            observation.as_ref().map(Observation::concern).or(min_cost.map(|_| Concern::Cost));
        let first = leading(findings, policy).filter(|_| is_flagged || asked.is_none());
        let exact = selected.exact_findings(policy);
        let concern = first.map(|index| exact[index].concern()).or(asked);
        let concerns = [concern.unwrap_or(Concern::Nothing)].into_iter();
        let concerns: Vec<_> = concerns.chain(exact.iter().map(Finding::concern)).collect();

        let options = policy.settings.options;
        let explained =
            selected.with_method(|it| diagnose::explain_each(it, report, options, &concerns));
        let mut explanations = explained.unwrap_or_default().into_iter();
        let main = explanations.next().flatten().ok_or_else(|| unexplained(selected))?;
        let explained = findings.iter().zip(explanations).map(|(finding, explanation)| Explained {
            finding: finding.into(),
            cause: finding.cause(),
            explanation,
        });
        let source =
            record.source.as_ref().and_then(|it| SourceText::find(&policy.source_roots, it));
        let last_line = main.diagnosis.heat.iter().filter_map(|it| it.line).max();
        Ok(Self {
            asm: options.asm,
            record: record.clone(),
            findings: explained.collect(),
            cause: first.map_or(Cause::Frames, |index| findings[index].cause()),
            // A saved copy is not the class that `fix` would get.
            fixes: match observation {
                Some(_) => Rehearsals::default(),
                None => selected.rehearse(batch, min_cost),
            },
            has_flags: !policy.flags(None).is_empty(),
            // A file that is too short is of another version of the class.
            source: source.filter(|it| last_line.is_some_and(|line| it.line(line, 0).is_some())),
            observation,
            main,
        })
    }

    /// The findings whose causes and remedies are worth a place beside the main ones. A mere warning
    /// about some tool is not, next to an error.
    pub fn weighty(&self) -> impl Iterator<Item = &Explained> {
        let highest = self.record.worst().map(|worst| worst.level);
        self.findings
            .iter()
            .filter(move |it| it.finding.tool.is_none() || Some(it.finding.level) == highest)
    }

    /// That of the most severe finding, unless a real tool was seen to do worse.
    pub fn status(&self) -> Status {
        let seen = self.observation.as_ref().map(Observation::status);
        seen.into_iter().fold(self.record.status(), Ord::min)
    }
}

/// Without a replay, the findings and their remedies are all that there is to say.
fn unexplained(Selected { record, findings, .. }: &Selected) -> String {
    let reason = record.analyzer_refusal.as_deref().or(record.writer_refusal.as_deref());
    let reason = reason.unwrap_or("its budget ran out before the replay began");
    let found = findings.iter().map(|it| format!("; `check` finds {}: {}", it.rule, it.remedy));
    let found: String = found.take(1).collect();
    format!("{}.{} cannot be explained: {reason}{found}", record.class, record.method)
}
