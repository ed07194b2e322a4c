//! The labels, line numbers and frames that `ClassReader` puts between a method's instructions.
//!
//! They do nothing, but the analyzer keeps a frame for each, and each label ends a writer's block.

use std::ops::Range;

use super::version::{AsmVersion, Behaviour};
use crate::classfile::stack_map::{StackMap, UNINITIALIZED_TAG};
use crate::classfile::type_annotations::{self, Target};
use crate::classfile::{Body, CodeAttribute, InsnId, InvalidCode, Method, Pool, debug, opcode};

/// A method, decoded for one behaviour of ASM.
#[derive(Clone, Copy)]
pub(super) struct DecodedMethod<'a, 'class> {
    pub method: Method<'class>,
    pub body: &'a Body,
    pub nodes: &'a Nodes,
    pub behaviour: Behaviour,
}

impl<'a, 'class> DecodedMethod<'a, 'class> {
    /// Decodes `code`, the contents of a `Code` attribute for `method`, into the two buffers.
    pub fn decode(
        method: Method<'class>,
        code: &[u8],
        asm: AsmVersion,
        body: &'a mut Body,
        nodes: &'a mut Nodes,
    ) -> Result<Self, InvalidCode> {
        let behaviour = asm.behaviour();
        body.decode_attribute(method, code)?;
        nodes.find(body, method.pool(), behaviour)?;
        Ok(Self { method, body, nodes, behaviour })
    }

    /// How many of the first `locals` slots can ever differ from what they held on entry.
    pub fn variable_locals(&self, locals: usize) -> u64 {
        // A store can also unset the long or double in the slot before it.
        let first = self.body.first_slot_written.map_or(locals, |slot| slot.saturating_sub(1));
        locals.saturating_sub(first) as u64
    }
}

/// For each instruction and the end of the code, the nodes before it in the newest release's list.
pub(crate) fn nodes_before(method: Method<'_>, body: &Body) -> Option<Vec<u32>> {
    let mut nodes = Nodes::default();
    nodes.find(body, method.pool(), AsmVersion::NEWEST.behaviour()).ok()?;
    Some(nodes.before)
}

#[derive(Debug, Default)]
pub(super) struct Nodes {
    /// For each instruction and the end of the code, the nodes that stand before it.
    before: Vec<u32>,
    /// As [`Options::streaming`](super::Options::streaming). Set it before [`Nodes::find`].
    pub streaming: bool,
    /// If streaming, `before` without the labels that only debug tables need. Otherwise it is empty.
    before_streamed: Vec<u32>,
    pub count: u32,
    pub smallest_line: Option<u16>,
    /// The writer's own `max_locals`: it ignores the declared one, but reads the variable table.
    pub writer_locals: usize,
}

impl Nodes {
    pub fn new(streaming: bool) -> Self {
        Self { streaming, ..Self::default() }
    }

    /// The inverse of [`nodes_before`].
    pub fn given(before: Vec<u32>) -> Self {
        let count = before.iter().map(|before| before + 1).sum::<u32>() - 1;
        Self { before, count, ..Self::default() }
    }

    pub fn find(
        &mut self,
        body: &Body,
        pool: &Pool<'_>,
        behaviour: Behaviour,
    ) -> Result<(), InvalidCode> {
        self.before.clear();
        self.before.resize(body.instructions.len() + 1, 0);
        self.writer_locals = body.slots_named;
        self.before_streamed.clear();
        if self.streaming {
            self.add_essential(body)?;
            self.before_streamed.extend(self.before.iter_mut().map(std::mem::take));
        }
        self.add_lines(body, behaviour)?;
        self.add_variables(body, pool)?;
        self.add_essential(body)?;
        self.count = body.instructions.len() as u32 + self.before.iter().sum::<u32>();
        Ok(())
    }

    pub fn before(&self, instruction: InsnId) -> u32 {
        self.before[instruction.index()]
    }

    /// Each instruction's position in ASM's list.
    pub fn positions(&self) -> impl Iterator<Item = usize> {
        self.before[..self.before.len() - 1].iter().scan(0, |next, &before| {
            *next += before as usize + 1;
            Some(*next - 1)
        })
    }

