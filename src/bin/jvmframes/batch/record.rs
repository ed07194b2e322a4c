//! One method, as the JSON formats show it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::Limits;
use jvmframes::archive::Origin;
use jvmframes::{ClassReport, Counts, MethodReport, Refusal, Size};

/// A method with its place and its counts. `docs/analyze.md` describes the fields.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    /// The internal name, such as `demo/Router$`.
    pub class: Arc<str>,
    /// The method's name.
    pub method: String,
    /// The method's descriptor.
    pub descriptor: String,
    /// The file, and the entries that lead to the class, joined by `!`.
    pub origin: Arc<str>,
    /// See [`Placement::container`](jvmframes::archive::Placement::container).
    pub container: Arc<str>,
    /// See [`Placement::release`](jvmframes::archive::Placement::release).
    pub release: Option<u32>,
    /// The source file, such as `demo/Router.scala`.
    pub source: Option<Arc<str>>,
    /// The smallest line number.
    pub line: Option<u32>,
    /// Analyzer slots plus writer slots.
    pub cost: u64,
    /// Roughly how long ASM takes, for display.
    pub estimated_micros: u64,
    /// How large the method is.
    pub size: Size,
    /// `None` if the analyzer refuses the method.
    pub analyzer: Option<Counts>,
    /// `None` if the writer refuses the method.
    pub writer: Option<Counts>,
    /// Why `analyzer` is `None`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub analyzer_refusal: Option<String>,
    /// Why `writer` is `None`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub writer_refusal: Option<String>,
    /// Present with `--limits`, unless both engines refuse the method.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub limits: Option<Box<Limits>>,
}

impl Record {
    /// A function that makes the records of this class's methods, which share its strings.
    pub fn maker(origin: &Origin, class: &ClassReport) -> impl Fn(&MethodReport) -> Self + use<> {
        let placement = origin.placement(&class.name);
        let container: Arc<str> = placement.container.into();
        let origin: Arc<str> = origin.to_string().into();
        let source: Option<Arc<str>> = class.source.as_deref().map(Arc::from);
        let class: Arc<str> = class.name.as_str().into();
        move |method| Self {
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
        }
    }

    /// False when a budget ended a replay, so that the counts are lower bounds.
    pub fn is_exact(&self) -> bool {
        self.analyzer.iter().chain(&self.writer).all(|counts| counts.exact)
    }

    /// Whether an engine refuses the method for more than its use of `jsr`.
    pub fn is_invalid(&self) -> bool {
        self.analyzer.is_none()
            || self
                .writer_refusal
                .as_ref()
                .is_some_and(|it| *it != Refusal::Subroutines.to_string())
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
