//! From a decoded method to the form.
//!
//! Before each instruction stand, in this order and only where they are needed: the label that
//! jumps and tables refer to, its lines, its frame, and a label for the instruction itself. Frames and
//! annotations refer to that second label, so they stay right when code is inserted before it.

use std::ops::Range;

use super::constants::Constants;
use super::error::AssemblyError;
use super::form::{AnnotationTarget, Attribute, Code, Contents, Element, Handler};
use super::form::{Scope, TypeAnnotation, Variable};
use super::instruction::{Instruction, Operand, Switch};
use super::label::Label;
use super::stack_map;
use crate::bytecode::Opcode;
use crate::classfile::type_annotations::{self, Target};
use crate::classfile::{Action, Body, CodeAttribute, InsnId, InvalidCode, Method};
use crate::classfile::{debug, opcode as op};

/// The `target_type` of an annotation on a `catch` clause's type (§4.7.20.1).
const CATCH_TARGET: u8 = 0x42;

/// Which tables to put into the form. A stack map that is not read is dropped, and any other table
/// is kept [verbatim](Contents::Verbatim).
#[derive(Debug, Clone, Copy)]
pub(crate) struct Tables {
    pub frames: bool,
    /// Unless `variables` is set too, a line that starts inside an instruction is dropped, as ASM
    /// does. Otherwise it starts at the next one.
    pub lines: bool,
    pub variables: bool,
    pub annotations: bool,
}

impl Tables {
    pub const ALL: Self = Self { frames: true, lines: true, variables: true, annotations: true };
    pub const NONE: Self =
        Self { frames: false, lines: false, variables: false, annotations: false };
}

/// Hands out the labels of a method, and notes which of them have to be placed.
struct Labels<'a> {
    body: &'a Body,
    is_used: Vec<bool>,
}

impl Labels<'_> {
    fn at(&mut self, instruction: InsnId) -> Label {
        self.is_used[instruction.index()] = true;
        Label::at(instruction)
    }

    fn own_index(&self, instruction: InsnId) -> usize {
        Label::own(instruction, self.body).index()
    }

    fn own(&mut self, instruction: InsnId) -> Label {
        let index = self.own_index(instruction);
        self.is_used[index] = true;
        Label(index as u32)
    }

    fn scope(&mut self, range: &Range<usize>, slot: u16) -> Result<Scope, InvalidCode> {
        let debug::Scope { start, end, slot } = debug::Scope::new(self.body, range, slot)?;
        Ok(Scope { start: self.at(start), end: self.at(end), slot })
    }
}

impl Code {
    /// `body` is the method's own code, or other code for the same method.
    pub(crate) fn read(
        method: Method<'_>,
        body: &Body,
        tables: Tables,
        constants: &mut Constants<'_>,
    ) -> Result<Self, AssemblyError> {
        let [name, descriptor] = method.entry.texts.map(|text| constants.symbol(text));
        let mut code = Self::new(method.entry.access, name, descriptor, constants)?;
        (code.max_stack, code.max_locals) = (body.max_stack, body.max_locals);
        code.label_count = 2 * (u32::from(body.end().0) + 1);
        let mut labels = Labels { body, is_used: vec![false; code.label_count()] };
        body.all_jump_targets().for_each(|target| _ = labels.at(target));
        code.handlers.extend(body.handlers.iter().map(|handler| Handler {
            start: labels.at(handler.start),
            end: labels.at(handler.end),
            target: labels.at(handler.target),
            catch_type: handler.catch_type.map(|class| constants.symbol(class)),
        }));
        let lines = code.read_tables(tables, &mut labels, constants)?;
        let frames = match tables.frames {
            true => stack_map::expand(body, &code.parameters, constants, |new| labels.own(new))?,
            false => Vec::new(),
        };

        let used = labels.is_used.iter().filter(|&&is_used| is_used).count();
        let count = body.instructions.len();
        code.elements.reserve(count + count / 16 + used + lines.len() + frames.len() + 1);
        let (mut lines, mut frames) = (&lines[..], frames.into_iter().peekable());
        for (id, decoded) in body.iter() {
            if labels.is_used[id.index()] {
                code.place(Label::at(id));
                while let [(at, line), later @ ..] = lines
                    && *at == id
                {
                    code.push(Element::Line(*line));
                    lines = later;
                }
            }
            if frames.peek().is_some_and(|&(at, _)| at == id) {
                code.elements.extend(frames.next().map(|(_, frame)| frame.into()));
            }
            if decoded.opcode == op::NEW || labels.is_used[labels.own_index(id)] {
                code.place(labels.own(id));
            }
            code.push(instruction(body, id, constants));
        }
        code.place(Label::at(body.end()));
        if labels.is_used[labels.own_index(body.end())] {
            code.place(labels.own(body.end()));
        }
        Ok(code)
    }

