//! What both directions share: a caller's values in the solver's frames, and sending states.

use super::problem::Analysis;
use super::state::State;
use crate::bytecode::Code;
use crate::cfg::{Blocks, NodeId, Transition};
use crate::classfile::{InsnId, InvalidCode};
use crate::dataflow::{FrameRef, Halt, Lattice, Solver, UNEQUAL_STACKS};

/// A caller's values, with a top that never occurs. The join is passed with each send.
#[derive(Debug)]
pub(super) struct Values<V>(std::marker::PhantomData<V>);

impl<V> Clone for Values<V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V> Copy for Values<V> {}

impl<V> Default for Values<V> {
    fn default() -> Self {
        Self(std::marker::PhantomData)
    }
}

impl<V: Copy + Eq + std::fmt::Debug> Lattice for Values<V> {
    type Value = Option<V>;
    const TOP: Option<V> = None;

    fn join_distinct(self, _: Option<V>, _: Option<V>) -> Option<V> {
        None
    }
}

pub(super) type ValueSolver<A> = Solver<Values<<A as Analysis>::Value>>;

pub(super) fn state_of<V: Copy>(frame: FrameRef<'_, Option<V>>) -> State<V> {
    let values = |values: &[Option<V>]| values.iter().flatten().copied().collect::<Vec<_>>();
    State { locals: values(frame.locals).into(), stack: values(frame.stack) }
}

pub(super) struct Run<'a, A: Analysis> {
    pub analysis: &'a A,
    pub code: &'a Code<'a>,
    pub blocks: &'a Blocks,
    pub start: &'a State<A::Value>,
    pub visits: u64,
    pub merges: u64,
    /// The most values in any state so far.
    pub width: usize,
    /// The state being sent, as the solver's values.
    pub sent: Vec<Option<A::Value>>,
}

impl<A: Analysis> Run<'_, A> {
    pub fn transfer(&mut self, id: InsnId, state: &mut State<A::Value>) {
        self.analysis.transfer(self.code.get(id), state);
        self.width = self.width.max(state.locals.len() + state.stack.len());
    }

    /// Sends a state along a normal edge that leaves the block `from`.
    pub fn send_along(
        &mut self,
        solver: &mut ValueSolver<A>,
        (from, transition): (NodeId, Transition),
        target: NodeId,
        state: &State<A::Value>,
    ) -> Result<(), Halt> {
        let last = self.code.get(self.blocks.last(from));
        let mut state = state.clone();
        self.analysis.edge(last, transition, &mut state);
        self.send(solver, target, &state.locals, &state.stack).map_err(|halt| match halt {
            Halt::Invalid(UNEQUAL_STACKS) => UNEQUAL_STACKS.at(last.decoded().offset).into(),
            _ => halt,
        })
    }

    pub fn send(
        &mut self,
        solver: &mut ValueSolver<A>,
        target: NodeId,
        locals: &[A::Value],
        stack: &[A::Value],
    ) -> Result<(), Halt> {
        if locals.len() != self.start.locals.len() {
            return Err(InvalidCode::new("the analysis changed the number of its locals").into());
        }
        self.merges += 1;
        self.sent.clear();
        self.sent.extend(locals.iter().chain(stack).copied().map(Some));
        self.width = self.width.max(self.sent.len());
        // The solver charges for one pass over the values, and they have been copied thrice.
        solver.spend_on_values(3 * self.sent.len())?;
        let (locals, stack) = self.sent.split_at(locals.len());
        solver.send_with(target, FrameRef { locals, stack }, |old, new| {
            old.zip(new)
                .map(|(old, new)| if old == new { old } else { self.analysis.join(old, new) })
        })
    }
}
