//! Why `fix` leaves a method alone, with the flags that may help.

use jvmframes::Obstacle;
use jvmframes::split::{self, Remainder};

pub fn reason(obstacle: &Obstacle) -> String {
    with_advice(obstacle, *obstacle == Obstacle::OutOfBudget)
}

pub fn split_error(error: &split::Error) -> String {
    with_advice(error, *error == split::Error::OutOfBudget)
}

pub fn remainder(remainder: &Remainder) -> String {
    with_advice(remainder, *remainder == Remainder::OutOfBudget)
}

fn with_advice(reason: impl ToString, is_budget: bool) -> String {
    let advice = "; raise --method-work, --class-work and --method-memory";
    reason.to_string() + if is_budget { advice } else { "" }
}
