//! PIT, the mutation tester.
//!
//! It writes a class once to measure its coverage, with probes and from a `MethodNode`. Then it
//! writes the whole class again for each mutant, streamed. When the first throws, PIT goes on and
//! reports that no test covers the class.

use std::cell::LazyCell;
use std::time::Duration;

use super::context::{Context, Runs};
use super::definition::{Definition, Role};
use super::harm::{Failure, Harm};
use super::probed::{Placement, Probed};
use super::release::Release;
use super::written::Wording;
use crate::asm::encoding::counts::{InstructionCounts, PROBE_BYTES};
use crate::asm::{Engine, MethodMetrics, Until, WriterInput};
use crate::classfile::numbers::JAVA_7;
use crate::classfile::{Action, Body, Class, Method, opcode as op};
use crate::code::{Code, Element, Instruction};
use crate::dataflow::Halt;

pub(super) const DEFINITION: Definition = Definition {
    name: "pit",
    title: "PIT",
    summary: "adds probes and runs the writer; then runs it again on the whole class for each mutant",
    role: Role::PostProcessor,
    releases: &[
        Release::new("1.9.6", (9, 4, 0)),
        Release::new("1.11.7", (9, 5, 0)),
        Release::new("1.15.1", (9, 6, 0)),
        Release::new("1.15.8", (9, 6, 0)),
        Release::new("1.16.1", (9, 7, 0)),
        Release::new("1.17.1", (9, 7, 1)),
        Release::new("1.19.6", (9, 8, 0)),
        Release::new("1.20.5", (9, 9, 0)),
        Release::new("1.20.7", (9, 9, 0)),
        Release::new("1.22.1", (9, 9, 1)),
        Release::new("1.25.7", (9, 10, 1)),
        Release::new("1.30.0", (9, 10, 1)),
        Release::new("1.30.1", (9, 11, 0)),
        Release::new("1.30.2", (9, 11, 0)),
    ],
    assess: |context| assess(context),
};

const WORDING: Wording = Wording {
    growth: "its probes take",
    for_method: "split the method, or add the class to PIT's excludedClasses",
    for_class: "split the class, or add it to PIT's excludedClasses",
};

/// Each mutant also costs a run of the tests, so a shorter time than this in ASM goes unnoticed.
const NOTICEABLE_PER_MUTANT: Duration = Duration::from_millis(10);

fn assess<'class>(context: &mut Context<'_, 'class>) {
    if !context.reads_version() {
        return;
    }
    context.report_probes::<Blocks>(&WORDING);
    // PIT computes no frames for older classes.
    if context.class.major_version < JAVA_7 {
        return;
    }
    let whole = context.class;
    let mutants = LazyCell::new(|| mutants(whole));
    for &(method, metrics) in context.methods {
        let may_be_noticed = metrics.writer.writer_time() >= NOTICEABLE_PER_MUTANT;
        let has_cheap_coverage = has_cheap_coverage(&metrics, context);
        if (has_cheap_coverage && !may_be_noticed) || context.fails_on(method) {
            continue;
        }
        let for_a_mutant = |context: &mut Context<'_, 'class>| {
            let replay = || context.run_writer_with(method, WriterInput::STREAMED, Until::End).ok();
            let run = may_be_noticed.then(replay).flatten();
            run.filter(|it| it.work.writer_time() >= NOTICEABLE_PER_MUTANT)
        };
        if has_cheap_coverage && for_a_mutant(context).is_none() {
            continue;
        }
        let is_probed = gets_probes(method);
        let input =
            WriterInput { streamed: !is_probed, sorts_locals: is_probed, ignores_limits: false };
        let until = if context.release.asm.has_limits() { Until::PastLimits } else { Until::End };
        let Ok(covering) = context.run_writer_with(method, input, until) else { continue };
        if let Some(failure) = covering.usage.and_then(Failure::of_compute_limits) {
            context.report(
                Some(method),
                Harm::Failure(Failure { remedy: WORDING.for_method, ..failure }),
            );
            continue;
        }
        let mut runs = Runs::of_writer(covering.work.writer_time(), covering.exact);
        if let Some(run) = for_a_mutant(context) {
            runs.add(Engine::Writer, run.work.writer_time().saturating_mul(*mutants), run.exact);
        }
        context.report_runs(method, runs);
    }
}

