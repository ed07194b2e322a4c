//! The analyzer's second dataflow, beside the frames: for each node in a `jsr` subroutine, who
//! calls it and which locals it has touched so far. A change here also has the node visited again.

use bit_set::BitSet;

use super::discovery::{Discovery, Owner};
use crate::asm::charges::{Charges, array_bytes, flag_bytes, list_bytes};
use crate::asm::lattice::basic::BasicLattice;
use crate::asm::recorder::CountingSolver;
use crate::cfg::NodeId;
use crate::classfile::{Action, Body, Instruction};
use crate::dataflow::Halt;

#[derive(Debug, Clone)]
pub(super) struct Subroutine {
    start: NodeId,
    pub touched: BitSet,
    pub callers: Vec<NodeId>,
}

impl Subroutine {
    fn called_from(jsr: NodeId, start: NodeId) -> Self {
        Self { start, touched: BitSet::new(), callers: vec![jsr] }
    }

    /// The work of copying or comparing it.
    fn weight(&self) -> usize {
        8 + self.touched.capacity() / 64 + self.callers.len()
    }
}

#[derive(Debug, Default)]
pub(super) struct Subroutines {
    /// By node; empty for a method without subroutines.
    states: Vec<Option<Subroutine>>,
    locals: u64,
    flag_bytes: u64,
    pub charges: Charges,
}

impl Subroutines {
    /// Each node starts out knowing only the first caller that was found.
    pub fn new(discovery: &Discovery, body: &Body) -> Self {
        let state = |owner: &Owner| match *owner {
            Owner::Subroutine(start) => {
                Some(Subroutine::called_from(discovery.callers[&start][0], start))
            }
            _ => None,
        };
        Self {
            states: discovery.owners.iter().map(state).collect(),
            locals: body.max_locals.into(),
            flag_bytes: flag_bytes(body.max_locals),
            charges: Charges::default(),
        }
    }

    /// The state that leaves `node`, which is `instruction` or else a label, line or frame.
    pub fn leaving(
        &mut self,
        node: NodeId,
        instruction: Option<&Instruction>,
        solver: &mut CountingSolver<BasicLattice>,
    ) -> Result<Option<Subroutine>, Halt> {
        let Some(mut state) = self.states.get(node.index()).cloned().flatten() else {
            return Ok(None);
        };
        if let Some(instruction) = instruction {
            self.charges.bytes += self.flag_bytes;
            if instruction.action != Action::Ret {
                state.touched.extend(instruction.slots().into_iter().flatten());
            }
        }
        solver.spend(state.weight())?;
        Ok(Some(state))
    }

    /// Follows the `jsr` at `caller` to the subroutine at `start`.
    pub fn call(
        &mut self,
        caller: NodeId,
        start: NodeId,
        solver: &mut CountingSolver<BasicLattice>,
    ) -> Result<(), Halt> {
        self.charges.bytes += self.flag_bytes + list_bytes(1);
        self.send(start, Some(&Subroutine::called_from(caller, start)), solver)
    }

    /// After a return to the caller `jsr`, carries on with the state that it had.
    pub fn resume(
        &mut self,
        jsr: NodeId,
        solver: &mut CountingSolver<BasicLattice>,
    ) -> Result<(), Halt> {
        if self.states[jsr.next().index()].is_none() {
            return Ok(());
        }
        let outer = self.states[jsr.index()].clone();
        self.send(jsr.next(), outer.as_ref(), solver)
    }

    pub fn send(
        &mut self,
        target: NodeId,
        incoming: Option<&Subroutine>,
        solver: &mut CountingSolver<BasicLattice>,
    ) -> Result<(), Halt> {
        let Some(incoming) = incoming else {
            return Ok(());
        };
        solver.spend(incoming.weight())?;
        let Some(state) = &mut self.states[target.index()] else {
            self.charges.bytes += self.flag_bytes;
            self.states[target.index()] = Some(incoming.clone());
            solver.schedule(target);
            return solver.hold(8 * incoming.weight());
        };
        let weight_before = state.weight();
        let mut changed = !incoming.touched.is_subset(&state.touched);
        state.touched.union_with(&incoming.touched);
        self.charges.operations += 3 * self.locals;
        if state.start == incoming.start {
            let comparisons = incoming.callers.len() * state.callers.len();
            self.charges.operations += comparisons as u64;
            solver.spend(comparisons / 8)?;
            for caller in &incoming.callers {
                if !state.callers.contains(caller) {
                    let length = state.callers.len();
                    if length >= 4 && length.is_power_of_two() {
                        self.charges.bytes += array_bytes(2 * length);
                    }
                    state.callers.push(*caller);
                    changed = true;
                }
            }
        }
        if changed {
            solver.schedule(target);
        }
        solver.hold(8 * (state.weight() - weight_before))
    }
}
