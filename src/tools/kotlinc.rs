//! The Kotlin compiler.
//!
//! The guards are `OptimizationMethodVisitor.canBeOptimized…` in Kotlin 2.3.21.

use super::assessment::Assessment;
use super::compiler::Compiler;
use super::guards;
use super::tool::{Definition, Release, Role};
use crate::classfile::{Body, opcode};

/// kotlinc divides by 2²⁰, rounding down, and compares with 50.
const WEIGHT: u64 = 50 << 20;
/// For handlers it tests `> 50` instead of `>= 50`.
const HANDLER_WEIGHT: u64 = 51 << 20;
const FREE_HANDLERS: usize = 16;

pub(super) const DEFINITION: Definition = Definition {
    name: "kotlinc",
    title: "kotlinc",
    summary: "the writer",
    role: Role::Compiler(&[Compiler::Kotlin]),
    releases: &[Release::new("2.2.21", (9, 6, 0))],
    assess,
};

fn assess(class: &mut Assessment<'_, '_>) {
    for &(method, outline) in class.methods {
        let frame = u64::from(outline.max_locals + outline.max_stack);
        let heaviest = u64::from(outline.instructions).pow(2) * frame;
        if heaviest.saturating_mul(outline.handlers.max(1).into()) < WEIGHT {
            continue;
        }
        let Ok(body) = Body::of(method) else { continue };
        let (length, covered) = lengths(&body);
        let (all, pops) = ("all optimizations", "the removal of unused values");
        let both = (length * covered).saturating_mul(frame);
        let reached = guards::reached(&[
            (all, "instructions x frame", length * frame, WEIGHT),
            (all, "instructions in try ranges x frame", covered * frame, HANDLER_WEIGHT),
            (pops, "instructions^2 x frame", length * length * frame, WEIGHT),
            (pops, "instructions x those in try ranges x frame", both, HANDLER_WEIGHT),
        ]);
        reached.into_iter().for_each(|harm| class.report(Some(method), harm));
    }
}

/// The instructions other than `nop`: in all, and summed over the handlers if those count.
fn lengths(body: &Body) -> (u64, u64) {
    let mut before = vec![0];
    let mut length = 0;
    for instruction in &body.instructions {
        length += u64::from(instruction.opcode != opcode::NOP);
        before.push(length);
    }
    if body.handlers.len() <= FREE_HANDLERS {
        return (length, 0);
    }
    let covered = body.handlers.iter();
    (length, covered.map(|it| before[it.end.index()] - before[it.start.index()]).sum())
}
