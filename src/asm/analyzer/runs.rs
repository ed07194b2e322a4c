//! The analyzer's graph. ASM has a frame for every node; a straight run of nodes is one node here.

use std::ops::Range;

use crate::asm::nodes::Subject;
use crate::asm::version::HandlerFrames;
use crate::cfg::{Cover, Graph, HandlerOrder, NodeId};
use crate::classfile::{Action, Body, InsnId, Instruction};

/// Consecutive nodes of ASM's list, entered only at the first and left only after the last. A node
/// under a handler has other successors, so it is a run of its own.
#[derive(Debug, Clone)]
pub(in crate::asm) struct Run {
    /// Positions in ASM's list.
    pub nodes: Range<u32>,
    /// The instructions among the nodes. If there are any, the last node is one.
    pub instructions: Range<InsnId>,
}

impl Run {
    pub fn last_instruction<'a>(&self, body: &'a Body) -> Option<&'a Instruction> {
        body.slice(self.instructions.clone()).last()
    }
}

#[derive(Debug, Default)]
pub(in crate::asm) struct Runs {
    pub graph: Graph,
    /// The last one lies past the end of the code.
    pub runs: Vec<Run>,
    /// For each instruction that starts a run, and the end of the code, the run of the first node
    /// before it.
    entries: Vec<NodeId>,
    /// For each instruction and the end of the code.
    cuts: Vec<Cut>,
}

/// Where runs end among an instruction and the nodes before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cut {
    None,
    Before,
    /// Also after the label.
    AfterLabel,
    Everywhere,
}

impl Runs {
    /// Cuts the method into runs, or with `single_nodes` into ASM's own nodes.
    pub fn cut(&mut self, subject: Subject<'_, '_>, single_nodes: bool) {
        let Subject { body, nodes, behaviour, .. } = subject;
        self.mark(
            body,
            single_nodes,
            behaviour.handler_frames == HandlerFrames::BeforeThroughEndLabel,
        );
        self.runs.clear();
        self.entries.resize(self.cuts.len(), NodeId::ENTRY);
        let (mut start, mut node) = (InsnId(0), 0);
        while start < body.end() {
            let length = 1 + self.cuts[start.next().index()..]
                .iter()
                .take_while(|&&cut| cut == Cut::None)
                .count();
            let instructions = start..InsnId::new(start.index() + length);
            let lone_nodes = match self.cuts[start.index()] {
                Cut::None | Cut::Before => 0,
                Cut::AfterLabel => 1,
                Cut::Everywhere => nodes.before(start),
            };
            self.entries[start.index()] = NodeId::new(self.runs.len());
            self.runs.extend(
                (node..node + lone_nodes)
                    .map(|at| Run { nodes: at..at + 1, instructions: start..start }),
            );
            let end = node + nodes.count_in(instructions.clone());
            self.runs
                .push(Run { nodes: node + lone_nodes..end, instructions: instructions.clone() });
            (start, node) = (instructions.end, end);
        }
        self.entries[start.index()] = NodeId::new(self.runs.len());
        self.runs.push(Run { nodes: node..node + 1, instructions: start..start });
    }

    fn mark(&mut self, body: &Body, single_nodes: bool, covers_end_label: bool) {
        self.cuts.clear();
        self.cuts.resize(
            body.instructions.len() + 1,
            if single_nodes { Cut::Everywhere } else { Cut::None },
        );
        let mut cut = |at: InsnId, cut: Cut| self.cuts[at.index()] = cut.max(self.cuts[at.index()]);
        cut(body.end(), Cut::Before);
        body.all_jump_targets().for_each(|target| cut(target, Cut::Before));
        body.transfers.iter().for_each(|transfer| cut(transfer.next(), Cut::Before));
        for handler in &body.handlers {
            cut(handler.target, Cut::Before);
            cut(handler.end, if covers_end_label { Cut::AfterLabel } else { Cut::Before });
        }
        if !body.handlers.is_empty() {
            let depths = body.handler_depths();
            body.iter()
                .filter(|(id, _)| depths[id.index()] > 0)
                .for_each(|(id, _)| cut(id, Cut::Everywhere));
        }
    }

    /// Builds the graph, with successors in ASM's order: the next node, the jump targets, and the
    /// handlers. `callers` gives the `jsr` nodes to which a `ret` can return.
    pub fn link<'a>(
        &mut self,
        subject: Subject<'_, '_>,
        callers: impl Fn(NodeId) -> &'a [NodeId],
        max_edges: usize,
    ) {
        let body = subject.body;
        self.graph.clear();
        for (index, run) in self.runs.iter().enumerate() {
            let id = NodeId::new(index);
            match run.last_instruction(body) {
                None if id == self.past_the_end() => self.graph.add_node([]),
                None => self.graph.add_node([id.next()]),
                Some(last) if last.action == Action::Ret => {
                    self.graph.add_node(callers(id).iter().map(|jsr| jsr.next()));
                }
                Some(last) => {
                    let next = last.action.falls_through().then_some(id.next());
                    let targets =
                        body.jump_targets(last).map(|target| self.entries[target.index()]);
                    self.graph.add_node(next.into_iter().chain(targets));
                }
            }
        }
        let end_label =
            usize::from(subject.behaviour.handler_frames == HandlerFrames::BeforeThroughEndLabel);
        let covers: Vec<_> = (body.handlers.iter())
            .map(|handler| Cover {
                nodes: self.entry(handler.start).index()
                    ..self.entry(handler.end).index() + end_label,
                target: self.entry(handler.target),
            })
            .collect();
        self.graph.add_handlers(&covers, HandlerOrder::Last, max_edges);
    }

    /// The run to which a jump to `instruction` leads.
    pub fn entry(&self, instruction: InsnId) -> NodeId {
        self.entries[instruction.index()]
    }

    pub fn past_the_end(&self) -> NodeId {
        NodeId::new(self.runs.len() - 1)
    }

    pub fn handler_count(&self, run: NodeId) -> usize {
        self.graph.successors(run).iter().filter(|edge| edge.handler.is_some()).count()
    }
}

impl std::ops::Index<NodeId> for Runs {
    type Output = Run;

    fn index(&self, id: NodeId) -> &Run {
        &self.runs[id.index()]
    }
}
