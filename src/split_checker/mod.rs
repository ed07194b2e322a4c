//! Proves that a method and its parts do what the method did before it was split.
//!
//! It knows nothing of the splitter, and sees only the two versions. On every path they must run the same
//! instructions on the same values, on the same lines and under the same handlers. Only moves,
//! constants, jumps with a known outcome, casts that cannot fail, calls of parts and the use of carriers
//! may differ. A *carrier* is an array that takes values into a part or out of it.
//!
//! It takes for granted that both versions verify, and that a cast to the type which the original's
//! verifier gave a value succeeds. It does not model running out of stack or memory, asynchronous
//! exceptions, or code that looks at its own stack trace.

mod carriers;
mod class;
mod error;
mod evaluator;
mod join;
mod lines;
mod method;
mod parts;
mod proof;
mod retention;
mod routine;
mod state;
#[cfg(test)]
mod tests;
mod types;
mod values;

pub(crate) use class::{check_class, check_long_method, check_method};
pub(crate) use error::{Reason, Unproved};

use crate::code::{Code, Constants};
use crate::dataflow::Budget;

/// Proves that `method` with its `parts` can take the place of `original`, which may be of any length. The
/// types of values come from the original's frames, so that of an old class needs computed ones.
pub(crate) fn check(
    original: &Code,
    method: &Code,
    parts: &[Code],
    constants: &mut Constants<'_>,
    budget: Budget,
) -> Result<(), Unproved> {
    let codes: Vec<_> = [original, method].into_iter().chain(parts).collect();
    method::check(constants.source(), &codes, constants, budget)
}
