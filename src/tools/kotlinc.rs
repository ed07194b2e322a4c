//! The Kotlin compiler. It writes each method once, with `COMPUTE_FRAMES`.
//!
//! Its optimizer has an analyzer of its own, which is not ASM's and is not replayed. The guards of
//! that are `OptimizationMethodVisitor.canBeOptimized…`, the same in all releases below.

use super::compiler::Compiler;
use super::context::Context;
use super::definition::{Definition, Role};
use super::guards;
use super::release::Release;
use crate::classfile::{Body, CodeAttribute, debug, opcode};

/// kotlinc divides by 2²⁰, rounding down, and compares with 50.
const WEIGHT: u64 = 50 << 20;
/// For handlers it tests `> 50` instead of `>= 50`.
const HANDLER_WEIGHT: u64 = 51 << 20;
const FREE_HANDLERS: usize = 16;

pub(super) const DEFINITION: Definition = Definition {
    name: "kotlinc",
    title: "kotlinc",
    summary: "the writer, once for each method; skips optimizations behind size guards",
    role: Role::Compiler(&[Compiler::Kotlin]),
    releases: &[
        Release::new("1.9.25", (9, 0, 0)),
        Release::new("2.2.21", (9, 6, 0)),
        Release::new("2.3.21", (9, 6, 0)),
    ],
    assess,
};

fn assess(context: &mut Context<'_, '_>) {
    context.replay_compiler();
    for &(method, metrics) in context.methods {
        let frame = u64::from(metrics.max_locals + metrics.max_stack);
        // An instruction brings at most two labels into the count, and a line itself and its label.
        let heaviest = (3 * u64::from(metrics.nodes)).pow(2).saturating_mul(frame);
        if heaviest.saturating_mul(metrics.handlers.max(1).into()) < WEIGHT {
            continue;
        }
        let Ok(body) = Body::of(method) else { continue };
        let (length, covered) = lengths(&body);
        let (all, pops) = ("all optimizations", "the removal of unused values");
        let squared = length.saturating_pow(2).saturating_mul(frame);
        let both = length.saturating_mul(covered).saturating_mul(frame);
        let reached = guards::reached(&[
            (all, "instructions x frame", length * frame, WEIGHT),
            (
                all,
                "instructions in try ranges x frame",
                covered.saturating_mul(frame),
                HANDLER_WEIGHT,
            ),
            (pops, "instructions^2 x frame", squared, WEIGHT),
            (pops, "instructions x those in try ranges x frame", both, HANDLER_WEIGHT),
        ]);
        reached.into_iter().for_each(|harm| context.report(Some(method), harm));
    }
}

/// The labels that kotlinc had before one instruction. A class file shows only what they were for.
#[derive(Debug, Clone, Copy, Default)]
struct Labels {
    /// Each line has a label of its own.
    lines: u64,
    is_target: bool,
    bounds_variable: bool,
}

impl Labels {
    fn count(self) -> u64 {
        self.lines + u64::from(self.is_target) + u64::from(self.bounds_variable)
    }

    /// How many of the labels and lines have a label after them, as kotlinc counts only those. That is
    /// all but the last label and its line.
    fn before_a_label(self) -> u64 {
        self.count().saturating_sub(1) + self.lines.saturating_sub(1)
    }
}

fn labels(body: &Body) -> Vec<Labels> {
    let mut labels = vec![Labels::default(); body.instructions.len() + 1];
    let bounds = body.handlers.iter().flat_map(|it| [it.start, it.end, it.target]);
    body.all_jump_targets().chain(bounds).for_each(|id| labels[id.index()].is_target = true);
    let lines = body.attributes_of(CodeAttribute::LineNumbers).flat_map(debug::lines).flatten();
    for id in lines.filter_map(|entry| body.instruction_at(entry.offset.into())) {
        labels[id.index()].lines += 1;
    }
    let variables =
        body.attributes_of(CodeAttribute::Variables).flat_map(debug::variables).flatten();
    let offsets = variables.flat_map(|entry| [entry.range.start, entry.range.end]);
    for id in offsets.filter_map(|offset| body.instruction_at(offset)) {
        labels[id.index()].bounds_variable = true;
    }
    labels
}

/// The length of the method as kotlinc counts it, and the sum of the lengths of its try ranges, which
/// is 0 if it has too few handlers for that guard. A label, a
/// line or a `nop` counts only if a label follows it.
fn lengths(body: &Body) -> (u64, u64) {
    let labels = labels(body);
    let mut before = vec![0];
    let mut length = 0;
    for (instruction, around) in body.instructions.iter().zip(labels.windows(2)) {
        length += around[0].before_a_label();
        length += u64::from(instruction.opcode != opcode::NOP || around[1].count() > 0);
        before.push(length);
    }
    if body.handlers.len() <= FREE_HANDLERS {
        return (length, 0);
    }
    let covered = body.handlers.iter();
    (length, covered.map(|it| before[it.end.index()] - before[it.start.index()]).sum())
}
