//! Verdicts from what becomes of a whole class as a tool writes it.

use super::assessment::{Assessment, Runs};
use super::tool::Definition;
use super::{Failure, FailureKind, Harm, Tool, jacoco, shade};
use crate::asm::Work;
use crate::asm::encoding::{MAX_SIZE, write_with_new_pool};
use crate::classfile::Error;
use crate::{
    Budget, Class, Engine, Options, Usage, WriteFailure, WriterFlag, WrittenClass, WrittenMethod,
    write_class,
};

/// A class file's major version, less the number of its Java.
const VERSION_OFFSET: u16 = 44;

/// A tool's own words.
pub(super) struct Wording {
    /// What comes before "the method from 1 to 2 bytes".
    pub growth: &'static str,
    /// The remedies.
    pub for_method: &'static str,
    pub for_class: &'static str,
}

const UNCHANGED: Wording = Wording {
    growth: "writing it again takes",
    for_method: "split the method",
    for_class: "split the class",
};

impl Tool {
    /// The length of each method and of the constant pool after JaCoCo or shading, and so how much
    /// room is left. `None` for other tools. For shading, the count of constants is a lower bound.
    ///
    /// ```
    /// use jvmframes::{Budget, Class, tools::Tool};
    ///
    /// let bytes = std::fs::read("classfiles/java/demo/GuardChain.class")?;
    /// let jacoco: Tool = "jacoco".parse()?;
    /// let written = jacoco.write_class(&Class::parse(&bytes)?, Budget::default()).unwrap()?;
    /// assert_eq!(written.methods[1].bytes, 26_304);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// If a method's code is invalid, or the budget runs out.
    pub fn write_class(
        self,
        class: &Class<'_>,
        budget: Budget,
    ) -> Option<Result<WrittenClass, Error>> {
        let release = self.release_for(None)?;
        let options = Options { asm: release.asm, budget, ..Options::default() };
        match self.name() {
            name if name == jacoco::DEFINITION.name => Some(jacoco::write(class, release, options)),
            name if name == shade::DEFINITION.name => Some(write_with_new_pool(class, options)),
            _ => None,
        }
    }
}

impl Assessment<'_, '_> {
    /// Reports what a long jump does to a writer that is given the class as it stands.
    pub fn replay_second_pass(&mut self, flag: WriterFlag) {
        if !self.survey.encodes_in_one_pass() {
            self.report_written(write_class(self.class, flag, self.replayer.options), &UNCHANGED);
        }
    }

    /// Reports a class that is too new. `newest_java` has a number for each of the tool's releases.
    pub fn reads_version(&mut self, tool: &Definition, newest_java: &[u16]) -> bool {
        let java = self.class.major_version.saturating_sub(VERSION_OFFSET);
        let mut releases = tool.releases.iter().zip(newest_java);
        let too_old = releases
            .find(|&(release, &newest)| java > newest && release.version == self.release.version);
        // Any tool will catch up with Java, so this is no news to those who do not name it.
        if let Some((release, newest)) = too_old.filter(|_| self.is_named) {
            let reason = format!(
                "the class is for Java {java}, and release {} reads up to Java {newest}",
                release.version
            );
            self.report(
                None,
                refusal(reason, "use a newer release of the tool, or compile for an older Java"),
            );
        }
        too_old.is_none()
    }

    pub fn report_written(&mut self, written: Result<WrittenClass, Error>, wording: &Wording) {
        let written = match written {
            Ok(written) => written,
            Err(Error::TooLarge(_)) => return self.report_undecided(Engine::Writer),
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
fn describe(
    failure: WriteFailure,
    method: &WrittenMethod,
    jumper: &str,
    wording: &Wording,
) -> Harm {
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
        percent: (100 * u64::from(size)).div_ceil(MAX_SIZE.into()),
        reason,
        remedy,
    })
}

fn past_limit(kind: FailureKind, usage: Usage, subject: &str, wording: &Wording) -> Harm {
    let (percent, resource) = usage.fullest();
    let reason =
        format!("{subject} needs {}% of the {resource} that ASM allows a method", grouped(percent));
    Harm::Failure(Failure { kind, percent, reason, remedy: wording.for_method })
}

pub(super) fn refusal(reason: String, remedy: &'static str) -> Harm {
    Harm::Failure(Failure { kind: FailureKind::Refused, percent: 0, reason, remedy })
}

pub(super) fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}
