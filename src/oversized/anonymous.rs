//! A copy that holds an oversized method's shape and nothing else of its owner's.
//!
//! Every instruction keeps its offset and every constant in use its index, so the jumps and the frames stay
//! right as they are, while the whole pool is written afresh from placeholders.

use super::OversizedMethod;
use super::decode::{Decoded, decode};
use super::error::Error;
use super::format::{self, Record, Vector};
use crate::classfile::stack_map::STACK_MAP_VERSION;
use crate::classfile::{Class, opcode as op};
use crate::code::{Constants, Element, Instruction, Operand, Put, Type};
use crate::rewrite::repro::{anonymous_skeleton, blank_opcode};

pub(super) fn copy(method: OversizedMethod<'_>) -> Result<Vec<u8>, Error> {
    let (record, mut constants) = (method.record, Constants::new(method.stub.class));
    let Decoded { code, offsets } = decode(method, &mut constants)?;
    let frames = code.elements.iter().filter_map(Element::frame);
    let classes = frames
        .flat_map(|it| it.locals.iter().chain(&it.stack))
        .filter_map(|it| if let Type::Object(class) = it { Some(*class) } else { None });
    let used = code.instructions().filter_map(|(_, it)| it.constant()).chain(classes);
    let caught = record.handlers.iter().map(|it| it.1).filter(|class| class.0 != 0);
    let mut seen = bit_set::BitSet::<u32>::default();
    let used = used.filter_map(|it| constants.own_index(it)).chain(caught);
    let used = Vec::from_iter(used.filter(|index| seen.insert(index.0.into())));
    let skeleton = anonymous_skeleton(method.stub, &used)?;
    let texts = Class::parse(&skeleton)?.methods().next().ok_or(Error::Damaged)?.entry.texts;

    let mut bytes = record.code.bytes.to_vec();
    for ((_, instruction), span) in code.instructions().zip(offsets.windows(2)) {
        blank(instruction, &mut bytes[span[0] as usize..span[1] as usize]);
    }
    // All of the code is on line 1.
    let mut lines = Vec::new();
    [0, 1].into_iter().for_each(|field| lines.u16(field));
    let has_frames = method.stub.class.major_version >= STACK_MAP_VERSION;
    let copy = Record {
        texts,
        code: Vector { bytes: bytes.into(), overflows: record.code.overflows.clone() },
        lines: Vector { bytes: lines.into(), overflows: Vec::new() },
        variables: Vector::default(),
        variable_types: Vector::default(),
        frames: if has_frames { record.frames.clone() } else { Vector::default() },
        handlers: record.handlers.clone(),
        ..*record
    };
    Ok(format::write(&copy, &skeleton))
}

/// Replaces any number in the bytes of an instruction.
fn blank(instruction: &Instruction, bytes: &mut [u8]) {
    let length = bytes.len();
    match &instruction.operand {
        Operand::None => bytes[0] = blank_opcode(instruction.opcode).0,
        Operand::Immediate(_) if bytes[0] != op::NEWARRAY => bytes[1..].fill(0),
        Operand::Increment(..) => bytes[length - length / 3..].fill(0),
        Operand::Switch(switch) if bytes[0] == op::TABLESWITCH => {
            let (count, bounds) = (switch.cases.len(), length - 4 * switch.cases.len() - 8);
            bytes[bounds..][..4].fill(0);
            bytes[bounds + 4..][..4].copy_from_slice(&(count as i32 - 1).to_be_bytes());
        }
        Operand::Switch(switch) => {
            let pairs = bytes[length - 8 * switch.cases.len()..].chunks_exact_mut(8);
            pairs.zip(0u32..).for_each(|(pair, key)| pair[..4].copy_from_slice(&key.to_be_bytes()));
        }
        _ => {}
    }
}
