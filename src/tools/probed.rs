//! What PIT and Kover share. Each keeps an array of flags in a new local, sets one flag in each
//! probe, and writes the class into a new constant pool.

use std::rc::Rc;

use super::context::Context;
use super::harm::Harm;
use super::jacoco::push_int;
use super::written::Wording;
use crate::asm::encoding::ceiling::{Growth, GrowthCeiling};
use crate::asm::encoding::code::{Code, Insn, MapFrame, Node, Operand};
use crate::asm::encoding::counts::{InstructionCounts, PROBE_BYTES};
use crate::asm::encoding::{ClassSizes, Encoder, write_edited};
use crate::asm::lattice::typed::Type;
use crate::asm::{LocalsSorter, Options};
use crate::classfile::{Class, Error, Method, opcode as op};
use crate::dataflow::Halt;

/// More than either tool needs to fetch its array.
const PROLOGUE_BYTES: usize = 48;
/// A load of one byte can become a wide one.
const RENUMBERED_BYTES: usize = 3;

/// Where a tool puts its probes.
pub(super) trait Placement: Default {
    /// No byte of code brings more bytes of probes and jumps with it.
    const MOST_BYTES_PER_BYTE: usize;

    /// No more bytes of probes and jumps are added to this code.
    fn most_bytes(counts: &InstructionCounts) -> usize;

    /// The length of the code that puts the array on the stack. `None` if the method gets no probes.
    fn prologue_bytes(method: Method<'_>, code: &Code) -> Option<usize>;

    /// Copies a method's nodes to `out`, with probes. One value serves all methods of a class.
    fn copy(&mut self, code: &Code, out: &mut Probed<'_, '_>) -> Result<(), Halt>;
}

/// A method that is being copied, with its locals renumbered.
pub(super) struct Probed<'e, 'class> {
    pub code: Code,
    sorter: LocalsSorter,
    encoder: &'e mut Encoder<'class>,
}

impl Probed<'_, '_> {
    pub fn probe(&mut self, number: u32) -> Result<(), Halt> {
        self.code.push(Insn::new(op::ALOAD, Operand::Local(self.sorter.added_local())));
        self.code.push(push_int(number, &mut self.encoder.symbols));
        self.code.push(push_int(1, &mut self.encoder.symbols));
        self.code.push(Insn::plain(op::BASTORE));
        self.encoder.hold_nodes(4)
    }

    pub fn keep(&mut self, node: &Node) -> Result<(), Halt> {
        let node = match node {
            Node::Insn(insn) => Node::Insn(self.renumbered(insn.clone())),
            Node::Frame(frame) => {
                let frame =
                    MapFrame { locals: self.sorted(&frame.locals), stack: frame.stack.clone() };
                self.encoder.hold_frame(&frame)?;
                Node::Frame(Rc::new(frame))
            }
            other => other.clone(),
        };
        self.code.nodes.push(node);
        Ok(())
    }

    fn renumbered(&mut self, mut insn: Insn) -> Insn {
        let is_wide = insn.pop_words == 2 || insn.result.is_some_and(Type::is_wide);
        if let Operand::Local(slot) | Operand::Increment { slot, .. } = &mut insn.operand {
            *slot = self.sorter.place_of(*slot, 1 + u8::from(is_wide));
        }
        insn
    }

