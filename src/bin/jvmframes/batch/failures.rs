//! Tells whether a verdict rests on all of the input.

use jvmframes::archive::{Level, Observer, Problem};

/// Passes everything on, and remembers whether there was an error.
pub struct FailureTracker<'a> {
    observer: &'a mut dyn Observer,
    pub failed: bool,
}

impl<'a> FailureTracker<'a> {
    pub fn new(observer: &'a mut dyn Observer) -> Self {
        Self { observer, failed: false }
    }
}

impl Observer for FailureTracker<'_> {
    fn problem(&mut self, level: Level, problem: &Problem) {
        self.failed |= level == Level::Error;
        self.observer.problem(level, problem);
    }

    fn class_done(&mut self) {
        self.observer.class_done();
    }
}
