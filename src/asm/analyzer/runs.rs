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
    /// For each instruction and the end of the code, the run of the first node before it.
    entries: Vec<NodeId>,
    marks: Vec<Mark>,
}

#[derive(Debug, Clone, Copy, Default)]
struct Mark {
    is_target: bool,
    ends_range: bool,
    /// Handler ranges that start here, less those that end here.
    ranges_opened: i32,
}

impl Runs {
    /// Cuts the method into runs, or with `single_nodes` into ASM's own nodes.
    pub fn cut(&mut self, subject: Subject<'_, '_>, single_nodes: bool) {
        let Subject {
            body,
            nodes,
            behaviour,
            ..
        } = subject;
        self.mark(body);
        self.runs.clear();
        self.entries.clear();
        let covers_end_label = behaviour.handler_frames == HandlerFrames::BeforeThroughEndLabel;
        let (mut node, mut covering, mut can_extend) = (0, 0, false);
        for (id, instruction) in body.iter() {
            let mark = self.marks[id.index()];
            let end = node + nodes.before(id) + 1;
            covering += mark.ranges_opened;
            let isolated = single_nodes || covering > 0;
            let lone_nodes = if isolated {
                nodes.before(id)
            } else {
                (covers_end_label && mark.ends_range).into()
            };
            let starts_run = !can_extend || isolated || lone_nodes > 0 || mark.is_target;
            self.entries
                .push(NodeId::new(self.runs.len() - usize::from(!starts_run)));
            match self.runs.last_mut() {
                Some(run) if !starts_run => {
                    (run.nodes.end, run.instructions.end) = (end, id.next())
                }
                _ => {
                    let lone = (node..node + lone_nodes).map(|at| Run {
                        nodes: at..at + 1,
                        instructions: id..id,
                    });
                    self.runs.extend(lone);
                    self.runs.push(Run {
                        nodes: node + lone_nodes..end,
                        instructions: id..id.next(),
                    });
                }
            }
            can_extend = !isolated && instruction.action.is_sequential();
            node = end;
        }
        self.entries.push(NodeId::new(self.runs.len()));
        self.runs.push(Run {
            nodes: node..node + 1,
            instructions: body.end()..body.end(),
        });
    }

    fn mark(&mut self, body: &Body) {
        self.marks.clear();
        self.marks
            .resize(body.instructions.len() + 1, Mark::default());
        for instruction in &body.instructions {
            body.jump_targets(instruction)
                .for_each(|target| self.marks[target.index()].is_target = true);
        }
        for handler in &body.handlers {
            self.marks[handler.target.index()].is_target = true;
            self.marks[handler.start.index()].ranges_opened += 1;
            self.marks[handler.end.index()].ranges_opened -= 1;
            self.marks[handler.end.index()].ends_range = true;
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
                    self.graph
                        .add_node(callers(id).iter().map(|jsr| jsr.next()));
                }
                Some(last) => {
                    let next = last.action.falls_through().then_some(id.next());
                    let targets = body
                        .jump_targets(last)
                        .map(|target| self.entries[target.index()]);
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
        self.graph
            .add_handlers(&covers, HandlerOrder::Last, max_edges);
    }

    /// The run to which a jump to `instruction` leads.
    pub fn entry(&self, instruction: InsnId) -> NodeId {
        self.entries[instruction.index()]
    }

    pub fn past_the_end(&self) -> NodeId {
        NodeId::new(self.runs.len() - 1)
    }

    pub fn handler_count(&self, run: NodeId) -> usize {
        self.graph
            .successors(run)
            .iter()
            .filter(|edge| edge.handler.is_some())
            .count()
    }
}

impl std::ops::Index<NodeId> for Runs {
    type Output = Run;

    fn index(&self, id: NodeId) -> &Run {
        &self.runs[id.index()]
    }
}
