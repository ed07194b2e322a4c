//! A replay that keeps where the work happened and what set it off, in terms of instructions.

use std::ops::Range;

use bit_set::BitSet;

use super::Replayer;
use super::analyzer::Pass;
use super::nodes::Subject;
use super::replayer::ClassState;
use crate::cfg::Graph;
use crate::classfile::{InsnId, Method};
use crate::dataflow::trace::{NodeTrace, Trace};

/// One engine's run. The nodes are those of `graph`.
#[derive(Debug)]
pub(crate) struct Profile {
    pub graph: Graph,
    /// Each node's instructions; an empty range for a label, a line number or a frame.
    pub instructions: Vec<Range<InsnId>>,
    pub nodes: Vec<NodeTrace>,
    /// How often each instruction was visited.
    pub visits: Vec<u32>,
    /// The slots that changed anywhere after a first visit.
    pub changed_slots: BitSet,
}

/// Both profile the method that was measured last, and give `None` if the engine refuses it.
impl Replayer {
    pub(crate) fn profile_analyzer<'class>(
        &mut self,
        method: Method<'class>,
        state: &mut ClassState<'class>,
    ) -> Option<Profile> {
        let Self { body, nodes, analyzer, options, .. } = self;
        let subject = Subject { method, body, nodes, behaviour: options.asm.behaviour() };
        analyzer.solver.trace = Some(Box::new(Trace::new(false)));
        let replayed = analyzer.replay(subject, &mut state.purse, Pass::Counting);
        let trace = analyzer.solver.trace.take().filter(|_| matches!(replayed, Ok(Some(_))))?;
        let by_node = analyzer.node_visits();
        Some(Profile {
            instructions: analyzer.runs.runs.iter().map(|run| run.instructions.clone()).collect(),
            visits: nodes.positions().map(|node| by_node[node]).collect(),
            graph: std::mem::take(&mut analyzer.runs.graph),
            nodes: trace.nodes,
            changed_slots: trace.changed_slots,
        })
    }

    pub(crate) fn profile_writer<'class>(
        &mut self,
        method: Method<'class>,
        state: &mut ClassState<'class>,
    ) -> Option<Profile> {
        let Self { body, nodes, writer, options, .. } = self;
        let subject = Subject { method, body, nodes, behaviour: options.asm.behaviour() };
        writer.solver.trace = Some(Box::new(Trace::new(true)));
        writer.build_graph(subject, &mut state.purse);
        let solved = writer.solve(subject, &mut state.types, &mut state.purse, false);
        let trace = writer.solver.trace.take().filter(|_| solved.is_ok())?;
        Some(Profile {
            instructions: writer
                .blocks
                .graph
                .nodes()
                .map(|block| writer.blocks.range(block))
                .collect(),
            visits: body
                .iter()
                .map(|(id, _)| writer.solver.visits(writer.blocks.block_of(id)))
                .collect(),
            graph: std::mem::take(&mut writer.blocks.graph),
            nodes: trace.nodes,
            changed_slots: trace.changed_slots,
        })
    }
}
