//! Which calls the inliner chooses. The rules are those of `InlinerHeuristics`.

use std::sync::Arc;

use super::callee::Callee;
use super::callees::Callees;
use super::method_node::MethodNode;
use super::reference::{Chain, Reference, Signature};
use super::values::{self, Origin, Value};
use crate::bytecode::Opcode;
use crate::classfile::descriptor::FieldType;
use crate::classfile::numbers::{ACC_SYNCHRONIZED, ACC_SYNTHETIC};
use crate::classfile::opcode::{self as op, Action};
use crate::classfile::{Kind, pool};
use crate::dataflow::{Halt, RunBudget};

/// The deepest nesting of copies, and the most private methods that one copy can take along.
const MAX_DEPTH: usize = 16;

/// The releases of scalac whose inliners choose differently.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::tools) enum Generation {
    /// One round, for annotated and higher-order methods only, and with no regard to size.
    Scala212,
    Scala213,
    /// It has a port of 2.13's optimizer.
    Scala3,
}

/// Why a call is chosen. Calls are inlined in this order, until the method is too long.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Reason {
    Annotated,
    SyntheticForwarder,
    ArrayAccess,
    FunctionLiteral,
    FunctionParameter,
    RefParameter,
    BoxingOrFactory,
    ForwarderOrTrivial,
}

impl Reason {
    /// A call is only inlined for this reason while the method stays below so many nodes.
    pub fn limit(self) -> u32 {
        match self {
            Self::Annotated
            | Self::SyntheticForwarder
            | Self::ArrayAccess
            | Self::FunctionLiteral => 3000,
            Self::FunctionParameter | Self::RefParameter | Self::BoxingOrFactory => 2000,
            Self::ForwarderOrTrivial => 1000,
        }
    }
}

pub(super) struct Request {
    pub position: usize,
    pub reason: Reason,
    pub callee: Arc<Callee>,
    pub chain: Option<Arc<Chain>>,
    /// The words of the receiver and the arguments.
    pub operands: Vec<Value>,
    /// The words below them.
    pub below: usize,
}

/// The calls in `method`, the present state of `caller`, that the inliner would copy, most wanted
/// first.
pub(super) fn find(
    method: &MethodNode,
    caller: &Callee,
    generation: Generation,
    callees: &mut Callees,
    budget: &mut RunBudget,
) -> Result<Vec<Request>, Halt> {
    let mut requests = Vec::new();
    values::walk(method, |position, instruction, operands, below| {
        let Reference::Call(call, chain) = method.reference(instruction) else { return };
        let Some(callee) = callees.target(instruction.opcode.0, call) else { return };
        let Some(code) = &callee.node else { return };
        if budget.spend(code.instruction_count).is_err() {
            return;
        }
        let Some(reason) = reason(&callee, operands, generation, callees) else { return };
        let outer = std::iter::successors(chain.as_deref(), |link| link.outer.as_deref());
        let mut outer = outer.map(|link| &link.callee).chain([&caller.signature]);
        let words: usize = code.parameters.iter().map(|kind| usize::from(kind.words())).sum();
        let can_copy = words == operands.len()
            && outer.clone().count() < MAX_DEPTH
            && !outer.any(|it| *it == callee.signature)
            // A handler would drop what is on the stack.
            && (below == 0 || code.code.handlers.is_empty())
            && Destination { class: &caller.signature.owner, generation, tries: MAX_DEPTH }.accepts(&callee, callees);
        if can_copy {
            let (chain, operands) = (chain.clone(), operands.to_vec());
            requests.push(Request { position, reason, callee, chain, operands, below });
        }
    });
    requests.sort_by_key(|request| request.reason);
    budget.spend(0).map(|()| requests)
}

fn reason(
    callee: &Callee,
    operands: &[Value],
    generation: Generation,
    callees: &mut Callees,
) -> Option<Reason> {
    if callee.info.is_noinline {
        return None;
    } else if callee.info.is_inline {
        return Some(Reason::Annotated);
    } else if accesses_any_array(&callee.signature) {
        let is_known = matches!(
            (operands.get(1)?.origin, generation),
            (Origin::Array, Generation::Scala3)
                | (Origin::Array | Origin::TaggedArray, Generation::Scala213)
        );
        return is_known.then_some(Reason::ArrayAccess);
    }
    let (mut reasons, mut word) = (Vec::new(), operands.len());
    for parameter in callee.signature.types().0.iter().rev() {
        word = word.checked_sub(parameter.kind.words().into())?;
        reasons.extend(match operands[word].origin {
            _ if class_of(parameter).is_some_and(|it| is_ref(&it)) => Some(Reason::RefParameter),
            Origin::Closure(_) if is_function(parameter, callees) => Some(Reason::FunctionLiteral),
            Origin::Parameter if is_function(parameter, callees) => Some(Reason::FunctionParameter),
            _ => None,
        });
    }
    let reason = reasons.into_iter().min();
    match generation {
        Generation::Scala212 => reason.filter(|&reason| reason != Reason::RefParameter),
        _ => reason.or_else(|| forwarder(callee, callees)),
    }
}

fn accesses_any_array(call: &Signature) -> bool {
    call.owner == "scala/runtime/ScalaRunTime$"
        && matches!(&*call.name, "array_apply" | "array_update")
}

