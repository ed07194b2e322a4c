//! Tells that scalac's optimizer has been through a method. No attribute says so, so this goes by
//! code that plain scalac never leaves. It misses a method that the optimizer has left no such sign in.

use super::compiler::Compiler;
use super::context::Context;
use super::harm::Harm;
use crate::classfile::opcode as op;
use crate::classfile::{Action, Body, InsnId, Instruction, Method, inlined_lines};

/// Each method that has stalled a real optimizer had well over this many jumps left afterwards.
const FEWEST_JUMPS: u32 = 50;
/// Fewer could well have been written by hand.
const FEWEST_SIGNS: usize = 8;

/// Reports each method with so many jumps that it may have stalled the optimizer that made it.
pub(super) fn report(context: &mut Context<'_, '_>) {
    let is_scala_2 = context.compiler == Some(Compiler::Scala2);
    for &(method, metrics) in context.methods {
        let shows_it = |body| has_inlined(method, &body) || is_scala_2 && has_tidy_match(&body);
        if metrics.jumps >= FEWEST_JUMPS
            && (context.is_optimized || Body::of(method).is_ok_and(shows_it))
        {
            context.report(Some(method), Harm::AlreadyOptimized);
        }
    }
}

/// The inliner tests the receiver of each call that it replaces with `if (x == null) throw null`.
fn has_inlined(method: Method<'_>, body: &Body) -> bool {
    count(body, [op::IFNONNULL, op::ACONST_NULL, op::ATHROW]) >= FEWEST_SIGNS
        || inlined_lines::smallest_own_line(method).is_some()
}

/// Scala 2 leaves a case that does not fit through a `goto` of its own, which the optimizer skips.
fn has_tidy_match(body: &Body) -> bool {
    let is_type_pattern = |code: &&[Instruction]| {
        let opcodes = [op::INSTANCEOF, op::IFEQ, op::ALOAD, op::CHECKCAST];
        code.iter().map(|it| it.opcode).eq(opcodes) && code[0].constant() == code[3].constant()
    };
    let is_goto =
        |id| body.instructions.get(id).is_some_and(|it: &Instruction| it.opcode == op::GOTO);
    let is_detour = |(id, jump): (InsnId, &Instruction)| {
        matches!(jump.action, Action::Branch | Action::Goto)
            && (jump.target() == id.next() || is_goto(jump.target().index()))
    };
    body.instructions.windows(4).filter(is_type_pattern).count() >= FEWEST_SIGNS
        && !body.iter().any(is_detour)
}

fn count<const N: usize>(body: &Body, opcodes: [u8; N]) -> usize {
    let windows = body.instructions.windows(N);
    windows.filter(|code| code.iter().map(|it| it.opcode).eq(opcodes)).count()
}