    /// The instructions and the nodes before them.
    pub fn count_in(&self, instructions: Range<InsnId>) -> u32 {
        self.before[instructions.start.index()..instructions.end.index()]
            .iter()
            .map(|before| before + 1)
            .sum()
    }

    pub fn has_label(&self, instruction: InsnId) -> bool {
        self.before(instruction) > 0
    }

    /// Whether the writer starts a block for a label before the instruction.
    pub fn starts_block(&self, instruction: InsnId) -> bool {
        let before =
            if self.before_streamed.is_empty() { &self.before } else { &self.before_streamed };
        before[instruction.index()] > 0
    }

    fn label(&mut self, instruction: InsnId) {
        let before = &mut self.before[instruction.index()];
        *before = (*before).max(1);
    }

    /// A label inside an instruction or past the end is never visited.
    fn label_offset(&mut self, body: &Body, offset: usize) {
        if let Some(instruction) = body.instruction_at(offset) {
            self.label(instruction);
        }
    }

    fn add_lines(&mut self, body: &Body, behaviour: Behaviour) -> Result<(), InvalidCode> {
        let mut smallest = u32::MAX;
        for table in body.attributes_of(CodeAttribute::LineNumbers) {
            for entry in debug::lines(table)? {
                smallest = smallest.min(entry.line.into());
                let Some(instruction) = body.instruction_at(entry.offset.into()) else {
                    continue;
                };
                let before = &mut self.before[instruction.index()];
                let is_lost = entry.line == 0 && *before <= 1 && !behaviour.keeps_line_zero;
                *before = (*before).max(1) + u32::from(!is_lost && instruction != body.end());
            }
        }
        self.smallest_line = smallest.try_into().ok();
        Ok(())
    }

    fn add_variables(&mut self, body: &Body, pool: &Pool<'_>) -> Result<(), InvalidCode> {
        for table in body.attributes_of(CodeAttribute::Variables) {
            // Every table makes labels, but only the last one reaches the writer.
            self.writer_locals = body.slots_named;
            for entry in debug::variables(table)? {
                self.label_offset(body, entry.range.start);
                self.label_offset(body, entry.range.end);
                let slot = usize::from(entry.slot);
                if slot + 2 > self.writer_locals {
                    self.writer_locals =
                        self.writer_locals.max(slot + usize::from(entry.words(pool)));
                }
            }
        }
        Ok(())
    }

    /// The nodes that the reader does not mark as being for debugging only.
    fn add_essential(&mut self, body: &Body) -> Result<(), InvalidCode> {
        body.all_jump_targets().for_each(|target| self.label(target));
        for handler in &body.handlers {
            [handler.start, handler.end, handler.target]
                .into_iter()
                .for_each(|bound| self.label(bound));
        }
        for contents in body.attributes_of(CodeAttribute::TypeAnnotations) {
            for annotation in type_annotations::parse(contents)? {
                if let Target::Variable(ranges) = annotation.target {
                    for variable in ranges {
                        self.label_offset(body, variable.range.start);
                        self.label_offset(body, variable.range.end);
                    }
                }
            }
        }
        self.add_frames(body)
    }

    fn add_frames(&mut self, body: &Body) -> Result<(), InvalidCode> {
        let stack_map = StackMap::of(body);
        if stack_map.raw().is_empty() {
            return Ok(());
        }
        // The reader does not parse the table to find its uninitialized types. It takes any three
        // bytes that look like one, provided that they point at a `new`.
        let raw = stack_map.raw();
        for at in memchr::memchr_iter(UNINITIALIZED_TAG, &raw[..raw.len().saturating_sub(2)]) {
            let offset = usize::from(u16::from_be_bytes([raw[at + 1], raw[at + 2]]));
            if body.code.get(offset) == Some(&opcode::NEW) {
                self.label_offset(body, offset);
            }
        }
        let mut previous = InsnId(0);
        for entry in stack_map {
            // The reader waits for a frame's offset to come up; if it never does, the rest are lost.
            let Some(instruction) = body.instruction_at(entry?.offset).filter(|&at| at >= previous)
            else {
                break;
            };
            // A frame brings a label with it, except at offset 0: the reader first looks at the table
            // when it has already passed the place for that label.
            if instruction != InsnId(0) {
                self.label(instruction);
            }
            self.before[instruction.index()] += u32::from(instruction != body.end());
            previous = instruction;
        }
        Ok(())
    }
}
