//! What a caller states: the analysis, the order and the budget.

use std::fmt::Debug;

use super::state::State;
use crate::bytecode::{Code, Handler, Instruction};
use crate::cfg::Transition;
use crate::dataflow::Budget;
use crate::dataflow::Direction;

/// A dataflow problem. Its [`State`] is a row of values, and where paths meet, their states are
/// joined value by value.
///
/// # When it converges
///
/// [`solve`](super::solve) ends if [`join`](Self::join) is commutative, associative and idempotent,
/// and no value can be changed by joins more than [`height`](Self::height) times. It then makes at
/// most [`Counts::bound`](super::Counts::bound) merges, in any order. The result is the same in
/// every order if [`transfer`](Self::transfer) and [`edge`](Self::edge) are also monotone: a state
/// that is higher before them is no lower after them. An analysis that breaks these rules does not
/// hang, but exhausts its budget.
///
/// There is no need for a bottom value, as the first state to reach a place is taken as it is.
///
/// # Exceptions
///
/// Any instruction that a handler covers is taken to throw, before it has had any effect. Forward,
/// the locals before it reach the handler, with what [`caught`](Self::caught) gives as the stack.
/// Backward, the locals before the handler are joined into those before the instruction.
pub trait Analysis {
    /// What is known about one local, one word of the stack, or anything else. For a set, use a
    /// `bool` for each possible member, or a `u64` for every 64 of them.
    type Value: Copy + Eq + Debug;

    /// Whether states travel with the flow of control or against it.
    const DIRECTION: Direction;

    /// Forward, the state at the method's entry. Backward, the state after each return and each
    /// `athrow`, and at the end of an endless loop.
    fn start(&self, code: &Code<'_>) -> State<Self::Value>;

    /// Forward, turns the state before the instruction into the state after it. Backward, turns the
    /// state after it into the state before it. It may be called many times for one instruction,
    /// with states that are not final, so report findings afterwards, from a [`Cursor`](super::Cursor).
    fn transfer(&self, instruction: Instruction<'_>, state: &mut State<Self::Value>);

    /// The value where paths with `a` and `b` meet: their least upper bound.
    fn join(&self, a: Self::Value, b: Self::Value) -> Self::Value;

    /// How many times joins can change one value: 1 for a `bool`, 64 for a `u64` that is a set.
    /// It only serves to compute the bound.
    fn height(&self) -> u32;

    /// Changes the state that travels along one edge between blocks, to learn from a condition, say.
    /// `from` is the instruction that control leaves, in either direction. Forward, it has already
    /// been transferred. Exceptions do not pass through here.
    fn edge(&self, from: Instruction<'_>, transition: Transition, state: &mut State<Self::Value>) {
        let _ = (from, transition, state);
    }

    /// The exception on the stack at the start of a handler, for a forward analysis that models
    /// the stack. With `None`, a handler starts with an empty stack.
    fn caught(&self, handler: &Handler<'_>) -> Option<Self::Value> {
        let _ = handler;
        None
    }
}

/// Which of the blocks whose state has changed is visited next.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Order {
    /// The first in reverse postorder, in the analysis's direction. Without loops, that visits each
    /// block once.
    #[default]
    ReversePostorder,
    /// The one that changed last, as in ASM. That is what makes some methods explode there.
    Stack,
    /// The one that changed first.
    Queue,
}

/// Settings of [`solve`](super::solve). Start from [`Options::default`] and assign the fields you need.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// The order of the worklist.
    pub order: Order,
    /// The limits on work and memory. A call of [`Analysis::transfer`] counts as one unit of work.
    pub budget: Budget,
}
