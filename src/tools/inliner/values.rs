//! Where the values on the stack come from, as far as the optimizer's choices depend on it.
//!
//! scalac finds that out with the very analyses that stall it. Here one pass in the order of the code
//! is enough, because scalac gives each variable a slot of its own, and a function is held in a `val`.

use rustc_hash::FxHashMap;

use super::method_node::MethodNode;
use super::reference::Reference;
use crate::bytecode::Opcode;
use crate::classfile::{Action, opcode};
use crate::code::{Element, Instruction, Label};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Origin {
    #[default]
    Unknown,
    Parameter,
    /// The position of the instruction that makes it.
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

/// Shows `visit` each instruction that an earlier one leads to: its position, itself, its operands,
/// and the number of words below those. It stops where the stack has too few words, or too many.
pub(super) fn walk(
    method: &MethodNode,
    mut visit: impl FnMut(usize, &Instruction, &[Value], usize),
) {
    let stores = count_stores(method);
    let parameter_slots: usize = method.parameters.iter().map(|it| usize::from(it.words())).sum();
    let origin_of = |(slot, &count): (usize, &u32)| match count {
        0 if slot < parameter_slots => Origin::Parameter,
        _ => Origin::Unknown,
    };
    let mut locals: Vec<_> = stores.iter().enumerate().map(origin_of).collect();
    for &slot in &method.array_parameters {
        locals.get_mut(slot).into_iter().for_each(|origin| *origin = Origin::Array);
    }
    let catches = method.code.handlers.iter().map(|it| (it.target, vec![Value::default()]));
    let mut arriving: FxHashMap<Label, Vec<Value>> = catches.collect();

    let (mut stack, mut is_reached) = (Vec::new(), true);
    for (position, element) in method.code.elements.iter().enumerate() {
        if let Element::Label(label) = element
            && let Some(other) = arriving.remove(label)
        {
            stack = if is_reached { merged(stack, &other) } else { other };
            is_reached = true;
        }
        let Some(instruction) = element.instruction().filter(|_| is_reached) else { continue };
        let (opcode, action) = (instruction.opcode, instruction.action());
        let (pops, pushes) = opcode::stack_words(opcode.0, method.effect(instruction));
        let fits = |kept: &usize| kept + pushes <= method.code.max_stack.into();
        let Some(kept) = stack.len().checked_sub(pops).filter(fits) else { return };
        visit(position, instruction, &stack[kept..], kept);

        let (slot, operand) = (slot(instruction), stack.get(kept).copied().unwrap_or_default());
        let origin = match (action, method.reference(instruction)) {
            (Action::Load, _) => locals[slot],
            (_, Reference::Closure(_)) => Origin::Closure(position),
            (_, Reference::Array) => Origin::Array,
            (_, Reference::Call(call, _)) if call.name == "newArray" => Origin::TaggedArray,
            (_, Reference::Call(call, _)) if call.descriptor.contains(")[") => Origin::Array,
            _ if opcode == Opcode::NEWARRAY => Origin::Array,
            _ if opcode == Opcode::CHECKCAST => operand.origin,
            _ => Origin::Unknown,
        };
        if action == Action::Shuffle {
            opcode::shuffle(opcode.0).apply(&mut stack);
        } else {
            let local = (action == Action::Load).then_some(slot as u16);
            stack.truncate(kept);
            stack.resize(kept + pushes, Value { origin, local });
        }
        let is_only_store = action == Action::Store && stores[slot] == 1;
        if is_only_store && slot >= parameter_slots && operand.origin != Origin::Unknown {
            locals[slot] = operand.origin;
        }
        // What a jump back leaves here is never read, as its label has been passed.
        for target in instruction.targets() {
            let earlier = arriving.remove(&target).unwrap_or_else(|| stack.clone());
            arriving.insert(target, merged(earlier, &stack));
        }
        is_reached = action.falls_through();
    }
}

/// The local that an instruction names, or 0 if it names none.
pub(super) fn slot(instruction: &Instruction) -> usize {
    instruction.slots().map_or(0, |slots| slots.start)
}

/// By slot. A later `null` is left out, as the inliner clears its locals after their last use.
fn count_stores(method: &MethodNode) -> Vec<u32> {
    let (mut stores, mut previous) = (Vec::new(), Opcode::NOP);
    for (_, instruction) in method.code.instructions() {
        if let Some(slots) = instruction.slots() {
            stores.resize(stores.len().max(slots.end), 0);
            let count = &mut stores[slots.start];
            let is_counted = *count == 0 || previous != Opcode::ACONST_NULL;
            *count += u32::from(is_counted && instruction.action().writes_local());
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
