//! What the analyzer of ASM 9.11 and later charges against its compute limits.

use super::discovery::Discovery;
use super::subroutines::{Charges, list_bytes};
use super::{Analyzer, Pass};
use crate::asm::Usage;
use crate::asm::nodes::Subject;
use crate::asm::purse::Purse;
use crate::asm::writer_limits::array_bytes;
use crate::classfile::opcode as op;
use crate::classfile::pool::tag;
use crate::classfile::{Action, Instruction, Pool};

const MAX_BYTES: u64 = 400 << 20;
const MAX_OPERATIONS: u64 = 50_000_000_000;

impl Analyzer {
    pub(in crate::asm) fn usage(
        &mut self,
        subject: Subject<'_, '_>,
        purse: &mut Purse,
    ) -> Option<Usage> {
        let finished = self.replay(subject, purse, Pass::Metered).ok()?;
        let mut charges = Charges::default();
        if let Some(finished) = finished {
            charges =
                Discovery::walk(subject, &self.runs).map(|found| found.charges).unwrap_or_default();
            self.charge_frames(subject, finished, &mut charges);
            self.charge_visits(subject, finished, &mut charges);
        }
        Some(Usage {
            bytes: charges.bytes,
            max_bytes: MAX_BYTES,
            operations: charges.operations,
            max_operations: MAX_OPERATIONS,
            exact: finished == Some(true),
        })
    }

    /// The entry frame, the copies and merges of frames, and the handlers.
    fn charge_frames(&self, subject: Subject<'_, '_>, finished: bool, charges: &mut Charges) {
        let body = subject.body;
        let tally = self.solver.tally;
        let frame_bytes = array_bytes(usize::from(body.max_locals) + usize::from(body.max_stack));
        charges.bytes +=
            (2 + tally.first_arrivals.merges) * frame_bytes + self.subroutines.charges.bytes;
        charges.operations += u64::from(body.max_locals) + 1 + self.subroutines.charges.operations;
        charges.operations += 10 * (1 + tally.first_arrivals.merges + tally.later_arrivals.merges);
        charges.operations += tally.later_arrivals.slots + self.steps.halves_unset;
        for run in self.runs.graph.nodes() {
            let handlers = self.runs.handler_count(run);
            if handlers > 0 {
                // An unfinished run may have cut a node's last visit short.
                let visits = u64::from(self.solver.visits(run).saturating_sub((!finished).into()));
                charges.bytes += list_bytes(handlers) + visits * handlers as u64 * 2 * frame_bytes;
                charges.operations += (5 + 16 * visits) * handlers as u64;
            }
        }
    }

    fn charge_visits(&self, subject: Subject<'_, '_>, finished: bool, charges: &mut Charges) {
        let Subject { body, nodes, method, .. } = subject;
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
                    + (self.solver.tally.later_arrivals.slots - last.slots_before)
                    + self.runs.handler_count(last.run) as u64;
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
