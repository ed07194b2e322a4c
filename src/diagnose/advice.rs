//! What to change in the source, and what that should gain.

use super::causes::region;
use super::concern::Metric;
use super::evidence::Evidence;
use super::explanation::place;
use super::{Advice, Diagnosis, InlinedFunction, JoinGroup, JoinKind, Lines, Remedy, Shape};
use super::{inlined_calls, long_jump, producers, split};
use crate::asm::Engine;
use crate::classfile::{Action, InsnId};
use crate::rewrite::webs::Web;

/// An inline function is worth mentioning from this share of a method's bytes.
const INLINED_PERCENT: u32 = 20;

/// `cost_after_reuse` really reuses the method's slots, which stands in for narrower scopes.
pub(super) fn give(
    evidence: &Evidence<'_>,
    diagnosis: &Diagnosis,
    inlined: &[InlinedFunction],
    cost_after_reuse: impl FnOnce() -> Option<u64>,
) -> Vec<Advice> {
    let mut advice = Vec::new();
    if diagnosis.shape() == Shape::Healthy {
        return advice;
    }
    if let Metric::Other(remedy) = evidence.measurement.metric {
        let (initial, rest) = remedy.split_at_checked(1).unwrap_or_default();
        let text = format!("{}{rest}.", initial.to_uppercase());
        return vec![Advice::new(Remedy::Other, Vec::new(), text)];
    }
    let late = (diagnosis.joins.iter())
        .find(|group| group.kind == JoinKind::Unsets)
        .filter(|_| diagnosis.find(Shape::LateArrivals).is_some());
    let has_unreused = diagnosis.find(Shape::UnreusedLocals).is_some();
    let source = evidence.method.class.source();
    let is_scala = source.map(|source| source.ends_with(".scala"));
    let may_be_2_12_9 = is_scala != Some(false)
        && diagnosis.tool.is_none_or(|tool| tool.version() == Some("2.12.9"));
    if may_be_2_12_9 && late.is_some_and(|group| skips_by_goto(evidence, group)) {
        let text = "The late paths are `ifX next; goto far`, which is how scalac 2.12.9 translates patterns \
                    (scala/bug#11667). If that is your compiler, use 2.12.10 or later.";
        advice.push(Advice::new(Remedy::ChangeCompiler, Vec::new(), text.to_owned()));
    }
    // scalac gives every local a slot of its own, whatever its scope.
    if has_unreused && is_scala != Some(true) {
        advice.extend(narrow_scopes(evidence, cost_after_reuse()));
    }
    let lines = diagnosis.shapes.first().and_then(|main| main.lines);
    match (diagnosis.shape(), evidence.inlining) {
        (_, Some(inlining)) => advice.extend(inlined_calls::advice(evidence, inlining)),
        (Shape::CopyChain, _) => advice.push(break_chain(lines)),
        (Shape::NullThenSet, _) => advice.push(type_nulls(evidence, lines)),
        (Shape::DeepStack, _) => advice.push(flatten(evidence, lines)),
        (Shape::HandlerFanIn, _) => advice.push(split::nest(evidence)),
        _ => advice.extend(split_sequence(evidence, diagnosis, late)),
    }
    let expansion = diagnosis.find(Shape::ExpandedCode).and_then(|found| found.lines);
    advice.extend(stop_inlining(evidence, inlined).or_else(|| expansion.map(expand_less)));
    if !evidence.measurement.can_promise_costs() {
        advice.iter_mut().for_each(|it| (it.expected_cost, it.part_costs) = (None, Vec::new()));
    }
    advice
}

fn split_sequence(
    evidence: &Evidence<'_>,
    diagnosis: &Diagnosis,
    late: Option<&JoinGroup>,
) -> Vec<Advice> {
    let starts = |group: &JoinGroup| -> Vec<_> {
        group.joins.iter().map(|join| evidence.instruction_at(join.offset)).collect()
    };
    let has = |shape| diagnosis.find(shape).is_some();
    let all = InsnId(0)..evidence.body.end();
    // Cost grows with the code, with the joins that each repeat it, and with the locals or the
    // producers that pile up.
    let piles_up = has(Shape::UnreusedLocals) || has(Shape::ManyAssignments);
    let exponent = 2 + i32::from(has(Shape::LateArrivals) && piles_up);
    let (code, joins, exponent) = match (evidence.measurement.metric, late) {
        (Metric::Size(_), _) => (all, Vec::new(), 1),
        (Metric::Guard(_, exponent), _) => (all, Vec::new(), exponent),
        (Metric::LongJump(_), _) => (long_jump::skipped(evidence).unwrap_or(all), Vec::new(), 1),
        (_, Some(late)) => (region(evidence, late), starts(late), exponent),
        _ if diagnosis.engine == Engine::SourceAnalyzer => {
            let region = producers::region(evidence, &diagnosis.joins).unwrap_or(all);
            (region, diagnosis.joins.iter().flat_map(starts).collect(), exponent)
        }
        _ => (all, Vec::new(), exponent),
    };
    let mut advice = split::advice(evidence, evidence.measurement, code, &joins, exponent);
    let split = advice.iter_mut().find(|it| it.remedy == Remedy::Split);
    if let Some(split) = split.filter(|_| has(Shape::ManyAssignments)) {
        split.text.push_str(" Local `def`s will do, as they can assign the same variables.");
    }
    advice
}

