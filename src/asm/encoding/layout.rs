//! Gives each instruction the offset that ASM gives it, and finds the jumps that 16 bits cannot span.
//!
//! ASM writes a method in one pass. It gives a forward jump three bytes before it knows the distance,
//! so one that turns out to be too far can only be widened by writing the class again.

use super::symbol_table::SymbolTable;
use crate::classfile::{Action, InvalidCode};
use crate::code::{Code, Element, Instruction, Label, Operand};
use crate::dataflow::{Halt, RunBudget};

const NOT_PLACED: u32 = u32::MAX;
const JUMP_BYTES: u32 = 3;
pub(super) const WIDE_JUMP_BYTES: u8 = 5;

/// A jump of three bytes, or one that ASM has not finished widening.
#[derive(Debug, Clone, Copy)]
pub(super) struct Jump {
    /// Among the elements.
    pub position: usize,
    /// The offset that its distance counts from.
    offset: u32,
    target: Label,
    is_branch: bool,
    /// Whether the next pass has to widen it.
    pub is_far: bool,
}

#[derive(Debug, Default)]
pub(super) struct Layout {
    /// For each element, and for the end of the code.
    pub offsets: Vec<u32>,
    /// The length of the code that has been placed.
    pub length: u32,
    /// In the order of the code.
    pub jumps: Vec<Jump>,
    /// Whether the class must be read and written again for this method's sake.
    pub has_long_jump: bool,
    labels: Vec<u32>,
}

fn is_near(distance: i64) -> bool {
    i16::try_from(distance).is_ok()
}

impl Layout {
    pub fn new(code: &Code, first_offset: u32) -> Self {
        let mut offsets = Vec::with_capacity(code.elements.len() + 1);
        offsets.push(first_offset);
        Self {
            offsets,
            length: first_offset,
            labels: vec![NOT_PLACED; code.label_count()],
            ..Self::default()
        }
    }

    /// Places the next element, and adds its constant to the pool.
    #[inline]
    pub fn place(
        &mut self,
        element: &mut Element,
        symbols: &mut SymbolTable<'_>,
    ) -> Result<(), InvalidCode> {
        let mut offset = self.length;
        match element {
            Element::Label(label) => self.labels[label.index()] = offset,
            Element::Instruction(instruction) => {
                if let (Operand::Target(target), 0) = (&instruction.operand, instruction.min_length)
                {
                    offset += self.place_jump(*target, instruction);
                }
                let index = match instruction.operand {
                    Operand::Constant(it) | Operand::Dimensions(it, _) => symbols.add(it)?,
                    _ => 0,
                };
                let words = || instruction.stack_words(&symbols.constants);
                offset += instruction.length(offset, |_| index < 256 && words() == Some((0, 1)));
            }
            _ => {}
        }
        self.offsets.push(offset);
        self.length = offset;
        Ok(())
    }

    /// A backward jump that is too far is widened at once. A `goto` is then done with. A branch
    /// becomes its opposite over a `goto_w`, and needs the next pass for the frame that must
    /// follow. Returns the bytes that this adds to a branch.
    fn place_jump(&mut self, target: Label, instruction: &mut Instruction) -> u32 {
        let (position, offset) = (self.offsets.len() - 1, self.length);
        let is_branch = instruction.action() == Action::Branch;
        let is_far = self.distance(offset, target) < i16::MIN.into();
        if is_far && !is_branch {
            instruction.min_length = WIDE_JUMP_BYTES;
            return 0;
        }
        let offset = offset + JUMP_BYTES * u32::from(is_far);
        self.jumps.push(Jump { position, offset, target, is_branch, is_far });
        u32::from(WIDE_JUMP_BYTES) * u32::from(is_far)
    }

    /// Call once all elements are placed.
    pub fn mark_forward_jumps(&mut self) {
        for index in 0..self.jumps.len() {
            let Jump { offset, target, .. } = self.jumps[index];
            self.jumps[index].is_far |= !is_near(self.distance(offset, target));
        }
        self.has_long_jump = self.jumps.iter().any(|jump| jump.is_far);
    }

    fn distance(&self, from: u32, target: Label) -> i64 {
        i64::from(self.labels[target.index()]) - i64::from(from)
    }

    /// From 9.11 on, ASM also widens each jump that the widening of others might put out of reach,
    /// with every switch at its longest. False if a backward jump is among them: ASM's reader takes
    /// its distance as unsigned, and throws.
    pub fn mark_endangered_jumps(
        &mut self,
        code: &Code,
        budget: &mut RunBudget,
    ) -> Result<bool, Halt> {
        let growth = |jump: &Jump| (i64::from(jump.offset), if jump.is_branch { 5 } else { 2 });
        // The offsets of instructions that may grow, and by how much.
        let switches = code.instructions().filter(|(_, it)| it.action() == Action::Switch);
        let switches = switches.map(|(position, _)| i64::from(self.offsets[position]));
        let mut growing: Vec<_> = switches.map(|offset| (offset, offset % 4)).collect();
        growing.extend(self.jumps.iter().filter(|jump| jump.is_far).map(growth));
        // Each jump that enough growth would put out of reach, with its first and its present
        // distance.
        let mut endangered = Vec::new();
        for (index, jump) in self.jumps.iter().enumerate().filter(|(_, jump)| !jump.is_far) {
            let distance = self.distance(jump.offset, jump.target);
            let is_endangered = !is_near(distance + distance / 3 * 5);
            endangered.extend(is_endangered.then_some((index, distance, distance)));
        }
        let mut only_forward = true;
        while let Some((offset, bytes)) = growing.pop() {
            budget.spend(endangered.len() / 4)?;
            endangered.retain_mut(|(index, first_distance, distance)| {
                let jump = &mut self.jumps[*index];
                let (from, to) = (i64::from(jump.offset), i64::from(jump.offset) + *first_distance);
                if from.min(to) < offset && offset < from.max(to) {
                    *distance += bytes * distance.signum();
                }
                if !is_near(*distance) {
                    jump.is_far = true;
                    only_forward &= *distance > 0;
                    growing.push(growth(jump));
                }
                !jump.is_far
            });
        }
        Ok(only_forward)
    }
}
