//! What the writer of ASM 9.11 and later charges against its compute limits.

use super::Usage;
use super::nodes::Subject;
use super::purse::Purse;
use super::writer::Writer;
use crate::classfile::Instruction;
use crate::dataflow::FrameRef;
use crate::dataflow::type_table::TypeTable;
use crate::dataflow::typed::Type;

const MAX_BYTES: u64 = 10 << 20;
const MAX_OPERATIONS: u64 = 100_000_000;

/// ASM's charge for an array of ints or references.
pub(super) fn array_bytes(length: usize) -> u64 {
    16 + 4 * length as u64
}

/// The charges for an array that starts at `capacity` and doubles until it holds `length`.
pub(super) fn doubling_bytes(mut capacity: usize, length: usize, header: usize) -> u64 {
    let mut bytes = array_bytes(capacity + header);
    while capacity < length {
        capacity *= 2;
        bytes += array_bytes(capacity + header);
    }
    bytes
}

impl Writer {
    pub(super) fn usage<'class>(
        &mut self,
        subject: Subject<'_, 'class>,
        types: &mut TypeTable<'class>,
        purse: &mut Purse,
    ) -> Option<Usage> {
        types.make_room();
        self.build_graph(subject, purse);
        let exact = self.solve(subject, types, purse, false).ok()?;
        Some(Usage {
            bytes: self.summary_bytes(subject, types)? + self.frame_bytes(subject, exact),
            max_bytes: MAX_BYTES,
            operations: self.operations(subject, exact),
            max_operations: MAX_OPERATIONS,
            exact,
        })
    }

    fn operations(&self, subject: Subject<'_, '_>, finished: bool) -> u64 {
        let graph = &self.blocks.graph;
        let handler_merges = graph.nodes().map(|block| {
            let handlers =
                graph.successors(block).iter().filter(|edge| edge.handler.is_some()).count();
            // An unfinished run may have cut a block's last visit short.
            handlers as u64
                * u64::from(self.solver.visits(block).saturating_sub((!finished).into()))
        });
        let work = self.work();
        // A merge into a handler goes over the locals twice.
        let slots = work.slots + handler_merges.sum::<u64>() * subject.nodes.writer_locals as u64;
        50 * slots
            + 55 * work.merges
            + 3 * self.solver.tally.visits * subject.body.handlers.len() as u64
    }

    /// The arrays that hold each block's effect, which grow as its instructions are visited.
    fn summary_bytes<'class>(
        &mut self,
        subject: Subject<'_, 'class>,
        types: &mut TypeTable<'class>,
    ) -> Option<u64> {
        let followed: Vec<_> =
            self.blocks.graph.nodes().filter(|&block| self.follows(block)).collect();
        let (mut flow, _) = self.flow(subject, types);
        let mut bytes = 0;
        for block in followed {
            let summary = flow.summary(block).ok()?;
            let constructed = flow.scratch.summaries.constructed(&summary).len();
            bytes += written_locals_bytes(subject.body.slice(flow.blocks.range(block)));
            bytes +=
                if summary.peak > 0 { doubling_bytes(10, summary.peak as usize, 0) } else { 0 };
            bytes += if constructed > 0 { doubling_bytes(2, constructed, 1) } else { 0 };
        }
        Some(bytes)
    }

    /// Each reached block's input frame, and each frame that goes into the stack map.
    fn frame_bytes(&self, subject: Subject<'_, '_>, finished: bool) -> u64 {
        let graph = &self.blocks.graph;
        let is_target = self.jump_targets(subject);
        let mut bytes =
            stack_map_entry_bytes(FrameRef { locals: self.parameters(subject), stack: &[] });
        for block in graph.nodes() {
            match self.solver.reached_frame(block) {
                Some(frame) => {
                    if block.index() > 0 {
                        bytes += array_bytes(frame.locals.len()) + array_bytes(frame.stack.len());
                    }
                    if finished && is_target[block.index()] {
                        bytes += stack_map_entry_bytes(frame);
                    }
                }
                // Dead code is replaced by a throw, with a frame of one Throwable.
                None if finished && !self.blocks.range(block).is_empty() => bytes += array_bytes(4),
                None => {}
            }
        }
        bytes
    }
}

fn written_locals_bytes(instructions: &[Instruction]) -> u64 {
    let writes = instructions.iter().filter(|found| found.action.writes_local());
    let (mut capacity, mut bytes) = (0, 0);
    for slot in writes.filter_map(Instruction::slots).flatten() {
        if capacity == 0 {
            (capacity, bytes) = (10, array_bytes(10));
        }
        if slot >= capacity {
            capacity = (slot + 1).max(2 * capacity);
            bytes += array_bytes(capacity);
        }
    }
    bytes
}

/// Three ints, then one for each value, without the unusable locals at the end.
fn stack_map_entry_bytes(frame: FrameRef<'_, Type>) -> u64 {
    let locals =
        Type::values(frame.locals).enumerate().filter(|&(_, value)| value != Type::TOP).last();
    array_bytes(3 + locals.map_or(0, |(index, _)| index + 1) + Type::values(frame.stack).count())
}
