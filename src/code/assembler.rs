//! From the form to the contents of a `Code` attribute (§4.7.3).

use rustc_hash::FxHashSet;

use super::constants::Constants;
use super::error::{AssemblyError, count};
use super::form::{AnnotationTarget, Code, Contents, Element, Scope, Variable};
use super::instruction::{Instruction, Operand, Switch, rises};
use super::label::Label;
use super::layout::{FAR_BRANCH_BYTES, Layout};
use super::put::Put;
use super::stack_map::{self, Frame};
use crate::bytecode::Opcode;
use crate::classfile::pool::{BAD_REFERENCE, tag};
use crate::classfile::stack_map::STACK_MAP_VERSION;
use crate::classfile::{Body, opcode as op};

/// The attributes that are added if the code has something to put in them.
static TABLES: [(&str, Contents); 6] = [
    ("LineNumberTable", Contents::Lines),
    ("LocalVariableTable", Contents::Variables),
    ("LocalVariableTypeTable", Contents::VariableTypes),
    ("StackMapTable", Contents::Frames),
    ("RuntimeVisibleTypeAnnotations", Contents::Annotations { are_visible: true }),
    ("RuntimeInvisibleTypeAnnotations", Contents::Annotations { are_visible: false }),
];

/// The contents of the `Code` attribute. The maximums and the frames are taken as they are, so the
/// caller has to see to [far branches](Layout::far_branches). After an error, the pool is as before.
pub(crate) fn assemble(
    code: &Code,
    layout: &Layout,
    constants: &mut Constants<'_>,
) -> Result<Vec<u8>, AssemblyError> {
    Assembler { code, layout, constants, bytes: Vec::new() }.run(&[])
}

/// As [`assemble`], for code in which no instruction has moved since it was read from `body`, so that
/// its [verbatim](Contents::Verbatim) attributes still hold. If it has no frame among its elements, it
/// can be given `frames`, each with the position of its instruction.
pub(crate) fn assemble_in_place(
    (code, layout): (&Code, &Layout),
    frames: &[(usize, Frame)],
    body: &Body,
    constants: &mut Constants<'_>,
) -> Result<Vec<u8>, AssemblyError> {
    // Only an `ldc` of a long or a double has no encoding of the length that it was read from.
    if layout.length() as usize != body.code.len() {
        return Err(BAD_REFERENCE.into());
    }
    Assembler { code, layout, constants, bytes: Vec::new() }.run(frames)
}

struct Assembler<'s, 'a> {
    code: &'s Code,
    layout: &'s Layout,
    constants: &'s mut Constants<'a>,
    bytes: Vec<u8>,
}

impl Assembler<'_, '_> {
    fn run(mut self, frames: &[(usize, Frame)]) -> Result<Vec<u8>, AssemblyError> {
        self.layout.require_fit()?;
        self.bytes.reserve(2 * self.layout.length() as usize + 64);
        let mark = self.constants.mark();
        self.attribute(frames).inspect_err(|_| self.constants.roll_back(mark))?;
        Ok(self.bytes)
    }

