//! What the writer of ASM 9.11 and later charges against its compute limits.

use super::Writer;
use crate::asm::Usage;
use crate::asm::charges::{array_bytes, doubling_bytes, stored_slots_bytes};
use crate::asm::class_budget::ClassBudget;
use crate::asm::lattice::type_table::TypeTable;
use crate::asm::lattice::typed::Type;
use crate::asm::nodes::DecodedMethod;
use crate::classfile::Instruction;
use crate::dataflow::FrameRef;

pub(in crate::asm) const MAX_BYTES: u64 = 10 << 20;
pub(in crate::asm) const MAX_OPERATIONS: u64 = 100_000_000;
const OPERATIONS_PER_SLOT: u64 = 50;
/// A run that merges more slots is past [`MAX_OPERATIONS`].
pub(in crate::asm) const MAX_SLOTS: u64 = MAX_OPERATIONS / OPERATIONS_PER_SLOT;

impl Writer {
    pub(in crate::asm) fn usage<'class>(
        &mut self,
        decoded: DecodedMethod<'_, 'class>,
        types: &mut TypeTable<'class>,
        budget: &mut ClassBudget,
    ) -> Option<Usage> {
        types.make_room();
        self.build_graph(decoded, budget);
        let exact = self.solve(decoded, types, budget, false).ok()?.is_finished();
        Some(Usage {
            bytes: self.effect_bytes(decoded, types)? + self.frame_bytes(decoded, exact),
            max_bytes: MAX_BYTES,
            operations: self.operations(decoded, exact),
            max_operations: MAX_OPERATIONS,
            exact,
        })
    }

    fn operations(&self, decoded: DecodedMethod<'_, '_>, finished: bool) -> u64 {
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
        let slots = work.slots + handler_merges.sum::<u64>() * decoded.nodes.writer_locals as u64;
        OPERATIONS_PER_SLOT * slots
            + 55 * work.merges
            + 3 * self.solver.monitor.tally.visits * decoded.body.handlers.len() as u64
    }

    /// The arrays that hold each block's effect, which grow as its instructions are visited.
    fn effect_bytes<'class>(
        &mut self,
        decoded: DecodedMethod<'_, 'class>,
        types: &mut TypeTable<'class>,
    ) -> Option<u64> {
        let followed: Vec<_> =
            self.blocks.graph.nodes().filter(|&block| self.follows(block)).collect();
        let (mut flow, _) = self.flow(decoded, types);
        let mut bytes = 0;
        for block in followed {
            let effect = flow.effect(block).ok()?;
            let constructed = flow.scratch.effects.constructed(&effect).len();
            bytes += written_locals_bytes(decoded.body.slice(flow.blocks.range(block)));
            bytes += if effect.peak > 0 { doubling_bytes(10, effect.peak as usize, 0) } else { 0 };
            bytes += if constructed > 0 { doubling_bytes(2, constructed, 1) } else { 0 };
        }
        Some(bytes)
    }

    /// Each reached block's input frame, and each frame that goes into the stack map.
    fn frame_bytes(&self, decoded: DecodedMethod<'_, '_>, finished: bool) -> u64 {
        let graph = &self.blocks.graph;
        let is_target = self.jump_targets(decoded);
        let mut bytes =
            stack_map_entry_bytes(FrameRef { locals: self.parameters(decoded), stack: &[] });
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
    stored_slots_bytes(writes.filter_map(Instruction::slots).flatten())
}

/// Three ints, then one for each value, without the unusable locals at the end.
fn stack_map_entry_bytes(frame: FrameRef<'_, Type>) -> u64 {
    let locals =
        Type::values(frame.locals).enumerate().filter(|&(_, value)| value != Type::TOP).last();
    array_bytes(3 + locals.map_or(0, |(index, _)| index + 1) + Type::values(frame.stack).count())
}
