//! Kover, which instruments classes with the agent of IntelliJ's coverage engine.
//!
//! It keeps the reader's own labels, so its writer runs as a streamed one does. When that throws,
//! Kover goes on with the class as it was, and reports none of it as covered.

use rustc_hash::FxHashMap;

use super::context::{Context, Runs};
use super::definition::{Definition, Role};
use super::harm::refusal;
use super::probed::{Placement, Probed};
use super::release::Release;
use super::written::Wording;
use crate::asm::encoding::JAVA_6;
use crate::asm::encoding::counts::{GOTO_BYTES, InstructionCounts, PROBE_BYTES};
use crate::asm::{Refusal, Work, WriterInput};
use crate::bytecode::Opcode;
use crate::classfile::{Action, Method};
use crate::code::{Code, Element, Instruction, Label};
use crate::dataflow::Halt;

pub(super) const DEFINITION: Definition = Definition {
    name: "kover",
    title: "Kover",
    summary: "adds a probe to each line and each branch, and runs the writer once",
    role: Role::PostProcessor,
    releases: &[Release::new("0.8.3", (9, 5, 0)), Release::new("0.9.11", (9, 5, 0))],
    assess,
};

const WORDING: Wording = Wording {
    growth: "its probes take",
    for_method: "split the method, or add the class to Kover's instrumentation.excludedClasses",
    for_class: "split the class, or add it to Kover's instrumentation.excludedClasses",
};

const SKIPPED_PACKAGES: [&[u8]; 5] = [b"java/", b"sun/", b"com/sun/", b"jdk/", b"com/intellij/rt/"];
/// From here on the array is a dynamic constant, and before that a field.
const JAVA_11: u16 = 55;
/// A probe and a `goto`.
const DETOUR_BYTES: usize = PROBE_BYTES + GOTO_BYTES;

fn assess(context: &mut Context<'_, '_>) {
    if SKIPPED_PACKAGES.iter().any(|package| context.class.raw_name.starts_with(package)) {
        return;
    }
    context.report_probes::<LinesAndBranches>(&WORDING);
    if context.class.major_version < JAVA_6 {
        return;
    }
    // The detours round a branch add two merges to the three that an `if` has.
    let time = |work: Work| work.writer_time().saturating_mul(5) / 3;
    for &(method, metrics) in context.methods {
        if (time(metrics.writer) < context.min_time && !metrics.has_subroutines())
            || context.fails_on(method)
        {
            continue;
        }
        match context.run_writer_with(method, WriterInput::STREAMED) {
            Ok(run) => context.report_runs(method, Runs::of_writer(time(run.work), run.exact)),
            Err(Refusal::Subroutines) => {
                let reason = "ASM cannot compute frames for its subroutines (jsr and ret)".into();
                context.report(
                    Some(method),
                    refusal(reason, "compile the class again for Java 7 or later"),
                );
            }
            Err(_) => {}
        }
    }
}

/// A probe starts each line, and each way out of a branch or a switch leads through one.
#[derive(Debug, Default)]
pub(super) struct LinesAndBranches {
    probes: u32,
    /// The probes of one line share a number.
    numbers: FxHashMap<u16, u32>,
    /// The current line. This and the next field start afresh with each method.
    line: Option<u16>,
    /// The line of the last jump to each label so far.
    jumped_from: FxHashMap<Label, Option<u16>>,
}

impl LinesAndBranches {
    fn next_number(&mut self) -> u32 {
        self.probes += 1;
        self.probes - 1
    }

    fn probe_line(&mut self, line: u16, out: &mut Probed<'_, '_>) {
        let number = *self.numbers.entry(line).or_insert(self.probes);
        self.probes += u32::from(number == self.probes);
        out.probe(number);
    }

    fn goto(&mut self, target: Label, out: &mut Probed<'_, '_>) {
        self.jumped_from.insert(target, self.line);
        out.code.emit(Opcode::GOTO, target);
    }

    /// Gives the jump a new label for each of its targets.
    fn redirected(jump: &Instruction, out: &mut Probed<'_, '_>) -> Instruction {
        let mut jump = jump.clone();
        jump.retarget(|_| out.code.new_label());
        jump
    }

    /// Each target of `redirected` gets a probe, and a `goto` to where `original` leads.
    fn detours(
        &mut self,
        redirected: &Instruction,
        original: &Instruction,
        out: &mut Probed<'_, '_>,
    ) {
        for (start, target) in redirected.targets().zip(original.targets()) {
            out.code.place(start);
            out.probe(self.next_number());
            self.goto(target, out);
        }
    }

    fn branch(&mut self, original: &Instruction, out: &mut Probed<'_, '_>) {
        let (branch, not_taken) = (Self::redirected(original, out), out.code.new_label());
        out.code.push(branch.clone());
        out.code.emit(Opcode::GOTO, not_taken);
        self.detours(&branch, original, out);
        out.code.place(not_taken);
        out.probe(self.next_number());
    }

    /// The detours stand before the switch.
    fn switch(&mut self, original: &Instruction, out: &mut Probed<'_, '_>) {
        let (switch, before) = (Self::redirected(original, out), out.code.new_label());
        out.code.emit(Opcode::GOTO, before);
        self.detours(&switch, original, out);
        out.code.place(before);
        out.code.push(switch);
    }
}

impl Placement for LinesAndBranches {
    /// Any instruction can start a line, and a branch of three bytes has two detours.
    const MOST_BYTES_PER_BYTE: usize = PROBE_BYTES + 2 * DETOUR_BYTES / 3;

    fn most_bytes(counts: &InstructionCounts) -> usize {
        let detours = counts.edges - counts.gotos + counts.branches;
        counts.probe_bytes() * (counts.lines + counts.edges + detours)
            + GOTO_BYTES * (detours + counts.switches)
    }

    fn prologue_bytes(method: Method<'_>, code: &Code) -> Option<u32> {
        let has_lines = code.elements.iter().any(|element| matches!(element, Element::Line(_)));
        (has_lines && !method.is_bridge()).then_some(if method.class.major_version >= JAVA_11 {
            5
        } else {
            17
        })
    }

    fn copy(&mut self, code: &Code, out: &mut Probed<'_, '_>) -> Result<(), Halt> {
        self.line = None;
        self.jumped_from = FxHashMap::default();
        // A line also counts as started where another line jumps into its middle.
        let mut starts_line = false;
        for element in &code.elements {
            match (element, self.line) {
                (Element::Label(label), _) => {
                    let from = self.jumped_from.get(label).copied().flatten();
                    starts_line |= from.is_some() && from != self.line;
                }
                (&Element::Line(line), _) => (self.line, starts_line) = (Some(line), true),
                (Element::Instruction(instruction), Some(line)) => {
                    if std::mem::take(&mut starts_line) {
                        self.probe_line(line, out);
                    }
                    match instruction.action() {
                        Action::Branch => self.branch(instruction, out),
                        Action::Switch => self.switch(instruction, out),
                        Action::Goto => instruction.targets().for_each(|it| self.goto(it, out)),
                        _ => out.keep(element)?,
                    }
                    continue;
                }
                _ => {}
            }
            out.keep(element)?;
        }
        Ok(())
    }
}
