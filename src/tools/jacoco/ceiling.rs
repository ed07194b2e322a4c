//! Proves, for nearly every class and mostly without decoding it, that JaCoCo's probes fit.

use crate::asm::encoding::ceiling::{Detail, NEAR, fits_after, frames_fit};
use crate::asm::encoding::{JAVA_6, MAX_SIZE};
use crate::classfile::{Action, Body, Class, CodeAttribute, Instruction, Method, opcode as op};

/// `wide aload`, `ldc_w`, `iconst_1` and `bastore`.
const PROBE: usize = 9;
/// A probe and a `goto`.
const DETOUR: usize = PROBE + 3;
/// The longest code that fetches the array.
const PROLOGUE: usize = 50;
/// The constants of the code that fetches the array, and the classes that instructions imply.
const FIXED_CONSTANTS: usize = 100;
/// Higher numbers of probes need a constant each.
const PUSHABLE: usize = i16::MAX as usize;

/// The most that JaCoCo adds to a method that has no subroutines and gets no long jump.
struct Demand {
    bytes: usize,
    probes: usize,
    /// Those that the method had before count too.
    frames: usize,
}

/// False only means that the class has to be replayed.
pub(super) fn surely_fits(class: &Class<'_>) -> bool {
    let fits = |detail| most_constants(class, detail).is_some_and(|it| it <= MAX_SIZE as usize);
    Detail::ALL.into_iter().any(fits)
}

/// `None` if a method may not fit.
fn most_constants(class: &Class<'_>, detail: Detail) -> Option<usize> {
    let mut probes = 0;
    for method in class.methods() {
        probes += demand_that_fits(method, detail)?.probes;
    }
    let classes = detail.most_new_classes(class);
    Some(class.pool.len() + FIXED_CONSTANTS + 2 * classes + probes.saturating_sub(PUSHABLE))
}

fn demand_that_fits(method: Method<'_>, detail: Detail) -> Option<Demand> {
    let header = method.header();
    // With JaCoCo's two locals.
    let width = usize::from(header.max_locals) + 2 + usize::from(header.max_stack);
    // Later versions forbid them.
    let may_have_subroutines = method.class.major_version <= JAVA_6
        && memchr::memchr3(op::JSR, op::JSR_W, op::RET, header.code).is_some();
    let rough = by_length(header.code.len());
    if detail == Detail::Lengths
        && header.code.len() + rough.bytes <= NEAR
        && frames_fit(rough.frames, width)
        && !may_have_subroutines
    {
        return Some(rough);
    }
    let body = Body::of(method).ok().filter(|body| !body.uses_subroutines)?;
    let demand = by_instructions(&body);
    (fits_after(&body, demand.bytes) && frames_fit(demand.frames, width)).then_some(demand)
}

/// The worst is a load of one byte that grows to two, with a probe after it. A branch has two
/// probes and a `goto` for its three bytes, and a case of a switch has a detour for its four. There
/// is at most a frame for each instruction, and one more for each of its edges.
fn by_length(length: usize) -> Demand {
    Demand { bytes: PROLOGUE + (1 + PROBE) * length, probes: length, frames: 2 * length }
}

fn by_instructions(body: &Body) -> Demand {
    let table_bytes = |kind| body.attributes_of(kind).map(|table| table.len()).sum::<usize>();
    let lines = table_bytes(CodeAttribute::LineNumbers) / 4;
    let edges = body.all_jump_targets().count();
    let exits = body.transfers.iter().filter(|&&id| body[id].action == Action::Exit).count();
    let in_line = lines + edges + 2 * body.handlers.len() + exits;
    let growth = |instruction: &Instruction| match instruction.action {
        Action::Increment | Action::Switch => 3,
        Action::Load | Action::Store if instruction.slot() >= 254 => 2,
        Action::Load | Action::Store => usize::from(instruction.slot() < 4),
        _ => usize::from(instruction.opcode == op::LDC),
    };
    let grown: usize = body.instructions.iter().map(growth).sum();
    let declared = table_bytes(CodeAttribute::StackMapTable) + table_bytes(CodeAttribute::StackMap);
    Demand {
        bytes: PROLOGUE + PROBE * in_line + DETOUR * edges + grown,
        probes: in_line + edges,
        frames: edges + declared,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tools::Tool;
    use crate::{Budget, assembler, random_methods};

    #[test]
    fn no_random_method_grows_past_either_ceiling() {
        let jacoco: Tool = "jacoco".parse().unwrap();
        for seed in 0..200 {
            let methods =
                [0, 1, 2, 3, 4].map(|index| random_methods::method(5 * seed + index, true));
            let bytes = assembler::class(&methods);
            let class = Class::parse(&bytes).unwrap();
            let written = jacoco.write_class(&class, Budget::default()).unwrap().unwrap();
            for most in Detail::ALL.map(|detail| most_constants(&class, detail).unwrap()) {
                assert!(written.constants as usize <= most, "seed {seed}");
            }
            for (method, after) in class.methods().zip(&written.methods) {
                let body = Body::of(method).unwrap();
                for Demand { bytes, .. } in [by_length(body.code.len()), by_instructions(&body)] {
                    assert!(after.bytes as usize <= body.code.len() + bytes, "seed {seed}");
                }
            }
        }
    }
}