fn class_of<'a>(parameter: &FieldType<'a>) -> Option<std::borrow::Cow<'a, str>> {
    parameter.element_class().filter(|_| parameter.dimensions == 0).map(pool::text)
}

/// Whether the class is `scala.runtime.IntRef` or one of its kind, which hold a captured `var`.
fn is_ref(class: &str) -> bool {
    let name = class.strip_prefix("scala/runtime/");
    name.is_some_and(|name| name.ends_with("Ref") && !name.starts_with("Lazy"))
}

fn is_function(parameter: &FieldType<'_>, callees: &mut Callees) -> bool {
    class_of(parameter).is_some_and(|class| callees.is_function(&class))
}

/// The calls by `invokespecial`, other than of constructors.
fn special_calls(method: &MethodNode) -> impl Iterator<Item = &Arc<Signature>> {
    let special = method.calls().filter(|&(opcode, _)| opcode == Opcode::INVOKESPECIAL);
    special.map(|(_, call)| call).filter(|call| call.name != "<init>")
}

/// The class into which a callee is to be copied.
struct Destination<'a> {
    class: &'a str,
    generation: Generation,
    /// How many more methods may be looked at. Private methods can call each other in a circle.
    tries: usize,
}

impl Destination<'_> {
    /// Whether the callee's code is legal in the class, once what it calls in private is copied too.
    fn accepts(&mut self, callee: &Callee, callees: &mut Callees) -> bool {
        if callee.access & ACC_SYNCHRONIZED != 0 || !callee.returns_cleanly() || self.tries == 0 {
            return false;
        }
        self.tries -= 1;
        // 2.12 first inlines into a callee that it is compiling too, so that callee's private calls go
        // along. From its library, it takes along only the trait's method behind a static `f$`.
        let Signature { owner, name, .. } = &*callee.signature;
        let is_at_home = owner == self.class;
        let takes_others = self.generation != Generation::Scala212
            || !owner.starts_with("scala/")
            || name.ends_with('$');
        let goes_along = |call| {
            takes_others
                && callees.declaration(call).is_some_and(|inner| {
                    let is_chosen = inner.info.is_inline
                        || inner.signature.types().0.iter().any(|it| is_function(it, callees))
                        || small_method(&inner).is_some();
                    inner.signature.owner == *owner && is_chosen && self.accepts(&inner, callees)
                })
        };
        is_at_home
            || !callee.private_uses.is_tied && callee.private_uses.calls.iter().all(goes_along)
    }
}

fn forwarder(callee: &Callee, callees: &mut Callees) -> Option<Reason> {
    // A trait's method `f` is called through a static `f$`, which counts as what `f` is.
    let in_trait = special_calls(callee.node.as_ref()?)
        .next()
        .filter(|call| callee.signature.name.strip_suffix('$') == Some(&call.name));
    if let Some(call) = in_trait {
        return small_method(&*callees.declaration(call)?).map(|_| Reason::ForwarderOrTrivial);
    }
    let reason = small_method(callee)?;
    Some(if callee.access & ACC_SYNTHETIC != 0 { Reason::SyntheticForwarder } else { reason })
}

/// Whether nothing is inlined into the method, as the compiler made it only to forward a call.
pub(super) fn is_generated_forwarder(method: &Callee) -> bool {
    let mut calls = method.node.iter().flat_map(MethodNode::calls);
    let is_mixin = |call: &Signature| call.name.strip_suffix('$') == Some(&method.signature.name);
    small_code(method).is_some()
        && (method.access & ACC_SYNTHETIC != 0 || calls.any(|(_, call)| is_mixin(call)))
}

/// As [`small_code`], without a call that only its own class can make.
fn small_method(callee: &Callee) -> Option<Reason> {
    small_code(callee).filter(|_| callee.node.iter().flat_map(special_calls).next().is_none())
}

/// The reason to inline a method of a few instructions that has no branch, no use of a field but
/// `getstatic`, and at most one call that is not boxing. `None` for any other method.
fn small_code(callee: &Callee) -> Option<Reason> {
    let node = callee.node.as_ref()?;
    let (parameters, result) = callee.signature.kinds(false);
    let primitives = parameters.iter().chain([&result]).filter(|&&it| it != Kind::Reference);
    if node.instruction_count > 5 + 2 * parameters.len() + 2 * primitives.count() {
        return None;
    }
    let (mut boxes, mut calls) = (0, Vec::new());
    for (_, instruction) in node.code.instructions() {
        match (instruction.action(), node.reference(instruction)) {
            (_, Reference::Call(call, _)) if is_boxing(&call.owner, &call.name) => boxes += 1,
            (_, Reference::Call(call, _)) => calls.push(&call.name),
            (Action::Increment | Action::Branch | Action::Goto | Action::Switch, _) => return None,
            _ if matches!(instruction.opcode.0, op::PUTSTATIC..=op::INVOKEDYNAMIC) => return None,
            _ => {}
        }
    }
    match calls[..] {
        [_, _, ..] => None,
        [name] if name == "<init>" => Some(Reason::BoxingOrFactory),
        _ if boxes > 0 => Some(Reason::BoxingOrFactory),
        _ => Some(Reason::ForwarderOrTrivial),
    }
}

fn is_boxing(owner: &str, name: &str) -> bool {
    match owner {
        "scala/runtime/BoxesRunTime" => name.contains("oxTo"),
        _ => owner.starts_with("java/lang/") && (name == "valueOf" || name.ends_with("Value")),
    }
}
