//! What slot reuse must respect so that no object stays reachable for longer than it did.
//!
//! An interpreter frame keeps an object alive after its last use, until one of two things happens.
//! Its slot is overwritten, by anything; or its path joins one on which the slot holds no
//! reference, after which HotSpot's collector no longer takes the slot for a root.

use petgraph::unionfind::UnionFind;

use super::store_graph::{BlockSet, Exceptions, Flow, StoreGraph};
use super::webs::{WebId, Webs};
use crate::cfg::NodeId;
use crate::classfile::{Body, Kind};
use crate::dataflow::{Halt, RunBudget, RunLimit};

/// A store, as one of the slots that it writes sees it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Store {
    block: NodeId,
    pub web: WebId,
    is_reference: bool,
}

/// The stores to one slot, and the joins at which it must not be a root.
#[derive(Debug, Clone, Default)]
pub(super) struct Roots {
    stores: Vec<Store>,
    releases: Vec<NodeId>,
}

impl Roots {
    pub fn extend(&mut self, other: &Self) {
        self.stores.extend(&other.stores);
        self.releases.extend(&other.releases);
    }

    fn has_references(&self) -> bool {
        self.stores.iter().any(|store| store.is_reference)
    }
}

pub(super) struct Retention {
    graph: StoreGraph,
    /// By old slot. Empty for the slots that do not move.
    stores: Vec<Vec<Store>>,
    /// The blocks that HotSpot finds a path to.
    reachable: BlockSet,
    /// For the slot last looked at, the blocks that store to it and those where it is no root.
    storing: BlockSet,
    unrooted: BlockSet,
    reached: BlockSet,
}

impl Retention {
    /// The slots below `fixed` stay as they are, and are not followed.
    pub fn of(
        body: &Body,
        webs: &Webs,
        fixed: usize,
        limit: RunLimit,
        run_budget: &mut RunBudget,
    ) -> Result<Self, Halt> {
        let graph = StoreGraph::of(body, limit)?;
        let mut stores = vec![Vec::new(); body.slots_named];
        for (block, id) in graph.stores().filter(|&(_, id)| body[id].slot() >= fixed) {
            let is_reference = body[id].local_kind() == Kind::Reference;
            for slot in body[id].slots().into_iter().flatten() {
                let store = webs.accessed_by(id).map(|web| Store { block, web, is_reference });
                stores[slot].extend(store);
            }
        }
        let [mut reachable, storing, unrooted, reached] = [(); 4].map(|()| BlockSet::new(&graph));
        let onward = |_| Flow::Continues;
        graph.flood([NodeId::ENTRY], Exceptions::Thrown, &mut reachable, run_budget, onward)?;
        Ok(Self { graph, stores, reachable, storing, unrooted, reached })
    }

    /// Ties each web of references to the webs whose stores can overwrite it. Tied webs must move
    /// by the same distance, so that the same store still drops the object.
    pub fn tie_overwrites(
        &mut self,
        tied: &mut UnionFind<usize>,
        run_budget: &mut RunBudget,
    ) -> Result<(), Halt> {
        let reversed = self.graph.blocks.graph.reversed();
        // For each block in `reached`, a web whose reference can be in the slot at its start.
        let mut holders = vec![0; reversed.len()];
        let mut store_ahead = BlockSet::new(&self.graph);
        for stores in &self.stores {
            let references = || stores.iter().filter(|store| store.is_reference);
            if references().next().is_none() || stores.iter().all(|it| it.web == stores[0].web) {
                continue;
            }
            mark(&mut self.storing, stores);
            mark(&mut store_ahead, stores);
            let mut pending: Vec<_> = stores.iter().map(|store| store.block).collect();
            while let Some(block) = pending.pop() {
                let sources = reversed.successors(block);
                run_budget.spend(1 + 2 * sources.len())?;
                pending.extend(
                    sources.iter().map(|it| it.target).filter(|&it| store_ahead.insert(it)),
                );
            }

            self.reached.clear();
            let mut arriving: Vec<_> = references()
                .filter_map(|store| Some((self.graph.after(store.block)?, store.web.index())))
                .collect();
            while let Some((block, web)) = arriving.pop() {
                if !store_ahead.contains(block) {
                    continue;
                }
                if !self.reached.insert(block) {
                    tied.union(holders[block.index()], web);
                    continue;
                }
                holders[block.index()] = web;
                let edges = self.graph.edges(block, Exceptions::Anywhere).iter();
                let onward =
                    edges.filter(|it| it.handler.is_some() || !self.storing.contains(block));
                arriving.extend(onward.map(|edge| (edge.target, web)));
            }
            for store in stores.iter().filter(|store| self.reached.contains(store.block)) {
                tied.union(holders[store.block.index()], store.web.index());
            }
        }
        Ok(())
    }

    /// Splits an old slot's stores by the `group` of their webs, and finds where the references of
    /// each group stop being roots.
    pub fn roots_of(
        &mut self,
        slot: usize,
        group: impl Fn(WebId) -> usize,
        run_budget: &mut RunBudget,
    ) -> Result<Vec<(usize, Roots)>, Halt> {
        let mut stores = self.stores.get(slot).cloned().unwrap_or_default();
        if stores.iter().any(|store| store.is_reference) {
            self.find_unrooted(&stores, run_budget)?;
        }
        stores.sort_by_key(|store| group(store.web));
        let mut found = Vec::new();
        for stores in stores.chunk_by(|a, b| group(a.web) == group(b.web)) {
            let references = stores.iter().filter(|store| store.is_reference);
            let seeds = references.filter_map(|store| self.graph.after(store.block));
            let mut releases = Vec::new();
            self.graph.flood(
                seeds,
                Exceptions::Thrown,
                &mut self.reached,
                run_budget,
                |block| {
                    if self.unrooted.contains(block) {
                        releases.push(block);
                        return Flow::Ends;
                    }
                    if self.storing.contains(block) { Flow::Overwritten } else { Flow::Continues }
                },
            )?;
            found.push((group(stores[0].web), Roots { stores: stores.to_vec(), releases }));
        }
        Ok(found)
    }

    /// Whether a slot with both sets of stores is still no root at the releases of either.
    pub fn can_share(
        &mut self,
        present: &Roots,
        new: &Roots,
        run_budget: &mut RunBudget,
    ) -> Result<bool, Halt> {
        let mut releases = present.releases.iter().chain(&new.releases).peekable();
        if present.stores.is_empty() || releases.peek().is_none() || !new.has_references() {
            return Ok(true);
        }
        self.find_unrooted(&[&present.stores[..], &new.stores].concat(), run_budget)?;
        run_budget.spend(present.releases.len() / 4)?;
        Ok(releases.all(|&block| self.unrooted.contains(block)))
    }

    /// The blocks that some path enters with no reference in a slot that has these stores.
    fn find_unrooted(&mut self, stores: &[Store], run_budget: &mut RunBudget) -> Result<(), Halt> {
        run_budget.spend(stores.len() / 2)?;
        mark(&mut self.storing, stores);
        let others =
            stores.iter().filter(|it| !it.is_reference && self.reachable.contains(it.block));
        let seeds = others.filter_map(|store| self.graph.after(store.block)).chain([NodeId::ENTRY]);
        self.graph.flood(seeds, Exceptions::Thrown, &mut self.unrooted, run_budget, |block| {
            if self.storing.contains(block) { Flow::Overwritten } else { Flow::Continues }
        })
    }
}

fn mark(blocks: &mut BlockSet, stores: &[Store]) {
    blocks.clear();
    stores.iter().for_each(|store| _ = blocks.insert(store.block));
}
