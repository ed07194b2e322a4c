//! What the analyzer of ASM 9.11 and later charges against its compute limits.

use super::discovery::Discovery;
use super::{Analyzer, Pass};
use crate::asm::Usage;
use crate::asm::charges::{Charges, array_bytes, list_bytes};
use crate::asm::class_budget::ClassBudget;
use crate::asm::nodes::DecodedMethod;
use crate::asm::recorder::Progress;
use crate::classfile::pool::tag;
use crate::classfile::{Action, Instruction, Pool, opcode as op};

pub(in crate::asm) const MAX_BYTES: u64 = 400 << 20;
pub(in crate::asm) const MAX_OPERATIONS: u64 = 50_000_000_000;

impl Analyzer {
    pub(in crate::asm) fn usage(
        &mut self,
        decoded: DecodedMethod<'_, '_>,
        budget: &mut ClassBudget,
    ) -> Option<Usage> {
        let progress = self.replay(decoded, budget, Pass::Metered).ok()?;
        Some(self.usage_so_far(decoded, progress))
    }

    /// For the metered run that has just ended.
    pub(super) fn usage_so_far(&self, decoded: DecodedMethod<'_, '_>, progress: Progress) -> Usage {
        let finished = progress.is_finished();
        let mut charges = Charges::default();
        if progress != Progress::NotStarted {
            charges = Discovery::walk(decoded, &self.segments)
                .map(|found| found.charges)
                .unwrap_or_default();
            self.charge_frames(decoded, finished, &mut charges);
            self.charge_visits(decoded, finished, &mut charges);
        }
        Usage {
            bytes: charges.bytes,
            max_bytes: MAX_BYTES,
            operations: charges.operations,
            max_operations: MAX_OPERATIONS,
            exact: finished,
        }
    }

    /// The entry frame, the copies and merges of frames, and the handlers.
    fn charge_frames(&self, decoded: DecodedMethod<'_, '_>, finished: bool, charges: &mut Charges) {
        let body = decoded.body;
        let tally = self.solver.monitor.tally;
        let frame_bytes = array_bytes(usize::from(body.max_locals) + usize::from(body.max_stack));
        charges.bytes +=
            (2 + tally.first_arrivals.merges) * frame_bytes + self.subroutines.charges.bytes;
        charges.operations += u64::from(body.max_locals) + 1 + self.subroutines.charges.operations;
        charges.operations += 10 * (1 + tally.first_arrivals.merges + tally.later_arrivals.merges);
        charges.operations += tally.later_arrivals.slots + self.steps.halves_unset;
        for segment in self.segments.graph.nodes() {
            let handlers = self.segments.handler_count(segment);
            if handlers > 0 {
                // An unfinished run may have cut a node's last visit short.
                let visits =
                    u64::from(self.solver.visits(segment).saturating_sub((!finished).into()));
                charges.bytes += list_bytes(handlers) + visits * handlers as u64 * 2 * frame_bytes;
                charges.operations += (5 + 16 * visits) * handlers as u64;
            }
        }
    }

    fn charge_visits(&self, decoded: DecodedMethod<'_, '_>, finished: bool, charges: &mut Charges) {
        let DecodedMethod { body, nodes, method, .. } = decoded;
        let visits = self.node_visits();
        // Each visit is charged for walking the list up to its node.
        let walked =
            visits.iter().enumerate().map(|(node, &visits)| 10 * node as u64 * u64::from(visits));
        charges.operations = walked.fold(charges.operations, u64::saturating_add);
        for (instruction, node) in body.instructions.iter().zip(nodes.positions()) {
            let visits = u64::from(visits[node]);
            charges.bytes += visits * argument_list_bytes(instruction);
            charges.operations = charges
                .operations
                .saturating_add(visits * interpreter_operations(instruction, method.pool()));
        }

        // The interpreter's count is collected when the next visit starts, so the last one's never is.
        if finished {
            let last = self.steps.last;
            charges.operations -=
                last.instruction.map_or(0, |id| interpreter_operations(&body[id], method.pool()))
                    + last.halves_unset
                    + (self.solver.monitor.tally.later_arrivals.slots - last.slots_before)
                    + self.segments.handler_count(last.segment) as u64;
        }
    }
}

fn argument_list_bytes(instruction: &Instruction) -> u64 {
    let popped = usize::from(instruction.effect.pop_values);
    match instruction.opcode {
        // There is always room for a receiver.
        op::INVOKESTATIC | op::INVOKEDYNAMIC => array_bytes(popped + 1),
        op::INVOKEVIRTUAL..=op::INVOKEINTERFACE | op::MULTIANEWARRAY => array_bytes(popped),
        _ => 0,
    }
}

fn interpreter_operations(instruction: &Instruction, pool: &Pool<'_>) -> u64 {
    match instruction.opcode {
        _ if matches!(instruction.action, Action::Load | Action::Store | Action::Shuffle) => 0,
        op::NOP | op::GOTO | op::RET | op::RETURN | op::IASTORE..=op::SASTORE => 0,
        op::ACONST_NULL
        | op::GETSTATIC
        | op::GETFIELD
        | op::NEW
        | op::ANEWARRAY
        | op::CHECKCAST => 2,
        op::INVOKEVIRTUAL..=op::INVOKEDYNAMIC | op::MULTIANEWARRAY => 3,
        op::LDC if matches!(pool.tag(instruction.constant()), tag::INTEGER..=tag::DOUBLE) => 6,
        op::LDC | op::NEWARRAY => 7,
        _ => 1,
    }
}