    fn sorted(&mut self, locals: &[Type]) -> Vec<Type> {
        let mut words = vec![Type::TOP; self.sorter.added_local() as usize];
        words.push(self.encoder.types.lattice.deepen(Type::simple(b'Z'), 1));
        let mut slot = 0;
        for &value in locals {
            let size = 1 + u8::from(value.is_wide());
            if value != Type::TOP {
                let place = self.sorter.place_of(slot, size) as usize;
                words.resize(words.len().max(place + usize::from(size)), Type::TOP);
                words[place] = value;
            }
            slot += u32::from(size);
        }
        Type::values(&words).collect()
    }
}

/// The class with probes. The code that fetches their array counts by its length alone, so the
/// count of constants is a lower bound.
fn write<'a, P: Placement>(class: &'a Class<'a>, options: Options) -> Result<ClassSizes, Error> {
    let mut placement = P::default();
    write_edited(class, options, &mut |encoder, method, body, code| {
        let Some(prologue) = P::prologue_bytes(method, &code) else { return Ok(code) };
        let sorter = LocalsSorter::new(body.parameter_slots());
        let mut out = Probed {
            code: Code { handlers: code.handlers.clone(), ..code.emptied() },
            sorter,
            encoder,
        };
        out.code.push(Insn::new(op::ACONST_NULL, Operand::Fixed(prologue as u8)));
        out.code.push(Insn::new(op::ASTORE, Operand::Local(out.sorter.added_local())));
        placement.copy(&code, &mut out)?;
        Ok(Code { max_locals: out.sorter.count(), ..out.code })
    })
}

impl<P: Placement> GrowthCeiling for P {
    fn by_length(bytes: usize) -> Growth {
        let growth = PROLOGUE_BYTES + (P::MOST_BYTES_PER_BYTE + RENUMBERED_BYTES) * bytes;
        Growth { bytes: growth, probes: growth.div_ceil(PROBE_BYTES), frames: bytes }
    }

    fn by_counts(counts: &InstructionCounts) -> Growth {
        let renumbered = match LocalsSorter::most_locals(counts.slots as u32) {
            ..=256 => counts.local_uses,
            _ => RENUMBERED_BYTES * (counts.local_uses + counts.increments),
        };
        let grown = renumbered + counts.ldcs + 3 * counts.switches;
        let bytes = PROLOGUE_BYTES + P::most_bytes(counts) + grown;
        // A stack map has an entry for each target, and at worst for each instruction after a jump.
        let frames = counts.edges + counts.handlers + counts.transfers;
        Growth { bytes, probes: bytes / counts.probe_bytes(), frames }
    }

    fn locals(before: u32) -> u32 {
        LocalsSorter::most_locals(before)
    }
}

impl Context<'_, '_> {
    /// Reports what the length of the probes does to the class.
    pub fn report_probes<P: Placement>(&mut self, wording: &Wording) {
        if !self.sizes.has_room_for::<P>() {
            self.report_written(write::<P>(self.class, self.replayer.options), wording);
        }
    }

    pub fn fails_on(&self, method: Method<'_>) -> bool {
        self.harms.iter().any(|(other, harm)| {
            matches!(harm, Harm::Failure(_))
                && other.is_some_and(|it| it.entry.code == method.entry.code)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::classfile::Body;
    use crate::tools::{kover::LinesAndBranches, pit::Blocks};
    use crate::{assembler, random_methods};

    fn assert_within_ceilings<P: Placement>(bytes: &[u8]) {
        let class = Class::parse(bytes).unwrap();
        let written = write::<P>(&class, Options::default()).unwrap();
        for (method, after) in class.methods().zip(&written.methods) {
            let body = Body::of(method).unwrap();
            for growth in
                [P::by_length(body.code.len()), P::by_counts(&InstructionCounts::of(&body))]
            {
                assert!(after.bytes as usize <= body.code.len() + growth.bytes, "{method}");
            }
        }
    }

    #[test]
    fn no_method_grows_past_either_ceiling() {
        let random: Vec<_> = (0..500).map(|seed| random_methods::method(seed, true)).collect();
        // Kover needs lines, which only these have.
        let compiled = [
            "java/demo/Assorted",
            "java/demo/NestedTry",
            "java/demo/GuardChain",
            "modern/demo/Modern",
        ];
        let compiled =
            compiled.map(|name| std::fs::read(format!("classfiles/{name}.class")).unwrap());
        for bytes in compiled.iter().chain([&assembler::class(&random)]) {
            assert_within_ceilings::<Blocks>(bytes);
            assert_within_ceilings::<LinesAndBranches>(bytes);
        }
    }
}
