//! The nodes whose frames have changed, and the order in which they are taken.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use crate::cfg::NodeId;

#[derive(Debug, Clone, Copy, Default)]
pub(crate) enum Order<'a> {
    /// Last in, first out.
    #[default]
    Stack,
    /// First in, first out.
    Queue,
    /// Lowest rank first; there is a rank for each node.
    Ranked(&'a [u32]),
}

/// A node that is already pending keeps its place.
#[derive(Debug, Default)]
pub(super) struct Worklist {
    is_pending: Vec<bool>,
    from_front: bool,
    sequence: VecDeque<NodeId>,
    /// Empty unless the order is ranked.
    ranks: Vec<u32>,
    ranked: BinaryHeap<Reverse<(u32, NodeId)>>,
}

impl Worklist {
    pub fn reset(&mut self, node_count: usize, order: Order<'_>) {
        self.is_pending.clear();
        self.is_pending.resize(node_count, false);
        self.sequence.clear();
        self.ranked.clear();
        self.from_front = matches!(order, Order::Queue);
        self.ranks.clear();
        if let Order::Ranked(ranks) = order {
            self.ranks.extend_from_slice(ranks);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.sequence.is_empty() && self.ranked.is_empty()
    }

    /// Returns false if the node was already pending.
    #[inline(always)]
    pub fn push(&mut self, node: NodeId) -> bool {
        let added = !std::mem::replace(&mut self.is_pending[node.index()], true);
        if added {
            match self.ranks.get(node.index()) {
                Some(&rank) => self.ranked.push(Reverse((rank, node))),
                None => self.sequence.push_back(node),
            }
        }
        added
    }

    #[inline(always)]
    pub fn pop(&mut self) -> Option<NodeId> {
        let node = if !self.ranks.is_empty() {
            self.ranked.pop()?.0.1
        } else if self.from_front {
            self.sequence.pop_front()?
        } else {
            self.sequence.pop_back()?
        };
        self.is_pending[node.index()] = false;
        Some(node)
    }
}
