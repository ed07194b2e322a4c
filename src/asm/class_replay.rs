//! Goes over the methods of a class, and replays only those that can matter.

use super::analyzer::Pass;
use super::ceiling::{Heights, MethodMetrics, lattice_height};
use super::class_budget::ClassBudget;
use super::encoding::counts::CountsCache;
use super::nodes::DecodedMethod;
use super::options::Options;
use super::recorder::Progress;
use super::replayer::{ClassState, Counted, Replayer};
use super::results::{ClassReport, Counts, MethodReport, Refusal};
use super::straight;
use super::thresholds::Thresholds;
use super::version::AsmVersion;
use super::work::Work;
use crate::classfile::{Class, Error, Method};
use crate::dataflow::Budget;

/// Below this cost, a method is solved in reverse postorder only if its report is wanted.
const CHEAP: u64 = 1 << 20;

/// Measures every method of one class file, with the default [`Options`].
///
/// ```
/// let bytes = std::fs::read("classfiles/java/demo/GuardChain.class")?;
/// let report = jvmframes::analyze(&bytes)?;
/// let worst = report.methods.iter().max_by_key(|method| method.cost()).unwrap();
/// assert_eq!(worst.name, "run");
/// assert_eq!(worst.analyzer.as_ref().unwrap().merges, 3_860_400);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// As [`Class::parse`]. Invalid code in a method is not an error: see [`Refusal`](crate::Refusal).
pub fn analyze(bytes: &[u8]) -> Result<ClassReport, Error> {
    Ok(Replayer::new(Options::default()).analyze(&Class::parse(bytes)?))
}

/// Which methods of a class are replayed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Screening {
    /// Every method, for its counts.
    MeasureAll,
    /// Only those for which no ceiling proves that they are valid and can have no finding.
    SkipCleared,
}

/// A method that reaches a threshold, or whose report the caller asked for.
#[derive(Debug)]
pub(crate) struct MeasuredMethod<'class> {
    /// Its position in [`Class::methods`].
    pub index: usize,
    /// The method itself.
    pub method: Method<'class>,
    /// What it costs ASM.
    pub report: MethodReport,
    /// Whether the caller asked for it.
    pub is_wanted: bool,
}

/// What one pass over a class has found. A [`Predictor`](crate::tools::Predictor) can start from it,
/// and then need not decode the methods again.
#[derive(Debug)]
pub(crate) struct ScreenedClass<'class> {
    /// In the order of the class.
    pub measured: Vec<MeasuredMethod<'class>>,
    pub(crate) class: &'class Class<'class>,
    pub(crate) budget: Budget,
    /// Each method that was taken and can be decoded, in the order of the class.
    pub(crate) metrics: Vec<(Method<'class>, MethodMetrics)>,
    pub(crate) instruction_counts: CountsCache,
}

impl ScreenedClass<'_> {
    /// Whether no method was taken.
    pub fn is_empty(&self) -> bool {
        // A method that cannot be decoded has no metrics, but it always has a report.
        self.metrics.is_empty() && self.measured.is_empty()
    }
}

impl Replayer {
    /// Measures every method that has code.
    pub fn analyze(&mut self, class: &Class<'_>) -> ClassReport {
        self.analyze_where(class, |_| true)
    }

    /// Measures the methods that `wanted` accepts. The others cost next to nothing.
    pub fn analyze_where(
        &mut self,
        class: &Class<'_>,
        wanted: impl FnMut(&Method<'_>) -> bool,
    ) -> ClassReport {
        let thresholds = Thresholds::default();
        let screened = self.screen(class, &thresholds, Screening::MeasureAll, wanted, |_| true);
        ClassReport::new(class, screened.measured.into_iter().map(|it| it.report).collect())
    }

    /// Goes once over the methods that `is_taken` accepts, and keeps the reports of those that reach
    /// one of `thresholds` or that `is_wanted` accepts.
    ///
    /// `is_wanted` sees each method that is taken: `None` if a ceiling has cleared it, and otherwise
    /// a draft of its report. The draft may still lack the names, `ordered_merges` and `bound`,
    /// because those take time to find.
    pub(crate) fn screen<'class>(
        &mut self,
        class: &'class Class<'class>,
        thresholds: &Thresholds,
        screening: Screening,
        mut is_taken: impl FnMut(&Method<'class>) -> bool,
        mut is_wanted: impl FnMut(Option<&MethodReport>) -> bool,
    ) -> ScreenedClass<'class> {
        let (mut replay, mut measured) = (ClassReplay::new(self, class), Vec::new());
        for (index, method) in class.methods().enumerate().filter(|(_, method)| is_taken(method)) {
            if screening == Screening::SkipCleared && replay.clears(method, thresholds) {
                is_wanted(None);
                continue;
            }
            let mut was_wanted = false;
            let ask = |draft: &MethodReport| {
                was_wanted = is_wanted(Some(draft));
                was_wanted
            };
            if let Some(report) = replay.measure(method, thresholds, ask) {
                measured.push(MeasuredMethod { index, method, report, is_wanted: was_wanted });
            }
        }
        let ClassReplay { metrics, instruction_counts, .. } = replay;
        ScreenedClass { measured, class, budget: self.options.budget, metrics, instruction_counts }
    }
}

