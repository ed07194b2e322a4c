//! Every load sees the same stores, and so does a debugger.
//!
//! A forward dataflow over the new method tracks, for each old slot, which new slot holds its
//! value on every path. It knows nothing of liveness or webs.

use super::paths::Steps;
use crate::cfg::{Blocks, NodeId};
use crate::classfile::debug::{self, Scope};
use crate::classfile::{Action, InsnId, InvalidCode, Pool};
use crate::dataflow::{
    Analysis, Direction, FlowGraph, FrameRef, Halt, Lattice, RunBudget, RunLimit, Solver, Visit,
};
use crate::rewrite::obstacle::{Obstacle, confirm};

/// Where the value of an old slot is.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Place(u32);

impl Place {
    /// The old slot has not been assigned on any path.
    const UNASSIGNED: Self = Self(u32::MAX - 1);
    /// Overwritten, or in different slots on different paths.
    const LOST: Self = Self(u32::MAX);

    fn of(slot: usize) -> Self {
        Self(slot as u32)
    }

    fn agrees_with(self, slot: usize) -> bool {
        self == Self::of(slot) || self == Self::UNASSIGNED
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Places;

impl Lattice for Places {
    type Value = Place;
    const TOP: Place = Place::LOST;

    fn join_distinct(self, a: Place, b: Place) -> Place {
        match (a, b) {
            (Place::UNASSIGNED, other) | (other, Place::UNASSIGNED) => other,
            _ => Place::LOST,
        }
    }
}

struct Tracker<'a> {
    old: &'a Steps<'a>,
    new: &'a Steps<'a>,
    blocks: &'a Blocks,
    /// Each variable's old slot and new scope.
    variables: Vec<(usize, Scope)>,
    places: Vec<Place>,
}

pub(super) fn check(
    old: &Steps<'_>,
    new: &Steps<'_>,
    pool: &Pool<'_>,
    limit: RunLimit,
    run_budget: &mut RunBudget,
) -> Result<(), Obstacle> {
    let (old_scopes, new_scopes) = (debug::scopes(old.body, pool)?, debug::scopes(new.body, pool)?);
    let span = |steps: &Steps<'_>, scope: &Scope| {
        steps.before[scope.start.index()]..steps.before[scope.end.index()]
    };
    let old_spans = old_scopes.iter().map(|(scope, _)| span(old, scope));
    confirm(
        old_spans.eq(new_scopes.iter().map(|(scope, _)| span(new, scope))),
        "a variable's range differs",
    )?;
    confirm(new.body.slots_named <= new.body.max_locals.into(), "a slot lies beyond max_locals")?;
    let variables: Vec<_> = old_scopes
        .iter()
        .zip(&new_scopes)
        .map(|((was, _), &(is, _))| (usize::from(was.slot), is.assigned(new.body)))
        .collect();

    let cuts = variables.iter().flat_map(|(_, scope)| [scope.start, scope.end]);
    let blocks = Blocks::basic(new.body, cuts, limit.max_edges()).ok_or(Obstacle::OutOfBudget)?;
    let slots = variables.iter().map(|&(slot, _)| slot + 1).fold(old.body.slots_named, usize::max);
    let mut places: Vec<_> = (0..old.body.parameter_slots()).map(Place::of).collect();
    places.resize(slots, Place::UNASSIGNED);

    let mut solver = Solver::default();
    let graph = FlowGraph::new(&blocks.graph, Direction::Forward);
    solver.start_on(Places, &graph, FrameRef { locals: &places, stack: &[] }, limit)?;
    let outcome = solver.run(&mut Tracker { old, new, blocks: &blocks, variables, places });
    run_budget.spend(solver.work_done() as usize)?;
    outcome.map_err(|halt| match halt {
        Halt::Invalid(invalid) => Obstacle::Unconfirmed(invalid.reason),
        _ => Obstacle::OutOfBudget,
    })
}

impl Analysis for Tracker<'_> {
    type Lattice = Places;
    type Monitor = ();
    type Error = Halt;

    fn visit(
        &mut self,
        Visit { node, .. }: Visit<'_>,
        solver: &mut Solver<Places>,
    ) -> Result<(), Halt> {
        solver.frame(node).locals.clone_into(&mut self.places);
        let range = self.blocks.range(node);
        self.observe(node, solver)?;
        for id in (range.start.0..range.end.0).map(InsnId) {
            let Some(slots) = self.new.body[id].slots() else {
                continue;
            };
            let old_slot = self.old.body[self.old.instructions[self.new.before[id.index()]]].slot();
            let action = self.new.body[id].action;
            let mut words = slots.clone().zip(old_slot..);
            if action != Action::Store
                && !words.clone().all(|(slot, old)| self.places[old] == Place::of(slot))
            {
                return Err(InvalidCode::new("a load may see another store").into());
            }
            if action != Action::Load {
                solver.spend_on_values(self.places.len())?;
                let overwritten = slots.start as u32..slots.end as u32;
                for place in &mut self.places {
                    *place = if overwritten.contains(&place.0) { Place::LOST } else { *place };
                }
                words.by_ref().for_each(|(slot, old)| self.places[old] = Place::of(slot));
                self.observe(node, solver)?;
            }
        }
        self.send(node, false, solver)
    }
}

impl Tracker<'_> {
    /// Shows the current places to those who can look at any moment: handlers and debuggers.
    fn observe(&self, block: NodeId, solver: &mut Solver<Places>) -> Result<(), Halt> {
        solver.spend(self.variables.len() / 4)?;
        let start = self.blocks.range(block).start;
        let mut in_scope =
            self.variables.iter().filter(|(_, scope)| scope.start <= start && start < scope.end);
        if !in_scope.all(|&(old, scope)| self.places[old].agrees_with(scope.slot.into())) {
            return Err(InvalidCode::new("a variable may lose its value within its range").into());
        }
        self.send(block, true, solver)
    }

    fn send(
        &self,
        block: NodeId,
        to_handlers: bool,
        solver: &mut Solver<Places>,
    ) -> Result<(), Halt> {
        let edges = self.blocks.graph.successors(block).iter();
        let frame = FrameRef { locals: &self.places, stack: &[] };
        edges
            .filter(|edge| edge.handler.is_some() == to_handlers)
            .try_for_each(|edge| solver.send(edge.target, frame))
    }
}
