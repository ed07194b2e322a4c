//! Turns the call of a function literal that is made in the same method into a call of its body.

use std::collections::BTreeMap;

use super::draft::{Closure, Code, Draft, Operand, Signature, Step};
use super::values::{self, Origin};
use crate::classfile::opcode::INVOKESTATIC;
use crate::classfile::{Instruction, Kind};

/// `apply$mcII$sp` is `apply` for primitives.
fn unspecialized(method: &Signature) -> &str {
    method.name.split_once("$mc").map_or(&method.name, |(name, _)| name)
}

/// Whether any call takes a function.
pub(super) fn are_passed(draft: &Draft) -> bool {
    draft.code.steps.iter().any(|step| {
        matches!(&step.operand, Operand::Call(call, _) if call.descriptor.contains("Lscala/Function"))
    })
}

/// Whether any call might be that of a literal, so that scalac runs an analysis to find out.
pub(super) fn may_be_called(draft: &Draft) -> bool {
    let operands = || draft.code.steps.iter().map(|step| &step.operand);
    let names = operands().filter_map(|operand| match operand {
        Operand::Closure(closure) => Some(unspecialized(&closure.factory)),
        _ => None,
    });
    let names: rustc_hash::FxHashSet<_> = names.collect();
    draft.code.steps.iter().any(|Step { instruction, operand, .. }| {
        matches!(operand, Operand::Call(call, _) if names.contains(unspecialized(call)))
            && instruction.opcode != INVOKESTATIC
    })
}

/// Returns whether there was any such call.
pub(super) fn rewrite(draft: &mut Draft) -> bool {
    let mut calls: BTreeMap<usize, Vec<(usize, Step)>> = BTreeMap::new();
    values::walk(draft, |index, step, operands, _| {
        if let (Operand::Call(call, _), Some(receiver)) = (&step.operand, operands.first())
            && let Origin::Closure(literal) = receiver.origin
            && let Operand::Closure(closure) = &draft.code.steps[literal].operand
            && step.instruction.opcode != INVOKESTATIC
            && unspecialized(call) == unspecialized(&closure.factory)
            && closure.factory.types().0.len() + call.types().0.len()
                == closure.body.kinds(closure.body_has_receiver).0.len()
        {
            calls.entry(literal).or_default().push((index, step.clone()));
        }
    });
    let (mut pieces, mut most_words) = (Vec::new(), 0);
    for (literal, calls) in calls {
        let made = Step { before: 0, ..draft.code.steps[literal].clone() };
        let Operand::Closure(closure) = made.operand.clone() else { continue };
        let (kinds, _) = closure.body.kinds(closure.body_has_receiver);
        let locals: Vec<_> = kinds.iter().map(|&kind| (kind, draft.new_local(kind))).collect();
        let captured = &locals[..closure.factory.types().0.len()];
        most_words = most_words.max(u16::try_from(2 * locals.len()).unwrap_or(u16::MAX));

        let stores = captured.iter().rev().map(|&(kind, slot)| Step::store(kind, slot));
        let loads = captured.iter().map(|&(kind, slot)| Step::load(kind, slot));
        pieces.push((literal, Vec::from_iter(stores.chain(loads).chain([made])).into()));
        pieces.extend(calls.iter().map(|(index, call)| (*index, direct(call, &closure, &locals))));
    }
    draft.max_stack = draft.max_stack.saturating_add(most_words);
    let has_changed = !pieces.is_empty();
    draft.replace(pieces);
    has_changed
}

/// `locals` has one for each parameter of the body: first the captured values, then the arguments.
fn direct(step: &Step, closure: &Closure, locals: &[(Kind, u16)]) -> Code {
    let Operand::Call(call, chain) = &step.operand else { return Code::default() };
    let ((given, wanted), (parameters, result)) =
        (call.kinds(false), closure.body.kinds(closure.body_has_receiver));
    let mut steps = Vec::new();
    for (&given, &(kind, slot)) in given.iter().rev().zip(locals.iter().rev()) {
        steps.extend(convert(given, kind).into_iter().chain([Step::store(kind, slot)]));
    }
    steps.push(Step::pop(Kind::Reference));
    steps.extend(locals.iter().map(|&(kind, slot)| Step::load(kind, slot)));
    let operand = Operand::Call(closure.body.clone(), chain.clone());
    steps.push(Step { operand, ..Step::of(Instruction::call(&parameters, result)) });
    steps.extend(convert(result, wanted));
    steps.into()
}

/// Boxes or unboxes. `Unit` is made from nothing.
fn convert(from: Kind, to: Kind) -> Option<Step> {
    let taken = if from == Kind::Void { &[][..] } else { &[from] };
    (from != to).then(|| Step::of(Instruction::call(taken, to)))
}
