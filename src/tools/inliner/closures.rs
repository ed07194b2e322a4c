//! Turns the call of a function literal that is made in the same method into a call of its body.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;

use super::method_node::{MethodNode, Replacement, local, pop};
use super::reference::{Closure, Reference, Signature, call_effect};
use super::values::{self, Origin};
use crate::bytecode::Opcode;
use crate::classfile::Kind;
use crate::code::{Element, Instruction};

/// `apply$mcII$sp` is `apply` for primitives.
fn unspecialized(method: &Signature) -> &str {
    method.name.split_once("$mc").map_or(&method.name, |(name, _)| name)
}

/// Whether any call takes a function.
pub(super) fn are_passed(method: &MethodNode) -> bool {
    method.calls().any(|(_, call)| call.descriptor.contains("Lscala/Function"))
}

/// Whether any call might be that of a literal, so that scalac runs an analysis to find out.
pub(super) fn may_be_called(method: &MethodNode) -> bool {
    let names = method.code.instructions().filter_map(|(_, it)| match method.reference(it) {
        Reference::Closure(closure) => Some(unspecialized(&closure.factory)),
        _ => None,
    });
    let names: FxHashSet<_> = names.collect();
    method
        .calls()
        .any(|(opcode, call)| opcode != Opcode::INVOKESTATIC && names.contains(unspecialized(call)))
}

fn reference_at(method: &MethodNode, position: usize) -> Reference {
    let instruction = method.code.elements[position].instruction();
    instruction.map(|it| method.reference(it).clone()).unwrap_or_default()
}

/// Returns whether there was any such call.
pub(super) fn rewrite(method: &mut MethodNode) -> bool {
    // By the position of each literal, the positions of its calls.
    let mut calls: BTreeMap<usize, Vec<usize>> = BTreeMap::new();
    values::walk(method, |position, instruction, operands, _| {
        if let Reference::Call(call, _) = method.reference(instruction)
            && let Some(Origin::Closure(literal)) = operands.first().map(|receiver| receiver.origin)
            && let Reference::Closure(closure) = reference_at(method, literal)
            && instruction.opcode != Opcode::INVOKESTATIC
            && unspecialized(call) == unspecialized(&closure.factory)
            && closure.factory.types().0.len() + call.types().0.len()
                == closure.body.kinds(closure.body_has_receiver).0.len()
        {
            calls.entry(literal).or_default().push(position);
        }
    });
    let (mut replacements, mut most_words) = (Vec::new(), 0);
    let mut replace = |position, elements| {
        replacements.push(Replacement { position, elements, ..Replacement::default() });
    };
    for (&literal, calls) in &calls {
        let Reference::Closure(closure) = reference_at(method, literal) else { continue };
        let (kinds, _) = closure.body.kinds(closure.body_has_receiver);
        let locals: Vec<_> = kinds.iter().map(|&kind| (kind, method.new_local(kind))).collect();
        let captured = &locals[..closure.factory.types().0.len()];
        most_words = most_words.max(u16::try_from(2 * locals.len()).unwrap_or(u16::MAX));

        let stores = captured.iter().rev().map(|&(kind, slot)| local(Opcode::ISTORE, kind, slot));
        let loads = captured.iter().map(|&(kind, slot)| local(Opcode::ILOAD, kind, slot));
        replace(
            literal,
            stores.chain(loads).chain([method.code.elements[literal].clone()]).collect(),
        );
        calls.iter().for_each(|&call| replace(call, direct_call(method, call, &closure, &locals)));
    }
    method.code.max_stack = method.code.max_stack.saturating_add(most_words);
    method.replace(replacements);
    !calls.is_empty()
}

/// What takes the place of the call at `position`. `locals` has one for each parameter of the body:
/// first the captured values, then the arguments.
fn direct_call(
    method: &mut MethodNode,
    position: usize,
    closure: &Closure,
    locals: &[(Kind, u16)],
) -> Vec<Element> {
    let Reference::Call(call, chain) = reference_at(method, position) else { return Vec::new() };
    let ((given, wanted), (parameters, result)) =
        (call.kinds(false), closure.body.kinds(closure.body_has_receiver));
    let mut elements = Vec::new();
    for (&given, &(kind, slot)) in given.iter().rev().zip(locals.iter().rev()) {
        elements.extend(convert(method, given, kind));
        elements.push(local(Opcode::ISTORE, kind, slot));
    }
    elements.push(pop(Kind::Reference).into());
    elements.extend(locals.iter().map(|&(kind, slot)| local(Opcode::ILOAD, kind, slot)));
    let body = Reference::Call(closure.body.clone(), chain);
    let body = method.add_reference(call_effect(&parameters, result), body);
    elements.push(Instruction::new(Opcode::INVOKESTATIC, body).into());
    elements.extend(convert(method, result, wanted));
    elements
}

/// Boxes or unboxes. `Unit` is made from nothing.
fn convert(method: &mut MethodNode, from: Kind, to: Kind) -> Option<Element> {
    let taken = if from == Kind::Void { &[][..] } else { &[from] };
    let conversion =
        (from != to).then(|| method.add_reference(call_effect(taken, to), Reference::Other));
    Some(Instruction::new(Opcode::INVOKESTATIC, conversion?).into())
}
