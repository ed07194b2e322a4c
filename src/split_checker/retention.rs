//! Checks that the split code keeps no object reachable that the original has let go of.

use rustc_hash::FxHashSet;

use super::error::Reason;
use super::state::State;
use super::values::{Holder, Value, Values};
use crate::dataflow::RunBudget;

/// Takes the [released](State::released) objects, and gives one that only the split code still holds.
pub(super) fn retained(
    state: &mut State,
    values: &Values,
    budget: &mut RunBudget,
) -> Result<Option<Value>, Reason> {
    let original = &state.original.top;
    let is_held = |value: &Value| original.locals.contains(value) || original.stack.contains(value);
    let search = 1 + state.original.size() / 32;
    while let Some(object) = state.released.pop() {
        if !values.object(object).is_some_and(|it| it.was_stored) {
            continue;
        }
        budget.spend(search)?;
        if is_held(&object) {
            continue;
        }
        budget.spend(state.split.size() / 4)?;
        // An object that was dropped earlier may have relied on this one.
        let matters = |&value: &Value| {
            value == object
                || values.object(value).map_or(value.can_hold_objects(), |it| it.leftover.is_some())
        };
        let roots = state.split.activations().flat_map(|it| it.values());
        let mut pending: Vec<_> = roots.filter(matters).collect();
        let mut seen = FxHashSet::default();
        while let Some(value) = pending.pop() {
            match values.holder(value) {
                None => match values.object(value).and_then(|it| it.leftover) {
                    Some(leftover) => pending.push(leftover),
                    None => return Ok(Some(object)),
                },
                Some(Holder::Carrier { cells, .. }) if seen.insert(value) => {
                    budget.spend(1 + cells.len() / 4)?;
                    pending.extend(cells.iter().copied().filter(matters));
                }
                Some(Holder::Carrier { .. }) => {}
                Some(Holder::Leftover(lists)) => {
                    for list in lists {
                        let is_affected = list.binary_search(&object).is_ok();
                        budget.spend(if is_affected { list.len() * search } else { 1 })?;
                        if is_affected && !list.iter().any(is_held) {
                            return Ok(Some(object));
                        }
                    }
                }
            }
        }
    }
    Ok(None)
}
