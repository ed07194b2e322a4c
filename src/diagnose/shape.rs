//! Names the shape of a method from what its replay did, never from which compiler made it.

use std::cmp::Reverse;
use std::fmt;

use super::evidence::Evidence;
use super::{JoinGroup, JoinKind, Lines, ShapeFinding};
use crate::MethodReport;
use crate::classfile::{Action, InsnId};

/// A kind of join is a cause when it sets off this share of the engine's work.
const MAIN_PERCENT: u32 = 50;
/// Up to about three visits to each instruction are what ordinary loops and branches need.
const REPEATED_PERCENT: u32 = 70;
/// Handlers are a cause when they take this share. One round a method that is costly anyway takes half.
const HANDLER_PERCENT: u32 = 80;
/// Locals count as never reused when there are this many times more than are ever needed.
const UNUSED_FACTOR: u32 = 4;
/// An ordinary loop settles in a few trips, however long it is.
const CHAIN_TRIPS: u32 = 8;

/// What makes a method costly.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Shape {
    /// Paths reach joins late and unset locals, so that everything after is analyzed again.
    LateArrivals,
    /// Frames are wide with locals that are no longer needed.
    UnreusedLocals,
    /// Each instruction feeds many exception handlers.
    HandlerFanIn,
    /// A type moves one local further on each trip round a loop.
    CopyChain,
    /// Little is repeated: there is just much code and there are many locals.
    Large,
    /// None of the others fits.
    Unknown,
    /// The method is not costly.
    Healthy,
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::LateArrivals => "late-arrivals",
            Self::UnreusedLocals => "unreused-locals",
            Self::HandlerFanIn => "handler-fan-in",
            Self::CopyChain => "copy-chain",
            Self::Large => "large",
            Self::Unknown => "unknown",
            Self::Healthy => "healthy",
        })
    }
}

#[cfg(feature = "serde")]
impl serde::Serialize for Shape {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The main shape, then any that make it worse.
pub(super) fn decide(
    evidence: &Evidence<'_>,
    joins: &[JoinGroup],
    min_cost: u64,
) -> Vec<ShapeFinding> {
    let finding = |shape, text: &str| ShapeFinding { shape, lines: None, text: text.to_owned() };
    if evidence.report.cost() < min_cost && evidence.report.is_exact() {
        let text = match evidence.report.cost() {
            MethodReport::WARNING_COST.. => {
                "It costs less than --min-cost, so no cause was sought."
            }
            _ => "ASM gets through this method quickly.",
        };
        return vec![finding(Shape::Healthy, text)];
    }
    // Repeated work and work on handlers overlap, so several shapes can each account for most of it.
    let top_slots = joins.first().map_or(0, |group| group.slots);
    let mut causes = [
        (top_slots, late_arrivals(evidence, joins)),
        (top_slots, copy_chain(evidence, joins)),
        (evidence.totals.handlers, handler_fan_in(evidence)),
    ];
    causes.sort_by_key(|&(slots, _)| Reverse(slots));
    let mut shapes: Vec<_> = causes.into_iter().filter_map(|(_, found)| found).collect();
    let unreused = unreused_locals(evidence);
    if shapes.is_empty() {
        if !evidence.is_complete {
            shapes.push(finding(Shape::Unknown, "The budget ran out before a shape showed."));
        } else if evidence.percent(evidence.totals.repeated) >= REPEATED_PERCENT {
            shapes.push(finding(
                Shape::Unknown,
                "Much is analyzed again, but none of the known shapes accounts for it.",
            ));
        } else if unreused.is_none() {
            shapes.push(finding(
                Shape::Large,
                "Little is analyzed again. The method is merely large, and so are its frames.",
            ));
        }
    }
    shapes.extend(unreused);
    shapes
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

fn unreused_locals(evidence: &Evidence<'_>) -> Option<ShapeFinding> {
    let slots = evidence.report.size.max_locals;
    let live =
        evidence.most_live().filter(|&live| slots >= UNUSED_FACTOR * live.max(UNUSED_FACTOR))?;
    let text =
        format!("Every frame holds {slots} locals, though no more than {live} are needed at once.");
    Some(ShapeFinding { shape: Shape::UnreusedLocals, lines: None, text })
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
