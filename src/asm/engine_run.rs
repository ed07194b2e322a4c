//! One run of one engine, as a tool makes it. It finds no `bound` and no `ordered_merges`.

use std::time::Duration;

use super::analyzer::Pass;
use super::nodes::DecodedMethod;
use super::recorder::Progress;
use super::work::Work;
use super::writer::MAX_SLOTS;
use super::{ClassState, LocalsSorter, Refusal, Replayer, Usage};
use crate::classfile::Method;

#[derive(Debug, Clone, Copy)]
pub(crate) struct EngineRun {
    pub work: Work,
    /// False if a budget or an [`Until`] ended it, so that the figures are lower bounds.
    pub exact: bool,
    /// For the writer of a release that has compute limits, unless the [`WriterInput`] ignores them.
    pub usage: Option<Usage>,
}

/// How a tool's code reaches the writer.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct WriterInput {
    /// As [`Options::streaming`](super::Options::streaming).
    pub streamed: bool,
    /// Whether the tool adds a local, and so renumbers the others as a [`LocalsSorter`] does.
    pub sorts_locals: bool,
    /// Whether only the time matters, which spares finding the [`Usage`].
    pub ignores_limits: bool,
}

impl WriterInput {
    pub const STREAMED: Self = Self { streamed: true, sorts_locals: false, ignores_limits: true };
}

/// How far a run of the writer is followed.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Until {
    #[default]
    End,
    /// ASM has certainly thrown on its compute limits.
    PastLimits,
    /// ASM has spent this long.
    Time(Duration),
}

impl Until {
    /// A run of fewer merges takes us a few milliseconds, so it is always followed to its end.
    const FEWEST_MERGES: u64 = 200_000;

    #[inline]
    pub(super) fn is_reached_by(self, work: Work) -> bool {
        work.merges >= Self::FEWEST_MERGES
            && match self {
                Self::End => false,
                Self::PastLimits => work.slots > MAX_SLOTS,
                Self::Time(time) => work.writer_time() >= time,
            }
    }
}

/// Each of these takes `code` as the contents of the method's `Code` attribute. The release and the
/// other settings come from the replayer's options, for which `state` must have been made.
impl Replayer {
    pub(crate) fn run_analyzer<'class>(
        &mut self,
        method: Method<'class>,
        code: &[u8],
        state: &mut ClassState<'class>,
    ) -> Result<EngineRun, Refusal> {
        let Self { body, nodes, analyzer, options, .. } = self;
        let decoded = DecodedMethod::decode(method, code, options.asm, body, nodes)?;
        analyzer.solver.monitor.tally = Default::default();
        let exact = analyzer.replay(decoded, &mut state.budget, Pass::Counting)?.is_finished();
        Ok(EngineRun { work: analyzer.solver.monitor.tally.later_arrivals, exact, usage: None })
    }

    pub(crate) fn run_writer_with<'class>(
        &mut self,
        method: Method<'class>,
        code: &[u8],
        (input, until): (WriterInput, Until),
        state: &mut ClassState<'class>,
    ) -> Result<EngineRun, Refusal> {
        let Self { body, nodes, writer, options, .. } = self;
        nodes.streaming = input.streamed || options.streaming;
        let found = DecodedMethod::decode(method, code, options.asm, body, nodes).map(drop);
        nodes.streaming = options.streaming;
        found?;
        if input.sorts_locals {
            nodes.writer_locals = LocalsSorter::sort(body)?;
        }
        let decoded = DecodedMethod { method, body, nodes, behaviour: options.asm.behaviour() };
        let ClassState { budget, types } = state;
        let has_limits = options.asm.has_limits() && !input.ignores_limits;
        writer.until = until;
        let usage = has_limits.then(|| writer.usage(decoded, types, budget)).flatten();
        let exact = match usage {
            Some(usage) => Ok(usage.exact),
            None => {
                types.make_room();
                writer.build_graph(decoded, budget);
                writer.solve(decoded, types, budget, false).map(Progress::is_finished)
            }
        };
        writer.until = Until::End;
        Ok(EngineRun { work: writer.work(), exact: exact?, usage })
    }
}
