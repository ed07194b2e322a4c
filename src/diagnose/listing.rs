//! The few instructions that show one join.

use super::evidence::Evidence;
use super::{Join, Listed, Local};
use crate::classfile::opcode::{self as op, OPCODES};
use crate::classfile::{Action, InsnId, pool};

/// The end of the path that arrives late, a store to a local that changes, and the join.
pub(super) fn around(evidence: &Evidence<'_>, join: &Join) -> Vec<Listed> {
    let body = &evidence.body;
    let [late, start] = [join.late_offset, join.offset].map(|at| evidence.instruction_at(at));
    let store = (0..late.max(start).0).map(InsnId).rfind(|&id| {
        let changes = |local: &Local| local.slot as usize == body[id].slot();
        body[id].action == Action::Store && join.locals.iter().any(changes)
    });
    let mut shown: Vec<_> = (late.0.saturating_sub(2)..=late.0)
        .map(InsnId)
        .chain([start])
        .chain(store)
        .filter(|&id| id < body.end())
        .collect();
    shown.sort_unstable();
    shown.dedup();
    let listed = |(index, &id): (usize, &InsnId)| Listed {
        offset: body[id].offset.into(),
        line: evidence.line(id),
        instruction: disassemble(evidence, id),
        note: match () {
            () if id == start => Some("the join"),
            () if id == late => Some("arrives late"),
            () if Some(id) == store => Some("sets a local that changes"),
            () => None,
        },
        follows_gap: index > 0 && shown[index - 1].next() != id,
    };
    shown.iter().enumerate().map(listed).collect()
}

fn disassemble(evidence: &Evidence<'_>, id: InsnId) -> String {
    let (body, pool) = (&evidence.body, evidence.method.pool());
    let instruction = &body[id];
    let simple_name = |name: &[u8]| {
        pool::text(name.rsplit(|&byte| byte == b'/').next().unwrap_or(name)).into_owned()
    };
    let operand = match (instruction.action, instruction.opcode) {
        (Action::Branch | Action::Goto | Action::Jsr, _) => {
            Some(body.offset_of(instruction.target()).to_string())
        }
        _ if instruction.slots().is_some() => Some(instruction.slot().to_string()),
        (_, op::GETSTATIC..=op::INVOKEDYNAMIC) => pool
            .name_and_type(instruction.constant())
            .and_then(|(name, _)| pool.utf8(name))
            .map(simple_name),
        (_, op::NEW | op::ANEWARRAY | op::CHECKCAST | op::INSTANCEOF) => {
            pool.class_name(instruction.constant()).map(simple_name)
        }
        _ => None,
    };
    let mnemonic = OPCODES[usize::from(instruction.opcode)].mnemonic;
    operand.map_or(mnemonic.to_owned(), |operand| format!("{mnemonic} {operand}"))
}
