//! Names the shape of a method from what its replay did, never from which compiler made it.

use std::cmp::Reverse;

use super::concern::Metric;
use super::evidence::Evidence;
use super::{JoinGroup, JoinKind, Lines, Shape, ShapeFinding};
use super::{inlined_calls, inlining, length, long_jump, producers, width};
use crate::asm::Engine;
use crate::classfile::{Action, InsnId, opcode};

/// A kind of join is a cause when it sets off this share of the engine's work.
const MAIN_PERCENT: u32 = 50;
/// Handlers are a cause when they take this share. It is well over half, because a single handler
/// around a method that is costly anyway already takes half.
const HANDLER_PERCENT: u32 = 80;
/// An ordinary loop settles in a few trips, however long it is.
const CHAIN_TRIPS: u32 = 8;

/// The main shape, then any that make it worse.
pub(super) fn decide(evidence: &Evidence<'_>, joins: &[JoinGroup]) -> Vec<ShapeFinding> {
    if let Some(inlining) = evidence.inlining {
        return vec![inlined_calls::finding(evidence, inlining)];
    }
    let mut shapes = match evidence.measurement.metric {
        Metric::None => {
            return vec![finding(
                Shape::Healthy,
                "Nothing is wrong with it, so no cause was sought.",
            )];
        }
        Metric::Other(_) => {
            return vec![finding(
                Shape::Unknown,
                "The flow of the method's code is not the cause.",
            )];
        }
        Metric::LongJump(_) => vec![long_jump::finding(evidence)],
        Metric::Size(_) => {
            [length::finding(evidence)].into_iter().chain(width::deep_stack(evidence)).collect()
        }
        Metric::FrameMemory(_) | Metric::Guard(..) => {
            let wide = width::deep_stack(evidence).or_else(|| width::unreused_locals(evidence));
            vec![wide.unwrap_or(finding(Shape::Large, "The method is long, and has many locals."))]
        }
        _ => causes(evidence, joins),
    };
    if let (Metric::Limit(101..), Some(main)) = (evidence.measurement.metric, shapes.first_mut()) {
        main.text.push_str(
            " That takes it past the limits that ASM has from 9.11 on, which throws \
             LimitExceededException.",
        );
    }
    shapes.extend(inlining::expansion(evidence));
    shapes
}

fn finding(shape: Shape, text: &str) -> ShapeFinding {
    ShapeFinding { shape, lines: None, text: text.to_owned() }
}

fn causes(evidence: &Evidence<'_>, joins: &[JoinGroup]) -> Vec<ShapeFinding> {
    let mut shapes = if evidence.measurement.engine == Engine::SourceAnalyzer {
        let late = producers::late_arrivals(evidence, joins);
        [late, producers::many_assignments(evidence), handler_fan_in(evidence)]
            .into_iter()
            .flatten()
            .collect()
    } else {
        // Repeated work and work on handlers overlap, so several shapes can each account for most of it.
        let top_slots = joins.first().map_or(0, |group| group.slots);
        let mut causes = [
            (top_slots, late_arrivals(evidence, joins)),
            (top_slots, null_then_set(evidence, joins)),
            (top_slots, copy_chain(evidence, joins)),
            (evidence.totals.handlers, handler_fan_in(evidence)),
        ];
        causes.sort_by_key(|&(slots, _)| Reverse(slots));
        causes.into_iter().filter_map(|(_, found)| found).collect::<Vec<_>>()
    };
    let wide = width::deep_stack(evidence).or_else(|| width::unreused_locals(evidence));
    if shapes.is_empty() {
        if !evidence.is_complete || !evidence.measurement.exact {
            shapes.push(finding(Shape::Unknown, "The budget ran out before a shape showed."));
        } else if evidence.repeats_much() {
            shapes.push(finding(
                Shape::Unknown,
                "Much is analyzed again, but none of the known shapes accounts for it.",
            ));
        } else if wide.is_none() {
            shapes.push(finding(
                Shape::Large,
                "Little is analyzed again. The method is merely large, and so are its frames.",
            ));
        }
    }
    shapes.extend(wide);
    shapes
}

