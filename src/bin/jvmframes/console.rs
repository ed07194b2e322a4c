//! Standard output, messages, progress and the exit status, the same for every subcommand.

use std::error::Error;
use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use crate::text::escape;
use crate::text::style;
use anstream::AutoStream;
use indicatif::{ProgressBar, ProgressStyle};
use jvmframes::archive::{Level, Observer, Problem, WriteRefusal, path_text};

/// A run that ends sooner shows no progress.
const QUIET_TIME: Duration = Duration::from_millis(500);

/// How a subcommand ended. An error is printed, and the exit status is 2.
pub type Outcome = Result<Verdict, Box<dyn Error>>;

/// Whether a subcommand found something at a failing level.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Pass,
    Fail,
}

pub struct Console {
    started: Instant,
    classes: u64,
    wants_progress: bool,
    progress: Option<ProgressBar>,
    failed: bool,
}

impl Console {
    pub fn new(color: clap::ColorChoice) -> Self {
        match color {
            clap::ColorChoice::Auto => {}
            clap::ColorChoice::Always => anstream::ColorChoice::Always.write_global(),
            clap::ColorChoice::Never => anstream::ColorChoice::Never.write_global(),
        }
        let wants_progress = io::stderr().is_terminal();
        Self { started: Instant::now(), classes: 0, wants_progress, progress: None, failed: false }
    }

    /// Writes results to standard output, which drops styles unless colour is wanted. A closed pipe
    /// ends `write` early and is no error, so the exit status still tells the verdict.
    pub fn print(
        &mut self,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        self.clear_progress();
        write_buffered(AutoStream::auto(io::stdout().lock()), write)
    }

    /// Like [`Self::print`], for results without styles that are written while the input is read.
    pub fn stream(
        &mut self,
        write: impl FnOnce(&mut dyn Write, &mut Self) -> io::Result<()>,
    ) -> io::Result<()> {
        self.wants_progress &= !io::stdout().is_terminal();
        write_buffered(io::stdout().lock(), |out| write(out, self))
    }

    /// Writes a line to standard error. An error makes the exit status 2.
    pub fn message(&mut self, level: Level, text: impl Display) {
        self.failed |= level == Level::Error;
        let (label, style) = match level {
            Level::Warning => ("warning", style::WARNING),
            _ => ("error", style::ERROR),
        };
        self.clear_progress();
        let line = format!("{style}{label}:{style:#} {}\n", escape::terminal(&text.to_string()));
        // There is nowhere left to report a failure to.
        let _ = anstream::stderr().write_all(line.as_bytes());
    }

    /// Writes a line without a label to standard error.
    pub fn remark(&mut self, text: impl Display) {
        self.clear_progress();
        let _ = writeln!(anstream::stderr(), "{}", escape::terminal(&text.to_string()));
    }

    /// Whether an error has been reported, so that a result does not rest on all of the input.
    pub fn has_failed(&self) -> bool {
        self.failed
    }

    pub fn exit_status(mut self, outcome: Outcome) -> ExitCode {
        self.clear_progress();
        match outcome {
            Ok(Verdict::Pass) if !self.failed => return ExitCode::SUCCESS,
            Ok(Verdict::Fail) if !self.failed => return ExitCode::from(1),
            Ok(_) => {}
            Err(error) => self.message(Level::Error, error),
        }
        ExitCode::from(2)
    }

    fn clear_progress(&mut self) {
        if let Some(progress) = self.progress.take() {
            progress.finish_and_clear();
        }
    }
}

impl Observer for Console {
    fn problem(&mut self, level: Level, problem: &Problem) {
        let advice = match problem.write_refusal() {
            Some(WriteRefusal::Exists) => "; remove it, or pass --force".into(),
            Some(WriteRefusal::Overlaps { .. }) => "; choose another output, or --in-place".into(),
            Some(WriteRefusal::LinkedFolder { target, .. }) => {
                format!("; use --output, or name {} itself", path_text(target))
            }
            Some(WriteRefusal::InputChanged | WriteRefusal::InputRemoved) => {
                "; run fix again once the build has finished".into()
            }
            _ => String::new(),
        };
        self.message(level, format_args!("{problem}{advice}"));
    }

    fn class_done(&mut self) {
        self.classes += 1;
        if self.wants_progress && self.started.elapsed() > QUIET_TIME {
            let progress = self.progress.get_or_insert_with(|| {
                let style = ProgressStyle::with_template("{human_pos} classes read");
                ProgressBar::new_spinner().with_style(style.expect("the template is valid"))
            });
            progress.set_position(self.classes);
        }
    }
}

fn write_buffered(
    out: impl Write,
    write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut out = BufWriter::with_capacity(64 << 10, out);
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(io::Error::new(error.kind(), format!("cannot write the results: {error}")))
        }
        _ => Ok(()),
    }
}
