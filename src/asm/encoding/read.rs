//! From a decoded method to its [`Code`], as `ClassReader` delivers it.

use std::rc::Rc;

use super::code::{Code, Insn, Label, MapFrame, Node, Operand, Reach, TryCatch};
use super::encoder::Encoder;
use crate::asm::lattice::block_effect::{calls_constructor, reference_result};
use crate::asm::lattice::typed::{Element, Type};
use crate::classfile::pool::BAD_REFERENCE;
use crate::classfile::stack_map::{Declared, Locals, StackMap};
use crate::classfile::{
    Action, Body, CodeAttribute, InsnId, InvalidCode, Kind, Method, debug, opcode as op,
};
use crate::dataflow::Halt;

const MISPLACED: InvalidCode = InvalidCode::new("stack map does not fit the code");

/// Frames in the order of their instructions.
pub(super) type Frames = Vec<(InsnId, MapFrame)>;

fn label(instruction: InsnId) -> Label {
    Label(instruction.0.into())
}

impl<'a> Encoder<'a> {
    /// The method with the frames that it declares.
    pub fn read(&mut self, method: Method<'a>, body: &Body) -> Result<Code, Halt> {
        let frames = self.declared_frames(method, body)?;
        self.read_with(method, body, frames)
    }

    pub(super) fn read_with(
        &mut self,
        method: Method<'a>,
        body: &Body,
        frames: Frames,
    ) -> Result<Code, Halt> {
        let mut code = Code {
            parameters: self.parameters(method, body)?,
            max_locals: body.max_locals.into(),
            labels: u32::from(body.end().0) + 1,
            ..Code::default()
        };
        let mut has_label = vec![false; code.labels as usize];
        body.all_jump_targets().for_each(|target| has_label[target.index()] = true);
        for handler in &body.handlers {
            let bounds = [handler.start, handler.end, handler.target];
            bounds.iter().for_each(|bound| has_label[bound.index()] = true);
            let [start, end, target] = bounds.map(label);
            let class = handler.catch_type.map(|class| self.symbols.import(class)).transpose()?;
            code.handlers.push(TryCatch { start, end, handler: target, class });
        }
        let lines = highest_lines(body)?;
        let labels = has_label.iter().zip(&lines).filter(|(it, line)| **it || line.is_some());
        let others = labels.count() + lines.iter().flatten().count() + frames.len();
        code.nodes.reserve_exact(body.instructions.len() + others + 1);
        let mut frames = frames.into_iter().peekable();
        for (id, _) in body.iter() {
            if has_label[id.index()] || lines[id.index()].is_some() {
                code.nodes.push(Node::Label(label(id)));
            }
            code.nodes.extend(lines[id.index()].map(Node::Line));
            code.nodes.extend(
                frames.next_if(|&(at, _)| at == id).map(|(_, frame)| Node::Frame(Rc::new(frame))),
            );
            code.push(self.insn(method, body, id)?);
        }
        code.nodes.push(Node::Label(label(body.end())));
        self.hold_nodes(code.nodes.len())?;
        Ok(code)
    }

    fn parameters(&mut self, method: Method<'a>, body: &Body) -> Result<Vec<Type>, Halt> {
        let mut words = Vec::new();
        self.budget.spend(method.entry.descriptor.len())?;
        self.types.entry_locals(method, body.parameter_slots(), &mut words)?;
        Ok(Type::values(&words).collect())
    }