    /// Returns the lines, in the order of their instructions.
    fn read_tables(
        &mut self,
        tables: Tables,
        labels: &mut Labels<'_>,
        constants: &Constants<'_>,
    ) -> Result<Vec<(InsnId, u16)>, InvalidCode> {
        let (body, mut lines, mut seen) = (labels.body, Vec::new(), Vec::new());
        self.attributes.reserve(body.attributes().size_hint().0 + 1);
        for attribute in body.attributes() {
            let name = constants.symbol(attribute.name);
            let contents = match attribute.kind {
                CodeAttribute::StackMapTable if tables.frames => Contents::Frames,
                CodeAttribute::StackMapTable => continue,
                CodeAttribute::LineNumbers if tables.lines => {
                    for entry in debug::lines(attribute.contents)? {
                        let next = || body.instruction_from(entry.offset);
                        let start = body.instruction_at(entry.offset.into());
                        let start = start.or_else(|| tables.variables.then(next));
                        lines
                            .extend(start.filter(|&id| id < body.end()).map(|id| (id, entry.line)));
                    }
                    Contents::Lines
                }
                kind @ (CodeAttribute::Variables | CodeAttribute::VariableTypes)
                    if tables.variables =>
                {
                    let (list, contents) = match kind {
                        CodeAttribute::Variables => (&mut self.variables, Contents::Variables),
                        _ => (&mut self.variable_types, Contents::VariableTypes),
                    };
                    for entry in debug::variables(attribute.contents)? {
                        list.push(Variable {
                            scope: labels.scope(&entry.range, entry.slot)?,
                            name: constants.symbol(entry.name),
                            descriptor: constants.symbol(entry.descriptor),
                        });
                    }
                    contents
                }
                CodeAttribute::TypeAnnotations if tables.annotations => {
                    let are_visible = constants.utf8(name).is_some_and(|it| it[7] == b'V');
                    self.read_annotations(attribute.contents, are_visible, labels)?;
                    Contents::Annotations { are_visible }
                }
                _ => Contents::Verbatim(attribute.contents.to_vec()),
            };
            // The format allows a table to be spread over several attributes. They become one.
            if !seen.contains(&contents) {
                seen.extend(
                    (!matches!(contents, Contents::Verbatim(..))).then(|| contents.clone()),
                );
                self.attributes.push(Attribute { name, contents });
            }
        }
        lines.sort_by_key(|&(id, _)| id);
        lines.iter().for_each(|&(id, _)| _ = labels.at(id));
        Ok(lines)
    }

    fn read_annotations(
        &mut self,
        contents: &[u8],
        is_visible: bool,
        labels: &mut Labels<'_>,
    ) -> Result<(), InvalidCode> {
        for annotation in type_annotations::parse(contents)? {
            let target_type = annotation.target_type;
            let target = match annotation.target {
                Target::Variable(ranges) => {
                    let scopes = ranges.iter().map(|it| labels.scope(&it.range, it.slot));
                    AnnotationTarget::Variable(scopes.collect::<Result<_, _>>()?)
                }
                Target::Handler(row) if target_type == CATCH_TARGET => {
                    AnnotationTarget::Handler(row.into())
                }
                Target::Handler(other) => AnnotationTarget::Elsewhere(other),
                Target::Instruction(offset) => {
                    let instruction = debug::boundary(labels.body, offset.into())?;
                    AnnotationTarget::Instruction(labels.own(instruction))
                }
            };
            let rest = annotation.rest.to_vec();
            self.annotations.push(TypeAnnotation { target, is_visible, target_type, rest });
        }
        Ok(())
    }
}

/// One instruction of a decoded method. Its targets are as [`Label::at`] gives them.
#[inline]
pub(crate) fn instruction(body: &Body, id: InsnId, constants: &Constants<'_>) -> Instruction {
    let decoded = &body[id];
    let (opcode, slot, constant) = (decoded.opcode, decoded.slot() as u16, decoded.constant());
    let bytes = &body.code[decoded.offset.into()..];
    let (operand, min_length) = match decoded.action {
        Action::Load | Action::Store | Action::Ret => {
            let is_long = bytes[0] == opcode && slot < 4 && opcode != op::RET;
            let is_wide = bytes[0] == op::WIDE && slot < 256;
            (Operand::Local(slot), 2 * u8::from(is_long) + 4 * u8::from(is_wide))
        }
        Action::Increment => {
            let by = body.increment(id);
            let is_wide = bytes[0] == op::WIDE && slot < 256 && i8::try_from(by).is_ok();
            (Operand::Increment(slot, by), 6 * u8::from(is_wide))
        }
        // A wide jump keeps its length even if it needs it, as the distance depends on that length.
        Action::Branch | Action::Goto | Action::Jsr => {
            (Label::at(decoded.target()).into(), 5 * u8::from(bytes[0] != opcode))
        }
        Action::Switch => {
            let targets = body.switch_targets(decoded);
            let cases = targets[1..].iter().enumerate();
            let cases = cases.map(|(case, &to)| (body.switch_key(id, case), Label::at(to)));
            let switch = Switch { default: Label::at(targets[0]), cases: cases.collect() };
            (Operand::Switch(Box::new(switch)), 0)
        }
        _ => match *bytes {
            [op::BIPUSH, value, ..] => (Operand::Immediate(value.cast_signed().into()), 0),
            [op::SIPUSH, high, low, ..] => (Operand::Immediate(i16::from_be_bytes([high, low])), 0),
            [op::NEWARRAY, code, ..] => (Operand::Immediate(code.into()), 0),
            [op::MULTIANEWARRAY, _, _, lengths, ..] => {
                (Operand::Dimensions(constants.symbol(constant), lengths), 0)
            }
            [first, ..] if op::names_constant(opcode) => {
                let is_long = opcode == op::LDC
                    && first != op::LDC
                    && constant.0 < 256
                    && decoded.effect.push.words() == 1;
                (constants.symbol(constant).into(), 3 * u8::from(is_long))
            }
            _ => (Operand::None, 0),
        },
    };
    Instruction { opcode: Opcode(opcode), operand, min_length }
}
