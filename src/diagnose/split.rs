//! Where to cut a method into several, and what each will cost.

use std::collections::BTreeMap;
use std::ops::Range;

use super::concern::{Measurement, Metric};
use super::evidence::Evidence;
use super::explanation::place;
use super::{Advice, Lines, Remedy, final_stores};
use crate::classfile::{Action, InsnId};

/// The text names this many parts; all are in the advice.
const PARTS_NAMED: usize = 10;
const MOST_NESTED_PARTS: usize = 64;

/// How many pieces, at most `most`, are small enough if the measurement grows with length to the power
/// of `exponent`.
fn piece_count(measurement: Measurement, exponent: i32, most: usize) -> usize {
    let excess = measurement.excess();
    (2..most).find(|&count| (count as f64).powi(exponent) >= excess).unwrap_or(most.max(2))
}

fn cost_of_share(measurement: Measurement, share: f64, exponent: i32) -> u64 {
    (measurement.cost as f64 * share.powi(exponent)) as u64
}

pub(super) fn list(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = if items.len() > PARTS_NAMED { ", and so on" } else { "" };
    items.take(PARTS_NAMED).collect::<Vec<_>>().join(", ") + more
}

/// `3-40, 41-77`.
pub(super) fn ranges(parts: &[Lines]) -> String {
    list(parts.iter().map(|part| format!("{}-{}", part.first, part.last)))
}

/// How to take `whole` apart, so that no piece has too much of the `measurement`.
pub(super) fn advice(
    evidence: &Evidence<'_>,
    measurement: Measurement,
    whole: Range<InsnId>,
    joins: &[InsnId],
    exponent: i32,
) -> Vec<Advice> {
    let pieces = measurement.excess().powf(1.0 / f64::from(exponent));
    if let Some(advice) = generated(evidence, pieces) {
        return vec![advice];
    }
    final_stores::advice(evidence, whole.clone(), pieces)
        .unwrap_or_else(|| vec![sequence(evidence, measurement, whole, joins, exponent)])
}

/// A method that the compiler writes has no source to cut, and only shrinks with its class.
fn generated(evidence: &Evidence<'_>, pieces: f64) -> Option<Advice> {
    let (member, holders) = match evidence.method.entry.name {
        b"$values" => ("constant", "enums, which can implement one interface"),
        b"$deserializeLambda$" => ("serializable lambda", "classes"),
        _ => return None,
    };
    let text = format!(
        "The compiler writes this method, with an entry for each {member} of the class. Spread \
         those over {} {holders}.",
        pieces.ceil().max(2.0)
    );
    Some(Advice::new(Remedy::SplitClass, Vec::new(), text))
}

/// Cuts `whole` at some of the `joins`, which is where statements and cases start. The parts share
/// the `measurement`.
fn sequence(
    evidence: &Evidence<'_>,
    measurement: Measurement,
    whole: Range<InsnId>,
    joins: &[InsnId],
    exponent: i32,
) -> Advice {
    // The compiler may lay lines out in any order, so the parts are chosen among the lines.
    let length_by_line = match measurement.metric {
        Metric::Size(_) | Metric::LongJump(_) => movable_bytes(evidence, whole.clone()),
        _ => evidence.sum_by_line(whole.clone(), |_| 1),
    };
    let lines = Lines::spanning(length_by_line.keys().copied());
    let mut starts: Vec<_> = joins.iter().filter_map(|&join| evidence.line(join)).collect();
    starts.retain(|line| length_by_line.contains_key(line));
    starts.extend(lines.map(|lines| lines.first));
    starts.sort_unstable();
    starts.dedup();
    let count =
        piece_count(measurement, exponent, whole.end.index().saturating_sub(whole.start.index()));
    if starts.len() < count {
        starts = length_by_line.keys().copied().collect();
    }

    let (parts, shares) = even_parts(&length_by_line, &starts, count);
    let Some(lines) = lines.filter(|_| parts.len() > 1) else {
        let each = cost_of_share(measurement, 1.0 / count as f64, exponent);
        let text = format!("Split the code{} evenly into {count} methods.", place(lines));
        let advice = Advice::new(Remedy::Split, Vec::new(), text);
        return Advice { expected_cost: Some(each * count as u64), ..advice };
    };
    let text = format!("Move {lines} into {} methods: {}.", parts.len(), ranges(&parts));
    let costs = shares.into_iter().map(|share| cost_of_share(measurement, share, exponent));
    Advice::new(Remedy::Split, parts, text).with_part_costs(costs.collect())
}