fn break_chain(lines: Option<Lines>) -> Advice {
    let text = format!(
        "Keep the locals that are copied{} in an array or in fields. Or start each with the result \
         of a method that returns its declared type, so that the loop has no type left to change.",
        place(lines)
    );
    Advice::new(Remedy::BreakCopyChain, lines.into_iter().collect(), text)
}

fn type_nulls(evidence: &Evidence<'_>, lines: Option<Lines>) -> Advice {
    let text = format!(
        "Start each local{} with the result of a method that returns null as the local's type, not \
         with a bare null. Or declare it where it is set, with the null as the other branch's value.",
        place(lines)
    );
    let advice = Advice::new(Remedy::TypeNulls, lines.into_iter().collect(), text);
    let (all, repeated) = (evidence.totals.all, evidence.totals.repeated);
    Advice { expected_cost: Some(evidence.part_of_cost(all - repeated, all)), ..advice }
}

fn flatten(evidence: &Evidence<'_>, lines: Option<Lines>) -> Advice {
    /// About what a call with a few arguments needs.
    const SHALLOW_STACK: u64 = 8;
    let text = format!(
        "Build the value{} in steps, not in one nested expression: add the elements to a builder \
         or an array, or make a few at a time in methods of their own.",
        place(lines)
    );
    let advice = Advice::new(Remedy::FlattenExpression, lines.into_iter().collect(), text);
    let [locals, stack] = [evidence.body.max_locals, evidence.body.max_stack].map(u64::from);
    let expected_cost = evidence.part_of_cost(locals + SHALLOW_STACK, locals + stack / 2);
    Advice { expected_cost: Some(expected_cost), ..advice }
}

fn expand_less(lines: Lines) -> Advice {
    let text = format!(
        "Give the macro or inline function on {lines} less at a time: move parts of its argument \
         into methods that are not inline, so that each expands on its own."
    );
    Advice::new(Remedy::StopInlining, vec![lines], text)
}

/// Whether most late paths are a goto that a branch jumps over.
fn skips_by_goto(evidence: &Evidence<'_>, group: &JoinGroup) -> bool {
    let body = &evidence.body;
    let matching =
        group.joins.iter().map(|join| evidence.instruction_at(join.late_offset)).filter(|&late| {
            let branch = &body[InsnId(late.0.saturating_sub(1))];
            body[late].action == Action::Goto
                && branch.action == Action::Branch
                && branch.target() == late.next()
        });
    2 * matching.count() > group.joins.len()
}

/// `None` unless reusing slots gains much.
fn narrow_scopes(evidence: &Evidence<'_>, cost_after_reuse: Option<u64>) -> Option<Advice> {
    // The pass that reuses slots must keep each variable through its present scope, but the user can
    // shorten that scope. So the estimate is the lower of the pass's real result and of the same
    // merges on frames that hold only the live locals.
    let report = evidence.report;
    let narrower = evidence
        .part_of_cost((evidence.most_live()? + 1).into(), (report.size.max_locals + 1).into());
    let reused = cost_after_reuse.map(|cost| evidence.part_of_cost(cost, report.cost()));
    let expected_cost = reused.unwrap_or(u64::MAX).min(narrower);
    let (body, webs) = (&evidence.body, evidence.webs.as_ref()?);
    let is_brief = |points: &[std::ops::Range<u32>]| {
        points.iter().map(ExactSizeIterator::len).sum::<usize>() < body.instructions.len() / 2
    };
    let brief: Vec<_> = webs
        .webs
        .iter()
        .filter(|web| usize::from(web.slot) >= body.parameter_slots() && is_brief(&web.points))
        .collect();
    let bounds = |web: &Web| {
        Some(
            [web.points.first()?.start / 2, (web.points.last()?.end - 1) / 2]
                .map(|at| InsnId(at as u16)),
        )
    };
    let example = |web: &&Web| {
        let [first, last] = bounds(web)?;
        let name = evidence.local_name(web.slot.into(), body.offset_of(last).into());
        let name = name.unwrap_or_else(|| format!("slot {}", web.slot));
        Some(format!(
            "{name} is only needed{}",
            evidence
                .lines(first..last.next())
                .map_or(" briefly".to_owned(), |lines| format!(" on {lines}"))
        ))
    };
    let lines = Lines::spanning(
        brief.iter().filter_map(|web| bounds(web)).flatten().filter_map(|id| evidence.line(id)),
    );
    let text = format!(
        "Declare each local{} in a block that ends after its last use, so that the compiler can \
         reuse its slot: {}, and so on.",
        place(lines),
        brief.iter().filter_map(example).take(2).collect::<Vec<_>>().join(", "),
    );
    let gains = !brief.is_empty() && 2 * expected_cost <= evidence.measurement.cost;
    let advice = Advice::new(Remedy::NarrowScopes, lines.into_iter().collect(), text);
    gains.then_some(Advice { expected_cost: Some(expected_cost), ..advice })
}

fn stop_inlining(evidence: &Evidence<'_>, inlined: &[InlinedFunction]) -> Option<Advice> {
    let largest = inlined.first()?;
    let percent = 100 * largest.bytes / evidence.report.size.bytes;
    if percent < INLINED_PERCENT {
        return None;
    }
    let text = format!(
        "The inline function {} supplies {percent}% of the method. Call it through a function that \
         is not inline.",
        largest.name,
    );
    Some(Advice::new(Remedy::StopInlining, Vec::new(), text))
}