    fn attribute(&mut self, frames: &[(usize, Frame)]) -> Result<(), AssemblyError> {
        let (code, length) = (self.code, self.layout.length());
        self.bytes.u16(code.max_stack);
        self.bytes.u16(code.max_locals);
        self.bytes.u32(length);
        let frames = frames.iter().map(|(at, frame)| (self.layout.offsets[*at] as u16, frame));
        let (mut lines, mut frames) = (Vec::new(), Vec::from_iter(frames));
        for (position, element) in code.elements.iter().enumerate() {
            let offset = self.layout.offsets[position] as u16;
            match element {
                Element::Instruction(instruction) => self.instruction(instruction, position)?,
                _ if u32::from(offset) == length => {}
                Element::Line(line) => lines.push([offset, *line]),
                Element::Frame(frame) => {
                    frames.pop_if(|(last, _)| *last == offset);
                    frames.push((offset, &**frame));
                }
                Element::Label(_) => {}
            }
        }
        self.bytes.u16(code.handlers.len() as u16);
        for handler in &code.handlers {
            for bound in [handler.start, handler.end, handler.target] {
                self.bytes.u16(offset(self.layout, bound)?);
            }
            let class = handler.catch_type.map(|class| self.constants.index_of(tag::CLASS, class));
            self.bytes.u16(class.transpose()?.unwrap_or(0));
        }

        let version = self.constants.source().major_version;
        let is_needed = |contents: &Contents| {
            let has_rows = match *contents {
                Contents::Lines => !lines.is_empty(),
                Contents::Variables => !code.variables.is_empty(),
                Contents::VariableTypes => !code.variable_types.is_empty(),
                Contents::Annotations { are_visible } => {
                    code.annotations.iter().any(|it| it.is_visible == are_visible)
                }
                _ => !frames.is_empty() && version >= STACK_MAP_VERSION,
            };
            has_rows && !code.attributes.iter().any(|old| old.contents == *contents)
        };
        let new = TABLES.iter().filter(|(_, contents)| is_needed(contents));
        let new: Vec<_> = new.map(|(name, it)| (self.constants.text(name), it)).collect();
        self.bytes.u16(count(code.attributes.len() + new.len(), "attributes")?);
        for (name, contents) in code.attributes.iter().map(|it| (it.name, &it.contents)).chain(new)
        {
            // The name and the length are filled in once the contents are written.
            self.bytes.extend([0; 6]);
            let start = self.bytes.len();
            match *contents {
                Contents::Lines => {
                    count(lines.len(), "line numbers")?;
                    self.bytes.table(&lines);
                }
                Contents::Variables => self.variables(&code.variables)?,
                Contents::VariableTypes => self.variables(&code.variable_types)?,
                Contents::Annotations { are_visible } => self.annotations(are_visible)?,
                Contents::Frames => {
                    let new = |label| offset(self.layout, label);
                    let table = stack_map::compress(&frames, &code.parameters, self.constants, new);
                    self.bytes.extend(table?);
                }
                Contents::Verbatim(ref bytes) => self.bytes.extend_from_slice(bytes),
            }
            let (name, length) = (self.constants.index(name)?, (self.bytes.len() - start) as u32);
            self.bytes[start - 6..start - 4].copy_from_slice(&name.to_be_bytes());
            self.bytes[start - 4..start].copy_from_slice(&length.to_be_bytes());
        }
        Ok(())
    }

    /// Writes the encoding for which the layout has left room.
    #[inline]
    fn instruction(&mut self, found: &Instruction, position: usize) -> Result<(), AssemblyError> {
        let Self { layout, constants, bytes, .. } = self;
        let (opcode, length) =
            (found.opcode.0, layout.offsets[position + 1] - layout.offsets[position]);
        let with = |opcode: u8, operand: u16| [opcode, (operand >> 8) as u8, operand as u8];
        match (&found.operand, length) {
            (Operand::None, _) => bytes.push(opcode),
            (&Operand::Local(slot), 1) => {
                let (general, short) = match opcode {
                    ..op::ISTORE => (op::ILOAD, op::ILOAD_0),
                    _ => (op::ISTORE, op::ISTORE_0),
                };
                bytes.push(short + 4 * (opcode - general) + slot as u8);
            }
            (&Operand::Local(slot), 2) => bytes.extend([opcode, slot as u8]),
            (&Operand::Local(slot), _) => {
                bytes.push(op::WIDE);
                bytes.extend(with(opcode, slot));
            }
            (&Operand::Increment(slot, by), 3) => bytes.extend([opcode, slot as u8, by as u8]),
            (&Operand::Increment(slot, by), _) => {
                bytes.push(op::WIDE);
                bytes.extend(with(opcode, slot));
                bytes.u16(by as u16);
            }
            (&Operand::Immediate(value), 2) => bytes.extend([opcode, value as u8]),
            (&Operand::Immediate(value), _) => bytes.extend(with(opcode, value as u16)),
            (&Operand::Constant(constant), 2) => {
                bytes.extend([opcode, constants.index(constant)? as u8]);
            }
            (&Operand::Constant(constant), _) => {
                let index = constants.index(constant)?;
                let words = || found.stack_words(constants).unwrap_or_default();
                bytes.extend(match found.opcode {
                    Opcode::LDC if words().1 == 2 => with(op::LDC2_W, index),
                    Opcode::LDC => with(op::LDC_W, index),
                    _ => with(opcode, index),
                });
                match found.opcode {
                    Opcode::INVOKEINTERFACE => bytes.extend([words().0 as u8, 0]),
                    Opcode::INVOKEDYNAMIC => bytes.u16(0),
                    _ => {}
                }
            }
            (&Operand::Dimensions(class, lengths), _) => {
                bytes.extend(with(opcode, constants.index(class)?));
                bytes.push(lengths);
            }
            (&Operand::Target(target), 3) => {
                bytes.extend(with(opcode, layout.distance(position, target) as u16));
            }
            (&Operand::Target(target), FAR_BRANCH_BYTES) => {
                bytes.extend(with(op::negated(opcode), FAR_BRANCH_BYTES as u16));
                bytes.push(op::GOTO_W);
                bytes.u32((layout.distance(position, target) - 3) as u32);
            }
            (&Operand::Target(target), _) => {
                bytes.push(if opcode == op::JSR { op::JSR_W } else { op::GOTO_W });
                bytes.u32(layout.distance(position, target) as u32);
            }
            (Operand::Switch(switch), _) => return self.switch(opcode, switch, position),
        }
        Ok(())
    }

