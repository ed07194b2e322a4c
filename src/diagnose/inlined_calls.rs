//! A method that is harmless as written, and costly with the code that scalac's inliner adds.

use std::collections::BTreeMap;

use super::evidence::Evidence;
use super::{Advice, Lines, Remedy, Shape, ShapeFinding, split};
use crate::classfile::InsnId;
use crate::tools::Inlining;

/// The code, the joins that each repeat it, and the locals all grow with the number of calls.
const EXPONENT: i32 = 3;

fn calls(inlining: &Inlining) -> Vec<InsnId> {
    inlining.calls.iter().map(|&(call, _)| call).collect()
}

/// Of those that are called most often, the one that the inliner wants most.
fn commonest(inlining: &Inlining) -> (String, usize) {
    let mut counts: BTreeMap<&str, usize> = BTreeMap::new();
    inlining.calls.iter().for_each(|(_, callee)| *counts.entry(callee).or_default() += 1);
    let callees = inlining.calls.iter().rev().map(|(_, callee)| (callee, counts[callee.as_str()]));
    let commonest = callees.max_by_key(|&(_, count)| count);
    commonest.map_or_else(Default::default, |(callee, count)| (callee.replace('/', "."), count))
}

pub(super) fn finding(evidence: &Evidence<'_>, inlining: &Inlining) -> ShapeFinding {
    let Inlining { nodes: [nodes, more_nodes], locals: [locals, more_locals], .. } = *inlining;
    let (callee, count) = commonest(inlining);
    let lines = calls(inlining).into_iter().filter_map(|call| evidence.line(call));
    ShapeFinding {
        shape: Shape::InlinedCalls,
        lines: Lines::spanning(lines),
        text: format!(
            "The inliner chooses {} calls, {count} of them of `{callee}`. Their copies make the \
             method {:.1} times as long and take it from {locals} locals to {more_locals}, and \
             the optimizer analyzes all of that before it removes any.",
            inlining.calls.len(),
            f64::from(more_nodes) / f64::from(nodes.max(1)),
        ),
    }
}

pub(super) fn advice(evidence: &Evidence<'_>, inlining: &Inlining) -> Vec<Advice> {
    let calls = calls(inlining);
    let (Some(&first), Some(&last)) = (calls.iter().min(), calls.iter().max()) else {
        return Vec::new();
    };
    // The parts stay below the size at which the inliner stops, so together they get more copies.
    let growth = f64::from(inlining.unlimited_nodes) / f64::from(inlining.nodes[1].max(1));
    let mut measurement = evidence.measurement;
    measurement.cost = (measurement.cost as f64 * growth.powi(EXPONENT)) as u64;
    let text = format!(
        "Or leave the class of `{}` out of the inliner's patterns, or mark the method @noinline \
         if it is yours.",
        commonest(inlining).0
    );
    let mut advice = split::advice(evidence, measurement, first..last.next(), &calls, EXPONENT);
    advice.push(Advice::new(Remedy::StopInlining, Vec::new(), text));
    advice
}
