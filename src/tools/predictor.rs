//! Asks each tool about a class.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::time::Duration;

use super::assessment::Assessment;
use super::compiler::Compiler;
use super::inliner::Callees;
use super::tool::Role;
use super::writer_runs::WriterRuns;
use super::{Delay, MethodRef, Tool, Verdict};
use crate::asm::{ClassState, Outline};
use crate::{Class, ClassReplay, Error, Method, Options, Replayer, Thresholds};

/// No tool spends so long on a trifling method.
const TRIFLE: Duration = Duration::from_millis(1);

/// The stalls and failures that `tools` will meet in one class file, with the default
/// [`Options`]. No tools stands for all that may meet the class.
///
/// # Errors
/// As [`Class::parse`].
pub fn predict(bytes: &[u8], tools: &[Tool]) -> Result<Vec<Verdict>, Error> {
    let (class, mut replayer) = (Class::parse(bytes)?, Replayer::new(Options::default()));
    let mut replay = replayer.open(&class);
    for method in class.methods() {
        if !replay.clears(method, &Thresholds::default()) {
            replay.measure(method, &Thresholds::default(), |_| false);
        }
    }
    Ok(Predictor::new(tools, Delay::STALL).predict(&replay))
}

/// Predicts tools. It keeps its buffers, so use one for many classes, and one on each thread.
#[derive(Debug)]
pub struct Predictor {
    tools: Vec<Tool>,
    /// Whether the caller chose them, and so vouches for a class that names no compiler.
    are_named: bool,
    min_time: Duration,
    replayer: Replayer,
    callees: Callees,
}

impl Predictor {
    /// For `tools`, or if there are none for all but [those that inline](Tool::inlines). Delays shorter than `min_time` are left out.
    pub fn new(tools: &[Tool], min_time: Duration) -> Self {
        let are_named = !tools.is_empty();
        let usual = || Tool::all().filter(|tool| !tool.inlines()).collect();
        let tools = if are_named { tools.to_vec() } else { usual() };
        let replayer = Replayer::new(Options::default());
        Self { tools, are_named, min_time, replayer, callees: Callees::default() }
    }

    /// Lets a tool [that inlines](Tool::inlines) copy from other classes than the caller's own.
    /// `find` gives the class file that has an internal name, such as `scala/Option`.
    #[must_use]
    pub fn inlining_from(
        self,
        find: impl Fn(&str) -> Option<Vec<u8>> + Send + Sync + 'static,
    ) -> Self {
        Self { callees: Callees::new(Box::new(find)), ..self }
    }

    /// The verdicts on the class and on the methods that `replay` has been given, tool by tool. A
    /// compiler has none on the class of another. Each tool gets the replay's budget anew.
    pub fn predict(&mut self, replay: &ClassReplay<'_, '_>) -> Vec<Verdict> {
        let (class, compiler) = (replay.class, Compiler::of(replay.class));
        let start = |method: Method<'_>| method.entry.code.start;
        let starts = LazyCell::new(|| class.methods().map(start).collect::<Vec<_>>());
        let refer_to = |method: Method<'_>| MethodRef {
            index: starts.partition_point(|&other| other < start(method)),
            name: method.name().into_owned(),
            descriptor: method.descriptor().into_owned(),
        };
        let may_matter =
            |(_, outline): &(_, Outline)| !outline.is_trifling() || self.min_time < TRIFLE;
        let methods: Vec<_> = replay.outlines.iter().copied().filter(may_matter).collect();
        let mut survey = replay.survey.clone();
        let (mut verdicts, mut writer_runs) = (Vec::new(), WriterRuns::default());
        for &tool in &self.tools {
            let meets_the_class = match (tool.definition.role, compiler) {
                (Role::PostProcessor, _) => true,
                (_, None) => self.are_named,
                (Role::Compiler(own) | Role::CompilerOption(own), Some(it)) => own.contains(&it),
            };
            let Some(release) = tool.release_for(compiler).filter(|_| meets_the_class) else {
                continue;
            };
            let options =
                Options { asm: release.asm, budget: replay.options().budget, ..Options::default() };
            self.replayer.options = options;
            let mut assessment = Assessment {
                class,
                compiler,
                release,
                is_named: self.are_named,
                all_methods: &replay.outlines,
                methods: &methods,
                survey: &mut survey,
                callees: &mut self.callees,
                writer_runs: &mut writer_runs,
                min_time: self.min_time,
                replayer: &mut self.replayer,
                state: ClassState::new(class, options),
                harms: Vec::new(),
                inlinings: Vec::new(),
            };
            (tool.definition.assess)(&mut assessment);
            let inlinings = assessment.inlinings.into_iter();
            let inlinings: BTreeMap<_, _> = inlinings.map(|(it, why)| (start(it), why)).collect();
            verdicts.extend(assessment.harms.into_iter().map(|(method, harm)| Verdict {
                tool: Tool { release: Some(release), ..tool },
                made_the_class: matches!(tool.definition.role, Role::Compiler(_))
                    && compiler.is_some(),
                method: method.map(refer_to),
                inlining: method.and_then(|it| Some(Box::new(inlinings.get(&start(it))?.clone()))),
                harm,
            }));
        }
        let largest = methods.iter().map(|(_, outline)| outline.frame_slots()).max();
        self.replayer.free_buffers_after(largest.unwrap_or(0));
        verdicts
    }
}