/// Whether the ceiling rules out a delay and a failure in the run for coverage.
fn has_cheap_coverage(metrics: &MethodMetrics, context: &Context<'_, '_>) -> bool {
    let sorted = metrics.with_sorted_locals();
    sorted.writer.writer_time() < context.min_time
        && !(context.release.asm.has_limits()
            && sorted.writer_usage(sorted.writer).exceeds_limits())
}

fn gets_probes(method: Method<'_>) -> bool {
    !method.is_bridge() && (!method.is_synthetic() || method.entry.name.starts_with(b"lambda$"))
}

/// About how many mutants its default mutators make, if tests cover the whole class.
fn mutants(class: &Class<'_>) -> u32 {
    let mutated = class.methods().filter(|&it| gets_probes(it) && it.entry.name != b"<clinit>");
    let in_body = |body: Body| -> u32 {
        let each = body.instructions.iter().map(|instruction| match instruction.opcode {
            // A comparison of order is negated, and has its boundary moved.
            op::IFLT..=op::IFLE | op::IF_ICMPLT..=op::IF_ICMPLE => 2,
            op::IADD..=op::IINC | op::IRETURN..=op::ARETURN => 1,
            op::INVOKEVIRTUAL | op::INVOKESTATIC | op::INVOKEINTERFACE => {
                u32::from(instruction.effect.push.words() == 0)
            }
            _ => u32::from(instruction.action == Action::Branch),
        });
        each.sum()
    };
    mutated.filter_map(|method| Body::of(method).ok()).map(in_body).fold(0, u32::saturating_add)
}

/// A probe starts each block. Blocks start at targets, and after jumps, exits and calls.
#[derive(Debug, Default)]
pub(super) struct Blocks {
    probes: u32,
}

fn ends_block(instruction: &Instruction) -> bool {
    op::calls_method(instruction.opcode.0)
        || matches!(
            instruction.action(),
            Action::Branch | Action::Goto | Action::Jsr | Action::Exit
        )
}

impl Placement for Blocks {
    const MOST_BYTES_PER_BYTE: usize = PROBE_BYTES;

    fn most_bytes(counts: &InstructionCounts) -> usize {
        counts.probe_bytes()
            * (1 + counts.calls + counts.transfers + counts.edges + counts.handlers)
    }

    fn prologue_bytes(method: Method<'_>, _: &Code) -> Option<u32> {
        // A static initializer first fills the field that holds the array. Both figures take one
        // byte for the class's number, which PIT gives out in the order of loading, and can take up
        // to three.
        gets_probes(method).then_some(if method.entry.name == b"<clinit>" { 33 } else { 23 })
    }

    fn copy(&mut self, code: &Code, out: &mut Probed<'_, '_>) -> Result<(), Halt> {
        let mut is_target = vec![false; code.label_count()];
        let jumps = code.instructions().flat_map(|(_, instruction)| instruction.targets());
        for target in jumps.chain(code.handlers.iter().map(|handler| handler.target)) {
            is_target[target.index()] = true;
        }
        let mut starts_block = true;
        for element in &code.elements {
            match element {
                Element::Label(label) => starts_block |= is_target[label.index()],
                Element::Instruction(instruction) => {
                    if starts_block {
                        self.probes += 1;
                        out.probe(self.probes);
                    }
                    starts_block = ends_block(instruction);
                }
                _ => {}
            }
            out.keep(element)?;
        }
        // PIT skips one number after each method.
        self.probes += 1;
        Ok(())
    }
}
