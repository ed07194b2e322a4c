//! What PIT and Kover share. Each keeps an array of flags in a new local, sets one flag in each
//! probe, and writes the class into a new constant pool.

use std::rc::Rc;

use super::assessment::Assessment;
use super::jacoco::push_int;
use super::{Harm, written::Wording};
use crate::asm::encoding::ceiling::{Demand, Growth};
use crate::asm::encoding::census::Census;
use crate::asm::encoding::code::{Code, Insn, MapFrame, Node, Operand};
use crate::asm::encoding::{Encoder, WrittenClass, write_edited};
use crate::asm::lattice::typed::Type;
use crate::asm::{LocalsSorter, Options};
use crate::classfile::{Class, Error, Method, opcode as op};
use crate::dataflow::Halt;

/// The longest probe: `wide aload`, `ldc_w`, `iconst_1` and `bastore`.
pub(super) const PROBE_BYTES: usize = 9;
/// More than either tool needs to fetch its array.
const PROLOGUE_BYTES: usize = 48;
/// A load of one byte can become a wide one.
const RENUMBERED_BYTES: usize = 3;

/// Where a tool puts its probes.
pub(super) trait Placement: Default {
    /// No byte of code brings more bytes of probes and jumps with it.
    const MOST_BYTES_PER_BYTE: usize;

    /// No more bytes of probes and jumps are added to this code.
    fn most_bytes(census: &Census) -> usize;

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
fn write<'a, P: Placement>(class: &'a Class<'a>, options: Options) -> Result<WrittenClass, Error> {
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

impl<P: Placement> Growth for P {
    fn by_length(bytes: usize) -> Demand {
        let growth = PROLOGUE_BYTES + (P::MOST_BYTES_PER_BYTE + RENUMBERED_BYTES) * bytes;
        Demand { bytes: growth, probes: growth.div_ceil(PROBE_BYTES), frames: bytes }
    }

    fn by_census(census: &Census) -> Demand {
        let may_grow = census.local_uses + census.increments + census.ldcs + census.switches;
        let bytes = PROLOGUE_BYTES + P::most_bytes(census) + RENUMBERED_BYTES * may_grow;
        // A stack map has an entry for each target, and at worst for each instruction after a jump.
        let frames = census.edges + census.handlers + census.transfers;
        Demand { bytes, probes: bytes / PROBE_BYTES, frames }
    }

    fn locals(before: u32) -> u32 {
        LocalsSorter::most_locals(before)
    }
}

impl Assessment<'_, '_> {
    /// Reports what the length of the probes does to the class.
    pub fn report_probes<P: Placement>(&mut self, wording: &Wording) {
        if !self.survey.has_room_for::<P>() {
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
