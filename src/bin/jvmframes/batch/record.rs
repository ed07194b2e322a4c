//! One method, as the JSON formats show it.

use std::cmp::Reverse;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Limits;
use crate::policy::keyword::read_rule;
use jvmframes::archive::Origin;
use jvmframes::check::{Finding, Level, Rule, Status};
use jvmframes::tools::{Harm, Verdict};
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
    /// Its warnings and errors. [`Self::all_findings`] has the notes too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<RecordedFinding>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<RecordedFinding>,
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
    /// The time that the tool takes, if that is what is found.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub delay: Option<RecordedDelay>,
    /// Whether it is about the class, and only listed with that class's longest method.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub whole_class: bool,
    /// The prediction behind a finding about a tool. A stored report has none.
    #[serde(skip)]
    pub verdict: Option<Verdict>,
}

impl From<&Finding> for RecordedFinding {
    fn from(finding: &Finding) -> Self {
        let Finding { rule, level, status, value, .. } = *finding;
        let (message, verdict) = (finding.message.clone(), finding.verdict.clone());
        let tool = verdict.as_ref().map(|verdict| verdict.tool.to_string());
        let delay = match verdict.as_ref().map(|verdict| &verdict.harm) {
            Some(Harm::Delay(delay)) => {
                Some(RecordedDelay { micros: delay.time.as_micros() as u64, exact: delay.exact })
            }
            _ => None,
        };
        let whole_class = finding.method.is_none();
        Self { rule, level, status, tool, value, message, delay, whole_class, verdict }
    }
}

impl RecordedFinding {
    /// The tool without its version.
    pub fn tool_name(&self) -> Option<&str> {
        self.tool.as_deref()?.split('@').next()
    }

    /// Whether it is about a compiler, which no change to a class can help.
    pub fn is_a_compilers(&self) -> bool {
        self.verdict.as_ref().is_some_and(|verdict| verdict.tool.is_compiler())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct RecordedDelay {
    pub micros: u64,
    /// False for a lower bound.
    pub exact: bool,
}

/// The one time that a table gives for a method.
pub struct Time<'a> {
    pub micros: u64,
    pub exact: bool,
    /// The name of the tool that takes it, or `ASM` for one run of each engine.
    pub whose: &'a str,
}

impl<'a> Time<'a> {
    /// The time in the gravest of the `findings` that has one, or else ASM's. A tool can take far
    /// more or less than ASM alone, and one that the user runs has the graver findings.
    pub fn of(findings: &'a [RecordedFinding], micros: u64, exact: bool) -> Self {
        let first = findings.iter().find(|it| it.delay.is_some() || it.rule == Rule::MERGE_COST);
        match first.and_then(|it| it.delay.zip(it.tool_name())) {
            Some((RecordedDelay { micros, exact }, whose)) => Self { micros, exact, whose },
            None => Self { micros, exact, whose: "ASM" },
        }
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
            findings: recorded(findings, |level| level >= Level::Warning),
            notes: recorded(findings, |level| level < Level::Warning),
        }
    }

    /// All that `check` finds, the most severe first.
    pub fn all_findings(&self) -> impl Iterator<Item = &RecordedFinding> {
        self.findings.iter().chain(&self.notes)
    }

    pub fn worst(&self) -> Option<&RecordedFinding> {
        self.all_findings().next()
    }

    pub fn time(&self) -> Time<'_> {
        let findings = if self.findings.is_empty() { &self.notes } else { &self.findings };
        Time::of(findings, self.estimated_micros, self.is_exact())
    }

    /// False when a budget ended a replay, so that the counts are lower bounds.
    pub fn is_exact(&self) -> bool {
        self.analyzer.iter().chain(&self.writer).all(|counts| counts.exact)
    }

    pub fn status(&self) -> Status {
        self.worst().map_or(Status::Healthy, |worst| worst.status)
    }

    /// A key that is higher the more severe the first finding is. It goes by the level, then by the
    /// rule, and then, for a finding about a tool, by the value.
    pub fn severity(&self) -> Option<(Level, Reverse<Rule>, u64)> {
        let worst = self.worst()?;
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

fn recorded(findings: &[Finding], is_wanted: fn(Level) -> bool) -> Vec<RecordedFinding> {
    findings.iter().filter(|it| is_wanted(it.level)).map(RecordedFinding::from).collect()
}

pub(crate) fn waste(merges: u64, ordered_merges: u64) -> f64 {
    merges.max(1) as f64 / ordered_merges.max(1) as f64
}
