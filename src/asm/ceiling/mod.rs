//! Ceilings on each engine's work that take no graph and hold for every release and order.
//!
//! They are the first of the two in `docs/counts.md`: a node is visited once, and then at most once
//! for each time that a slot of its frame can rise in the lattice.

#[cfg(test)]
mod tests;
mod tight;

pub(super) use self::tight::TightCeiling;
use super::lattice::typed::TypedLattice;
use super::nodes::DecodedMethod;
use super::work::Work;
use super::{Counts, LocalsSorter, Usage, analyzer, writer};
use crate::classfile::Class;

/// The dimensions of a decoded method, and its ceilings. The ceilings saturate.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MethodMetrics {
    pub bytes: u32,
    pub instructions: u32,
    /// The instructions that store to a local or increment it.
    pub writes: u32,
    pub nodes: u32,
    pub max_locals: u32,
    pub max_stack: u32,
    pub handlers: u32,
    /// The targets of all jumps and switches, with repeats. With no handler either, code is straight.
    pub jumps: u32,
    /// A ceiling on the nodes that each handler covers, summed over the handlers.
    pub covered: u64,
    /// A ceiling on the number of the writer's blocks.
    pub blocks: u32,
    /// The writer's own `max_locals`.
    pub writer_locals: u32,
    sorted: SortedLocals,
    /// A ceiling on the work of the analyzer with a `BasicInterpreter`.
    pub analyzer: Work,
    /// A ceiling on the work of the writer, whether it is fed from a `ClassNode` or streamed.
    pub writer: Work,
}

/// What a [`LocalsSorter`] can do to the writer's ceiling.
#[derive(Debug, Clone, Copy)]
struct SortedLocals {
    added: u32,
    visits_factor: u32,
}

/// The two figures that a ceiling needs, and that the instructions alone do not tell.
#[derive(Debug, Clone, Copy)]
pub(super) struct Heights {
    /// The most times that a slot of the writer can change.
    pub lattice: u64,
    /// The most words on the stack at the start of any block.
    pub stack: u64,
}

/// The work of so many merges of frames of that width.
fn work(merges: u64, width: u64) -> Work {
    Work { merges, slots: merges.saturating_mul(width) }
}

/// How often a slot of the writer can change in any release. Given a class, the figure can be far
/// lower, but it then holds only for those of its methods in which `aaload` is given nothing but
/// arrays.
pub(super) fn lattice_height(class: Option<&Class<'_>>) -> u64 {
    let has_no_deep_arrays =
        |class: &Class<'_>| memchr::memmem::find(&class.bytes[..class.pool_end], b"[[[").is_none();
    // `anewarray` adds a dimension to those that the pool spells.
    TypedLattice::with_depth_bits(6).height(class.is_some_and(has_no_deep_arrays).then_some(3))
}

impl MethodMetrics {
    /// A [trivial](Self::is_trivial) method uses less than this percentage of each compute limit.
    pub(super) const TRIVIAL_PERCENT: u64 = 10;

    pub(super) fn of(decoded: DecodedMethod<'_, '_>, heights: Heights) -> Self {
        let DecodedMethod { body, nodes, .. } = decoded;
        let mut metrics = Self::of_straight(decoded, &Counts::default());
        metrics.jumps = body.all_jump_targets().count() as u32;
        let (instructions, jumps) = (u64::from(metrics.instructions), u64::from(metrics.jumps));
        // Older releases make no node for line 0.
        let lost_lines = if nodes.smallest_line == Some(0) { instructions } else { 0 };
        let all_nodes = u64::from(nodes.count) + lost_lines;
        let others = all_nodes - instructions;
        let blocks = match body.handlers.is_empty() {
            true => instructions.min(others + body.transfers.len() as u64) + 1,
            false => instructions + 1,
        };
        let lengths = body.handlers.iter().map(|it| u64::from(it.end.0 - it.start.0));
        let covered_instructions: u64 = lengths.sum();
        metrics.covered = covered_instructions + u64::from(metrics.handlers) * (others + 1);
        metrics.blocks = blocks as u32;

        let (locals, stack) = (u64::from(body.max_locals), u64::from(body.max_stack));
        let changes = decoded.variable_locals(body.max_locals.into()) + stack;
        let edges = all_nodes + jumps + 2 * metrics.covered;
        metrics.analyzer = work(edges.saturating_mul(1 + changes), locals + stack);

        // A constructor's `this` changes too.
        let slots = decoded.variable_locals(nodes.writer_locals) + 1 + heights.stack;
        let edges = blocks + jumps + covered_instructions;
        let width = nodes.writer_locals as u64 + heights.stack;
        metrics.writer = work(edges.saturating_mul(1 + heights.lattice * slots), width);
        // Sorting only moves locals of one word about. With longs or doubles it can multiply the
        // slots, and so the changes of a frame, by as much as it multiplies the locals.
        match body.names_wide_local {
            true => metrics.sorted.visits_factor = LocalsSorter::most_locals(1),
            false => metrics.sorted.added = 1,
        }

        if body.uses_subroutines {
            metrics.analyzer = Work { merges: u64::MAX, slots: u64::MAX };
        }
        metrics
    }

