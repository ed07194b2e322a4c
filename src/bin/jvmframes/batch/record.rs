//! One method, as the JSON formats show it.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Limits;
use crate::policy::keyword::read_rule;
use jvmframes::archive::Origin;
use jvmframes::check::{Finding, Level, Rule, Status};
use jvmframes::tools::Verdict;
use jvmframes::{Class, Counts, MethodReport, Size};

/// A method with its place and its counts. `docs/analyze.md` describes the fields.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub class: Arc<str>,
    pub method: String,
    pub descriptor: String,
    pub origin: Arc<str>,
    pub container: Arc<str>,
    pub release: Option<u32>,
    pub source: Option<Arc<str>>,
    pub line: Option<u32>,
    pub cost: u64,
    pub estimated_micros: u64,
    pub size: Size,
    pub analyzer: Option<Counts>,
    pub writer: Option<Counts>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub analyzer_refusal: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub writer_refusal: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limits: Option<Box<Limits>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<RecordedFinding>,
}

/// A [`Finding`], as a record keeps it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordedFinding {
    #[serde(deserialize_with = "read_rule")]
    pub rule: Rule,
    pub level: Level,
    pub status: Status,
    /// As `--tool` takes it, with the version that was predicted.
    pub tool: Option<String>,
    pub value: u64,
    pub message: String,
    /// The prediction behind a finding about a tool. A stored report has none.
    #[serde(skip)]
    pub verdict: Option<Verdict>,
}

impl From<&Finding> for RecordedFinding {
    fn from(finding: &Finding) -> Self {
        let Finding { rule, level, status, value, .. } = *finding;
        let (message, verdict) = (finding.message.clone(), finding.verdict.clone());
        let tool = verdict.as_ref().map(|verdict| verdict.tool.to_string());
        Self { rule, level, status, tool, value, message, verdict }
    }
}

impl Record {
    /// A function that makes the records of this class's methods, which share its strings.
    pub fn maker(
        origin: &Origin,
        class: &Class<'_>,
    ) -> impl Fn(&MethodReport, &[Finding]) -> Self + use<> {
        let placement = origin.placement(&class.name());
        let container: Arc<str> = placement.container.into();
        let origin: Arc<str> = origin.to_string().into();
        let source: Option<Arc<str>> = class.source().map(Arc::from);
        let class: Arc<str> = class.name().into();
        move |method, findings| Self {
            class: class.clone(),
            method: method.name.clone(),
            descriptor: method.descriptor.clone(),
            origin: origin.clone(),
            container: container.clone(),
            release: placement.release,
            source: source.clone(),
            line: method.line,
            cost: method.cost(),
            estimated_micros: method.estimated_time().as_micros() as u64,
            size: method.size,
            analyzer: method.analyzer.as_ref().ok().copied(),
            writer: method.writer.as_ref().ok().copied(),
            analyzer_refusal: method.analyzer.as_ref().err().map(ToString::to_string),
            writer_refusal: method.writer.as_ref().err().map(ToString::to_string),
            limits: method.limits.as_deref().map(|limits| Box::new(limits.into())),
            findings: findings
                .iter()
                .filter(|it| it.level >= Level::Warning)
                .map(RecordedFinding::from)
                .collect(),
        }
    }

    /// False when a budget ended a replay, so that the counts are lower bounds.
    pub fn is_exact(&self) -> bool {
        self.analyzer.iter().chain(&self.writer).all(|counts| counts.exact)
    }

    pub fn status(&self) -> Status {
        self.findings.first().map_or(Status::Healthy, |worst| worst.status)
    }

    /// A key that is higher the more severe the first finding is. It goes by the level, then by the
    /// rule, and then, for a finding about a tool, by the value.
    pub fn severity(&self) -> Option<(Level, Reverse<Rule>, u64)> {
        let worst = self.findings.first()?;
        Some((worst.level, Reverse(worst.rule), if worst.tool.is_some() { worst.value } else { 0 }))
    }

    /// One of the counts, summed over both engines.
    pub fn total(&self, count: impl Fn(&Counts) -> u64) -> u64 {
        self.analyzer.iter().chain(&self.writer).map(count).fold(0, u64::saturating_add)
    }

    /// How many times more merges ASM does than it would in reverse postorder.
    pub fn waste(&self) -> f64 {
        waste(self.total(|it| it.merges), self.total(|it| it.ordered_merges))
    }
}

pub(crate) fn waste(merges: u64, ordered_merges: u64) -> f64 {
    merges.max(1) as f64 / ordered_merges.max(1) as f64
}