/// Replays the methods of one class, which share its [`Budget`].
#[derive(Debug)]
pub(super) struct ClassReplay<'a, 'class> {
    replayer: &'a mut Replayer,
    pub class: &'class Class<'class>,
    /// The methods seen so far, less those whose code cannot be decoded.
    pub metrics: Vec<(Method<'class>, MethodMetrics)>,
    instruction_counts: CountsCache,
    state: ClassState<'class>,
    /// Screening and the prediction of ASM's limits have budgets of their own, so that they change
    /// no count.
    screening_state: ClassState<'class>,
    limits_state: ClassState<'class>,
    /// For the runs in reverse postorder of methods below [`CHEAP`].
    budget_of_cheap_orders: ClassBudget,
    /// The release whose compute limits are predicted.
    limited: AsmVersion,
    lattice_height: Option<u64>,
}

impl<'a, 'class> ClassReplay<'a, 'class> {
    pub fn new(replayer: &'a mut Replayer, class: &'class Class<'class>) -> Self {
        class.pool.summarize_members();
        let options = replayer.options;
        let limited = if options.asm.has_limits() { options.asm } else { AsmVersion::NEWEST };
        Self {
            class,
            metrics: Vec::with_capacity(class.methods().len()),
            instruction_counts: CountsCache::default(),
            state: ClassState::new(class, options),
            screening_state: ClassState::new(class, options),
            limits_state: ClassState::new(class, Options { asm: limited, ..options }),
            budget_of_cheap_orders: ClassBudget::new(options.budget),
            limited,
            lattice_height: None,
            replayer,
        }
    }

    /// Measures a method, and gives its report if it reaches one of `thresholds` or `is_wanted`.
    pub fn measure(
        &mut self,
        method: Method<'class>,
        thresholds: &Thresholds,
        is_wanted: impl FnOnce(&MethodReport) -> bool,
    ) -> Option<MethodReport> {
        let mut needs_limits = self.replayer.options.predict_limits;
        let is_limited = self.limited == self.replayer.options.asm;
        self.replayer.analyzer.wants_usage =
            is_limited && (needs_limits || thresholds.limits_percent < u64::MAX);
        let mut report = self.replayer.count(method, method.code_attribute(), &mut self.state);
        if report.size.instructions > 0 {
            let metrics = self.metrics_after_count(method, &report);
            // Counts are the tightest ceiling, if they are those of the release with the limits.
            let work = |engine: &Result<Counts, Refusal>, ceiling| match *engine {
                Ok(Counts { merges, slots, exact: true, .. }) if is_limited => {
                    Work { merges, slots }
                }
                _ => ceiling,
            };
            let analyzer = work(&report.analyzer, metrics.analyzer);
            needs_limits |=
                thresholds.needs_limits(&metrics, analyzer, work(&report.writer, metrics.writer));
            self.keep(method, metrics);
        }
        let (replayer, ClassState { budget, types }) = (&mut *self.replayer, &mut self.state);
        // Cheap methods draw on a budget of their own. Otherwise the figures of a costly method
        // would depend on which cheap ones the caller happens to want.
        let is_costly = report.cost() >= CHEAP || !report.is_exact();
        let budget = if is_costly { budget } else { &mut self.budget_of_cheap_orders };
        let is_complete = is_costly || needs_limits;
        if is_complete {
            replayer.add_other_orders(&mut report, method, types, budget);
        }
        if needs_limits && (report.analyzer.is_ok() || report.writer.is_ok()) {
            report.limits = replayer.predict_limits(method, self.limited, &mut self.limits_state);
        }
        if !(is_wanted(&report) || thresholds.are_reached_by(&report)) {
            return None;
        }
        if !is_complete {
            replayer.add_other_orders(&mut report, method, types, budget);
        }
        Some(report.named(method))
    }

