//! What a tool's file works with: one class, the engines, and the verdicts so far.

use std::time::Duration;

use super::compiler::Compiler;
use super::inliner::{Callees, Inlining};
use super::tool::Release;
use super::writer_runs::WriterRuns;
use super::{Delay, Failure, Harm};
use crate::asm::encoding::ceiling::Survey;
use crate::asm::{ClassState, EngineRun, Feed, Outline};
use crate::classfile::Body;
use crate::{Class, Engine, Method, Refusal, Replayer, SourceCounts};

pub(super) struct Assessment<'a, 'class> {
    pub class: &'class Class<'class>,
    pub compiler: Option<Compiler>,
    pub release: &'static Release,
    /// Whether the user chose the tool, and so certainly runs it.
    pub is_named: bool,
    /// The methods that the user asked about, in the class's order, less any that cannot be decoded.
    pub all_methods: &'a [(Method<'class>, Outline)],
    /// Those of them on which an engine's work or a size guard can matter.
    pub methods: &'a [(Method<'class>, Outline)],
    /// A delay below this is of no interest, so a ceiling below it spares the replay.
    pub min_time: Duration,
    /// Set to the release's ASM.
    pub replayer: &'a mut Replayer,
    /// Each tool has the budget of a class to itself.
    pub state: ClassState<'class>,
    pub survey: &'a mut Survey<'class>,
    pub callees: &'a mut Callees,
    pub(super) writer_runs: &'a mut WriterRuns,
    pub(super) harms: Vec<(Option<Method<'class>>, Harm)>,
    /// For the methods whose delay comes from inlining.
    pub inlinings: Vec<(Method<'class>, Inlining)>,
}

/// The time of a tool's runs on one method.
#[derive(Debug, Default)]
pub(super) struct Runs(Vec<Delay>);

impl Runs {
    pub fn add(&mut self, engine: Engine, time: Duration, exact: bool) {
        self.0.push(Delay { time, engine, exact });
    }

    pub fn extend(&mut self, Self(others): Self) {
        self.0.extend(others);
    }

    pub fn are_exact(&self) -> bool {
        self.0.iter().all(|run| run.exact)
    }

    pub fn total(&self) -> Duration {
        self.0.iter().map(|run| run.time).fold(Duration::ZERO, Duration::saturating_add)
    }
}

impl<'class> Assessment<'_, 'class> {
    pub fn run_analyzer(&mut self, method: Method<'class>) -> Result<EngineRun, Refusal> {
        self.replayer.run_analyzer(method, method.code_attribute(), &mut self.state)
    }

    pub fn run_writer(&mut self, method: Method<'class>) -> Result<EngineRun, Refusal> {
        self.run_fed_writer(method, Feed::default())
    }

    /// For code that a compiler makes of `method`. A run that is far shorter than any delay of
    /// interest counts as nothing.
    pub fn run_sources_on(&mut self, method: Method<'_>, code: (Body, Vec<u32>)) -> SourceCounts {
        let trifle = self.min_time / 100;
        self.replayer.run_sources_on(method, code, trifle, &mut self.state).unwrap_or_default()
    }

    /// A verdict on a method, or on the class as a whole.
    pub fn report(&mut self, method: Option<Method<'class>>, harm: Harm) {
        self.harms.push((method, harm));
    }

    /// Reports that the class is too large to follow the tool through it.
    pub fn report_undecided(&mut self, engine: Engine) {
        self.report(None, Harm::Undecided(Delay { time: Duration::ZERO, engine, exact: false }));
    }

    /// Reports that ASM throws, if `run` of the writer is past its limits.
    pub fn report_limits(&mut self, method: Method<'class>, run: &EngineRun) {
        if let Some(failure) = run.usage.and_then(Failure::of_compute_limits) {
            self.report(Some(method), Harm::Failure(failure));
        }
    }

    /// Reports the runs if they take long enough, or may.
    pub fn report_runs(&mut self, method: Method<'class>, runs: Runs) {
        let Some(longest) = runs.0.iter().max_by_key(|run| run.time) else { return };
        let delay = Delay { time: runs.total(), engine: longest.engine, exact: runs.are_exact() };
        if delay.time >= self.min_time {
            self.report(Some(method), Harm::Delay(delay));
        } else if !delay.exact {
            self.report(Some(method), Harm::Undecided(delay));
        }
    }
}
