//! What a tool's file works with: one class, the engines, and the verdicts so far.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::compiler::Compiler;
use super::harm::{Delay, Failure, Harm};
use super::inliner::{Callees, Inlining};
use super::release::Release;
use super::tool::Tool;
use crate::asm::encoding::ceiling::SizeCheck;
use crate::asm::{
    ClassState, Engine, EngineRun, MethodMetrics, Refusal, Replayer, SourceCounts, Until,
    WriterBehaviour, WriterInput,
};
use crate::classfile::{Body, Class, Method};

/// The writer's finished runs on one class, by where the method's code starts. Several tools make
/// the very same run, and it is replayed only for the first.
pub(super) type WriterRuns = FxHashMap<(usize, WriterBehaviour, WriterInput), EngineRun>;

pub(super) struct Context<'a, 'class> {
    pub class: &'class Class<'class>,
    pub compiler: Option<Compiler>,
    pub tool: Tool,
    pub release: &'static Release,
    /// Whether scalac's optimizer is known to have made the class.
    pub is_optimized: bool,
    /// Whether the user chose the tool, and so certainly runs it.
    pub is_named: bool,
    /// The methods that the user asked about, in the class's order, less any that cannot be decoded.
    pub all_methods: &'a [(Method<'class>, MethodMetrics)],
    /// Those of `all_methods` on which an engine's work or a size guard can matter.
    pub methods: &'a [(Method<'class>, MethodMetrics)],
    /// A delay below this is of no interest, so a ceiling below it spares the replay.
    pub min_time: Duration,
    /// Its options name the ASM of `release`.
    pub replayer: &'a mut Replayer,
    /// Each tool has the budget of a class to itself.
    pub state: ClassState<'class>,
    pub sizes: &'a mut SizeCheck<'class>,
    pub callees: &'a mut Callees,
    pub writer_runs: &'a mut WriterRuns,
    pub harms: Vec<(Option<Method<'class>>, Harm)>,
    /// What inlining does to each method whose delay comes from it.
    pub inlinings: Vec<(Method<'class>, Inlining)>,
}

/// The time of a tool's runs on one method.
#[derive(Debug, Default)]
pub(super) struct Runs(Vec<Delay>);

impl Runs {
    pub fn of_writer(time: Duration, exact: bool) -> Self {
        Self(vec![Delay { time, engine: Engine::Writer, exact }])
    }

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

impl<'class> Context<'_, 'class> {
    pub fn run_analyzer(&mut self, method: Method<'class>) -> Result<EngineRun, Refusal> {
        self.replayer.run_analyzer(method, method.code_attribute(), &mut self.state)
    }

    pub fn run_writer(&mut self, method: Method<'class>) -> Result<EngineRun, Refusal> {
        self.run_writer_with(method, WriterInput::default(), Until::End)
    }

    /// The run of a named tool is followed to its end whatever `until` says, for its true figures.
    pub fn run_writer_with(
        &mut self,
        method: Method<'class>,
        input: WriterInput,
        until: Until,
    ) -> Result<EngineRun, Refusal> {
        let (asm, start) = (self.replayer.options.asm, method.entry.code.start);
        let found = self.all_methods.binary_search_by_key(&start, |it| it.0.entry.code.start);
        let has_handlers = found.map_or(true, |index| self.all_methods[index].1.handlers > 0);
        let ignores_limits = input.ignores_limits || !asm.has_limits();
        let key =
            (start, asm.writer_behaviour(has_handlers), WriterInput { ignores_limits, ..input });
        if let Some(&run) = self.writer_runs.get(&key) {
            return Ok(run);
        }
        let run = self.replayer.run_writer_with(
            method,
            method.code_attribute(),
            (input, if self.is_named { Until::End } else { until }),
            &mut self.state,
        )?;
        if run.exact {
            self.writer_runs.insert(key, run);
        }
        Ok(run)
    }

    /// Runs the analysis of producers on code that a compiler makes of `method`. A run that is far
    /// shorter than any delay of interest counts as nothing.
    pub fn run_sources_on(&mut self, method: Method<'_>, code: (Body, Vec<u32>)) -> SourceCounts {
        let negligible = self.min_time / 100;
        self.replayer.run_sources_on(method, code, negligible, &mut self.state).unwrap_or_default()
    }

    /// Reports a harm to a method, or for `None` to the class as a whole.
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

    /// Reports a delay if the runs take long enough. If a budget cut them short before that, the
    /// verdict is undecided.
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
