//! A proved ceiling on the counts, from one pass over the instructions and without a graph.
//!
//! A node is visited once, and again only when its frame has gained a producer. Sets never shrink,
//! so if the sets of a frame can gain `G` producers in all, no node is visited more than `G + 1`
//! times. A local can gain one for each store to it, and "not assigned". The stack can gain only
//! the values that are still on it when their basic block ends, and exceptions: any other is gone
//! before two paths meet.
//!
//! A merge that leaves a set as it is compares no more elements than the slot has producers, `p`.
//! A node's set changes fewer than `p` times, and each change copies at most `2p` elements.

use bit_set::BitSet;

use super::counts::{SMALL_SET, SourceCounts};
use crate::asm::MethodMetrics;
use crate::asm::nodes::DecodedMethod;
use crate::classfile::Body;

impl MethodMetrics {
    /// As [`ceiling`], from the dimensions alone. A block ends at a jump or before its target,
    /// and leaves no more values than fit on the stack, nor than two for each instruction.
    pub fn source_ceiling(&self) -> SourceCounts {
        if self.jumps == 0 && self.handlers == 0 {
            return SourceCounts::default();
        }
        let block_ends = u64::from(2 * self.jumps + self.handlers);
        let on_stack =
            (block_ends * u64::from(self.max_stack)).min(2 * u64::from(self.instructions));
        let gains = on_stack + u64::from(self.handlers + self.writes + self.max_locals);
        // Each large set has two producers or more beside its first.
        let producers = gains + gains / 2;
        // Older releases make no node for line 0, and `nodes` may be that of one.
        let nodes = u64::from(self.nodes + self.instructions);
        let merges = (nodes + u64::from(self.jumps) + 2 * self.covered).saturating_mul(gains + 1);
        SourceCounts {
            merges,
            slots: merges.saturating_mul(u64::from(self.max_locals + self.max_stack)),
            compared: merges.saturating_mul(producers),
            copied: nodes.saturating_mul(2 * producers * producers),
            exact: false,
        }
    }
}

/// A ceiling on each count, for a method that ASM accepts.
pub(super) fn ceiling(decoded: DecodedMethod<'_, '_>) -> SourceCounts {
    let DecodedMethod { body, nodes, .. } = decoded;
    let jumps = body.all_jump_targets().count() as u64;
    if jumps == 0 && body.handlers.is_empty() {
        return SourceCounts::default();
    }
    // The whole stack counts as one slot, which overstates every sum.
    let stack = values_that_outlive_blocks(body) + body.handlers.len() as u64;
    let (mut gains, mut elements, mut copies) = (0, 0, 0);
    for producers in local_producers(body).into_iter().chain([stack + 1]) {
        gains += producers - 1;
        if producers > SMALL_SET {
            elements += producers;
            copies += 2 * producers * producers;
        }
    }

    let nodes_covered = |depths: Vec<u32>| -> u64 {
        let covered = body.iter().zip(depths);
        covered.map(|((id, _), depth)| u64::from(nodes.before(id) + 1) * u64::from(depth)).sum()
    };
    let throws = match body.handlers.len() as u64 {
        0 => 0,
        // One release also covers the label at which a range ends.
        handlers => nodes_covered(body.handler_depths()) + handlers,
    };
    let sends = u64::from(nodes.count) + jumps + throws * decoded.frames_to_handlers();
    let merges = sends.saturating_mul(gains + 1);
    SourceCounts {
        merges,
        slots: merges.saturating_mul(u64::from(body.max_locals) + u64::from(body.max_stack)),
        compared: merges.saturating_mul(elements),
        copied: u64::from(nodes.count).saturating_mul(copies),
        exact: false,
    }
}

/// How many producers each local has: "not assigned", the parameter if it is one, and each instruction
/// that sets it.
fn local_producers(body: &Body) -> Vec<u64> {
    let mut producers = vec![2; body.parameter_slots()];
    producers.resize(body.slots_named, 1);
    for write in body.instructions.iter().filter(|found| found.action.writes_local()) {
        producers[write.slot()] += 1;
    }
    producers
}

/// A ceiling on the values that are still on the stack when their block ends. It counts their words.
fn values_that_outlive_blocks(body: &Body) -> u64 {
    let mut starts = BitSet::with_capacity(body.instructions.len() + 1);
    starts.extend(body.all_jump_targets().map(|target| target.index()));
    starts.extend(body.handlers.iter().map(|handler| handler.target.index()));
    starts.extend(body.transfers.iter().map(|transfer| transfer.index() + 1));
    let (mut total, mut fresh) = (0, 0usize);
    for (id, instruction) in body.iter() {
        if starts.contains(id.index()) {
            total += std::mem::take(&mut fresh) as u64;
        }
        let (popped, pushed) = instruction.stack_words();
        fresh = fresh.saturating_sub(popped) + pushed;
    }
    total
}
