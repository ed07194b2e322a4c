//! Gives each instruction its offset, and finds the jumps that 16 bits cannot span.

use std::mem::take;

use super::code::{Code, Insn, Label, Node, Operand, Reach};
use super::symbols::Symbols;
use crate::classfile::Action;
use crate::classfile::opcode::{self as op, negated};
use crate::dataflow::{Halt, RunBudget};

const NOT_PLACED: u32 = u32::MAX;

#[derive(Debug, Default)]
pub(super) struct Layout {
    /// For each node, and for the end of the code.
    pub offsets: Vec<u32>,
    labels: Vec<u32>,
    /// Whether the class must be read and written again for this method's sake.
    pub has_long_jump: bool,
}

fn is_near(distance: i64) -> bool {
    i16::try_from(distance).is_ok()
}

fn length_of(insn: &Insn, offset: u32, symbols: &mut Symbols<'_>) -> u32 {
    let index = insn.constant.map(|constant| symbols.add(constant));
    match insn.operand {
        Operand::Fixed(length) => length.into(),
        Operand::Loadable if index < Some(256) => 2,
        Operand::Loadable | Operand::Constructor(_) => 3,
        Operand::Local(0..4) if insn.opcode != op::RET => 1,
        Operand::Local(0..256) => 2,
        Operand::Local(_) => 4,
        Operand::Increment { slot: 0..256, is_large: false } => 3,
        Operand::Increment { .. } => 6,
        Operand::Jump { reach: Reach::Near | Reach::TooFar, .. } => 3,
        Operand::Jump { reach: Reach::Wide, .. } => 5,
        Operand::Jump { reach: Reach::FarBack, .. } => 8,
        Operand::Switch { length, .. } => 4 - offset % 4 + length,
    }
}

impl Layout {
    pub fn new(code: &Code) -> Self {
        let mut offsets = Vec::with_capacity(code.nodes.len() + 1);
        offsets.push(0);
        Self { offsets, labels: vec![NOT_PLACED; code.labels as usize], has_long_jump: false }
    }

    pub fn length(&self) -> u32 {
        self.offsets.last().copied().unwrap_or(0)
    }

    /// Places the next node, and adds its constant. A backward jump gets its final length at once.
    pub fn place(&mut self, node: &mut Node, symbols: &mut Symbols<'_>) {
        let mut offset = self.length();
        match node {
            Node::Label(label) => self.labels[label.index()] = offset,
            Node::Insn(insn) => {
                let is_branch = insn.action() == Action::Branch;
                if let Operand::Jump { target, reach: reach @ Reach::Near } = &mut insn.operand
                    && self.distance(offset, *target) < i16::MIN.into()
                {
                    *reach = if is_branch { Reach::FarBack } else { Reach::Wide };
                    self.has_long_jump |= is_branch;
                }
                offset += length_of(insn, offset, symbols);
            }
            _ => {}
        }
        self.offsets.push(offset);
    }

    /// Call once all nodes are placed.
    pub fn mark_forward_jumps(&mut self, code: &mut Code) {
        for (node, &offset) in code.nodes.iter_mut().zip(&self.offsets) {
            if let Node::Insn(Insn {
                operand: Operand::Jump { target, reach: reach @ Reach::Near },
                ..
            }) = node
                && !is_near(self.distance(offset, *target))
            {
                *reach = Reach::TooFar;
                self.has_long_jump = true;
            }
        }
    }

    fn distance(&self, from: u32, target: Label) -> i64 {
        i64::from(self.labels[target.index()]) - i64::from(from)
    }

    /// From 9.11 on, ASM also widens each jump that the widening of others might put out of reach,
    /// with every switch at its longest. False if a backward jump is among them: ASM's reader takes
    /// its distance as unsigned, and throws.
    pub fn mark_endangered_jumps(
        &self,
        code: &mut Code,
        budget: &mut RunBudget,
    ) -> Result<bool, Halt> {
        struct Candidate<'a> {
            from: i64,
            to: i64,
            distance: i64,
            growth: u32,
            reach: &'a mut Reach,
        }
        // Offsets of instructions that may grow, and by how much.
        let (mut growing, mut candidates) = (Vec::new(), Vec::new());
        for (node, &offset) in code.nodes.iter_mut().zip(&self.offsets) {
            let Node::Insn(insn) = node else { continue };
            let growth = if insn.action() == Action::Branch { 5 } else { 2 };
            match &mut insn.operand {
                Operand::Switch { .. } => growing.push((offset.into(), offset % 4)),
                Operand::Jump { reach: Reach::TooFar, .. } => growing.push((offset.into(), growth)),
                Operand::Jump { reach: Reach::FarBack, .. } => {
                    growing.push((i64::from(offset) + 3, growth))
                }
                Operand::Jump { target, reach: reach @ Reach::Near } => {
                    let (from, distance) = (i64::from(offset), self.distance(offset, *target));
                    if !is_near(distance + distance / 3 * 5) {
                        candidates.push(Candidate {
                            from,
                            to: from + distance,
                            distance,
                            growth,
                            reach,
                        });
                    }
                }
                _ => {}
            }
        }
        let mut only_forward = true;
        while let Some((offset, growth)) = growing.pop() {
            budget.spend(candidates.len() / 4)?;
            candidates.retain_mut(|jump| {
                if jump.from.min(jump.to) < offset && offset < jump.from.max(jump.to) {
                    jump.distance += i64::from(growth) * jump.distance.signum();
                }
                if !is_near(jump.distance) {
                    *jump.reach = Reach::TooFar;
                    only_forward &= jump.distance > 0;
                    growing.push((jump.from, jump.growth));
                }
                is_near(jump.distance)
            });
        }
        Ok(only_forward)
    }
}

/// Turns each jump that is too far into a wide one; a branch becomes its opposite, over a `goto_w`.
pub(super) fn widen_jumps(code: &mut Code) {
    for node in take(&mut code.nodes) {
        match node {
            Node::Insn(
                ref insn @ Insn {
                    operand: Operand::Jump { target, reach: Reach::TooFar | Reach::FarBack },
                    ..
                },
            ) => {
                let wide = Operand::Jump { target, reach: Reach::Wide };
                if insn.action() == Action::Branch {
                    let next = code.new_label();
                    code.push(Insn::jump(negated(insn.opcode), next));
                    code.push(Insn::new(op::GOTO, wide));
                    code.nodes.extend([Node::Label(next), Node::MissingFrame]);
                } else {
                    code.push(Insn::new(insn.opcode, wide));
                }
            }
            Node::Frame(_) => {
                let mut before =
                    code.nodes.iter_mut().rev().take_while(|node| !matches!(node, Node::Insn(_)));
                match before.find(|node| matches!(node, Node::MissingFrame)) {
                    Some(missing) => *missing = node,
                    None => code.nodes.push(node),
                }
            }
            _ => code.nodes.push(node),
        }
    }
}
