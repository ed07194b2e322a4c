//! The pass that follows a long jump. To insert a frame after each widened branch, ASM runs through
//! every method of the class, and merges into a new frame at every instruction.

use std::rc::Rc;

use super::code::{Code, Insn, MapFrame, Node, Operand};
use super::encoder::Encoder;
use super::running_frame::RunningFrame;
use crate::asm::charges::{array_bytes, stored_slots_bytes};
use crate::asm::lattice::typed::Type;
use crate::classfile::{Action, opcode as op};
use crate::dataflow::Halt;

/// What one pass does to one method's frames.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct FrameWork {
    pub merges: u64,
    pub slots: u64,
    /// Without the arrays of the frames that are written down.
    pub bytes: u64,
}

impl Encoder<'_> {
    /// Fills in the missing frames, and drops the unusable locals at the end of all. `None` if ASM
    /// cannot follow the code.
    pub(super) fn insert_frames(&mut self, code: &mut Code) -> Result<Option<FrameWork>, Halt> {
        let locals = code.max_locals as usize;
        let mut work = FrameWork::default();
        let mut frame = RunningFrame::new(&code.parameters, &[]);
        for node in &mut code.nodes {
            match node {
                Node::Frame(declared) => {
                    frame = RunningFrame::new(&declared.locals, &declared.stack);
                    work.bytes += array_bytes(frame.stack.len());
                    if frame.locals.len() > locals {
                        return Ok(None);
                    }
                    self.budget.spend(frame.locals.len() + frame.stack.len())?;
                    if declared.locals.last() == Some(&Type::TOP) {
                        Rc::make_mut(declared).trim();
                    }
                }
                Node::MissingFrame => {
                    let mut inserted = frame.to_map_frame();
                    self.hold_frame(&inserted)?;
                    inserted.trim();
                    *node = Node::Frame(Rc::new(inserted));
                }
                // A frame must follow a switch, so ASM does not execute it.
                Node::Insn(insn) if insn.action() != Action::Switch => {
                    self.budget.spend(frame.cost(insn))?;
                    if frame.execute(insn, &mut self.types).is_none() {
                        return Ok(None);
                    }
                    work.merges += 1;
                    work.slots += (locals + frame.stack.len()) as u64;
                    work.bytes +=
                        effect_bytes(insn) + array_bytes(locals) + array_bytes(frame.stack.len());
                }
                _ => {}
            }
        }
        Ok(Some(work))
    }
}

impl MapFrame {
    pub(super) fn trim(&mut self) {
        let last = self.locals.iter().rposition(|&local| local != Type::TOP);
        self.locals.truncate(last.map_or(0, |index| index + 1));
    }
}

/// The arrays in which ASM notes what one instruction pushes, stores and constructs.
fn effect_bytes(insn: &Insn) -> u64 {
    let stored = |slot: u32, words: u8| stored_slots_bytes((slot as usize..).take(words.into()));
    let pushes = matches!(insn.opcode, op::ALOAD | op::AALOAD | op::DUP..=op::SWAP)
        || (insn.result.is_some() && !op::keeps_operand(insn.opcode));
    match insn.operand {
        _ if pushes => array_bytes(10),
        Operand::Local(slot) => stored(slot, insn.pop_words),
        Operand::Increment { slot, .. } => stored(slot, 1),
        Operand::Constructor(_) => array_bytes(3),
        _ => 0,
    }
}
