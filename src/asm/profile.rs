//! A replay that keeps where the work happened and what set it off, in terms of instructions.

use super::analyzer::{Analyzer, Pass};
use super::nodes::DecodedMethod;
use super::recorder::Progress;
use super::trace::{Profile, Trace};
use super::writer::Writer;
use super::{ClassState, Engine, Replayer};
use crate::classfile::Method;

impl Replayer {
    /// `None` if the engine refuses the method, or the budget ends before it starts.
    pub(crate) fn profile<'class>(
        &mut self,
        method: Method<'class>,
        engine: Engine,
        state: &mut ClassState<'class>,
    ) -> Option<Profile> {
        let Self { body, nodes, analyzer, writer, options, .. } = self;
        let code = method.code_attribute();
        let decoded = DecodedMethod::decode(method, code, options.asm, body, nodes).ok()?;
        match engine {
            Engine::Analyzer => of_analyzer(analyzer, decoded, state),
            Engine::Writer => of_writer(writer, decoded, state),
            Engine::SourceAnalyzer => super::source::profile(decoded, &mut state.budget),
        }
    }
}

fn of_analyzer(
    analyzer: &mut Analyzer,
    decoded: DecodedMethod<'_, '_>,
    state: &mut ClassState<'_>,
) -> Option<Profile> {
    analyzer.solver.monitor.trace = Some(Box::new(Trace::new(false)));
    let progress = analyzer.replay(decoded, &mut state.budget, Pass::Counting);
    let trace = analyzer.solver.monitor.trace.take()?;
    progress.ok().filter(|&progress| progress != Progress::NotStarted)?;
    let by_node = analyzer.node_visits();
    let segments = &mut analyzer.segments;
    Some(Profile {
        instructions: segments.segments.iter().map(|it| it.instructions.clone()).collect(),
        visits: decoded.nodes.positions().map(|node| by_node[node]).collect(),
        graph: std::mem::take(&mut segments.graph),
        nodes: trace.nodes,
        changed_slots: trace.changed_slots,
    })
}

fn of_writer<'class>(
    writer: &mut Writer,
    decoded: DecodedMethod<'_, 'class>,
    state: &mut ClassState<'class>,
) -> Option<Profile> {
    state.types.make_room();
    writer.solver.monitor.trace = Some(Box::new(Trace::new(true)));
    writer.build_graph(decoded, &mut state.budget);
    let progress = writer.solve(decoded, &mut state.types, &mut state.budget, false);
    let trace = writer.solver.monitor.trace.take()?;
    progress.ok()?;
    let Writer { blocks, solver, .. } = writer;
    Some(Profile {
        instructions: blocks.graph.nodes().map(|block| blocks.range(block)).collect(),
        visits: decoded.body.iter().map(|(id, _)| solver.visits(blocks.block_of(id))).collect(),
        graph: std::mem::take(&mut blocks.graph),
        nodes: trace.nodes,
        changed_slots: trace.changed_slots,
    })
}
