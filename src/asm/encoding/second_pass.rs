//! The pass that follows a long jump. To insert a frame after each widened branch, ASM runs through
//! every method of the class, and merges into a new frame at every instruction.

use std::mem::{replace, take};

use super::layout::{Layout, WIDE_JUMP_BYTES};
use super::running_frame::{RunningFrame, constructed_class, hold_frame};
use crate::asm::charges::{array_bytes, stored_slots_bytes};
use crate::bytecode::Opcode;
use crate::classfile::Kind;
use crate::classfile::opcode::{self as op, Action, Effect};
use crate::code::{Code, Constants, Element, Frame, Instruction, Type};
use crate::dataflow::{Halt, RunBudget};

/// What one pass does to one method's frames.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct FrameWork {
    pub merges: u64,
    pub slots: u64,
    /// Without the arrays of the frames that are written down.
    pub bytes: u64,
}

/// Empties the code, so that it can be filled again with a few more elements.
pub(super) fn take_elements(code: &mut Code) -> Vec<Element> {
    let room = Vec::with_capacity(code.elements.len() + code.elements.len() / 4);
    replace(&mut code.elements, room)
}

/// Turns each jump that is too far into a wide one. A branch becomes its opposite, over a `goto_w`.
pub(super) fn widen_jumps(code: &mut Code, layout: &Layout) {
    let mut far = layout.jumps.iter().filter(|jump| jump.is_far).peekable();
    for (position, element) in take_elements(code).into_iter().enumerate() {
        match (element, far.next_if(|jump| jump.position == position)) {
            (Element::Instruction(jump), Some(_)) if jump.action() == Action::Branch => {
                let next = code.new_label();
                code.emit(Opcode(op::negated(jump.opcode.0)), next);
                code.push(Instruction {
                    opcode: Opcode::GOTO,
                    min_length: WIDE_JUMP_BYTES,
                    ..jump
                });
                code.place(next);
            }
            (Element::Instruction(jump), Some(_)) => {
                code.push(Instruction { min_length: WIDE_JUMP_BYTES, ..jump });
            }
            (element, _) => code.push(element),
        }
    }
}

/// Adds a frame at each label from `first_new_label` on, unless one is declared there, and drops the
/// unusable locals at the end of all frames. `None` if ASM cannot follow the code.
pub(super) fn insert_frames(
    code: &mut Code,
    first_new_label: usize,
    running: &mut RunningFrame,
    constants: &mut Constants<'_>,
    budget: &mut RunBudget,
) -> Result<Option<FrameWork>, Halt> {
    let locals = usize::from(code.max_locals);
    let (mut work, mut needs_frame) = (FrameWork::default(), false);
    running.reset(code.parameters(), &[]);
    for mut element in take_elements(code) {
        match &mut element {
            Element::Label(label) => {
                running.label = Some(*label);
                needs_frame |= label.index() >= first_new_label;
            }
            Element::Frame(declared) => {
                running.reset(&declared.locals, &declared.stack);
                work.bytes += array_bytes(running.stack.len());
                if running.locals.len() > locals {
                    return Ok(None);
                }
                budget.spend(running.locals.len() + running.stack.len())?;
                if trim(declared) {
                    hold_frame(declared, budget)?;
                }
                needs_frame = false;
            }
            Element::Instruction(instruction) => {
                if take(&mut needs_frame) {
                    let mut inserted = running.to_frame();
                    hold_frame(&inserted, budget)?;
                    trim(&mut inserted);
                    code.push(inserted);
                }
                // A frame must follow a switch, so ASM does not execute it.
                if instruction.action() != Action::Switch {
                    let Some(effect) = running.execute(instruction, constants, budget)? else {
                        return Ok(None);
                    };
                    work.merges += 1;
                    work.slots += (locals + running.stack.len()) as u64;
                    work.bytes += effect_bytes(instruction, effect, constants)
                        + array_bytes(locals)
                        + array_bytes(running.stack.len());
                }
            }
            Element::Line(_) => {}
        }
        code.push(element);
    }
    Ok(Some(work))
}

/// Drops the unusable locals at the end. Returns whether there were any.
pub(super) fn trim(frame: &mut Frame) -> bool {
    let used = frame.locals.iter().rposition(|&it| it != Type::Top).map_or(0, |last| last + 1);
    let has_unused = used < frame.locals.len();
    if has_unused {
        frame.locals = frame.locals[..used].into();
    }
    has_unused
}

/// The arrays in which ASM notes what one instruction pushes, stores and constructs.
fn effect_bytes(instruction: &Instruction, effect: Effect, constants: &Constants<'_>) -> u64 {
    let opcode = instruction.opcode.0;
    let pushes = matches!(opcode, op::DUP..=op::SWAP)
        || (effect.push != Kind::Void && !op::keeps_operand(opcode));
    match instruction.slots() {
        _ if pushes => array_bytes(10),
        Some(slots) => stored_slots_bytes(slots),
        None => constructed_class(instruction, constants).map_or(0, |_| array_bytes(3)),
    }
}
