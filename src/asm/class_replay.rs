//! The replays of one class's methods, one at a time, and only of those that can matter.

use super::analyzer::Pass;
use super::ceiling::{Heights, Outline, lattice_height};
use super::class_budget::ClassBudget;
use super::encoding::ceiling::Survey;
use super::nodes::DecodedMethod;
use super::recorder::{Progress, Work};
use super::replayer::Counted;
use super::{AsmVersion, ClassState, Counts, MethodReport, Options, Refusal, Replayer, straight};
use crate::classfile::{Class, Method};

/// Below this cost, a method is solved in reverse postorder only if its report is wanted.
const CHEAP: u64 = 1 << 20;

/// The figures from which a caller cares about a method. Start from [`Thresholds::default`], which
/// no method reaches, and lower some.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Thresholds {
    /// Of [`MethodReport::cost`].
    pub cost: u64,
    /// Of the length of the bytecode.
    pub bytes: u64,
    /// Of nodes × (`max_locals` + `max_stack`).
    pub frame_slots: u64,
    /// A method that may use more than this percentage of one of ASM's compute limits gets
    /// [`MethodReport::limits`].
    pub limits_percent: u64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { cost: u64::MAX, bytes: u64::MAX, frame_slots: u64::MAX, limits_percent: u64::MAX }
    }
}

impl Thresholds {
    /// False if the method is below all of them, and both engines and a JVM take it.
    pub fn are_reached_by(&self, method: &MethodReport) -> bool {
        let size = method.size;
        let is_settled =
            |engine: &Result<Counts, Refusal>| engine.as_ref().is_ok_and(|it| it.exact);
        method.cost() >= self.cost
            || u64::from(size.bytes) >= self.bytes
            || u64::from(size.nodes) * u64::from(size.max_locals + size.max_stack)
                >= self.frame_slots
            || method.parameter_words > MethodReport::MAX_PARAMETER_WORDS
            || method.limits.is_some()
            || !(is_settled(&method.analyzer) && is_settled(&method.writer))
    }

    fn may_be_reached_by(&self, outline: &Outline) -> bool {
        outline.analyzer.slots.saturating_add(outline.writer.slots) >= self.cost
            || u64::from(outline.bytes) >= self.bytes
            || outline.frame_slots() >= self.frame_slots
            || self.needs_limits(outline, outline.analyzer, outline.writer)
    }

    fn needs_limits(&self, outline: &Outline, analyzer: Work, writer: Work) -> bool {
        // Subroutines have charges of their own, and an outline without a ceiling.
        self.limits_percent < u64::MAX
            && (self.limits_percent < Outline::TRIFLE_PERCENT || !outline.is_trifling())
            && (outline.has_subroutines()
                || outline.writer_usage(writer).is_over(self.limits_percent)
                || outline.analyzer_usage(analyzer).is_over(self.limits_percent))
    }
}

/// Replays the methods of one class, which share its [`Budget`](crate::Budget). Made by
/// [`Replayer::open`].
#[derive(Debug)]
pub struct ClassReplay<'a, 'class> {
    replayer: &'a mut Replayer,
    pub(crate) class: &'class Class<'class>,
    /// The methods seen so far, less those whose code cannot be decoded.
    pub(crate) outlines: Vec<(Method<'class>, Outline)>,
    pub(crate) survey: Survey<'class>,
    state: ClassState<'class>,
    /// Screening and the prediction of ASM's limits have budgets of their own, so that they change
    /// no count.
    screening_state: ClassState<'class>,
    limits_state: ClassState<'class>,
    budget_of_cheap_orders: ClassBudget,
    limited: AsmVersion,
    lattice_height: Option<u64>,
}

impl Replayer {
    /// Starts on a class, for a caller that looks at each method and keeps few reports.
    pub fn open<'class>(&mut self, class: &'class Class<'class>) -> ClassReplay<'_, 'class> {
        class.pool.summarize_members();
        let options = self.options;
        let limited = if options.asm.has_limits() { options.asm } else { AsmVersion::NEWEST };
        ClassReplay {
            class,
            outlines: Vec::with_capacity(class.methods().len()),
            survey: Survey::new(class),
            state: ClassState::new(class, options),
            screening_state: ClassState::new(class, options),
            limits_state: ClassState::new(class, Options { asm: limited, ..options }),
            budget_of_cheap_orders: ClassBudget::new(options.budget),
            limited,
            lattice_height: None,
            replayer: self,
        }
    }
}

