//! The pass that follows a long jump. To insert a frame after each widened branch, ASM runs through
//! every method of the class, and merges into a new frame at every instruction.

use std::mem::replace;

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
/// If the class `has_frames` and none is declared after that, an empty one is put there. Returns the
/// positions of these, for [`fill_frames`].
pub(super) fn widen_jumps(code: &mut Code, layout: &Layout, has_frames: bool) -> Vec<usize> {
    let (mut old, mut copied, mut empty_frames) = (take_elements(code).into_iter(), 0, Vec::new());
    for far in layout.jumps.iter().filter(|jump| jump.is_far) {
        code.elements.extend(old.by_ref().take(far.position - copied));
        copied = far.position + 1;
        let Some(Element::Instruction(jump)) = old.next() else { continue };
        if jump.action() != Action::Branch {
            code.push(Instruction { min_length: WIDE_JUMP_BYTES, ..jump });
            continue;
        }
        let next = code.new_label();
        code.emit(Opcode(op::negated(jump.opcode.0)), next);
        code.push(Instruction { opcode: Opcode::GOTO, min_length: WIDE_JUMP_BYTES, ..jump });
        code.place(next);
        let mut before_next = old.as_slice().iter().take_while(|it| it.instruction().is_none());
        if has_frames && before_next.all(|it| it.frame().is_none()) {
            empty_frames.push(code.elements.len());
            code.push(Frame::default());
        }
    }
    code.elements.extend(old);
    empty_frames
}

/// Works out the frames at those positions, and drops the unusable locals at the end of all frames.
/// `None` if ASM cannot follow the code.
pub(super) fn fill_frames(
    code: &mut Code,
    empty_frames: &[usize],
    running: &mut RunningFrame,
    constants: &mut Constants<'_>,
    budget: &mut RunBudget,
) -> Result<Option<FrameWork>, Halt> {
    let (locals, mut work) = (usize::from(code.max_locals), FrameWork::default());
    running.reset(code.parameters(), &[]);
    for (position, element) in code.elements.iter_mut().enumerate() {
        match element {
            Element::Label(label) => running.label = Some(*label),
            Element::Frame(empty) if empty_frames.binary_search(&position).is_ok() => {
                **empty = running.to_frame();
                hold_frame(empty, budget)?;
                trim(empty);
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
            }
            // A frame must follow a switch, so ASM does not execute it.
            Element::Instruction(instruction) if instruction.action() != Action::Switch => {
                let Some(effect) = running.execute(instruction, constants, budget)? else {
                    return Ok(None);
                };
                work.merges += 1;
                work.slots += (locals + running.stack.len()) as u64;
                work.bytes += effect_bytes(instruction, effect, constants)
                    + array_bytes(locals)
                    + array_bytes(running.stack.len());
            }
            _ => {}
        }
    }
    Ok(Some(work))
}

/// Drops the unusable locals at the end. Returns whether there were any.
fn trim(frame: &mut Frame) -> bool {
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