fn null_then_set(evidence: &Evidence<'_>, joins: &[JoinGroup]) -> Option<ShapeFinding> {
    let Evidence { body, profile, .. } = evidence;
    let group = joins
        .iter()
        .find(|group| group.kind == JoinKind::Widens && group.percent >= MAIN_PERCENT)?;
    let pairs = body.iter().zip(&body.instructions[1..]);
    let nulls = pairs.filter(|((_, value), store)| {
        value.opcode == opcode::ACONST_NULL
            && store.action == Action::Store
            && profile.changed_slots.contains(store.slot())
    });
    let nulls: Vec<_> = nulls.map(|((id, _), _)| id).collect();
    (2 * nulls.len() >= group.joins.len()).then(|| ShapeFinding {
        shape: Shape::NullThenSet,
        lines: Lines::spanning(nulls.iter().filter_map(|&null| evidence.line(null))),
        text: format!(
            "{} locals start as null and are set later. ASM learns the type of each only when the \
             path that sets it reaches a join, and then analyzes all the code after the join again.",
            nulls.len()
        ),
    })
}

fn late_arrivals(evidence: &Evidence<'_>, joins: &[JoinGroup]) -> Option<ShapeFinding> {
    let group = joins
        .iter()
        .find(|group| group.kind == JoinKind::Unsets && group.percent >= MAIN_PERCENT)?;
    let text = "A path that sets locals reaches a join before one that does not. The late path unsets \
                them, and all the code after the join is analyzed again.";
    Some(ShapeFinding {
        shape: Shape::LateArrivals,
        lines: evidence.lines(region(evidence, group)),
        text: text.to_owned(),
    })
}

/// From where the paths to the group's first join part, to its last join.
pub(super) fn region(evidence: &Evidence<'_>, group: &JoinGroup) -> std::ops::Range<InsnId> {
    let start =
        |join: Option<&super::Join>| evidence.instruction_at(join.map_or(0, |join| join.offset));
    let first = start(group.joins.first());
    evidence.fork_before(first)..start(group.joins.last())
}

fn handler_fan_in(evidence: &Evidence<'_>) -> Option<ShapeFinding> {
    let depths = evidence.body.handler_depths();
    let deepest = depths.iter().copied().max()?;
    let percent = evidence.percent(evidence.totals.handlers);
    if percent < HANDLER_PERCENT {
        return None;
    }
    let innermost = evidence.body.iter().find(|(id, _)| depths[id.index()] == deepest);
    let place = innermost
        .and_then(|(id, _)| evidence.line(id))
        .map_or(String::new(), |line| format!(" at line {line}"));
    let covered = evidence.body.iter().filter(|(id, _)| depths[id.index()] > 0);
    let text = format!(
        "Each instruction is merged into every handler that covers it, and {deepest} do{place}. \
         That is {percent}% of the work."
    );
    Some(ShapeFinding {
        shape: Shape::HandlerFanIn,
        lines: Lines::spanning(covered.filter_map(|(id, _)| evidence.line(id))),
        text,
    })
}

fn copy_chain(evidence: &Evidence<'_>, joins: &[JoinGroup]) -> Option<ShapeFinding> {
    let Evidence { body, profile, .. } = evidence;
    let group =
        joins.iter().find(|group| group.kind == JoinKind::Loop && group.percent >= MAIN_PERCENT)?;
    let trips = profile.visits[evidence.instruction_at(group.joins[group.typical].offset).index()];
    let copies = body.instructions.windows(2).enumerate().filter(|(index, pair)| {
        let is_copy = pair[0].action == Action::Load && pair[1].action == Action::Store;
        is_copy
            && profile.visits[*index] >= CHAIN_TRIPS
            && pair.iter().all(|found| profile.changed_slots.contains(found.slot()))
    });
    let copies: Vec<_> = copies.map(|(index, _)| InsnId::new(index)).collect();
    // Each extra trip needs a copy to carry it.
    (trips >= CHAIN_TRIPS && 2 * copies.len() >= trips as usize).then(|| ShapeFinding {
        shape: Shape::CopyChain,
        lines: Lines::spanning(copies.iter().filter_map(|&copy| evidence.line(copy))),
        text: format!(
            "A loop copies {} locals one to another, so a new type gets one local further on each \
             trip, and ASM goes round {trips} times. No order of visits helps.",
            copies.len()
        ),
    })
}
