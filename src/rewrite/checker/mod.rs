//! Confirms that two versions of a method do the same, from their bytes alone.
//!
//! It is told nothing of what the passes did, and uses none of their webs or liveness. It does share
//! the decoder, the graphs, the solver and the types of `frames` with them, so a fault there could fool both.

mod casts;
mod paths;
mod reachability;
mod values;

use super::obstacle::Obstacle;
use crate::classfile::{Body, Method};
use crate::dataflow::{RunBudget, RunLimit};
use crate::frames::TypePool;
use paths::Steps;

/// `old` and `new` are the contents of `Code` attributes.
pub(super) fn check(
    method: Method<'_>,
    old: &[u8],
    new: &[u8],
    types: &mut TypePool<'_>,
    limit: RunLimit,
    run_budget: &mut RunBudget,
) -> Result<(), Obstacle> {
    let (old, new) = (Body::with_code(method, old)?, Body::with_code(method, new)?);
    let added = casts::added(&old, &new);
    let (old, new) = (Steps::of(&old, &[]), Steps::of(&new, &added));
    paths::check(&old, &new)?;
    values::check(&old, &new, method.pool(), limit, run_budget)?;
    reachability::check(&old, &new, limit, run_budget)?;
    casts::check(method, &old, &new, &added, types, run_budget)
}