    /// For straight code, on which the writer has these `counts` in every release.
    pub(super) fn of_straight(decoded: DecodedMethod<'_, '_>, counts: &Counts) -> Self {
        let DecodedMethod { body, nodes, .. } = decoded;
        let writer_locals = nodes.writer_locals as u32;
        Self {
            bytes: body.code.len() as u32,
            instructions: body.instructions.len() as u32,
            writes: body.writes,
            nodes: nodes.count,
            max_locals: body.max_locals.into(),
            max_stack: body.max_stack.into(),
            handlers: body.handlers.len() as u32,
            jumps: 0,
            covered: 0,
            blocks: counts.merges as u32 + 1,
            writer_locals,
            sorted: SortedLocals {
                added: LocalsSorter::most_locals(writer_locals) - writer_locals,
                visits_factor: 1,
            },
            analyzer: Work::default(),
            writer: Work { merges: counts.merges, slots: counts.slots },
        }
    }

    /// With the writer's figures as they can be once a [`LocalsSorter`] has added a local.
    pub fn with_sorted_locals(&self) -> Self {
        let SortedLocals { added, visits_factor } = self.sorted;
        let Work { merges, slots } = self.writer;
        let slots = slots.saturating_add(merges.saturating_mul(added.into()));
        let [merges, slots] = [merges, slots].map(|it| it.saturating_mul(visits_factor.into()));
        Self { writer_locals: self.writer_locals + added, writer: Work { merges, slots }, ..*self }
    }

    /// Whether a [`TightCeiling`] is worth its time. Below this, the ceiling is under all default
    /// limits of the rules and the tools, even with sorted locals.
    pub(super) fn is_high(&self) -> bool {
        let most_slots = if self.sorted.visits_factor == 1 { 700_000 } else { 80_000 };
        !self.has_subroutines() && (self.writer.slots > most_slots || self.writer.merges > 18_000)
    }

    /// Whether the method is short and straight, as most are. It is then far below every size guard
    /// and compute limit.
    pub fn is_trivial(&self) -> bool {
        self.jumps + self.handlers == 0
            && self.nodes < 200
            && self.max_locals.max(self.writer_locals) + self.max_stack < 50
            && self.writer.slots < 10_000
            && !self.has_subroutines()
    }

    /// Whether it uses `jsr` or `ret`, which shows in that the analyzer has no ceiling.
    pub fn has_subroutines(&self) -> bool {
        self.analyzer.merges == u64::MAX
    }

    /// The slots that it takes to keep a frame for each node.
    pub fn frame_slots(&self) -> u64 {
        u64::from(self.nodes) * u64::from(self.max_locals + self.max_stack)
    }

    /// A ceiling on what the analyzer charges against its limits, if it does at most `work`.
    pub fn analyzer_usage(&self, work: Work) -> Usage {
        let (nodes, handlers) = (2 * u64::from(self.nodes) + 1, u64::from(self.handlers));
        let frame_bytes = 16 + 4 * u64::from(self.max_locals + self.max_stack);
        // Every visit but a node's first follows a merge, and every frame sent is a merge or a first.
        let visits = work.merges.saturating_add(nodes);
        // A visit allocates copies of the frame, flags, a list of handlers, and for a call a list
        // of its arguments, which is no longer than the stack.
        let bytes_each = 2 * frame_bytes + 128 + 16 * handlers;
        let operations_each = 10 * nodes + 64 + 8 * handlers;
        let bytes = match (handlers, self.jumps) {
            (0, 0) => nodes * bytes_each,
            _ => visits.saturating_mul(bytes_each).saturating_add(16 * u64::from(self.jumps)),
        };
        let operations = visits.saturating_mul(operations_each).saturating_add(work.slots);
        let (max_bytes, max_operations) = (analyzer::MAX_BYTES, analyzer::MAX_OPERATIONS);
        let operations = operations.saturating_add(frame_bytes);
        Usage { bytes, max_bytes, operations, max_operations, exact: false }
    }

    /// A ceiling on what the writer charges against its limits, if it does at most `work`.
    pub fn writer_usage(&self, work: Work) -> Usage {
        // A merge into a handler goes over the locals twice, and each visit over the handlers.
        let for_slots = work.slots.saturating_mul(if self.handlers == 0 { 50 } else { 100 });
        let for_merges =
            work.merges.saturating_add(1).saturating_mul(55 + 3 * u64::from(self.handlers));
        // Each block has arrays that double as it sets locals, pushes and constructs, an input
        // frame, and an entry in the stack map. No stack is wider than the average slot of `writer`.
        let locals = u64::from(self.writer_locals);
        let frames = match self.jumps + self.handlers {
            0 => self.writer.slots,
            _ => u64::from(self.blocks) * (self.writer.slots / self.writer.merges.max(1)),
        };
        let bytes = (u64::from(self.blocks) + 1) * (768 + 16 * locals)
            + 80 * u64::from(self.instructions)
            + frames.saturating_mul(8);
        Usage {
            bytes,
            max_bytes: writer::MAX_BYTES,
            operations: for_slots.saturating_add(for_merges),
            max_operations: writer::MAX_OPERATIONS,
            exact: false,
        }
    }
}

impl Usage {
    /// The higher of the two figures as a percentage of its limit, rounded up, and what it measures.
    pub(crate) fn fullest(&self) -> (u64, &'static str) {
        let percent = |used: u64, allowed| used.saturating_mul(100).div_ceil(allowed);
        (percent(self.bytes, self.max_bytes), "memory")
            .max((percent(self.operations, self.max_operations), "operations"))
    }

    /// Whether either figure is over that percentage of its limit.
    pub(crate) fn is_over(&self, percent: u64) -> bool {
        let is_over =
            |used, allowed| u128::from(used) * 100 > u128::from(allowed) * u128::from(percent);
        is_over(self.bytes, self.max_bytes) || is_over(self.operations, self.max_operations)
    }
}
