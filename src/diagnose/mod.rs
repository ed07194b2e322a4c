//! From counts to a cause, a place and a remedy.

mod advice;
mod evidence;
mod explanation;
mod heat;
mod inlining;
mod joins;
mod listing;
mod repro;
mod shape;

pub use explanation::*;
pub use repro::Repro;
pub use shape::Shape;

use self::evidence::Evidence;
use crate::asm::ClassState;
use crate::rewrite::{Passes, Workshop};
use crate::{Method, Replayer};

/// The shape that best accounts for the method's cost.
pub fn shape_of(method: Method<'_>, replayer: &mut Replayer) -> Shape {
    let mut state = ClassState::new(method.class, replayer.options);
    let report = replayer.measure(method, method.code_attribute(), &mut state);
    Evidence::gather(method, &report, replayer).map_or(Shape::Unknown, |evidence| {
        shape::decide(&evidence, &joins::group(&evidence))
            .first()
            .map_or(Shape::Unknown, |found| found.shape)
    })
}

/// Why the method costs what it does. `None` if both of ASM's engines refuse it.
pub fn explain(method: Method<'_>, replayer: &mut Replayer) -> Option<Explanation> {
    let mut state = ClassState::new(method.class, replayer.options);
    let report = replayer.measure(method, method.code_attribute(), &mut state);
    let evidence = Evidence::gather(method, &report, replayer)?;
    let joins = joins::group(&evidence);
    let shapes = shape::decide(&evidence, &joins);
    let mut cost_after = |passes| {
        let rewrite = Workshop::new(method.class, replayer).improve(method, &report, passes);
        rewrite.map(|rewrite| rewrite.report.cost())
    };
    let advice = advice::give(&evidence, &shapes, &joins, |passes| cost_after(passes).ok());
    let fixed = cost_after(Passes::BOTH);
    Some(Explanation {
        engine: evidence.engine,
        repeated_percent: evidence.percent(evidence.repeated_slots),
        handler_percent: evidence.percent(evidence.handler_slots),
        most_live: evidence.most_live,
        inlined: inlining::functions(method, &evidence.body),
        heat: heat::strip(&evidence, &joins),
        graph: heat::hot_region(&evidence, &joins),
        fix: FixGain {
            cost: fixed.as_ref().ok().copied(),
            reason: fixed.err().map(|obstacle| obstacle.to_string()),
        },
        shapes,
        joins,
        advice,
    })
}
