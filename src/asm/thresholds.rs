//! Which methods a caller wants to hear about.

use super::ceiling::MethodMetrics;
use super::results::{Counts, MethodReport, Refusal};
use super::work::Work;

/// The figures from which a caller cares about a method. Start from [`Thresholds::default`], which
/// no method reaches, and lower some.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Thresholds {
    /// Of [`MethodReport::cost`].
    pub cost: u64,
    /// Of the length of the bytecode.
    pub bytes: u64,
    /// Of nodes × (`max_locals` + `max_stack`).
    pub frame_slots: u64,
    /// Of [`MethodReport::stack_map_bytes`].
    pub stack_map_bytes: u64,
    /// A method that may use more than this percentage of one of ASM's compute limits gets
    /// [`MethodReport::limits`].
    pub limits_percent: u64,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self {
            cost: u64::MAX,
            bytes: u64::MAX,
            frame_slots: u64::MAX,
            stack_map_bytes: u64::MAX,
            limits_percent: u64::MAX,
        }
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
            || u64::from(method.stack_map_bytes) >= self.stack_map_bytes
            || method.limits.is_some()
            || !(is_settled(&method.analyzer) && is_settled(&method.writer))
    }

    pub(super) fn may_be_reached_by(&self, metrics: &MethodMetrics) -> bool {
        metrics.analyzer.slots.saturating_add(metrics.writer.slots) >= self.cost
            || u64::from(metrics.bytes) >= self.bytes
            || metrics.frame_slots() >= self.frame_slots
            || self.needs_limits(metrics, metrics.analyzer, metrics.writer)
    }

    /// Whether engines that do so much work may come near enough to ASM's compute limits.
    pub(super) fn needs_limits(
        &self,
        metrics: &MethodMetrics,
        analyzer: Work,
        writer: Work,
    ) -> bool {
        // ASM charges extra for subroutines, and no ceiling covers that.
        self.limits_percent < u64::MAX
            && (self.limits_percent < MethodMetrics::TRIVIAL_PERCENT || !metrics.is_trivial())
            && (metrics.has_subroutines()
                || metrics.writer_usage(writer).is_over(self.limits_percent)
                || metrics.analyzer_usage(analyzer).is_over(self.limits_percent))
    }
}
