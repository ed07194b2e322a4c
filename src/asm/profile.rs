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
    /// How often each node was visited.
    pub node_visits: Vec<u32>,
    /// The slots that changed anywhere after a first visit.
    pub changed_slots: BitSet,
}

impl Profile {
    fn new(
        trace: Trace,
        graph: Graph,
        instructions: Vec<Range<InsnId>>,
        visits: Vec<u32>,
        node_visits: Vec<u32>,
    ) -> Self {
        Self {
            graph,
            instructions,
            nodes: trace.nodes,
            visits,
            node_visits,
            changed_slots: trace.changed_slots,
        }
    }
}

impl Replayer {
    /// Profiles the analyzer and the writer on the method just measured. `None` for one that refuses it.
    pub(crate) fn profile<'class>(
        &mut self,
        method: Method<'class>,
        state: &mut ClassState<'class>,
    ) -> [Option<Profile>; 2] {
        let Self {
            body,
            nodes,
            analyzer,
            writer,
            options,
        } = self;
        let subject = Subject {
            method,
            body,
            nodes,
            behaviour: options.asm.behaviour(),
        };

        analyzer.solver.trace = Some(Box::new(Trace::new(false)));
        let replayed = analyzer.replay(subject, &mut state.purse, Pass::Counting);
        let trace = analyzer
            .solver
            .trace
            .take()
            .filter(|_| matches!(replayed, Ok(Some(_))));
        let analyzed = trace.map(|trace| {
            let by_node = analyzer.node_visits();
            let mut node = 0;
            let visits = body.iter().map(|(id, _)| {
                node += nodes.before(id) as usize + 1;
                by_node[node - 1]
            });
            let ranges = analyzer
                .runs
                .runs
                .iter()
                .map(|run| run.instructions.clone())
                .collect();
            let graph = std::mem::take(&mut analyzer.runs.graph);
            let node_visits = graph
                .nodes()
                .map(|run| analyzer.solver.visits(run))
                .collect();
            Profile::new(*trace, graph, ranges, visits.collect(), node_visits)
        });

        writer.solver.trace = Some(Box::new(Trace::new(true)));
        writer.build_graph(subject, &mut state.purse);
        let solved = writer.solve(subject, &mut state.types, &mut state.purse, false);
        let written = writer
            .solver
            .trace
            .take()
            .filter(|_| solved.is_ok())
            .map(|trace| {
                let visits = body
                    .iter()
                    .map(|(id, _)| writer.solver.visits(writer.blocks.block_of(id)))
                    .collect();
                let graph = std::mem::take(&mut writer.blocks.graph);
                let ranges = graph
                    .nodes()
                    .map(|block| writer.blocks.range(block))
                    .collect();
                let node_visits = graph
                    .nodes()
                    .map(|block| writer.solver.visits(block))
                    .collect();
                Profile::new(*trace, graph, ranges, visits, node_visits)
            });
        [analyzed, written]
    }
}
