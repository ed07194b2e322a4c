//! Verdicts from what becomes of a whole class as a tool writes it.

use super::context::{Context, Runs};
use super::harm::{Failure, FailureKind, Harm, refusal};
use crate::asm::encoding::MAX_SIZE;
use crate::asm::{
    AsmVersion, ClassSizes, Engine, MethodSizes, Usage, Work, WriteFailure, WriterFlag,
    predict_sizes,
};
use crate::classfile::Error;
use crate::text::grouped;

/// A class file's major version is this much higher than the number of its Java.
const VERSION_OFFSET: u16 = 44;
const LAST_WITHOUT_LIMITS: AsmVersion = AsmVersion::new((9, 10, 1));

/// The parts of a failure's message that differ from tool to tool.
pub(super) struct Wording {
    /// What comes before "the method from 1 to 2 bytes".
    pub growth: &'static str,
    /// The remedy for a method that is too large.
    pub for_method: &'static str,
    /// The remedy for a constant pool that is too large.
    pub for_class: &'static str,
}

const UNCHANGED: Wording = Wording {
    growth: "writing it again takes",
    for_method: "split the method",
    for_class: "split the class",
};

impl Context<'_, '_> {
    /// For a compiler that writes each method once, and has no compute limits or lifts them.
    pub fn replay_compiler(&mut self) {
        for &(method, metrics) in self.methods {
            if metrics.writer.writer_time() >= self.min_time
                && let Ok(run) = self.run_writer(method)
            {
                self.report_runs(method, Runs::of_writer(run.work.writer_time(), run.exact));
            }
        }
        self.replayer.options.asm = self.release.asm.min(LAST_WITHOUT_LIMITS);
        self.replay_second_pass(WriterFlag::Frames);
    }

    /// Reports what a long jump does to a writer that is given the class as it stands.
    pub fn replay_second_pass(&mut self, flag: WriterFlag) {
        if !self.sizes.encodes_in_one_pass() {
            self.report_written(predict_sizes(self.class, flag, self.replayer.options), &UNCHANGED);
        }
    }

    /// Whether the tool can read the class; if it is too new, that is reported.
    pub fn reads_version(&mut self) -> bool {
        let java = self.class.major_version.saturating_sub(VERSION_OFFSET);
        let newest = self.release.newest_java();
        // Nothing is known of how far a release reads that came after all of ours.
        if java <= newest || self.tool.is_newer_than_known() {
            return true;
        }
        // Each tool supports a new Java sooner or later, so only a user who names the tool is told.
        if self.is_named {
            let reason = format!(
                "the class is for Java {java}, and release {} reads up to Java {newest}",
                self.release.version
            );
            let remedy = "use a newer release of the tool, or compile for an older Java";
            self.report(None, refusal(reason, remedy));
        }
        false
    }

    pub fn report_written(&mut self, written: Result<ClassSizes, Error>, wording: &Wording) {
        let written = match written {
            Ok(written) => written,
            Err(Error::OutOfBudget) => return self.report_undecided(Engine::Writer),
            // Invalid code has a finding of its own.
            Err(_) => return,
        };
        if written.has_too_many_constants() {
            let growth = growth(
                wording,
                "constant pool",
                written.original_constants,
                written.constants,
                "entries",
            );
            self.report(
                None,
                too_large(FailureKind::PoolTooLarge, written.constants, growth, wording.for_class),
            );
        }
        let methods = || self.class.methods().zip(&written.methods);
        let jumper =
            methods().find(|(_, written)| written.has_long_jump).map(|(method, _)| method.name());
        let mut wanted =
            self.all_methods.iter().map(|(method, _)| method.entry.code.start).peekable();
        for (method, written) in
            methods().filter(|(method, _)| wanted.next_if_eq(&method.entry.code.start).is_some())
        {
            if let Some(failure) = written.failure {
                self.report(
                    Some(method),
                    describe(failure, written, jumper.as_deref().unwrap_or_default(), wording),
                );
            } else {
                let time = Work { merges: written.merges, slots: written.slots }.writer_time();
                self.report_runs(method, Runs::of_writer(time, true));
            }
        }
    }
}

/// `jumper` is a method of the class that has a long jump.
fn describe(failure: WriteFailure, method: &MethodSizes, jumper: &str, wording: &Wording) -> Harm {
    let growth = growth(wording, "method", method.original_bytes, method.bytes, "bytes");
    let long_jump = match (method.has_long_jump, method.bytes > method.original_bytes) {
        (true, true) => format!("{growth}, with a jump past 32 KB"),
        (true, false) => "it has a jump past 32 KB".into(),
        (false, _) => format!("`{jumper}` comes to have a jump past 32 KB"),
    };
    match failure {
        WriteFailure::TooLarge => too_large(FailureKind::MethodTooLarge, method.bytes, growth, wording.for_method),
        WriteFailure::FrameLimit(usage) => past_limit(FailureKind::ComputeLimit, usage, "writing its stack map", wording),
        WriteFailure::SecondPassLimit(usage) => {
            past_limit(FailureKind::LongJump, usage, &format!("{long_jump}, so ASM writes the class a second time, and that"), wording)
        }
        WriteFailure::JumpsNotWidened => {
            refusal(format!("{long_jump}, and ASM throws on a backward jump of nearly that length"), wording.for_method)
        }
        WriteFailure::CodeNotFollowed => refusal(
            "ASM throws on its subroutines (jsr and ret), or on a stack map that does not fit its code".into(),
            "compile the class again for Java 7 or later",
        ),
    }
}

fn growth(wording: &Wording, what: &str, before: u32, after: u32, unit: &str) -> String {
    format!(
        "{} the {what} from {} to {} {unit}",
        wording.growth,
        grouped(before.into()),
        grouped(after.into())
    )
}

fn too_large(kind: FailureKind, size: u32, growth: String, remedy: &'static str) -> Harm {
    let reason = format!("{growth}, past 65,535");
    Harm::Failure(Failure {
        kind,
        exact: true,
        percent: (100 * u64::from(size)).div_ceil(MAX_SIZE.into()),
        reason,
        remedy,
    })
}

fn past_limit(kind: FailureKind, usage: Usage, subject: &str, wording: &Wording) -> Harm {
    let (percent, resource) = usage.fullest();
    let reason =
        format!("{subject} needs {}% of the {resource} that ASM allows a method", grouped(percent));
    Harm::Failure(Failure { kind, percent, exact: true, reason, remedy: wording.for_method })
}