    fn switch(
        &mut self,
        opcode: u8,
        switch: &Switch,
        position: usize,
    ) -> Result<(), AssemblyError> {
        let (Switch { default, cases }, is_table) = (switch, opcode == op::TABLESWITCH);
        if !rises(cases, is_table) {
            return Err(AssemblyError::UnsuitableOperand(position));
        }
        let Self { layout, bytes, .. } = self;
        bytes.push(opcode);
        // The code starts eight bytes into the attribute, so both are aligned alike.
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        bytes.u32(layout.distance(position, *default) as u32);
        if is_table {
            bytes.u32(cases.first().map_or(0, |&(low, _)| low) as u32);
            bytes.u32(cases.last().map_or(-1, |&(high, _)| high) as u32);
        } else {
            bytes.u32(cases.len() as u32);
        }
        for &(value, target) in cases {
            if !is_table {
                bytes.u32(value as u32);
            }
            bytes.u32(layout.distance(position, target) as u32);
        }
        Ok(())
    }

    /// The start, the length and the slot.
    fn scope(&self, scope: Scope) -> Result<[u16; 3], AssemblyError> {
        let (start, end) = (offset(self.layout, scope.start)?, offset(self.layout, scope.end)?);
        if u32::from(start) == self.layout.length() {
            return Err(AssemblyError::VariablePastEnd);
        }
        let length = end.checked_sub(start).ok_or(AssemblyError::MisplacedLabel(scope.end))?;
        Ok([start, length, scope.slot])
    }

    fn variables(&mut self, variables: &[Variable]) -> Result<(), AssemblyError> {
        let mut seen = FxHashSet::with_capacity_and_hasher(variables.len(), Default::default());
        self.bytes.u16(count(variables.len(), "variables")?);
        for variable in variables {
            let [start, length, slot] = self.scope(variable.scope)?;
            let name = self.constants.index_of(tag::UTF8, variable.name)?;
            if !seen.insert([start, length, name, slot]) {
                return Err(AssemblyError::DuplicateVariable);
            }
            let descriptor = self.constants.index_of(tag::UTF8, variable.descriptor)?;
            [start, length, name, descriptor, slot].into_iter().for_each(|it| self.bytes.u16(it));
        }
        Ok(())
    }

    fn annotations(&mut self, are_visible: bool) -> Result<(), AssemblyError> {
        let annotations = self.code.annotations.iter().filter(|it| it.is_visible == are_visible);
        self.bytes.u16(count(annotations.clone().count(), "annotations")?);
        for annotation in annotations {
            self.bytes.push(annotation.target_type);
            match annotation.target {
                AnnotationTarget::Variable(ref scopes) => {
                    count(scopes.len(), "variables")?;
                    let rows: Result<Vec<_>, _> = scopes.iter().map(|&it| self.scope(it)).collect();
                    self.bytes.table(&rows?);
                }
                AnnotationTarget::Handler(row) => self.bytes.u16(count(row, "handlers")?),
                AnnotationTarget::Instruction(at) => self.bytes.u16(offset(self.layout, at)?),
                AnnotationTarget::Elsewhere(target) => self.bytes.u16(target),
            }
            self.bytes.extend_from_slice(&annotation.rest);
        }
        Ok(())
    }
}

fn offset(layout: &Layout, label: Label) -> Result<u16, AssemblyError> {
    Ok(layout.offsets[layout.resolved.checked_position(label)?] as u16)
}
