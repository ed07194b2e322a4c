//! Where the values on the stack come from, as far as the optimizer's choices depend on it.
//!
//! scalac finds out with the very analyses that stall it. One pass in the order of the code is
//! enough here: it gives each variable a slot of its own, and a function is held in a `val`.

use rustc_hash::FxHashMap;

use super::draft::{Draft, Operand, Step};
use crate::classfile::{Action, opcode};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Origin {
    #[default]
    Unknown,
    Parameter,
    /// The index of the step that makes it.
    Closure(usize),
    /// Its type is an array, so generic code need not test it.
    Array,
    /// From a `ClassTag`. Scala 2 works out its type, and Scala 3 does not.
    TaggedArray,
}

/// One word of the stack.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Value {
    pub origin: Origin,
    /// A local that holds the same.
    pub local: Option<u16>,
}

/// Shows `visit` each step that an earlier one leads to, its operands, and the words below those.
/// It stops where the stack has too few, or too many.
pub(super) fn walk(draft: &Draft, mut visit: impl FnMut(usize, &Step, &[Value], usize)) {
    let stores = count_stores(draft);
    let parameter_slots: usize = draft.parameters.iter().map(|it| usize::from(it.words())).sum();
    let origin_of = |(slot, &count): (usize, &u32)| match count {
        0 if slot < parameter_slots => Origin::Parameter,
        _ => Origin::Unknown,
    };
    let mut locals: Vec<_> = stores.iter().enumerate().map(origin_of).collect();
    for &slot in &draft.array_parameters {
        locals.get_mut(slot).into_iter().for_each(|origin| *origin = Origin::Array);
    }
    let catches = draft.code.handlers.iter().map(|&[.., target]| (target, vec![Value::default()]));
    let mut arriving: FxHashMap<usize, Vec<Value>> = catches.collect();

    let mut reached = Some(Vec::new());
    for (index, step) in draft.code.steps.iter().enumerate() {
        let stacks = reached.take().into_iter().chain(arriving.remove(&index));
        let Some(mut stack) = stacks.reduce(|stack, other| merged(stack, &other)) else { continue };
        let instruction = &step.instruction;
        let (pops, pushes) = instruction.stack_words();
        let fits = |kept: &usize| kept + pushes <= draft.max_stack.into();
        let Some(kept) = stack.len().checked_sub(pops).filter(fits) else { return };
        visit(index, step, &stack[kept..], kept);

        let (slot, operand) = (instruction.slot(), stack.get(kept).copied().unwrap_or_default());
        let origin = match (instruction.action, &step.operand) {
            (Action::Load, _) => locals[slot],
            (_, Operand::Closure(_)) => Origin::Closure(index),
            (_, Operand::Array) => Origin::Array,
            (_, Operand::Call(call, _)) if call.name == "newArray" => Origin::TaggedArray,
            (_, Operand::Call(call, _)) if call.descriptor.contains(")[") => Origin::Array,
            _ if instruction.opcode == opcode::CHECKCAST => operand.origin,
            _ => Origin::Unknown,
        };
        if instruction.action == Action::Shuffle {
            opcode::shuffle(instruction.opcode).apply(&mut stack);
        } else {
            let local = (instruction.action == Action::Load).then_some(slot as u16);
            stack.truncate(kept);
            stack.resize(kept + pushes, Value { origin, local });
        }
        let is_only_store = instruction.action == Action::Store && stores[slot] == 1;
        if is_only_store && slot >= parameter_slots && operand.origin != Origin::Unknown {
            locals[slot] = operand.origin;
        }
        for &target in step.targets().iter().filter(|&&target| target > index) {
            let earlier = arriving.remove(&target).unwrap_or_else(|| stack.clone());
            arriving.insert(target, merged(earlier, &stack));
        }
        reached = instruction.action.falls_through().then_some(stack);
    }
}

/// By slot. A later `null` is left out: the inliner clears its locals after their last use.
fn count_stores(draft: &Draft) -> Vec<u32> {
    let named = draft.code.steps.iter().filter_map(|step| Some(step.instruction.slots()?.end));
    let (mut stores, mut previous) = (vec![0; named.max().unwrap_or(0)], opcode::NOP);
    for Step { instruction, .. } in &draft.code.steps {
        if instruction.action.writes_local() {
            let count = &mut stores[instruction.slot()];
            *count += u32::from(*count == 0 || previous != opcode::ACONST_NULL);
        }
        previous = instruction.opcode;
    }
    stores
}

fn merged(mut stack: Vec<Value>, other: &[Value]) -> Vec<Value> {
    let differing = stack.iter_mut().zip(other).filter(|(value, other)| value != other);
    differing.for_each(|(value, _)| *value = Value::default());
    stack
}
