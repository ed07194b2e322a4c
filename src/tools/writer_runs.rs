//! The runs of `COMPUTE_FRAMES` that a tool makes, behind a ceiling.

use std::time::Duration;

use rustc_hash::FxHashMap;

use super::assessment::{Assessment, Runs};
use crate::asm::{EngineRun, Feed};
use crate::{AsmVersion, Engine, Method, Refusal, WriterFlag};

const LAST_WITHOUT_LIMITS: AsmVersion = AsmVersion::new((9, 10, 1));

/// The finished runs on one class, by where the method's code starts. Some tools make the same.
pub(super) type WriterRuns = FxHashMap<(usize, AsmVersion, Feed), EngineRun>;

impl<'class> Assessment<'_, 'class> {
    pub fn run_fed_writer(
        &mut self,
        method: Method<'class>,
        feed: Feed,
    ) -> Result<EngineRun, Refusal> {
        let key = (method.entry.code.start, self.replayer.options.asm, feed);
        if let Some(&run) = self.writer_runs.get(&key) {
            return Ok(run);
        }
        let run =
            self.replayer.run_fed_writer(method, method.code_attribute(), feed, &mut self.state)?;
        if run.exact {
            self.writer_runs.insert(key, run);
        }
        Ok(run)
    }

    /// For a compiler that writes each method once, and has no compute limits or lifts them.
    pub fn replay_compiler(&mut self) {
        for &(method, outline) in self.methods {
            if outline.writer.writer_time() >= self.min_time
                && let Ok(run) = self.run_writer(method)
            {
                self.report_runs(method, Runs::of_writer(run.work.writer_time(), run.exact));
            }
        }
        self.replayer.options.asm = self.release.asm.min(LAST_WITHOUT_LIMITS);
        self.replay_second_pass(WriterFlag::Frames);
    }
}

impl Runs {
    pub fn of_writer(time: Duration, exact: bool) -> Self {
        let mut runs = Self::default();
        runs.add(Engine::Writer, time, exact);
        runs
    }
}
