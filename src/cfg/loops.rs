//! Natural loops and how they nest.

use std::ops::Range;

use petgraph::Direction::Incoming;
use petgraph::algo::dominators::Dominators;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::unionfind::UnionFind;

/// A natural loop: the blocks that reach an edge back to `header` without passing through it.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Loop {
    /// The block that dominates the whole loop.
    pub header: NodeIndex,
    /// The header of the loop around this one.
    pub parent: Option<NodeIndex>,
    /// 1 for an outermost loop.
    pub depth: u32,
}

#[derive(Debug, Clone)]
pub(super) struct LoopForest {
    pub loops: Vec<Loop>,
    pub reducible: bool,
    /// For each block, its innermost loop in `loops`.
    membership: Vec<Option<usize>>,
}

impl LoopForest {
    pub fn find<N, E>(
        graph: &DiGraph<N, E>,
        order: &[NodeIndex],
        dominators: &Dominators<NodeIndex>,
    ) -> Self {
        let count = graph.node_count();
        let subtrees = dominator_subtrees(count, order, dominators);
        let dominates =
            |a: NodeIndex, b: NodeIndex| subtrees[a.index()].contains(&subtrees[b.index()].start);
        let mut ranks = vec![None; count];
        order.iter().enumerate().for_each(|(rank, block)| ranks[block.index()] = Some(rank));
        let predecessors = |block| {
            graph.neighbors_directed(block, Incoming).filter(|p| ranks[p.index()].is_some())
        };

        // Inner loops come first. Each is collapsed into its header, so that no block is walked twice.
        let mut collapsed = UnionFind::<usize>::new(count);
        let mut set_header: Vec<_> = graph.node_indices().collect();
        let mut enclosing = vec![None; count];
        let mut is_header = vec![false; count];
        let mut reducible = true;
        for &header in order.iter().rev() {
            let retreating =
                predecessors(header).filter(|from| ranks[from.index()] >= ranks[header.index()]);
            let (mut pending, side_entries): (Vec<_>, Vec<_>) =
                retreating.partition(|&from| dominates(header, from));
            reducible &= side_entries.is_empty();
            is_header[header.index()] = !pending.is_empty();
            while let Some(block) = pending.pop() {
                let member = set_header[collapsed.find_mut(block.index())];
                if member != header {
                    enclosing[member.index()] = Some(header);
                    collapsed.union(member.index(), header.index());
                    set_header[collapsed.find_mut(header.index())] = header;
                    pending.extend(predecessors(member));
                }
            }
        }

        let mut forest = Self { loops: Vec::new(), reducible, membership: vec![None; count] };
        for &block in order {
            let parent = enclosing[block.index()];
            let outer = parent.and_then(|header| forest.membership[header.index()]);
            forest.membership[block.index()] = outer;
            if is_header[block.index()] {
                let depth = outer.map_or(1, |index| forest.loops[index].depth + 1);
                forest.membership[block.index()] = Some(forest.loops.len());
                forest.loops.push(Loop { header: block, parent, depth });
            }
        }
        forest
    }

    pub fn innermost(&self, block: NodeIndex) -> Option<&Loop> {
        self.loops.get((*self.membership.get(block.index())?)?)
    }
}

/// Numbers the dominator tree so that each block's range holds the blocks that it dominates.
fn dominator_subtrees(
    count: usize,
    order: &[NodeIndex],
    dominators: &Dominators<NodeIndex>,
) -> Vec<Range<usize>> {
    let mut sizes = vec![1; count];
    for &block in order.iter().rev() {
        if let Some(parent) = dominators.immediate_dominator(block) {
            sizes[parent.index()] += sizes[block.index()];
        }
    }
    let mut subtrees = vec![0..0; count];
    let mut next_free = vec![0; count];
    for &block in order {
        let size = sizes[block.index()];
        let start = dominators.immediate_dominator(block).map_or(0, |parent| {
            next_free[parent.index()] += size;
            next_free[parent.index()] - size
        });
        subtrees[block.index()] = start..start + size;
        next_free[block.index()] = start + 1;
    }
    subtrees
}