    fn insn(&mut self, method: Method<'a>, body: &Body, id: InsnId) -> Result<Insn, InvalidCode> {
        let (pool, instruction) = (method.pool(), &body[id]);
        let (opcode, effect) = (instruction.opcode, instruction.effect);
        let operand = match instruction.action {
            Action::Load | Action::Store | Action::Ret => Operand::Local(instruction.slot() as u32),
            Action::Increment => Operand::Increment {
                slot: instruction.slot() as u32,
                is_large: i8::try_from(body.increment(id)).is_err(),
            },
            // The reader hands on `goto_w` as `goto`.
            Action::Branch | Action::Goto | Action::Jsr => {
                Operand::Jump { target: label(instruction.target()), reach: Reach::Near }
            }
            Action::Switch => Operand::Switch {
                targets: body.switch_targets(instruction).iter().copied().map(label).collect(),
                length: body.switch_operands(id).len() as u32,
            },
            _ if opcode == op::LDC && effect.push.words() == 2 => Operand::Fixed(3),
            _ if opcode == op::LDC => Operand::Loadable,
            _ if opcode == op::INVOKESPECIAL && calls_constructor(instruction, pool)? => {
                let owner = pool.owner(instruction.constant()).ok_or(BAD_REFERENCE)?;
                Operand::Constructor(self.types.of_constant(owner)?)
            }
            _ => Operand::Fixed(body.bytes_of(id).len() as u8),
        };
        let has_constant = matches!(
            opcode,
            op::LDC | op::GETSTATIC
                ..=op::NEW | op::ANEWARRAY | op::CHECKCAST | op::INSTANCEOF | op::MULTIANEWARRAY
        );
        let result = if effect.push == Kind::Reference
            && !matches!(opcode, op::ALOAD | op::AALOAD | op::JSR)
        {
            let result = reference_result(id, instruction, pool, &self.types);
            Some(match result.element() {
                Element::Constant(index) => result.substitute(self.types.of_constant(index)?),
                _ => result,
            })
        } else {
            Type::primitive(effect.push)
        };
        let constant =
            has_constant.then(|| self.symbols.import(instruction.constant())).transpose()?;
        Ok(Insn { opcode, pop_words: effect.pop_words, result, constant, operand })
    }

    fn declared_frames(&mut self, method: Method<'a>, body: &Body) -> Result<Frames, Halt> {
        let (mut frames, mut locals) = (Frames::new(), self.parameters(method, body)?);
        for entry in StackMap::of(body) {
            let entry = entry?;
            let (kept, added) = match entry.locals {
                Locals::Chop(gone) => {
                    (locals.len().checked_sub(gone.into()).ok_or(MISPLACED)?, Default::default())
                }
                Locals::Append(more) => (locals.len(), more),
                Locals::Full(all) => (0, all),
            };
            locals.truncate(kept);
            for declared in added.iter() {
                locals.push(self.declared_type(declared, body)?);
            }
            let stack = entry.stack.iter().map(|declared| self.declared_type(declared, body));
            let frame =
                MapFrame { locals: locals.clone(), stack: stack.collect::<Result<_, _>>()? };
            self.hold_frame(&frame)?;
            frames.push((body.instruction_at(entry.offset).ok_or(MISPLACED)?, frame));
        }
        Ok(frames)
    }

    fn declared_type(&mut self, declared: Declared, body: &Body) -> Result<Type, InvalidCode> {
        Ok(match declared {
            Declared::Top | Declared::Parameter(_) => Type::TOP,
            Declared::Int => Type::INT,
            Declared::Float => Type::FLOAT,
            Declared::Double => Type::DOUBLE,
            Declared::Long => Type::LONG,
            Declared::Null => Type::NULL,
            Declared::UninitializedThis => Type::UNINITIALIZED_THIS,
            Declared::Object(class) => self.types.of_constant(class)?,
            Declared::Uninitialized(offset) => Type::of(Element::Uninitialized(
                body.instruction_at(offset.into()).ok_or(MISPLACED)?,
            )),
        })
    }
}

/// For each instruction, the highest of the lines that start there. Only line 0 differs from others.
fn highest_lines(body: &Body) -> Result<Vec<Option<u16>>, InvalidCode> {
    let mut lines = vec![None; body.instructions.len() + 1];
    for table in body.attributes_of(CodeAttribute::LineNumbers) {
        for entry in debug::lines(table)? {
            if let Some(id) = body.instruction_at(entry.offset.into()) {
                lines[id.index()] = lines[id.index()].max(Some(entry.line));
            }
        }
    }
    Ok(lines)
}
