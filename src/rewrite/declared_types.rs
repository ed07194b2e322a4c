//! What the verifier knows of a method's locals: from its frames, and from the stores between them.
//!
//! Classes are given as canonical symbols, so that they can be compared as they are.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::obstacle::Obstacle;
use crate::classfile::opcode as op;
use crate::classfile::pool::tag;
use crate::classfile::{Action, Body, InsnId};
use crate::code::{Code, Constants, Frame, Resolved, Symbol, Type};
use crate::dataflow::RunBudget;
use crate::frames::{TypePool, VerifierTypes};

pub(super) const OBJECT: &[u8] = b"java/lang/Object";

/// For each instruction of code that was just read, the frame that it declares.
pub(super) fn frames(code: &Code) -> impl Iterator<Item = Option<&Frame>> {
    code.instructions().map(|(position, _)| code.frame_before(position))
}

/// The same, but only the locals, with one entry for each slot.
pub(super) fn locals_by_slot(code: &Code) -> Vec<Option<Rc<[Type]>>> {
    let mut last = (Arc::default(), Rc::default());
    let mut by_slot = |frame: &Frame| {
        if !Arc::ptr_eq(&last.0, &frame.locals) {
            let words =
                frame.locals.iter().flat_map(|&it| [it, Type::Top].into_iter().take(it.words()));
            last = (frame.locals.clone(), words.collect());
        }
        Rc::clone(&last.1)
    };
    frames(code).map(|frame| frame.map(&mut by_slot)).collect()
}

pub(super) fn class_of(declared: Type, constants: &mut Constants<'_>) -> Option<Symbol> {
    let Type::Object(class) = declared else { return None };
    (constants.tag(class) == tag::CLASS).then(|| constants.canonical(class))
}

/// The class or array that each `astore` stores, where the instruction just before it makes the value.
pub(super) fn stored_classes(
    code: &Code,
    types: &mut TypePool<'_>,
    run_budget: &mut RunBudget,
) -> Result<FxHashMap<InsnId, Symbol>, Obstacle> {
    let resolved = Resolved::of(code, &types.constants)?;
    let width = resolved.slots_named + usize::from(code.max_stack);
    let mut verifier = VerifierTypes::new(code, resolved, types);
    let (mut stored, mut previous) = (FxHashMap::default(), op::NOP);
    for (index, (position, instruction)) in code.instructions().enumerate() {
        let makes_value = op::names_constant(previous) || previous == op::NEWARRAY;
        previous = instruction.opcode.0;
        // The call of a constructor searches the whole frame for its object.
        run_budget.spend(if previous == op::INVOKESPECIAL { width / 32 } else { 0 })?;
        if previous == op::ASTORE && makes_value && code.frame_before(position).is_none() {
            stored.extend(verifier.top_class(position).map(|class| (InsnId::new(index), class)));
        }
    }
    Ok(stored)
}

/// Whether the reference that the `aload` at `load` gives is used up by the next instruction, in a
/// way that the verifier allows whatever its type.
pub(super) fn ignores_type(body: &Body, load: InsnId, has_frame: impl Fn(InsnId) -> bool) -> bool {
    let uses = [op::IFNULL, op::IFNONNULL, op::CHECKCAST, op::INSTANCEOF, op::POP];
    let next = load.next();
    next < body.end() && !has_frame(next) && uses.contains(&body[next].opcode)
}

/// The gotos that no path may bypass, as their frames turn an array into an interface.
///
/// The verifier's assignability is not transitive (§4.10.1.2). It takes an array for an `Object`,
/// and an `Object` for any interface, but not the array for that interface.
pub(super) fn narrowing_gotos(body: &Body, code: &Code, constants: &Constants<'_>) -> Vec<InsnId> {
    let name = |declared| {
        if let Type::Object(it) = declared { constants.raw_class_name(it) } else { None }
    };
    let narrows = |given: Type, wanted: Type| {
        given != wanted
            && name(given).zip(name(wanted)).is_some_and(|(given, wanted)| {
                may_hide_array(given) && element(wanted) != OBJECT && given != wanted
            })
    };
    let frames: Vec<_> = frames(code).collect();
    let is_narrowing = |&goto: &InsnId| {
        let (Some(from), Some(to)) = (frames[goto.index()], frames[body[goto].target().index()])
        else {
            return false;
        };
        let mut targets = to.slots().peekable();
        let narrows_local = |(slot, given)| {
            while targets.next_if(|&(other, _)| other < slot).is_some() {}
            targets.peek().is_some_and(|&(other, wanted)| other == slot && narrows(given, wanted))
        };
        from.slots().any(narrows_local)
            || from.stack.iter().zip(&to.stack).any(|(&a, &b)| narrows(a, b))
    };
    let gotos = body.transfers.iter().copied().filter(|&id| body[id].action == Action::Goto);
    gotos.filter(is_narrowing).collect()
}

/// The class itself, or the innermost element of an array of references.
fn element(class: &[u8]) -> &[u8] {
    const MAX_DIMENSIONS: usize = 255;
    let brackets = class.iter().take(MAX_DIMENSIONS).take_while(|&&byte| byte == b'[');
    match &class[brackets.count()..] {
        [b'L', name @ .., b';'] => name,
        other => other,
    }
}

fn may_hide_array(class: &[u8]) -> bool {
    matches!(element(class), OBJECT | b"java/lang/Cloneable" | b"java/io/Serializable")
}
