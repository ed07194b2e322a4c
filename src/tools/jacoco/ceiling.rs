//! The most that JaCoCo's probes add to a method.

use crate::asm::encoding::ceiling::{Growth, GrowthCeiling};
use crate::asm::encoding::counts::{GOTO_BYTES, InstructionCounts, PROBE_BYTES};

/// The longest code that fetches the array.
const PROLOGUE: usize = 50;

pub(super) struct Probes;

impl GrowthCeiling for Probes {
    /// The worst is a load of one byte that grows to two, with a probe after it. A branch has two
    /// probes and a `goto` for its three bytes, and a case of a switch has a detour for its four.
    /// There is at most a frame for each instruction, and one more for each of its edges.
    fn by_length(bytes: usize) -> Growth {
        Growth { bytes: PROLOGUE + (1 + PROBE_BYTES) * bytes, probes: bytes, frames: 2 * bytes }
    }

    fn by_counts(counts: &InstructionCounts) -> Growth {
        let probes = counts.lines + 2 * counts.edges + 2 * counts.handlers + counts.exits;
        let grown = 3 * (counts.increments + counts.switches)
            + 2 * counts.uses_of_slots_from_254
            + counts.uses_of_slots_below_4
            + counts.ldcs;
        Growth {
            bytes: PROLOGUE + counts.probe_bytes() * probes + GOTO_BYTES * counts.edges + grown,
            probes,
            frames: counts.edges + counts.frames,
        }
    }

    fn locals(before: u32) -> u32 {
        before + 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asm::encoding::ceiling::SizeCheck;
    use crate::classfile::{Body, Class};
    use crate::dataflow::Budget;
    use crate::tools::Tool;
    use crate::{assembler, random_methods};

    #[test]
    fn no_random_method_grows_past_either_ceiling() {
        let jacoco: Tool = "jacoco".parse().unwrap();
        for seed in 0..200 {
            let methods =
                [0, 1, 2, 3, 4].map(|index| random_methods::method(5 * seed + index, true));
            let bytes = assembler::class(&methods);
            let class = Class::parse(&bytes).unwrap();
            let written = jacoco.predict_sizes(&class, Budget::default()).unwrap().unwrap();
            let most =
                SizeCheck::new(&class, Default::default()).most_constants::<Probes>().unwrap();
            assert!(written.constants as usize <= most, "seed {seed}");
            for (method, after) in class.methods().zip(&written.methods) {
                let body = Body::of(method).unwrap();
                for Growth { bytes, .. } in [
                    Probes::by_length(body.code.len()),
                    Probes::by_counts(&InstructionCounts::of(&body)),
                ] {
                    assert!(after.bytes as usize <= body.code.len() + bytes, "seed {seed}");
                }
            }
        }
    }
}
