//! The few instructions that show one join.

use super::evidence::Evidence;
use super::{Join, Listed};
use crate::classfile::opcode::{self as op, OPCODES};
use crate::classfile::{Action, InsnId, pool};

/// The end of the path that arrives late, and the join with the instruction before it.
pub(super) fn around(evidence: &Evidence<'_>, join: &Join) -> Vec<Listed> {
    let (late, start) = (
        evidence.instruction_at(join.late_offset),
        evidence.instruction_at(join.offset),
    );
    let with_earlier = |id: InsnId, count: u16| id.0.saturating_sub(count)..=id.0;
    let mut shown: Vec<_> = with_earlier(late, 2)
        .chain(with_earlier(start, 1))
        .map(InsnId)
        .collect();
    shown.retain(|&id| id < evidence.body.end());
    shown.sort_unstable();
    shown.dedup();
    let listed = |id| Listed {
        offset: evidence.body[id].offset.into(),
        line: evidence.line(id),
        instruction: disassemble(evidence, id),
        note: match () {
            () if id == start => Some("the join"),
            () if id == late => Some("arrives late"),
            () => None,
        },
    };
    shown.into_iter().map(listed).collect()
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
    operand.map_or(mnemonic.to_owned(), |operand| {
        format!("{mnemonic} {operand}")
    })
}
