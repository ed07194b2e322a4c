//! A short cut for methods without handlers in which no frame changes once it is set.
//!
//! Both engines then visit each node once, in any order, so one pass over the code gives the counts.
//! The pass looks up no type: it knows a reference by the instruction that made it. A join keeps the
//! frame of the first jump to it, and any other frame that arrives must be either
//!
//! - the same, so that it does not matter which comes first; or
//! - from code that only that first jump's instruction leads to, so that it comes later, and
//!   different only in locals that are unusable at the join.
//!
//! A loop must be entered only at its head, so that a jump back always comes later too.

mod frame;

use self::frame::{Frame, SLOTS};
use super::nodes::DecodedMethod;
use super::straight::Outcome;
use super::writer::changing_slots;
use crate::classfile::{Body, InsnId, opcode as op};

/// The most jumps and exits, which keeps the search among the joins short.
const TRANSFERS: usize = 64;
/// The writer's lattice is at least this high.
const LEAST_HEIGHT: u64 = 3;

#[derive(Debug)]
struct Join {
    target: InsnId,
    first_source: InsnId,
    frame: Frame,
    paths: u64,
}

#[derive(Debug, Default)]
pub(super) struct SteadyPass {
    joins: Vec<Join>,
    /// The targets of the jumps back.
    loop_heads: Vec<InsnId>,
    outcome: Outcome,
}

impl SteadyPass {
    /// `None` if the method is not of this kind, or is invalid. Otherwise no stack is higher than
    /// `max_stack`, and no element is taken from an array of references.
    pub fn count(&mut self, decoded: DecodedMethod<'_, '_>) -> Option<Outcome> {
        let DecodedMethod { body, nodes, .. } = decoded;
        is_candidate(body).then_some(())?;
        self.joins.clear();
        self.loop_heads.clear();
        for &source in &body.transfers {
            self.loop_heads.extend(body.jump_targets(&body[source]).filter(|&it| it <= source));
        }
        (self.loop_heads.len() <= TRANSFERS).then_some(())?;
        self.outcome = Outcome::default();
        let analyzer_visits =
            1 + decoded.variable_locals(body.max_locals.into()) + u64::from(body.max_stack);
        let mut frame = Frame::at_entry(body);
        let (mut paths, mut most_paths, mut sends, mut copies) = (1u64, 1, 0, 0);
        let (mut start, mut transfers) = (InsnId(0), body.transfers.iter().peekable());
        if self.loop_heads.contains(&start) {
            self.joins.push(Join { target: start, first_source: start, frame, paths });
        }
        while start < body.end() {
            // The code up to the next jump, exit or target is visited as one.
            let targets =
                self.joins.iter().map(|join| join.target).chain(self.loop_heads.iter().copied());
            let end = targets.filter(|&it| it > start).fold(transfers.peek()?.next(), InsnId::min);
            transfers.next_if(|transfer| transfer.next() == end);
            let (inner_blocks, own_nodes) = self.execute(decoded, start, end, &mut frame)?;
            let (source, last) = (InsnId(end.0 - 1), &body.instructions[end.index() - 1]);
            let mut edges = u64::from(last.action.falls_through());
            for target in body.jump_targets(last) {
                self.arrive(source, target, &frame, paths)?;
                edges += 1;
            }

            let Outcome { writer, blocks, .. } = &mut self.outcome;
            *blocks += 1 + inner_blocks as u32;
            writer.merges += inner_blocks + edges;
            writer.slots += edges * (nodes.writer_locals + frame.stack_words()) as u64;
            writer.bound = writer.bound.saturating_add(paths.saturating_mul(inner_blocks + edges));
            sends += paths.min(analyzer_visits) * (own_nodes - 1 + edges);
            copies += own_nodes;

            if last.action.falls_through()
                && (self.join(end).is_some() || self.loop_heads.contains(&end))
            {
                self.arrive(source, end, &frame, paths)?;
            }
            if let Some(join) = self.join(end) {
                (frame, paths) = (self.joins[join].frame, self.joins[join].paths);
                most_paths = most_paths.max(paths);
            } else if last.action.falls_through() == (end == body.end()) {
                // The code runs off its end, or what follows is dead.
                return None;
            }
            start = end;
        }

        // With more paths than this, the writer's bound depends on the height of its lattice, and
        // so on the dimensions of the method's arrays, which this pass does not know.
        let is_bound_known = most_paths <= 1 + LEAST_HEIGHT * changing_slots(decoded, 0);
        self.outcome.lacks_bound = !(is_bound_known && self.loop_heads.is_empty());
        let Outcome { analyzer, writer, .. } = &mut self.outcome;
        analyzer.bound = sends - (copies - 1);
        for counts in [analyzer, writer] {
            (counts.ordered_merges, counts.exact) = (counts.merges, true);
        }
        Some(self.outcome)
    }

    /// Counts the writer's slots at each label after `start`, and returns how many those labels are,
    /// and how many nodes the analyzer has up to `end`.
    fn execute(
        &mut self,
        decoded: DecodedMethod<'_, '_>,
        start: InsnId,
        end: InsnId,
        frame: &mut Frame,
    ) -> Option<(u64, u64)> {
        let DecodedMethod { body, nodes, method, .. } = decoded;
        let (mut labels, mut slots, mut own_nodes, mut peak) = (0, 0, 0, 0);
        for (id, instruction) in (start.0..).map(InsnId).zip(body.slice(start..end)) {
            let is_label = u64::from((id > start) & nodes.starts_block(id));
            labels += is_label;
            slots += is_label * (nodes.writer_locals + frame.stack_words()) as u64;
            own_nodes += u64::from(nodes.before(id)) + 1;
            frame.execute(id, instruction, method.pool())?;
            peak = peak.max(frame.stack_words());
        }
        self.outcome.writer.slots += slots;
        let lacks_result = body.returns_value && body[InsnId(end.0 - 1)].opcode == op::RETURN;
        (peak <= body.max_stack.into() && !lacks_result).then_some((labels, own_nodes))
    }

    fn join(&self, target: InsnId) -> Option<usize> {
        self.joins.iter().position(|join| join.target == target)
    }

    /// `None` if `frame` could change that of `target` in some order.
    fn arrive(&mut self, source: InsnId, target: InsnId, frame: &Frame, paths: u64) -> Option<()> {
        let Some(index) = self.join(target) else {
            self.joins.push(Join { target, first_source: source, frame: *frame, paths });
            return (self.joins.len() <= TRANSFERS).then_some(());
        };
        let Join { first_source, frame: kept, .. } = &self.joins[index];
        if target <= source || !kept.is_same(frame) {
            // Every path to `source` must lead through this instruction, so that its frame arrives
            // later.
            let dominator = if target <= source { target } else { *first_source };
            let enters_between = |other: &Join| {
                other.first_source < dominator
                    && (dominator.next()..=source).contains(&other.target)
            };
            (kept.absorbs(frame) && !self.joins.iter().any(enters_between)).then_some(())?;
        }
        self.joins[index].paths = self.joins[index].paths.saturating_add(paths);
        self.outcome.analyzer.merges += 1;
        self.outcome.analyzer.slots += frame.width as u64;
        Some(())
    }
}

fn is_candidate(body: &Body) -> bool {
    body.handlers.is_empty()
        && !body.uses_subroutines
        && body.slots_named <= body.max_locals.into()
        && usize::from(body.max_locals) + usize::from(body.max_stack) < SLOTS
        && body.transfers.len() <= TRANSFERS
}
