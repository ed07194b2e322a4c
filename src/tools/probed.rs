//! What PIT and Kover share. Each keeps an array of flags in a new local, sets one flag in each
//! probe, and writes the class into a new constant pool.

use super::context::Context;
use super::harm::Harm;
use super::written::Wording;
use crate::asm::encoding::ceiling::{Growth, GrowthCeiling};
use crate::asm::encoding::counts::{InstructionCounts, PROBE_BYTES};
use crate::asm::encoding::{ClassSizes, Encoder, hold_elements, hold_frame, values, write_edited};
use crate::asm::{LocalsSorter, Options};
use crate::bytecode::Opcode;
use crate::classfile::{Class, Error, Method};
use crate::code::{Code, Constants, Element, Frame, Instruction, Operand, Type};
use crate::dataflow::Halt;

/// A ceiling on the code with which either tool fetches its array.
const PROLOGUE_BYTES: usize = 48;
/// The most that an instruction grows when its local is renumbered: from one byte to a wide form of
/// four.
const RENUMBERED_BYTES: usize = 3;

/// Where a tool puts its probes.
pub(super) trait Placement: Default {
    /// A ceiling on the bytes of probes and jumps that are added for each byte of code.
    const MOST_BYTES_PER_BYTE: usize;

    /// A ceiling on the bytes of probes and jumps that are added to this code.
    fn most_bytes(counts: &InstructionCounts) -> usize;

    /// The length of the code that puts the array on the stack. `None` if the method gets no probes.
    fn prologue_bytes(method: Method<'_>, code: &Code) -> Option<u32>;

    /// Copies a method's elements to `out`, with probes. One value serves all methods of a class.
    fn copy(&mut self, code: &Code, out: &mut Probed<'_, '_>) -> Result<(), Halt>;
}

/// Adds a probe, which sets one element of the `boolean[]` in the local `array`.
pub(super) fn push_probe(code: &mut Code, array: u16, number: u32, constants: &mut Constants<'_>) {
    code.emit(Opcode::ALOAD, Operand::Local(array));
    code.push(Instruction::int(number.cast_signed(), constants));
    code.push(Opcode::ICONST_1);
    code.push(Opcode::BASTORE);
}

/// A method that is being copied, with its locals renumbered.
pub(super) struct Probed<'e, 'class> {
    pub code: Code,
    sorter: LocalsSorter,
    array_type: Type,
    encoder: &'e mut Encoder<'class>,
}

/// Every slot from 256 on takes as many bytes, so a method that runs out of slots keeps its length.
fn saturated(slot: u32) -> u16 {
    slot.try_into().unwrap_or(u16::MAX)
}

impl Probed<'_, '_> {
    pub fn constants(&self) -> &Constants<'_> {
        &self.encoder.symbols.constants
    }

    pub fn probe(&mut self, number: u32) {
        let array = saturated(self.sorter.added_local());
        push_probe(&mut self.code, array, number, &mut self.encoder.symbols.constants);
    }

    pub fn keep(&mut self, element: &Element) -> Result<(), Halt> {
        let mut element = element.clone();
        match &mut element {
            Element::Instruction(instruction) => {
                let words = instruction.slots().map_or(0, |slots| slots.len() as u8);
                if let Operand::Local(slot) | Operand::Increment(slot, _) = &mut instruction.operand
                {
                    *slot = saturated(self.sorter.place_of((*slot).into(), words));
                }
            }
            Element::Frame(frame) => {
                frame.locals = self.sorted(frame).into();
                hold_frame(frame, &mut self.encoder.budget)?;
            }
            _ => {}
        }
        self.code.push(element);
        Ok(())
    }

    fn sorted(&mut self, frame: &Frame) -> Vec<Type> {
        let mut words = vec![Type::Top; self.sorter.added_local() as usize];
        words.push(self.array_type);
        for (slot, value) in frame.slots().filter(|&(_, value)| value != Type::Top) {
            let place = self.sorter.place_of(slot as u32, value.words() as u8) as usize;
            words.resize(words.len().max(place + value.words()), Type::Top);
            words[place] = value;
        }
        values(words)
    }
}

/// The class with probes. The code that fetches their array counts by its length alone, so the
/// count of constants is a lower bound.
pub(super) fn write<'a, P: Placement>(
    class: &'a Class<'a>,
    options: Options,
) -> Result<ClassSizes, Error> {
    let mut placement = P::default();
    write_edited(class, options, &mut |encoder, method, code| {
        let Some(prologue) = P::prologue_bytes(method, code) else { return Ok(None) };
        let mut out = Probed {
            code: Code { handlers: code.handlers.clone(), ..code.without_contents() },
            sorter: LocalsSorter::new(code.parameters().iter().map(|it| it.words()).sum()),
            array_type: Type::Object(encoder.symbols.constants.raw_class(&b"[Z"[..])),
            encoder,
        };
        out.code.elements.reserve(2 * code.elements.len());
        // This one byte stands for all the code that fetches the array.
        out.code.push(Opcode::ACONST_NULL);
        out.code.emit(Opcode::ASTORE, Operand::Local(saturated(out.sorter.added_local())));
        placement.copy(code, &mut out)?;
        out.code.max_locals = saturated(out.sorter.count());
        hold_elements(out.code.elements.len(), &mut out.encoder.budget)?;
        Ok(Some((out.code, prologue - 1)))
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
