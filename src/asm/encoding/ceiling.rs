//! Proves, for nearly every class, that writing it again needs no second pass and meets no limit.

use super::results::MAX_SIZE;
use crate::asm::charges::array_bytes;
use crate::asm::writer::MAX_BYTES;
use crate::classfile::{Body, Class, InsnId, Method, PoolIndex, opcode as op};

/// No jump within so many bytes is long.
pub(crate) const NEAR: usize = i16::MAX as usize;

/// Whether ASM can copy each method's code, into any constant pool, without a long jump and within
/// 65,535 bytes. False only means that the class has to be replayed.
pub(crate) fn encodes_in_one_pass(class: &Class<'_>) -> bool {
    // Only `ldc` can grow, from two bytes to three, and a switch's padding, by less of a share.
    let is_short = |bytes: usize| bytes + bytes / 2 <= NEAR;
    is_short(class.bytes.len())
        || class.methods().all(|method| is_short(method.header().code.len()) || fits(method))
}

fn fits(method: Method<'_>) -> bool {
    let code = method.header().code;
    let count = |byte| memchr::memchr_iter(byte, code).count();
    let growth = count(op::LDC) + 3 * (count(op::TABLESWITCH) + count(op::LOOKUPSWITCH));
    code.len() + growth <= NEAR || Body::of(method).is_ok_and(|body| fits_after(&body, growth))
}

/// Whether the code still fits, with no long jump, after it has grown by so much, anywhere.
pub(crate) fn fits_after(body: &Body, growth: usize) -> bool {
    // Switches count too, for a tool that sends their cases through gotos.
    let is_near = |id: InsnId, target| {
        usize::from(body.offset_of(target).abs_diff(body[id].offset))
            + body.bytes_of(id).len()
            + growth
            <= NEAR
    };
    body.code.len() + growth <= MAX_SIZE as usize
        && body
            .transfers
            .iter()
            .all(|&id| body.jump_targets(&body[id]).all(|target| is_near(id, target)))
}

/// Whether so many frames of at most so many values, and the method's first, are within the memory
/// limit that ASM has from 9.11 on.
pub(crate) fn frames_fit(frames: usize, values: usize) -> bool {
    (frames as u64 + 1) * array_bytes(3 + values) <= MAX_BYTES
}

/// How closely a ceiling looks at a class.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Decodes only the methods whose length leaves a doubt.
    Lengths,
    Instructions,
}

impl Detail {
    /// The quicker first.
    pub const ALL: [Self; 2] = [Self::Lengths, Self::Instructions];

    /// No stack map of the class names more types than this that the pool has no `Class` for.
    pub fn most_new_classes(self, class: &Class<'_>) -> usize {
        match self {
            // Each comes from a parameter, or an instruction of two bytes.
            Self::Lengths => {
                let bytes = |it: Method<'_>| it.header().code.len() + it.entry.descriptor.len();
                class.methods().map(|method| bytes(method) / 2).sum()
            }
            // Each is spelled in a descriptor, or is an array of a `Class` or of a primitive.
            Self::Instructions => {
                let spelled = memchr::memchr2_iter(b';', b'[', &class.bytes[..class.pool_end]);
                let indices = (1..class.pool.len()).map(|index| PoolIndex(index as u16));
                let named = indices.filter(|&index| class.pool.class_name(index).is_some());
                (spelled.count() + named.count() + 8).min(Self::Lengths.most_new_classes(class))
            }
        }
    }
}
