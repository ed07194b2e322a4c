//! The frame before each node, and which of its slots changed since the node was last visited.

use std::ops::Range;

use super::budget::{Halt, RunBudget};
use crate::cfg::NodeId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct FrameRef<'a, V> {
    pub locals: &'a [V],
    pub stack: &'a [V],
}

impl<V: Copy> FrameRef<'_, V> {
    pub fn width(&self) -> usize {
        self.locals.len() + self.stack.len()
    }

    /// The stack's slots are numbered after the locals.
    #[inline]
    pub fn at(&self, slot: usize) -> V {
        self.locals.get(slot).copied().unwrap_or_else(|| self.stack[slot - self.locals.len()])
    }
}

const NONE: u32 = u32::MAX;

#[derive(Debug, Clone, Copy)]
pub(super) struct NodeState {
    /// Where the frame starts in the arena, or [`NONE`] while no path has arrived.
    start: u32,
    end: u32,
    pub visits: u32,
    /// The head of the node's list in [`Frames::changes`].
    changes: u32,
}

#[derive(Debug, Clone, Copy)]
struct Change {
    slot: u32,
    next: u32,
}

/// One arena for all frames, reused from method to method.
#[derive(Debug, Default)]
pub(super) struct Frames<V> {
    pub locals: usize,
    pub nodes: Vec<NodeState>,
    pub values: Vec<V>,
    pub highest_stack: usize,
    /// Linked lists, so that memory follows the changes pending rather than all ever made.
    changes: Vec<Change>,
    free_change: u32,
}

impl<V: Copy> Frames<V> {
    pub fn reset(&mut self, node_count: usize, locals: usize) {
        let unreached = NodeState { start: NONE, end: 0, visits: 0, changes: NONE };
        self.locals = locals;
        self.nodes.clear();
        self.nodes.resize(node_count, unreached);
        self.values.clear();
        self.highest_stack = 0;
        self.changes.clear();
        self.free_change = NONE;
    }

    /// Where the node's locals and stack lie in the arena, once it has a frame.
    #[inline]
    pub fn span(&self, node: NodeId) -> Option<Range<usize>> {
        let NodeState { start, end, .. } = self.nodes[node.index()];
        (start != NONE).then_some(start as usize..end as usize)
    }

    #[inline]
    pub fn get(&self, node: NodeId) -> Option<FrameRef<'_, V>> {
        let (locals, stack) = self.values[self.span(node)?].split_at(self.locals);
        Some(FrameRef { locals, stack })
    }

    #[inline]
    pub fn insert(
        &mut self,
        node: NodeId,
        frame: FrameRef<'_, V>,
        budget: &mut RunBudget,
    ) -> Result<(), Halt> {
        budget.hold(size_of_val(frame.locals) + size_of_val(frame.stack))?;
        let state = &mut self.nodes[node.index()];
        state.end =
            u32::try_from(self.values.len() + frame.width()).map_err(|_| Halt::OutOfBudget)?;
        state.start = self.values.len() as u32;
        self.highest_stack = self.highest_stack.max(frame.stack.len());
        self.values.extend_from_slice(frame.locals);
        self.values.extend_from_slice(frame.stack);
        Ok(())
    }

    #[inline]
    pub fn note_change(
        &mut self,
        node: NodeId,
        slot: usize,
        budget: &mut RunBudget,
    ) -> Result<(), Halt> {
        let head = &mut self.nodes[node.index()].changes;
        let change = Change { slot: slot as u32, next: *head };
        if let Some(free) = self.changes.get_mut(self.free_change as usize) {
            *head = std::mem::replace(&mut self.free_change, free.next);
            *free = change;
        } else {
            budget.hold(size_of::<Change>())?;
            *head = u32::try_from(self.changes.len()).map_err(|_| Halt::OutOfBudget)?;
            self.changes.push(change);
        }
        Ok(())
    }

    /// Moves the node's changed slots into `slots`. A slot that changed twice is there twice.
    #[inline]
    pub fn take_changes(&mut self, node: NodeId, slots: &mut Vec<u32>) {
        slots.clear();
        let mut link = std::mem::replace(&mut self.nodes[node.index()].changes, NONE);
        while let Some(change) = self.changes.get_mut(link as usize) {
            slots.push(change.slot);
            let next = std::mem::replace(&mut change.next, self.free_change);
            self.free_change = std::mem::replace(&mut link, next);
        }
    }
}