/// The bytes that go with each line. Each case takes its share of its switch's table along.
fn movable_bytes(evidence: &Evidence<'_>, code: Range<InsnId>) -> BTreeMap<u32, usize> {
    let (body, mut bytes_by_line) = (&evidence.body, evidence.bytes_by_line(code.clone()));
    for (id, switch) in
        body.iter().filter(|(id, it)| code.contains(id) && it.action == Action::Switch)
    {
        let (Some(own), targets) = (evidence.line(id), body.switch_targets(switch)) else {
            continue;
        };
        let share = body.bytes_of(id).len() / targets.len().max(1);
        for line in
            targets.iter().filter(|it| code.contains(it)).filter_map(|&it| evidence.line(it))
        {
            bytes_by_line.entry(own).and_modify(|bytes| *bytes = bytes.saturating_sub(share));
            *bytes_by_line.entry(line).or_default() += share;
        }
    }
    bytes_by_line
}

/// Up to `count` ranges of about equal length, each from one of `starts`, and their shares.
pub(super) fn even_parts(
    length_by_line: &BTreeMap<u32, usize>,
    starts: &[u32],
    count: usize,
) -> (Vec<Lines>, Vec<f64>) {
    let total = length_by_line.values().sum::<usize>() as f64;
    let (mut parts, mut shares) = (Vec::<Lines>::new(), Vec::new());
    let (mut done, mut current) = (0.0, 0);
    let ends = starts.iter().skip(1).copied().chain([u32::MAX]);
    for (&start, end) in starts.iter().zip(ends) {
        let step = length_by_line.range(start..end);
        let share = step.clone().map(|(_, length)| length).sum::<usize>() as f64 / total;
        let last = step.last().map_or(start, |(&line, _)| line);
        // A step goes to the part in which its middle lies.
        let index = ((done + share / 2.0) * count as f64) as usize;
        match parts.last_mut().zip(shares.last_mut()).filter(|_| index == current) {
            Some((part, sum)) => (part.last, *sum) = (last, *sum + share),
            None => {
                parts.push(Lines { first: start, last });
                shares.push(share);
            }
        }
        (done, current) = (done + share, index);
    }
    (parts, shares)
}

/// A called method's instructions are not covered by its caller's handlers, so cut the nest by
/// depth. A part reaches from the `try` that starts a new method to the one that starts the next.
pub(super) fn nest(evidence: &Evidence<'_>) -> Advice {
    let depths = evidence.body.handler_depths();
    let deepest = depths.iter().copied().max().unwrap_or(0);
    // Instructions, the handlers round each, and the locals in scope all shrink together.
    let count = piece_count(evidence.measurement, 3, deepest as usize);
    let levels = deepest.div_ceil(count as u32).max(1);
    let deeper_than = |depth| {
        let inside = evidence.body.iter().filter(|(id, _)| depths[id.index()] > depth);
        Lines::spanning(inside.filter_map(|(id, _)| evidence.line(id)))
    };
    let cuts = (levels..deepest).step_by(levels as usize).take(MOST_NESTED_PARTS);
    let mut parts: Vec<_> = cuts.filter_map(deeper_than).collect();
    parts.dedup_by_key(|part| part.first);
    for index in 1..parts.len() {
        parts[index - 1].last = parts[index].first - 1;
    }
    let starts = match parts.len() {
        0 => String::new(),
        1 => format!(": the one round {}", parts[0]),
        _ => format!(": those round lines {}", list(parts.iter().map(|it| it.first.to_string()))),
    };
    let text = format!(
        "Move inner try blocks into methods of their own, so that no more than {levels} handlers \
         cover any code{starts}."
    );
    let each = cost_of_share(evidence.measurement, 1.0 / count as f64, 3);
    let part_costs = vec![each; parts.len()];
    let advice = Advice::new(Remedy::Split, parts, text);
    Advice { expected_cost: Some(each * count as u64), part_costs, ..advice }
}
