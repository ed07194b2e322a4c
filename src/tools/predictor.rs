//! Asks each tool about a class.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::time::Duration;

use super::compiler::Compiler;
use super::context::{Context, WriterRuns};
use super::definition::Role;
use super::harm::Delay;
use super::inliner::Callees;
use super::tool::Tool;
use super::verdict::{MethodRef, Verdict};
use crate::asm::encoding::ceiling::SizeCheck;
use crate::asm::{
    ClassState, MethodMetrics, Options, Replayer, ScreenedClass, Screening, Thresholds,
};
use crate::classfile::{Class, Error, Method};
use crate::dataflow::Budget;

/// No tool spends so long on a method that [is trivial](MethodMetrics::is_trivial).
const TRIVIAL_TIME: Duration = Duration::from_millis(1);

/// The stalls and failures that `tools` will meet in one class file, with the default
/// [`Options`]. No tools stands for all that may meet the class.
///
/// # Errors
/// As [`Class::parse`].
pub fn predict(bytes: &[u8], tools: &[Tool]) -> Result<Vec<Verdict>, Error> {
    Ok(Predictor::new(tools, Delay::STALL).predict(&Class::parse(bytes)?))
}

/// Predicts tools. It keeps its buffers, so use one for many classes, and one on each thread.
#[derive(Debug)]
pub struct Predictor {
    tools: Vec<Tool>,
    /// Whether the caller chose the tools. A chosen compiler is then taken to have made each class
    /// that does not show which compiler made it.
    are_named: bool,
    /// As [`Settings::is_optimized`](crate::check::Settings::is_optimized).
    pub(crate) is_optimized: bool,
    min_time: Duration,
    budget: Budget,
    replayer: Replayer,
    callees: Callees,
}

impl Predictor {
    /// Predicts `tools`. If there are none, it predicts [the usual ones](Tool::is_predicted_by_default).
    /// Delays shorter than `min_time` are left out.
    pub fn new(tools: &[Tool], min_time: Duration) -> Self {
        let are_named = !tools.is_empty();
        let usual = || Tool::all().filter(|tool| tool.is_predicted_by_default()).collect();
        let tools = if are_named { tools.to_vec() } else { usual() };
        let replayer = Replayer::new(Options::default());
        Self {
            tools,
            are_named,
            is_optimized: false,
            min_time,
            budget: Budget::default(),
            replayer,
            callees: Callees::default(),
        }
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

    /// Bounds the work on each class. Each tool gets the whole budget.
    #[must_use]
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget, ..self }
    }

    /// The verdicts on a class and on its methods, tool by tool. A compiler has none on a class that
    /// another compiler made.
    pub fn predict(&mut self, class: &Class<'_>) -> Vec<Verdict> {
        self.replayer.options = Options { budget: self.budget, ..Options::default() };
        let (thresholds, screening) = (Thresholds::default(), Screening::SkipCleared);
        let mut screened = self.replayer.screen(class, &thresholds, screening, |_| true, |_| false);
        self.predict_screened(&mut screened)
    }

    /// As [`Self::predict`], for the methods that were screened, and with the budget that they had.
    pub(crate) fn predict_screened(&mut self, screened: &mut ScreenedClass<'_>) -> Vec<Verdict> {
        let (class, compiler) = (screened.class, Compiler::of(screened.class));
        let start = |method: Method<'_>| method.entry.code.start;
        let starts = LazyCell::new(|| class.methods().map(start).collect::<Vec<_>>());
        let refer_to = |method: Method<'_>| MethodRef {
            index: starts.partition_point(|&other| other < start(method)),
            name: method.name().into_owned(),
            descriptor: method.descriptor().into_owned(),
        };
        let may_matter = |(_, metrics): &(_, MethodMetrics)| {
            !metrics.is_trivial() || self.min_time < TRIVIAL_TIME
        };
        let methods: Vec<_> = screened.metrics.iter().copied().filter(may_matter).collect();
        let mut sizes = SizeCheck::new(class, std::mem::take(&mut screened.instruction_counts));
        let (mut verdicts, mut writer_runs) = (Vec::new(), WriterRuns::default());
        for (index, &tool) in self.tools.iter().enumerate() {
            let meets_the_class = match (tool.definition.role, compiler) {
                (Role::PostProcessor, _) => true,
                (_, None) => self.are_named,
                (Role::Compiler(own) | Role::CompilerOption(own), Some(it)) => own.contains(&it),
            };
            let Some(release) = tool.release_for(compiler).filter(|_| meets_the_class) else {
                continue;
            };
            // Two named tools that come to the same would report each harm twice.
            let speaks_for_it = |(place, other): (usize, &Tool)| {
                (other.includes(tool) || place < index && other.name() == tool.name())
                    && other.release_for(compiler).is_some_and(|it| it.version == release.version)
            };
            if self.are_named && self.tools.iter().enumerate().any(speaks_for_it) {
                continue;
            }
            let options =
                Options { asm: release.asm, budget: screened.budget, ..Options::default() };
            self.replayer.options = options;
            let mut context = Context {
                class,
                compiler,
                tool,
                release,
                is_optimized: self.is_optimized,
                is_named: self.are_named,
                all_methods: &screened.metrics,
                methods: &methods,
                sizes: &mut sizes,
                callees: &mut self.callees,
                writer_runs: &mut writer_runs,
                min_time: self.min_time,
                replayer: &mut self.replayer,
                state: ClassState::new(class, options),
                harms: Vec::new(),
                inlinings: Vec::new(),
            };
            (tool.definition.assess)(&mut context);
            let inlinings = context.inlinings.into_iter();
            let inlinings: BTreeMap<_, _> = inlinings.map(|(it, why)| (start(it), why)).collect();
            verdicts.extend(context.harms.into_iter().map(|(method, harm)| Verdict {
                tool: Tool { release: Some(release), ..tool },
                made_the_class: matches!(tool.definition.role, Role::Compiler(_))
                    && compiler.is_some(),
                method: method.map(refer_to),
                inlining: method.and_then(|it| Some(Box::new(inlinings.get(&start(it))?.clone()))),
                harm,
            }));
        }
        let largest = methods.iter().map(|(_, metrics)| metrics.frame_slots()).max();
        self.replayer.free_buffers_after(largest.unwrap_or(0));
        verdicts
    }
}
