//! The walk with which the analyzer starts: which subroutine, if any, each node belongs to.

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

use super::segments::Segments;
use super::steps::RUNS_OFF_THE_END;
use crate::asm::charges::{Charges, flag_bytes, list_bytes};
use crate::asm::nodes::DecodedMethod;
use crate::asm::version::SubroutineSearch;
use crate::cfg::NodeId;
use crate::classfile::Action;
use crate::dataflow::Halt;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Owner {
    Unreached,
    Main,
    /// The subroutine that starts at this node.
    Subroutine(NodeId),
}

#[derive(Debug, Default)]
pub(super) struct Discovery {
    pub owners: Vec<Owner>,
    /// The `jsr` nodes of each subroutine, in the order found.
    pub callers: FxHashMap<NodeId, Vec<NodeId>>,
    pub all_callers: Vec<NodeId>,
    pub charges: Charges,
    unexplored_calls: VecDeque<NodeId>,
    most_unexplored: usize,
}

impl Discovery {
    pub fn walk(decoded: DecodedMethod<'_, '_>, segments: &Segments) -> Result<Self, Halt> {
        let mut found =
            Self { owners: vec![Owner::Unreached; segments.graph.len()], ..Self::default() };
        found.claim(NodeId::ENTRY, Owner::Main, decoded, segments)?;
        while let Some(jsr) = found.unexplored_calls.pop_front() {
            let start = segments.graph.successors(jsr).first().ok_or(Halt::OutOfBudget)?.target;
            let callers = found.callers.entry(start).or_default();
            callers.push(jsr);
            found.all_callers.push(jsr);
            if callers.len() == 1 {
                found.claim(start, Owner::Subroutine(start), decoded, segments)?;
            }
        }
        // The main code gets a record like a subroutine's, with one caller.
        let caller_counts = found.callers.values().map(Vec::len).chain([1]);
        let flags = flag_bytes(decoded.body.max_locals);
        found.charges.bytes += caller_counts.map(|count| flags + list_bytes(count)).sum::<u64>();
        found.charges.bytes += list_bytes(found.most_unexplored);
        found.charges.operations += 5 * found.all_callers.len() as u64;
        Ok(found)
    }

    /// The `jsr` nodes to which the `ret` at `node` could ever return.
    pub fn possible_callers(&self, node: NodeId) -> &[NodeId] {
        match self.owners[node.index()] {
            Owner::Unreached => &[],
            // Code that the main path also reaches joins whichever subroutine gets there first.
            Owner::Main => &self.all_callers,
            Owner::Subroutine(start) => &self.callers[&start],
        }
    }

    /// Gives `owner` the unclaimed nodes that can be reached from `start` without entering a `jsr`.
    fn claim(
        &mut self,
        start: NodeId,
        owner: Owner,
        decoded: DecodedMethod<'_, '_>,
        segments: &Segments,
    ) -> Result<(), Halt> {
        let mut pending = vec![start];
        let mut most_pending = 1;
        let search = decoded.behaviour.subroutine_search;
        while let Some(node) = pending.pop() {
            if node == segments.past_the_end() {
                return Err(RUNS_OFF_THE_END.into());
            }
            if self.owners[node.index()] != Owner::Unreached {
                continue;
            }
            self.owners[node.index()] = owner;
            let edges = segments.graph.known_successors(node).ok_or(Halt::OutOfBudget)?;
            let (normal, handlers) = edges.split_at(edges.len() - segments.handler_count(node));
            let normal = normal.iter().map(|edge| edge.target);
            let action = segments[node]
                .last_instruction(decoded.body)
                .map_or(Action::Compute, |last| last.action);
            let earlier = pending.len();
            let taken_first = match action {
                Action::Jsr => {
                    self.unexplored_calls.push_back(node);
                    self.most_unexplored = self.most_unexplored.max(self.unexplored_calls.len());
                    Some(node.next())
                }
                Action::Ret => None,
                Action::Switch => {
                    let default = normal.clone().next();
                    let default_first = search != SubroutineSearch::DefaultLast;
                    pending.extend(default.filter(|_| !default_first));
                    pending.extend(normal.skip(1).rev());
                    default.filter(|_| default_first)
                }
                _ => {
                    pending.extend(normal.skip(action.falls_through().into()));
                    action.falls_through().then_some(node.next())
                }
            };
            pending.extend(handlers.iter().map(|edge| edge.target).chain(taken_first));
            if search == SubroutineSearch::Recursive {
                // A switch's default stays on top.
                let end = pending.len() - usize::from(action == Action::Switch);
                pending[earlier..end].reverse();
            }
            most_pending = most_pending.max(pending.len());

            let length = segments[node].nodes.len() as u64;
            self.charges.bytes += length * flag_bytes(decoded.body.max_locals);
            self.charges.operations += 10 * length + handlers.len() as u64;
        }
        self.charges.bytes += list_bytes(most_pending);
        Ok(())
    }
}
