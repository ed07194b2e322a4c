//! The most that JaCoCo's probes add to a method.

use crate::asm::encoding::ceiling::{Demand, Growth};
use crate::asm::encoding::census::{Census, GOTO_BYTES, PROBE_BYTES};

/// The longest code that fetches the array.
const PROLOGUE: usize = 50;

pub(super) struct Probes;

impl Growth for Probes {
    /// The worst is a load of one byte that grows to two, with a probe after it. A branch has two
    /// probes and a `goto` for its three bytes, and a case of a switch has a detour for its four. There
    /// is at most a frame for each instruction, and one more for each of its edges.
    fn by_length(bytes: usize) -> Demand {
        Demand { bytes: PROLOGUE + (1 + PROBE_BYTES) * bytes, probes: bytes, frames: 2 * bytes }
    }

    fn by_census(census: &Census) -> Demand {
        let probes = census.lines + 2 * census.edges + 2 * census.handlers + census.exits;
        let grown = 3 * (census.increments + census.switches)
            + 2 * census.uses_of_slots_from_254
            + census.uses_of_slots_below_4
            + census.ldcs;
        Demand {
            bytes: PROLOGUE + census.probe_bytes() * probes + GOTO_BYTES * census.edges + grown,
            probes,
            frames: census.edges + census.frames,
        }
    }

    fn locals(before: u32) -> u32 {
        before + 2
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::asm::encoding::ceiling::Survey;
    use crate::classfile::{Body, Class};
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
            let most = Survey::new(&class).most_constants::<Probes>().unwrap();
            assert!(written.constants as usize <= most, "seed {seed}");
            for (method, after) in class.methods().zip(&written.methods) {
                let body = Body::of(method).unwrap();
                for Demand { bytes, .. } in
                    [Probes::by_length(body.code.len()), Probes::by_census(&Census::of(&body))]
                {
                    assert!(after.bytes as usize <= body.code.len() + bytes, "seed {seed}");
                }
            }
        }
    }
}
