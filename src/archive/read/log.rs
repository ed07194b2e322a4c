//! Decides which problems fail a run, and passes them on as they come.

use super::origin::path_text;
use super::{Cause, Inputs, Problem};

/// How much a problem matters.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Level {
    /// The run can still succeed.
    Warning,
    /// The run goes on, but fails in the end.
    Error,
}

impl std::fmt::Display for Level {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(match self {
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

/// Follows a run from the calling thread, in input order.
pub trait Observer {
    /// Something is wrong with an input.
    fn problem(&mut self, level: Level, problem: &Problem);

    /// One more class is done.
    fn class_done(&mut self) {}
}

/// The account of one run over some [`Inputs`].
pub(crate) struct Log<'a> {
    inputs: &'a Inputs,
    pub observer: &'a mut dyn Observer,
    classes: u64,
    unreadable: u64,
    failed: bool,
}

impl<'a> Log<'a> {
    pub(crate) fn new(inputs: &'a Inputs, observer: &'a mut dyn Observer) -> Self {
        Self { inputs, observer, classes: 0, unreadable: 0, failed: false }
    }

    /// Tells the observer, at the level that the inputs give the problem.
    pub fn report(&mut self, problem: Problem) {
        let tolerated = match problem.cause {
            Cause::Remark(_) => true,
            Cause::NotWritten(_) => false,
            Cause::NoClasses if self.inputs.allow_empty => return,
            Cause::NoClasses => false,
            Cause::SourcesOnly | Cause::DexOnly => self.inputs.allow_empty,
            _ => {
                self.unreadable += 1;
                self.inputs.skip_unreadable
            }
        };
        self.failed |= !tolerated;
        let level = if tolerated { Level::Warning } else { Level::Error };
        self.observer.problem(level, &problem);
    }

    pub(crate) fn class_done(&mut self) {
        self.classes += 1;
        self.observer.class_done();
    }

    /// Reports an empty input, unless an error already explains it, and returns the number of
    /// files and entries that could not be read.
    pub(crate) fn finish(mut self) -> u64 {
        if self.classes == 0 && !self.failed {
            let place = match &self.inputs.arguments[..] {
                [only] => path_text(only).into_owned(),
                several => format!("{} paths", several.len()),
            };
            self.report(Problem::new(place, Cause::NoClasses));
        }
        self.unreadable
    }
}
