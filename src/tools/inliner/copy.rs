//! The code that takes the place of an inlined call.

use std::sync::Arc;

use super::Generation;
use super::callees::Callee;
use super::draft::{Chain, Code, Draft, Operand, Step};
use super::requests::Request;
use crate::classfile::Kind;
use crate::classfile::opcode::{self as op, Action};

const ACC_STATIC: u16 = 0x0008;

/// `code` is that of the request's callee. Its locals are added to `draft`, a state of `caller`.
pub(super) fn of(
    request: &Request,
    code: &Draft,
    (draft, caller): (&mut Draft, &Callee),
    generation: Generation,
) -> Code {
    let mut is_written = vec![false; code.max_locals.into()];
    let instructions = || code.code.steps.iter().map(|step| &step.instruction);
    instructions()
        .filter(|it| it.action.writes_local())
        .for_each(|it| is_written[it.slot()] = true);

    // Each of the callee's slots, in the caller.
    let (mut slots, mut steps, mut to_clear) = (Vec::new(), Vec::new(), Vec::new());
    for &kind in &code.parameters {
        // From 2.13 on, an argument that is in a local stays there.
        let shares = generation != Generation::Scala212 && !is_written[slots.len()];
        let shared = request.operands[slots.len()].local.filter(|_| shares);
        let slot = shared.unwrap_or_else(|| draft.new_local(kind));
        steps.push(if shared.is_some() { Step::pop(kind) } else { Step::store(kind, slot) });
        to_clear.extend((shared.is_none() && kind == Kind::Reference).then_some(slot));
        slots.extend((0..kind.words()).map(|word| slot.saturating_add(word.into())));
    }
    let parameter_slots = slots.len();
    slots.resize_with(code.max_locals.into(), || draft.new_local(Kind::Int));
    // One for the result, whether it is needed or not.
    draft.new_local(request.callee.signature.types().1);
    let height = u16::try_from(request.below + 2).unwrap_or(u16::MAX);
    draft.max_stack = (draft.max_stack).max(height.saturating_add(code.max_stack.max(1)));

    steps.reverse();
    if request.callee.access & ACC_STATIC == 0 && request.operands[0].local != Some(0) {
        let at = steps.len() - 1;
        let check = [Step::plain(op::DUP), Step::jump(op::IFNONNULL, at + 4)];
        steps.splice(
            at..at,
            check.into_iter().chain([op::ACONST_NULL, op::ATHROW].map(Step::plain)),
        );
    }

    let (start, end) = (steps.len(), steps.len() + code.code.steps.len());
    let keeps_lines = request.callee.source == caller.source;
    let callee = request.callee.signature.clone();
    let chain = Some(Arc::new(Chain { callee, outer: request.chain.clone() }));
    for mut step in code.code.steps.iter().cloned() {
        step.retarget(|target| start + target);
        if !keeps_lines {
            step.before = step.before.min(1);
        }
        if let Operand::Call(_, outer) = &mut step.operand {
            outer.clone_from(&chain);
        }
        let instruction = &mut step.instruction;
        if instruction.slots().is_some() {
            let is_own = instruction.slot() >= parameter_slots;
            instruction.set_slot(slots[instruction.slot()]);
            to_clear.extend(
                (is_own && instruction.opcode == op::ASTORE).then_some(instruction.slot() as u16),
            );
        } else if instruction.action == Action::Exit && instruction.opcode != op::ATHROW {
            step = Step { before: step.before, ..Step::jump(op::GOTO, end) };
        }
        steps.push(step);
    }

    // Two labels and a line number lead back to the caller's line. Where they stand hardly matters.
    if let Some(first) = steps.get_mut(start).filter(|_| keeps_lines) {
        first.before += 3;
    }

    // So that the copy keeps no object alive for longer than the call did.
    if generation != Generation::Scala212 {
        to_clear.sort_unstable();
        to_clear.dedup();
        let clear = |slot| [Step::plain(op::ACONST_NULL), Step::store(Kind::Reference, slot)];
        steps.extend(to_clear.into_iter().flat_map(clear));
    }
    let handlers = code.code.handlers.iter().map(|bounds| bounds.map(|at| start + at)).collect();
    Code { steps, handlers }
}
