//! Lays out and encodes edited instructions, each in its shortest form.

use super::{Edit, Put, Unwritable};
use crate::classfile::opcode as op;
use crate::classfile::{Action, Body, InsnId, Instruction};

/// Each widening of a `goto` can push another out of range; real code settles in two or three.
const MAX_LAYOUT_ROUNDS: usize = 32;

pub(super) struct Assembled {
    pub code: Vec<u8>,
    /// For each old instruction and the end of the code, the new offset. A removed instruction
    /// has that of the next one kept.
    offsets: Vec<usize>,
    /// The same, but past any code inserted before the instruction.
    own_offsets: Vec<usize>,
}

impl Assembled {
    pub fn of(body: &Body, edit: &Edit) -> Result<Self, Unwritable> {
        let count = edit.instructions.len();
        let offsets = vec![0; count + 1];
        let mut assembled = Self { code: Vec::new(), own_offsets: offsets.clone(), offsets };
        let mut is_far = vec![false; count];
        for _ in 0..MAX_LAYOUT_ROUNDS {
            // Lengths do not depend on targets, so one pass finds the offsets and a second uses them.
            assembled.encode(body, edit, &is_far);
            let mut settled = true;
            for (id, jump) in edit
                .kept()
                .filter(|(_, found)| matches!(found.action, Action::Branch | Action::Goto))
            {
                if is_far[id.index()]
                    || i16::try_from(assembled.distance(id, jump.target())).is_ok()
                {
                    continue;
                }
                if jump.action == Action::Branch {
                    return Err(Unwritable::Because(
                        "a conditional jump would span more than 32 KB",
                    ));
                }
                (is_far[id.index()], settled) = (true, false);
            }
            if settled {
                assembled.encode(body, edit, &is_far);
                let fits = assembled.code.len() <= usize::from(u16::MAX);
                return if fits {
                    Ok(assembled)
                } else {
                    Err(Unwritable::Because("the code would grow past 65,535 bytes"))
                };
            }
        }
        Err(Unwritable::Because("the lengths of its jumps do not settle"))
    }

    pub fn offset(&self, id: InsnId) -> u16 {
        self.offsets[id.index()] as u16
    }

    pub fn own_offset(&self, id: InsnId) -> u16 {
        self.own_offsets[id.index()] as u16
    }

    fn distance(&self, from: InsnId, to: InsnId) -> i32 {
        self.offsets[to.index()] as i32 - self.own_offsets[from.index()] as i32
    }

    fn encode(&mut self, body: &Body, edit: &Edit, is_far: &[bool]) {
        self.code.clear();
        for (id, _) in body.iter() {
            self.offsets[id.index()] = self.code.len();
            self.code.extend(edit.before.get(&id).into_iter().flatten());
            self.own_offsets[id.index()] = self.code.len();
            let Some(instruction) = &edit.instructions[id.index()] else {
                continue;
            };
            match instruction.action {
                Action::Load => self.local(instruction, op::ILOAD, op::ILOAD_0),
                Action::Store => self.local(instruction, op::ISTORE, op::ISTORE_0),
                Action::Increment => self.increment(instruction.slot() as u16, body.increment(id)),
                Action::Goto if is_far[id.index()] => {
                    self.code.push(op::GOTO_W);
                    self.code.u32(self.distance(id, instruction.target()) as u32);
                }
                Action::Branch | Action::Goto => {
                    self.code.push(instruction.opcode);
                    self.code.u16(self.distance(id, instruction.target()) as u16);
                }
                Action::Switch => self.switch(body, id),
                _ => self.code.extend_from_slice(body.bytes_of(id)),
            }
            self.code.extend(edit.after.get(&id).into_iter().flatten());
        }
        self.offsets[body.end().index()] = self.code.len();
        self.own_offsets[body.end().index()] = self.code.len();
    }

    fn local(&mut self, instruction: &Instruction, first_general: u8, first_short: u8) {
        match u8::try_from(instruction.slot()) {
            Ok(slot @ 0..4) => {
                self.code.push(first_short + 4 * (instruction.opcode - first_general) + slot)
            }
            Ok(slot) => self.code.extend([instruction.opcode, slot]),
            Err(_) => {
                self.code.extend([op::WIDE, instruction.opcode]);
                self.code.u16(instruction.slot() as u16);
            }
        }
    }

    fn increment(&mut self, slot: u16, by: i16) {
        if let (Ok(slot), Ok(by)) = (u8::try_from(slot), i8::try_from(by)) {
            self.code.extend([op::IINC, slot, by as u8]);
        } else {
            self.code.extend([op::WIDE, op::IINC]);
            self.code.u16(slot);
            self.code.u16(by as u16);
        }
    }

    /// Copies the old operands after new padding, then overwrites their jumps.
    fn switch(&mut self, body: &Body, id: InsnId) {
        self.code.push(body[id].opcode);
        self.code.resize(self.code.len().next_multiple_of(4), 0);
        let start = self.code.len();
        self.code.extend_from_slice(body.switch_operands(id));
        let stride = if body[id].opcode == op::TABLESWITCH { 4 } else { 8 };
        let places = std::iter::once(0).chain((12..).step_by(stride));
        for (place, &target) in places.zip(body.switch_targets(&body[id])) {
            let distance = self.distance(id, target);
            self.code[start + place..][..4].copy_from_slice(&distance.to_be_bytes());
        }
    }
}
