//! A method's blocks, cut after every store, for following what one local slot holds.

use crate::cfg::{Blocks, Edge, NodeId};
use crate::classfile::opcode::{self as op, OPCODES};
use crate::classfile::{Action, Body, InsnId};
use crate::dataflow::{Halt, RunBudget, RunLimit};

/// Which exception edges count as paths.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Exceptions {
    /// All, since an asynchronous exception can come at any instruction (§2.10).
    Anywhere,
    /// Those that HotSpot follows when it works out which slots of an interpreter frame hold
    /// references: from instructions that can throw, up to the first handler that catches all.
    Thrown,
}

/// Where a value goes from the start of a block.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    Ends,
    /// The block's store replaces it, so only the block's handlers see it.
    Overwritten,
    Continues,
}

pub(super) struct StoreGraph {
    pub blocks: Blocks,
    /// For each block, its last instruction if that is a store.
    stores: Vec<Option<InsnId>>,
    /// For each block, how many of its successors are left under [`Exceptions::Thrown`].
    thrown: Vec<usize>,
}

impl StoreGraph {
    pub fn of(body: &Body, limit: RunLimit) -> Result<Self, Halt> {
        let is_store = |id: &InsnId| body[*id].action == Action::Store;
        let cuts = body.iter().map(|(id, _)| id).filter(is_store).map(InsnId::next);
        let blocks = Blocks::basic(body, cuts, limit.max_edges()).ok_or(Halt::OutOfBudget)?;
        let (mut stores, mut thrown) = (Vec::new(), Vec::new());
        for block in blocks.graph.nodes() {
            let (range, edges) = (blocks.range(block), blocks.graph.successors(block));
            stores.push(Some(InsnId::new(range.end.index() - 1)).filter(is_store));
            let catches_all = |edge: &Edge| {
                edge.handler.is_some_and(|row| body.handlers[usize::from(row)].catch_type.is_none())
            };
            thrown.push(if body.slice(range).iter().any(|found| can_throw(found.opcode)) {
                edges.iter().position(catches_all).map_or(edges.len(), |last| last + 1)
            } else {
                edges.partition_point(|edge| edge.handler.is_none())
            });
        }
        Ok(Self { blocks, stores, thrown })
    }

    pub fn store(&self, block: NodeId) -> Option<InsnId> {
        self.stores[block.index()]
    }

    pub fn stores(&self) -> impl Iterator<Item = (NodeId, InsnId)> {
        self.blocks.graph.nodes().filter_map(|block| Some((block, self.store(block)?)))
    }

    /// A normal edge carries the frame after the block's store, an exception edge the one before.
    pub fn edges(&self, block: NodeId, exceptions: Exceptions) -> &[Edge] {
        let edges = self.blocks.graph.successors(block);
        match exceptions {
            Exceptions::Anywhere => edges,
            Exceptions::Thrown => &edges[..self.thrown[block.index()]],
        }
    }

    /// The block that first sees what `block` stores.
    pub fn after(&self, block: NodeId) -> Option<NodeId> {
        Some(block.next()).filter(|next| next.index() < self.blocks.len())
    }

    /// Calls `enter` once for each block that a value reaches from the start of one of `seeds`.
    pub fn flood(
        &self,
        seeds: impl IntoIterator<Item = NodeId>,
        exceptions: Exceptions,
        reached: &mut BlockSet,
        run_budget: &mut RunBudget,
        mut enter: impl FnMut(NodeId) -> Flow,
    ) -> Result<(), Halt> {
        reached.clear();
        let mut pending: Vec<_> = seeds.into_iter().filter(|&seed| reached.insert(seed)).collect();
        let mut work = 1;
        while let Some(block) = pending.pop() {
            let flow = enter(block);
            let edges = if flow == Flow::Ends { &[] } else { self.edges(block, exceptions) };
            work += edges.len().max(1);
            for edge in edges {
                if (flow == Flow::Continues || edge.handler.is_some())
                    && reached.insert(edge.target)
                {
                    pending.push(edge.target);
                }
            }
        }
        run_budget.spend(work)
    }
}

/// HotSpot takes `monitorexit` and the returns not to throw, as long as monitors are paired.
fn can_throw(opcode: u8) -> bool {
    const IALOAD: u8 = op::ALOAD_3 + 1;
    const SALOAD: u8 = op::ISTORE - 1;
    matches!(opcode, op::LDC | IALOAD..=SALOAD | op::IASTORE..=op::SASTORE | op::MULTIANEWARRAY)
        || (op::GETSTATIC..=op::MONITORENTER).contains(&opcode)
        || matches!(OPCODES[usize::from(opcode)].mnemonic, "idiv" | "ldiv" | "irem" | "lrem")
}

/// A set of blocks that is emptied in constant time.
pub(super) struct BlockSet {
    stamps: Vec<u32>,
    current: u32,
}

impl BlockSet {
    pub fn new(graph: &StoreGraph) -> Self {
        Self { stamps: vec![0; graph.blocks.len()], current: 1 }
    }

    pub fn clear(&mut self) {
        self.current += 1;
    }

    pub fn contains(&self, block: NodeId) -> bool {
        self.stamps[block.index()] == self.current
    }

    /// Whether the block is new to the set.
    pub fn insert(&mut self, block: NodeId) -> bool {
        std::mem::replace(&mut self.stamps[block.index()], self.current) != self.current
    }
}
