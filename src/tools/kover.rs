//! Kover, which instruments classes with the agent of IntelliJ's coverage engine.
//!
//! It keeps the reader's own labels, so its writer runs as a streamed one does. When that throws,
//! Kover goes on with the class as it was, and reports none of it as covered.
//!
//! It leaves out the probes of closing braces, as is done here. It also has filters for much code that
//! compilers generate. Those are not modelled, so a length can come out too high.

use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{Context, Runs};
use super::definition::{Definition, Role};
use super::harm::refusal;
use super::probed::{Placement, Probed};
use super::release::Release;
use super::written::Wording;
use crate::asm::encoding::counts::{GOTO_BYTES, InstructionCounts, PROBE_BYTES};
use crate::asm::{Refusal, Until, Work, WriterInput};
use crate::bytecode::{Member, Opcode};
use crate::classfile::numbers::{JAVA_6, JAVA_11};
use crate::classfile::{Action, Method, opcode as op};
use crate::code::{Code, Constants, Element, Instruction, Label};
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
/// A detour is a probe and a `goto`, through which a jump is sent.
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
        let until = Until::Time(context.min_time / 5 * 3);
        match context.run_writer_with(method, WriterInput::STREAMED, until) {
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
    /// The current line. This and the fields below start afresh with each method.
    line: Option<u16>,
    /// The lines of the method that get no probe.
    closing_lines: FxHashSet<u16>,
    /// The line of the last jump to each label so far.
    jumped_from: FxHashMap<Label, Option<u16>>,
}

/// Whether the code returns or jumps, and does no more on the way than drop a value or load `Unit`.
fn only_leaves(elements: &[Element], constants: &Constants<'_>) -> bool {
    let leaves = |it: &Instruction| matches!(it.opcode.0, op::GOTO | op::IRETURN..=op::RETURN);
    let is_unit = |field: Member<'_>| {
        field.owner == "kotlin/Unit"
            && field.name == "INSTANCE"
            && field.descriptor == "Lkotlin/Unit;"
    };
    let is_idle = |it: &Instruction| match it.opcode {
        Opcode::GETSTATIC => it.constant().and_then(|it| constants.member(it)).is_some_and(is_unit),
        opcode => matches!(opcode, Opcode::NOP | Opcode::POP),
    };
    let instructions = || elements.iter().filter_map(Element::instruction);
    instructions().all(|it| leaves(it) || is_idle(it)) && instructions().any(leaves)
}

impl LinesAndBranches {
    fn next_number(&mut self) -> u32 {
        self.probes += 1;
        self.probes - 1
    }

    fn probe_line(&mut self, line: u16, out: &mut Probed<'_, '_>) {
        let number = *self.numbers.entry(line).or_insert(self.probes);
        self.probes += u32::from(number == self.probes);
        if self.closing_lines.contains(&line) {
            // Kover forgets the line, but does not use its number again.
            self.numbers.remove(&line);
        } else {
            out.probe(number);
        }
    }

    /// Finds the lines that Kover takes for closing braces. Such a line is new to the class, is not
    /// its method's only line, and does nothing but jump or return.
    fn find_closing_lines(&mut self, code: &Code, constants: &Constants<'_>) {
        self.closing_lines.clear();
        let (mut seen, mut count) = (FxHashSet::default(), 1);
        let stretches = code.elements.chunk_by(|_, next| !matches!(next, Element::Line(_)));
        let mut stretches = stretches
            .filter_map(|stretch| match stretch {
                [Element::Line(line), rest @ ..] => Some((*line, rest)),
                _ => None,
            })
            .peekable();
        while let Some((line, rest)) = stretches.next() {
            // Kover judges a line when it meets the next, which it has counted by then.
            count += u32::from(stretches.peek().is_some_and(|&(next, _)| next != line));
            self.closing_lines.remove(&line);
            if seen.insert(line)
                && !self.numbers.contains_key(&line)
                && count > 1
                && only_leaves(rest, constants)
            {
                self.closing_lines.insert(line);
                seen.remove(&line);
                count -= 1;
            }
        }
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
        // From Java 11 on, the array of probes is a dynamic constant. In older classes it is a field.
        (has_lines && !method.is_bridge()).then_some(if method.class.major_version >= JAVA_11 {
            5
        } else {
            17
        })
    }

    fn copy(&mut self, code: &Code, out: &mut Probed<'_, '_>) -> Result<(), Halt> {
        self.line = None;
        self.jumped_from = FxHashMap::default();
        self.find_closing_lines(code, out.constants());
        // A line also counts as started where another line jumps into its middle.
        let (mut enters_line, mut started) = (false, Vec::new());
        for element in &code.elements {
            match (element, self.line) {
                (Element::Label(label), _) => {
                    let from = self.jumped_from.get(label).copied().flatten();
                    enters_line |= from.is_some() && from != self.line;
                }
                (&Element::Line(line), _) => {
                    (self.line, enters_line) = (Some(line), false);
                    started.push(line);
                }
                (Element::Instruction(instruction), Some(line)) => {
                    started.extend(std::mem::take(&mut enters_line).then_some(line));
                    started.drain(..).for_each(|line| self.probe_line(line, out));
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
