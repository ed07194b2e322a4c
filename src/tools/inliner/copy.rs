//! The code that takes the place of an inlined call.

use std::sync::Arc;

use super::callee::Callee;
use super::method_node::{MethodNode, Replacement, local, pop};
use super::reference::{Chain, Reference};
use super::requests::{Generation, Request};
use super::values;
use crate::bytecode::Opcode;
use crate::classfile::{ACC_STATIC, Action, Kind};
use crate::code::{Element, Handler, Instruction, Label, Operand};

/// `callee` is the code of the request's callee, and `method` the present state of `caller`. That
/// gets the locals, labels and references of the copy.
pub(super) fn of(
    request: &Request,
    callee: &MethodNode,
    caller: &Callee,
    method: &mut MethodNode,
    generation: Generation,
) -> Replacement {
    let (mut elements, mut slots, mut to_clear) =
        take_arguments(request, callee, method, generation);
    let parameter_slots = slots.len();
    slots.resize_with(callee.code.max_locals.into(), || method.new_local(Kind::Int));
    // scalac reserves a local for the result, whether it is needed or not.
    method.new_local(request.callee.signature.types().1);
    let height = u16::try_from(request.below + 2).unwrap_or(u16::MAX);
    let max_stack = &mut method.code.max_stack;
    *max_stack = height.saturating_add(callee.code.max_stack.max(1)).max(*max_stack);

    // Two labels and a line number lead back to the caller's line. Where they stand hardly matters.
    let keeps_lines = request.callee.source == caller.source;
    if keeps_lines {
        let [first, second] = [(); 2].map(|()| Element::Label(method.code.new_label()));
        elements.extend([first, second, Element::Line(0)]);
    }

    let first_label = method.code.label_count;
    method.code.label_count += callee.code.label_count;
    let moved = |label: Label| Label(first_label + label.0);
    let handlers = callee.code.handlers.iter().map(|it| Handler {
        start: moved(it.start),
        end: moved(it.end),
        target: moved(it.target),
        ..*it
    });
    let handlers: Vec<_> = handlers.collect();
    let [body @ .., Element::Label(end)] = &callee.code.elements[..] else {
        return Replacement::default();
    };
    let mut reaches_end = handlers.iter().any(|handler| handler.end == moved(*end));
    let chain = Chain { callee: request.callee.signature.clone(), outer: request.chain.clone() };
    let chain = Some(Arc::new(chain));
    for element in body {
        let mut instruction = match element {
            Element::Instruction(instruction) => instruction.clone(),
            &Element::Label(label) => {
                elements.push(Element::Label(moved(label)));
                continue;
            }
            line => {
                elements.extend(keeps_lines.then(|| line.clone()));
                continue;
            }
        };
        if instruction.action() == Action::Exit && instruction.opcode != Opcode::ATHROW {
            (instruction, reaches_end) = (Instruction::new(Opcode::GOTO, *end), true);
        }
        instruction.retarget(moved);
        match &mut instruction.operand {
            Operand::Local(slot) | Operand::Increment(slot, _) => {
                let is_own = usize::from(*slot) >= parameter_slots;
                *slot = slots[usize::from(*slot)];
                to_clear.extend((is_own && instruction.opcode == Opcode::ASTORE).then_some(*slot));
            }
            Operand::Constant(symbol) | Operand::Dimensions(symbol, _) => {
                *symbol = match callee.references[symbol.index()].clone() {
                    (effect, Reference::Call(call, _)) => {
                        method.add_reference(effect, Reference::Call(call, chain.clone()))
                    }
                    (effect, other) => method.add_reference(effect, other),
                };
            }
            _ => {}
        }
        elements.push(instruction.into());
    }
    elements.extend(reaches_end.then_some(Element::Label(moved(*end))));

    // The copy must keep no object alive for longer than the call did.
    if generation != Generation::Scala212 {
        to_clear.sort_unstable();
        to_clear.dedup();
        let clear =
            |slot| [Opcode::ACONST_NULL.into(), local(Opcode::ISTORE, Kind::Reference, slot)];
        elements.extend(to_clear.into_iter().flat_map(clear));
    }
    Replacement { position: request.position, elements, handlers }
}

/// The code that moves the receiver and the arguments into locals, the caller's slot for each slot of
/// the callee's parameters, and the new locals that hold references.
fn take_arguments(
    request: &Request,
    callee: &MethodNode,
    method: &mut MethodNode,
    generation: Generation,
) -> (Vec<Element>, Vec<u16>, Vec<u16>) {
    let mut is_written = vec![false; callee.code.max_locals.into()];
    for (_, write) in callee.code.instructions().filter(|(_, it)| it.action().writes_local()) {
        is_written[values::slot(write)] = true;
    }
    let (mut elements, mut slots, mut references) = (Vec::new(), Vec::new(), Vec::new());
    for &kind in &callee.parameters {
        // From 2.13 on, an argument that is in a local stays there.
        let shares = generation != Generation::Scala212 && !is_written[slots.len()];
        let shared = request.operands[slots.len()].local.filter(|_| shares);
        let slot = shared.unwrap_or_else(|| method.new_local(kind));
        elements
            .push(shared.map_or_else(|| local(Opcode::ISTORE, kind, slot), |_| pop(kind).into()));
        references.extend((shared.is_none() && kind == Kind::Reference).then_some(slot));
        slots.extend((0..kind.words()).map(|word| slot.saturating_add(word.into())));
    }
    elements.reverse();
    // The call would have thrown on a receiver that is null, and `this` never is.
    if request.callee.access & ACC_STATIC == 0 && request.operands[0].local != Some(0) {
        let (at, not_null) = (elements.len() - 1, method.code.new_label());
        let check = [
            Opcode::DUP.into(),
            Instruction::new(Opcode::IFNONNULL, not_null).into(),
            Opcode::ACONST_NULL.into(),
            Opcode::ATHROW.into(),
            Element::Label(not_null),
        ];
        elements.splice(at..at, check);
    }
    (elements, slots, references)
}
