//! Says what keeps a method's frames large when the passes can do no more.

use super::slot_reuse::infers_types;
use super::webs::Webs;
use crate::classfile::{Body, Method, debug};
use crate::dataflow::{RunBudget, RunLimit};

/// `None` if the budget does not stretch to an answer.
pub(super) fn explain(
    method: Method<'_>,
    code: &[u8],
    limit: RunLimit,
    run_budget: &mut RunBudget,
) -> Option<String> {
    let body = Body::with_code(method, code).ok()?;
    let scopes = debug::scopes(&body, method.pool()).ok()?;
    let mut most_live =
        |scopes| Some(Webs::find(&body, scopes, limit, run_budget).ok()?.most_live());
    let (needed, visible) = (most_live(&[])?, most_live(&scopes)?);
    let slots = usize::from(body.max_locals);
    Some(if visible > 2 * needed {
        format!(
            "its variable tables keep {visible} slots in scope at once where the code needs {needed}, \
             so compile it without them (javac -g:source,lines) and fix it again"
        )
    } else if slots > 2 * visible.max(body.parameter_slots()) && infers_types(method, &body) {
        "without a stack map its references cannot share slots, so compile it for Java 7 or later"
            .to_owned()
    } else if slots > 2 * visible.max(body.parameter_slots()) {
        format!(
            "its locks and the order of its stores spread {visible} live values over {slots} slots"
        )
    } else {
        format!(
            "{needed} of its {slots} slots hold live values at once, so only its source can make it cheap"
        )
    })
}