    /// Whether a ceiling proves that the method is valid and reaches none of `thresholds`, so that it
    /// need not be measured. That is so of nearly every method, and takes little more than decoding.
    pub fn clears(&mut self, method: Method<'class>, thresholds: &Thresholds) -> bool {
        let metrics = self.metrics_if_clear(method, thresholds);
        metrics.map(|metrics| self.keep(method, metrics)).is_some()
    }

    /// Keeps what the tools need to know of the method that the replayer has just decoded.
    fn keep(&mut self, method: Method<'class>, metrics: MethodMetrics) {
        self.metrics.push((method, metrics));
        self.instruction_counts.note(method, &self.replayer.body);
    }

    fn metrics_if_clear(
        &mut self,
        method: Method<'class>,
        thresholds: &Thresholds,
    ) -> Option<MethodMetrics> {
        let Replayer { body, nodes, analyzer, writer, heights, tight_ceiling, options, .. } =
            &mut *self.replayer;
        let code = method.code_attribute();
        let decoded = DecodedMethod::decode(method, code, options.asm, body, nodes).ok()?;
        let is_long = |bytes: u64| bytes >= thresholds.stack_map_bytes;
        if decoded.body.parameter_slots() > MethodReport::MAX_PARAMETER_WORDS as usize
            || is_long(code.len() as u64) && is_long(decoded.body.stack_map_bytes().into())
        {
            return None;
        }
        if decoded.body.is_straight() {
            let counts = straight::count(decoded, &mut analyzer.frame)?.writer;
            let metrics = MethodMetrics::of_straight(decoded, &counts);
            return (!thresholds.may_be_reached_by(&metrics)).then_some(metrics);
        }
        let needs_replay = heights.run(decoded)?;
        let lattice = *self.lattice_height.get_or_insert_with(|| lattice_height(Some(self.class)));
        let most = Heights { lattice, stack: decoded.body.max_stack.into() };
        let metrics = tight_ceiling.metrics(decoded, most, |target| heights.before(target));
        if thresholds.may_be_reached_by(&metrics) {
            return None;
        }
        let ClassState { budget, types } = &mut self.screening_state;
        let finished = Ok(Progress::Finished);
        if needs_replay.analyzer && analyzer.replay(decoded, budget, Pass::Counting) != finished {
            return None;
        }
        if needs_replay.writer {
            types.make_room();
            writer.build_graph(decoded, budget);
            (writer.solve(decoded, types, budget, false) == finished).then_some(())?;
            writer.takes_elements_of_arrays_only(types.lattice).then_some(())?;
        }
        Some(metrics)
    }

    /// `report` is that of the method which the replayer has just decoded and counted.
    fn metrics_after_count(
        &mut self,
        method: Method<'class>,
        report: &MethodReport,
    ) -> MethodMetrics {
        let Replayer { body, nodes, writer, tight_ceiling, last_count, options, .. } =
            &mut *self.replayer;
        let decoded = DecodedMethod { method, body, nodes, behaviour: options.asm.behaviour() };
        let finished = report.writer.as_ref().ok().filter(|counts| counts.exact);
        if let Some(counts) = finished.filter(|_| body.is_straight()) {
            return MethodMetrics::of_straight(decoded, counts);
        }
        let has_solved = *last_count == Counted::ByEngines;
        // Valid code keeps within `max_stack`, but the writer does not ask for that.
        let highest = if has_solved { writer.solver.highest_stack() } else { 0 };
        let stack = highest.max(body.max_stack.into()) as u64;
        let types = self.state.types.lattice;
        if finished.is_none() || (has_solved && !writer.takes_elements_of_arrays_only(types)) {
            return MethodMetrics::of(decoded, Heights { lattice: lattice_height(None), stack });
        }
        let lattice = *self.lattice_height.get_or_insert_with(|| lattice_height(Some(self.class)));
        let stack_before = |target| match has_solved {
            true => writer.solver.frame(writer.blocks.block_of(target)).stack.len() as u32,
            false => stack as u32,
        };
        tight_ceiling.metrics(decoded, Heights { lattice, stack }, stack_before)
    }
}
