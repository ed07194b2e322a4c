//! What to change in the source, and what that should gain.

use super::evidence::Evidence;
use super::shape::region;
use super::{Advice, Diagnosis, InlinedFunction, JoinGroup, JoinKind, Lines, Remedy, Shape};
use crate::MethodReport;
use crate::classfile::{Action, InsnId};
use crate::rewrite::webs::Web;

/// What each piece of a split method may cost: half of what is flagged.
const PIECE_COST: f64 = MethodReport::WARNING_COST as f64 / 2.0;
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
    let late = (diagnosis.joins.iter())
        .find(|group| group.kind == JoinKind::Unsets)
        .filter(|_| diagnosis.find(Shape::LateArrivals).is_some());
    let has_unreused = diagnosis.find(Shape::UnreusedLocals).is_some();
    let source = evidence.method.class.source();
    let is_scala = source.map(|source| source.ends_with(".scala"));
    if is_scala != Some(false) && late.is_some_and(|group| skips_by_goto(evidence, group)) {
        let text = "The late paths are `ifX next; goto far`, which is how scalac 2.12.9 translates patterns \
                    (scala/bug#11667). If that is your compiler, use 2.12.10 or later.";
        advice.push(Advice {
            remedy: Remedy::ChangeCompiler,
            parts: Vec::new(),
            expected_cost: None,
            text: text.to_owned(),
        });
    }
    // scalac gives every local a slot of its own, whatever its scope.
    if has_unreused && is_scala != Some(true) {
        advice.extend(narrow_scopes(evidence, cost_after_reuse()));
    }
    advice.push(match diagnosis.shape() {
        Shape::CopyChain => break_chain(diagnosis.shapes[0].lines),
        Shape::HandlerFanIn => split_nest(evidence),
        // Cost grows with the code, with the joins that each repeat it, and with locals that pile up.
        _ => split_sequence(evidence, late, if late.is_some() && has_unreused { 3 } else { 2 }),
    });
    advice.extend(stop_inlining(evidence, inlined));
    if !evidence.report.is_exact() {
        // A fraction of a lower bound promises nothing.
        advice.iter_mut().for_each(|it| it.expected_cost = None);
    }
    advice
}

fn break_chain(lines: Option<Lines>) -> Advice {
    let text = format!(
        "Keep the locals that are copied{} in an array or in fields. Or start each with the result \
         of a method that returns its declared type, so that the loop has no type left to change.",
        place(lines)
    );
    Advice {
        remedy: Remedy::BreakCopyChain,
        parts: lines.into_iter().collect(),
        expected_cost: None,
        text,
    }
}

fn place(lines: Option<Lines>) -> String {
    lines.map_or(String::new(), |lines| format!(" on {lines}"))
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
    // The pass must keep each variable through its present scope, which the source need not: the
    // same merges on narrower frames can then be cheaper.
    let report = evidence.report;
    let narrower = u128::from(report.cost()) * u128::from(evidence.most_live()? + 1)
        / u128::from(report.size.max_locals + 1);
    let expected_cost = cost_after_reuse.unwrap_or(u64::MAX).min(narrower as u64);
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
    let gains = !brief.is_empty() && 2 * expected_cost <= evidence.report.cost();
    gains.then(|| Advice {
        remedy: Remedy::NarrowScopes,
        parts: lines.into_iter().collect(),
        expected_cost: Some(expected_cost),
        text,
    })
}

/// How many pieces, at most `most`, bring each under [`PIECE_COST`], and what they cost together,
/// if cost grows with length to the power of `exponent`.
fn pieces(evidence: &Evidence<'_>, exponent: i32, most: usize) -> (usize, u64) {
    let cost = evidence.report.cost() as f64;
    let count = (2..most)
        .find(|&count| cost / (count as f64).powi(exponent) <= PIECE_COST)
        .unwrap_or(most.max(2));
    (count, (cost / (count as f64).powi(exponent - 1)) as u64)
}

fn split_sequence(evidence: &Evidence<'_>, late: Option<&JoinGroup>, exponent: i32) -> Advice {
    let body = &evidence.body;
    let whole = late.map_or(InsnId(0)..body.end(), |group| region(evidence, group));
    // A join is a place where a statement ends. Without any, cut anywhere.
    let ends: Vec<_> = match late.filter(|group| group.joins.len() > 1) {
        Some(group) => {
            group.joins.iter().map(|join| evidence.instruction_at(join.offset)).collect()
        }
        None => (whole.start.0..whole.end.0).map(|id| InsnId(id).next()).collect(),
    };
    let (count, expected_cost) = pieces(evidence, exponent, ends.len());
    let mut start = whole.start;
    let parts = ends.chunks(ends.len().div_ceil(count).max(1)).filter_map(|chunk| {
        let end = *chunk.last()?;
        evidence.lines(std::mem::replace(&mut start, end)..end)
    });
    let parts: Vec<_> = parts.collect();
    let text = match Lines::spanning(parts.iter().flat_map(|part| [part.first, part.last])) {
        // A loop's code can come back to an earlier line.
        Some(lines)
            if lines.last - lines.first >= count as u32
                && parts.is_sorted_by(|a, b| a.first < b.first) =>
        {
            let first_few: Vec<_> =
                parts.iter().take(3).map(|part| format!("{}-{}", part.first, part.last)).collect();
            let more = if parts.len() > 3 { ", and so on" } else { "" };
            format!("Move {lines} into {} methods: {}{more}.", parts.len(), first_few.join(", "))
        }
        lines => format!("Split the code{} evenly into {count} methods.", place(lines)),
    };
    Advice { remedy: Remedy::Split, parts, expected_cost: Some(expected_cost), text }
}

/// A called method's instructions are not covered by its caller's handlers, so cut the nest by depth.
fn split_nest(evidence: &Evidence<'_>) -> Advice {
    let depths = evidence.body.handler_depths();
    let deepest = depths.iter().copied().max().unwrap_or(0);
    // Instructions, the handlers round each, and the locals in scope all shrink together.
    let (count, expected_cost) = pieces(evidence, 3, deepest as usize);
    let levels = deepest.div_ceil(count as u32).max(1);
    let deeper_than = |depth| {
        let inside = evidence.body.iter().filter(|(id, _)| depths[id.index()] > depth);
        Lines::spanning(inside.filter_map(|(id, _)| evidence.line(id)))
    };
    let parts: Vec<_> =
        (levels..deepest).step_by(levels as usize).take(64).filter_map(deeper_than).collect();
    let first = parts
        .first()
        .map_or(String::new(), |lines| format!(", starting with the try block round {lines}"));
    let text = format!(
        "Move inner try blocks into methods of their own, so that no more than {levels} handlers \
         cover any code{first}."
    );
    Advice { remedy: Remedy::Split, parts, expected_cost: Some(expected_cost), text }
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
    Some(Advice { remedy: Remedy::StopInlining, parts: Vec::new(), expected_cost: None, text })
}
