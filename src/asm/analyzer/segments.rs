//! The analyzer's graph. ASM has a frame for every node; a straight line of nodes is one node here.

use std::ops::Range;

use crate::asm::nodes::DecodedMethod;
use crate::asm::version::HandlerFrames;
use crate::cfg::{Cover, Graph, HandlerOrder, NodeId};
use crate::classfile::{Action, Body, InsnId, Instruction};

/// Consecutive nodes of ASM's list, entered only at the first and left only after the last.
///
/// Under a handler each node has further successors. There a segment is a single node, unless none of
/// its nodes can tell the handlers anything new: none writes a local, and the first is entered only
/// from a node that writes none either and has the same handlers.
#[derive(Debug, Clone)]
pub(in crate::asm) struct Segment {
    /// Positions in ASM's list.
    pub nodes: Range<u32>,
    /// The instructions among the nodes. If there are any, the last node is one.
    pub instructions: Range<InsnId>,
}

impl Segment {
    pub fn last_instruction<'a>(&self, body: &'a Body) -> Option<&'a Instruction> {
        body.slice(self.instructions.clone()).last()
    }
}

/// How finely a method is cut.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(in crate::asm) enum Granularity {
    /// Into ASM's own nodes, for the plain run.
    Nodes,
    /// So that each of ASM's exception edges is in the graph, for those who read it afterwards.
    NodesUnderHandlers,
    #[default]
    Segments,
}

#[derive(Debug, Default)]
pub(in crate::asm) struct Segments {
    pub graph: Graph,
    /// The last one lies past the end of the code.
    pub segments: Vec<Segment>,
    /// For each instruction that starts a segment, and the end of the code, the segment of the
    /// first node before it.
    entries: Vec<NodeId>,
    /// For each instruction and the end of the code.
    cuts: Vec<Cut>,
    /// The exception edges of nodes that are not the last of their segment.
    hidden_edges: u64,
}

/// Where segments end among an instruction and the nodes before it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cut {
    None,
    Before,
    /// Also after the label.
    AfterLabel,
    Everywhere,
}

impl Segments {
    pub fn cut(&mut self, decoded: DecodedMethod<'_, '_>, granularity: Granularity) {
        self.cut_also_before(decoded, granularity, []);
    }

    pub fn cut_also_before(
        &mut self,
        decoded: DecodedMethod<'_, '_>,
        granularity: Granularity,
        starts: impl IntoIterator<Item = InsnId>,
    ) {
        let DecodedMethod { body, nodes, .. } = decoded;
        self.mark(decoded, granularity);
        for start in starts {
            self.cuts[start.index()] = self.cuts[start.index()].max(Cut::Before);
        }
        self.segments.clear();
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
            self.entries[start.index()] = NodeId::new(self.segments.len());
            self.segments.extend(
                (node..node + lone_nodes)
                    .map(|at| Segment { nodes: at..at + 1, instructions: start..start }),
            );
            let end = node + nodes.count_in(instructions.clone());
            self.segments.push(Segment {
                nodes: node + lone_nodes..end,
                instructions: instructions.clone(),
            });
            (start, node) = (instructions.end, end);
        }
        self.entries[start.index()] = NodeId::new(self.segments.len());
        self.segments.push(Segment { nodes: node..node + 1, instructions: start..start });
    }

    fn mark(
        &mut self,
        DecodedMethod { body, nodes, behaviour, .. }: DecodedMethod<'_, '_>,
        granularity: Granularity,
    ) {
        let cuts = &mut self.cuts;
        cuts.clear();
        let everywhere =
            if granularity == Granularity::Nodes { Cut::Everywhere } else { Cut::None };
        cuts.resize(body.instructions.len() + 1, everywhere);
        let cut = |cuts: &mut [Cut], at: InsnId, cut| cuts[at.index()] = cuts[at.index()].max(cut);
        body.all_jump_targets().for_each(|target| cut(cuts, target, Cut::Before));
        let covers_end_label = behaviour.handler_frames == HandlerFrames::BeforeThroughEndLabel;
        for handler in &body.handlers {
            cut(cuts, handler.start, Cut::Before);
            cut(cuts, handler.target, Cut::Before);
            cut(cuts, handler.end, if covers_end_label { Cut::AfterLabel } else { Cut::Before });
        }
        if !body.handlers.is_empty() {
            let (mut after_write, mut after_lone) = (false, false);
            for ((id, instruction), depth) in body.iter().zip(body.handler_depths()) {
                let (marked, writes) = (cuts[id.index()], instruction.action.writes_local());
                let may_bring_news = marked != Cut::None || after_write;
                let needed = match () {
                    () if depth == 0 => Cut::None,
                    () if writes || granularity != Granularity::Segments => Cut::Everywhere,
                    () if !may_bring_news && after_lone => Cut::Before,
                    () if !may_bring_news => Cut::None,
                    // A label that ends another range is under other handlers than what follows.
                    () if nodes.has_label(id) && marked < Cut::AfterLabel => Cut::AfterLabel,
                    () => Cut::Everywhere,
                };
                cut(cuts, id, needed);
                (after_write, after_lone) = (writes, needed == Cut::Everywhere);
            }
        }
        body.transfers.iter().for_each(|transfer| cut(cuts, transfer.next(), Cut::Before));
        cut(cuts, body.end(), Cut::Before);
    }

    /// Builds the graph, with successors in ASM's order: the next node, the jump targets, and the
    /// handlers. `callers` gives the `jsr` nodes to which a `ret` can return.
    pub fn link<'a>(
        &mut self,
        decoded: DecodedMethod<'_, '_>,
        callers: impl Fn(NodeId) -> &'a [NodeId],
        max_edges: usize,
    ) {
        let body = decoded.body;
        self.graph.clear();
        for (index, segment) in self.segments.iter().enumerate() {
            let id = NodeId::new(index);
            match segment.last_instruction(body) {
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
            usize::from(decoded.behaviour.handler_frames == HandlerFrames::BeforeThroughEndLabel);
        let covers: Vec<_> = (body.handlers.iter())
            .map(|handler| Cover {
                nodes: self.entry(handler.start).index()
                    ..self.entry(handler.end).index() + end_label,
                target: self.entry(handler.target),
            })
            .collect();
        let position = |segment: usize| {
            self.segments
                .get(segment)
                .map_or(decoded.nodes.count + 1, |segment| segment.nodes.start)
        };
        let hidden = |Cover { nodes, .. }: &Cover| {
            u64::from(position(nodes.end) - position(nodes.start)) - nodes.len() as u64
        };
        self.hidden_edges = covers.iter().map(hidden).sum();
        self.graph.add_handlers(&covers, HandlerOrder::Last, max_edges);
    }

    /// The edges of ASM's own graph, less those that only lead on within a segment.
    pub fn node_edge_count(&self) -> u64 {
        self.graph.edge_count() + self.hidden_edges
    }

    /// The segment to which a jump to `instruction` leads.
    pub fn entry(&self, instruction: InsnId) -> NodeId {
        self.entries[instruction.index()]
    }

    pub fn past_the_end(&self) -> NodeId {
        NodeId::new(self.segments.len() - 1)
    }

    pub fn handler_count(&self, segment: NodeId) -> usize {
        self.graph.successors(segment).iter().filter(|edge| edge.handler.is_some()).count()
    }
}

impl std::ops::Index<NodeId> for Segments {
    type Output = Segment;

    fn index(&self, id: NodeId) -> &Segment {
        &self.segments[id.index()]
    }
}