impl<'class> ClassReplay<'_, 'class> {
    /// Measures a method of the class, and gives its report if it reaches one of `thresholds` or
    /// `is_wanted`. That is asked of every method, and sees a draft: the names, `ordered_merges` and
    /// `bound` may still be empty, as they take time to find.
    pub fn measure(
        &mut self,
        method: Method<'class>,
        thresholds: &Thresholds,
        is_wanted: impl FnOnce(&MethodReport) -> bool,
    ) -> Option<MethodReport> {
        let mut report = self.replayer.count(method, method.code_attribute(), &mut self.state);
        let mut needs_limits = self.replayer.options.predict_limits;
        if report.size.instructions > 0 {
            let outline = self.outline_after(method, &report);
            // Counts are the tightest ceiling, if they are those of the release with the limits.
            let is_limited = self.limited == self.replayer.options.asm;
            let work = |engine: &Result<Counts, Refusal>, ceiling| match *engine {
                Ok(Counts { merges, slots, exact: true, .. }) if is_limited => {
                    Work { merges, slots }
                }
                _ => ceiling,
            };
            let analyzer = work(&report.analyzer, outline.analyzer);
            needs_limits |=
                thresholds.needs_limits(&outline, analyzer, work(&report.writer, outline.writer));
            self.keep(method, outline);
        }
        let (replayer, ClassState { budget, types }) = (&mut *self.replayer, &mut self.state);
        // Which cheap methods are wanted must change the figures of no costly one.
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
        let outline = self.outline_if_clear(method, thresholds);
        outline.map(|outline| self.keep(method, outline)).is_some()
    }

    /// For the tools. The replayer must have just decoded the method.
    fn keep(&mut self, method: Method<'class>, outline: Outline) {
        self.outlines.push((method, outline));
        self.survey.note(method, &self.replayer.body);
    }

    fn outline_if_clear(
        &mut self,
        method: Method<'class>,
        thresholds: &Thresholds,
    ) -> Option<Outline> {
        let Replayer { body, nodes, analyzer, writer, heights, close_ceiling, options, .. } =
            &mut *self.replayer;
        let code = method.code_attribute();
        let decoded = DecodedMethod::decode(method, code, options.asm, body, nodes).ok()?;
        if decoded.body.parameter_slots() > MethodReport::MAX_PARAMETER_WORDS as usize {
            return None;
        }
        if decoded.body.is_straight() {
            let counts = straight::count(decoded, &mut analyzer.frame)?.writer;
            let outline = Outline::of_straight(decoded, &counts);
            return (!thresholds.may_be_reached_by(&outline)).then_some(outline);
        }
        let doubts = heights.run(decoded)?;
        let lattice = *self.lattice_height.get_or_insert_with(|| lattice_height(Some(self.class)));
        let most = Heights { lattice, stack: decoded.body.max_stack.into() };
        let outline = close_ceiling.outline(decoded, most, |target| heights.before(target));
        if thresholds.may_be_reached_by(&outline) {
            return None;
        }
        let ClassState { budget, types } = &mut self.screening_state;
        let finished = Ok(Progress::Finished);
        if doubts.analyzer && analyzer.replay(decoded, budget, Pass::Counting) != finished {
            return None;
        }
        if doubts.writer {
            types.make_room();
            writer.build_graph(decoded, budget);
            (writer.solve(decoded, types, budget, false) == finished).then_some(())?;
            writer.takes_elements_of_arrays_only(types.lattice).then_some(())?;
        }
        Some(outline)
    }

    /// `report` is that of the method which the replayer has just decoded and counted.
    fn outline_after(&mut self, method: Method<'class>, report: &MethodReport) -> Outline {
        let Replayer { body, nodes, writer, close_ceiling, last_count, options, .. } =
            &mut *self.replayer;
        let decoded = DecodedMethod { method, body, nodes, behaviour: options.asm.behaviour() };
        let finished = report.writer.as_ref().ok().filter(|counts| counts.exact);
        if let Some(counts) = finished.filter(|_| body.is_straight()) {
            return Outline::of_straight(decoded, counts);
        }
        let has_solved = *last_count == Counted::ByEngines;
        // Valid code keeps within `max_stack`, but the writer does not ask for that.
        let highest = if has_solved { writer.solver.highest_stack() } else { 0 };
        let stack = highest.max(body.max_stack.into()) as u64;
        let types = self.state.types.lattice;
        if finished.is_none() || (has_solved && !writer.takes_elements_of_arrays_only(types)) {
            return Outline::of(decoded, Heights { lattice: lattice_height(None), stack });
        }
        let lattice = *self.lattice_height.get_or_insert_with(|| lattice_height(Some(self.class)));
        let stack_before = |target| match has_solved {
            true => writer.solver.frame(writer.blocks.block_of(target)).stack.len() as u32,
            false => stack as u32,
        };
        close_ceiling.outline(decoded, Heights { lattice, stack }, stack_before)
    }

    pub(crate) fn options(&self) -> Options {
        self.replayer.options
    }
}
