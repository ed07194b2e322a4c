//! Says what keeps a method's frames large when the passes can do no more, and what to do.

use super::obstacle::Obstacle;
use super::slot_reuse::{Allocation, SlotConstraints};
use super::webs::Webs;
use crate::classfile::{Body, Method, debug};
use crate::dataflow::{RunBudget, RunLimit};

pub(super) const COVERAGE: &str = "straightening its jumps would make it cheaper, but would change \
    the lines or branches that coverage counts; put each break or continue on the line of its if, \
    or split the method";

pub(super) const LENGTH: &str = "no safe rewrite makes its code short enough; split the method";

/// With fewer slots than this, the width of a frame is not what makes a method costly.
const NARROW_FRAME: usize = 16;

pub(super) fn explain(
    method: Method<'_>,
    code: &[u8],
    limit: RunLimit,
    run_budget: &mut RunBudget,
) -> Result<String, Obstacle> {
    let body = Body::with_code(method, code)?;
    let scopes = debug::scopes(&body, method.pool())?;
    let mut most_live =
        |scopes| Webs::find(&body, scopes, limit, run_budget).map(|it| it.most_live());
    let (needed, visible) = (most_live(&[])?, most_live(&scopes)?);
    let (slots, parameters) = (usize::from(body.max_locals), body.parameter_slots());
    if visible > 2 * needed.max(parameters) {
        return Ok(format!(
            "its variable tables keep {visible} slots in scope at once where the code needs {needed}, \
             so compile it without them (javac -g:source,lines) and fix it again"
        ));
    }
    // Each constraint is lifted in turn, until the method needs half the slots.
    let mut constraints = SlotConstraints::ALL;
    type Lift = fn(&mut SlotConstraints);
    let causes: [(Lift, &str); 3] = [
        (
            |it| it.inferred_types = false,
            "without a stack map its references cannot share slots; compile it for Java 7 or later",
        ),
        (
            |it| it.locks = false,
            "each of its locks needs a slot of its own, or HotSpot might no longer compile it; move \
             the synchronized blocks into methods of their own",
        ),
        (
            |it| it.retention = false,
            "sharing more of them would keep objects reachable for longer; split the method",
        ),
    ];
    for (lift, reason) in causes.into_iter().filter(|_| slots > 2 * visible.max(parameters)) {
        lift(&mut constraints);
        if slots >= 2 * Allocation::of(method, &body, constraints, limit, run_budget)?.max_locals {
            return Ok(format!("it has {slots} slots for {visible} live values, but {reason}"));
        }
    }
    let stack = usize::from(body.max_stack);
    Ok(if slots + stack < NARROW_FRAME {
        "its frames are narrow, so its cost lies in its length, branches and handlers; split the method".to_owned()
    } else if stack > slots {
        format!(
            "its frames are wide with up to {stack} words on the operand stack, which no rewrite \
             changes; build that value in steps"
        )
    } else if visible > needed + needed / 4 {
        format!(
            "its variable tables keep {visible} of its {slots} slots in scope at once, and {needed} \
             hold live values, so only its source can make it cheap"
        )
    } else {
        format!(
            "{needed} of its {slots} slots hold live values at once, so only its source can make it cheap"
        )
    })
}
