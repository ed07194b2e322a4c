//! `tree.analysis.Analyzer` with a `SourceInterpreter`, as scalac's optimizer sets it up.
//!
//! The graph and the order are the analyzer's. A value is the set of instructions that can have
//! produced it, so a frame changes far more often than with a `BasicInterpreter`, and a merge costs
//! more the larger its sets are. A parameter, an unassigned local and a caught exception each count
//! as a producer.

mod bits;
mod ceiling;
mod counts;
mod replay;
#[cfg(test)]
mod tests;
mod transfer;

use std::ops::Range;
use std::time::Duration;

use self::ceiling::ceiling;
pub use self::counts::SourceCounts;
use self::replay::Replay;
use self::transfer::Transfers;
use super::analyzer::{Granularity, Segments};
use super::class_budget::ClassBudget;
use super::nodes::{DecodedMethod, Nodes};
use super::recorder::Recorder;
use super::trace::{Profile, Trace};
use super::version::HandlerFrames;
use super::{ClassState, Refusal, Replayer};
use crate::classfile::{Body, InsnId, Method};
use crate::dataflow::{Halt, RunBudget};

impl Replayer {
    /// Replays the analysis that scalac's optimizer spends most of its time in, under a budget of
    /// its own. The counts are exact for code that the JVM's verifier accepts.
    ///
    /// # Errors
    /// If the code is invalid, or uses `jsr` or `ret`, which scalac never writes.
    pub fn count_sources(&mut self, method: Method<'_>) -> Result<SourceCounts, Refusal> {
        let Self { body, nodes, options, .. } = self;
        let decoded =
            DecodedMethod::decode(method, method.code_attribute(), options.asm, body, nodes)?;
        count(decoded, &mut ClassBudget::new(options.budget))
    }

    /// As [`Self::count_sources`], within the budget of a class, and only if the run `can_matter`.
    /// That is given the decoded code and a ceiling, which is far lower than the one from the
    /// dimensions alone.
    pub(crate) fn run_sources(
        &mut self,
        method: Method<'_>,
        state: &mut ClassState<'_>,
        can_matter: impl FnOnce(&Body, SourceCounts) -> bool,
    ) -> Result<Option<SourceCounts>, Refusal> {
        let Self { body, nodes, options, .. } = self;
        let code = method.code_attribute();
        let decoded = DecodedMethod::decode(method, code, options.asm, body, nodes)?;
        let run = || count(decoded, &mut state.budget);
        can_matter(decoded.body, ceiling(decoded)).then(run).transpose()
    }

    /// As [`Self::run_sources`], on synthetic code for `method`, with the nodes `before` each
    /// instruction. Nothing is counted if a ceiling shows that the run takes less than `negligible`.
    pub(crate) fn run_sources_on(
        &self,
        method: Method<'_>,
        (body, before): (Body, Vec<u32>),
        negligible: Duration,
        state: &mut ClassState<'_>,
    ) -> Result<SourceCounts, Refusal> {
        let (body, nodes) = (&body, &Nodes::given(before));
        let decoded =
            DecodedMethod { method, body, nodes, behaviour: self.options.asm.behaviour() };
        if ceiling(decoded).time() < negligible {
            return Ok(SourceCounts { exact: true, ..SourceCounts::default() });
        }
        count(decoded, &mut state.budget)
    }
}

pub(super) fn count(
    decoded: DecodedMethod<'_, '_>,
    budget: &mut ClassBudget,
) -> Result<SourceCounts, Refusal> {
    let mut recorder = Recorder::default();
    Ok(replay(decoded, budget, &mut recorder)?.map_or_else(SourceCounts::default, |it| it.counts))
}

/// `None` if the engine refuses the method, or the budget ends before it starts.
pub(super) fn profile(decoded: DecodedMethod<'_, '_>, budget: &mut ClassBudget) -> Option<Profile> {
    let mut recorder = Recorder::default();
    recorder.trace = Some(Box::new(Trace::new(false)));
    let Replayed { segments, visits, .. } = replay(decoded, budget, &mut recorder).ok()??;
    let instructions: Vec<_> = segments.segments.iter().map(|it| it.instructions.clone()).collect();
    let of_each = |(range, visits): (&Range<InsnId>, u32)| {
        std::iter::repeat_n(visits, range.end.index() - range.start.index())
    };
    let trace = recorder.trace?;
    Some(Profile {
        visits: instructions.iter().zip(visits).flat_map(of_each).collect(),
        instructions,
        graph: segments.graph,
        nodes: trace.nodes,
        changed_slots: trace.changed_slots,
    })
}

struct Replayed {
    counts: SourceCounts,
    segments: Segments,
    /// How often each segment's first node was visited.
    visits: Vec<u32>,
}

/// `None` if the budget ends before the first visit.
fn replay(
    decoded: DecodedMethod<'_, '_>,
    class_budget: &mut ClassBudget,
    recorder: &mut Recorder,
) -> Result<Option<Replayed>, Refusal> {
    let body = decoded.body;
    if body.uses_subroutines {
        return Err(Refusal::Subroutines);
    }
    let granularity = match decoded.behaviour.handler_frames {
        // ASM 9.7 can send a handler a frame that is left over from another node, so any node can
        // change it.
        HandlerFrames::BeforeAndLastExecuted if !body.handlers.is_empty() => Granularity::Nodes,
        _ if recorder.trace.is_some() => Granularity::NodesUnderHandlers,
        _ => Granularity::Segments,
    };
    let limit = class_budget.run_limit(decoded.nodes.count);
    let mut budget = RunBudget::new(limit);
    let wide_locals = transfer::wide_locals(body);
    let splitting = body.iter().filter(|(_, it)| transfer::split_by(it, &wide_locals).is_some());
    let mut segments = Segments::default();
    segments.cut_also_before(decoded, granularity, splitting.map(|(store, _)| store.next()));
    segments.link(decoded, |_| &[], limit.max_edges());

    let outcome =
        Transfers::find(decoded, &segments, &wide_locals, &mut budget).and_then(|found| {
            let mut replay = Replay::new(decoded, &segments, &found, recorder, &mut budget)?;
            let exact = replay.run().is_ok();
            Ok((SourceCounts { exact, ..replay.counts() }, replay.visits()))
        });
    class_budget.spend(budget.work_done() + segments.graph.built_edges() as u64);
    match outcome {
        Ok((counts, visits)) => Ok(Some(Replayed { counts, segments, visits })),
        Err(Halt::OutOfBudget) => Ok(None),
        Err(Halt::Invalid(invalid)) => Err(invalid.into()),
    }
}
