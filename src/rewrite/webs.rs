//! Splits a method's locals into webs: stores and loads that must keep sharing one slot.
//!
//! Two webs can have the same slot unless both are needed at some point. Instruction `i` has two
//! points: `2i` before it and `2i + 1` after it.

use std::ops::Range;

use petgraph::unionfind::UnionFind;
use rustc_hash::FxHashMap;

use crate::cfg::{Blocks, NodeId};
use crate::classfile::debug::Scope;
use crate::classfile::stack_map::StackMap;
use crate::classfile::{Action, Body, InsnId, Kind};
use crate::dataflow::liveness::Liveness;
use crate::dataflow::{Halt, RunBudget, RunLimit};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct WebId(u32);

impl WebId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Web {
    pub slot: u16,
    pub words: u8,
    pub holds_references: bool,
    /// The points at which it is needed, in order.
    pub points: Vec<Range<u32>>,
}

/// The life of one slot's value within one block. Webs are unions of these.
#[derive(Debug, Clone)]
struct Piece {
    slot: u16,
    points: Range<u32>,
}

#[derive(Debug)]
pub(crate) struct Webs {
    /// In the order of their first points.
    pub webs: Vec<Web>,
    blocks: Blocks,
    pieces: Vec<Piece>,
    /// For each block, the pieces that are live on entry, sorted by slot.
    entering: Vec<Range<usize>>,
    /// For each instruction that names a slot, its piece.
    accessed: Vec<Option<usize>>,
    scoped: FxHashMap<Scope, usize>,
    web_of_piece: Vec<WebId>,
}

impl Webs {
    /// Each of `scopes` keeps its variable whole, in one web, from its start to its end.
    pub fn find(
        body: &Body,
        scopes: &[(Scope, u8)],
        limit: RunLimit,
        run_budget: &mut RunBudget,
    ) -> Result<Self, Halt> {
        let frames = StackMap::of(body).filter_map(|entry| body.instruction_at(entry.ok()?.offset));
        let assigned = scopes.iter().map(|(scope, _)| scope.assigned(body));
        let cuts = assigned.clone().flat_map(|scope| [scope.start, scope.end]).chain(frames);
        let blocks = Blocks::basic(body, cuts, limit.max_edges()).ok_or(Halt::OutOfBudget)?;
        let slots = scopes
            .iter()
            .map(|(scope, _)| usize::from(scope.slot) + 1)
            .fold(body.slots_named, usize::max);
        let liveness = Liveness::solve(body, &blocks, assigned, slots, run_budget)?;

        let mut found = Self {
            webs: Vec::new(),
            pieces: Vec::new(),
            entering: Vec::new(),
            accessed: vec![None; body.instructions.len()],
            scoped: FxHashMap::default(),
            web_of_piece: Vec::new(),
            blocks,
        };
        for block in found.blocks.graph.nodes() {
            let (first, start) =
                (found.pieces.len(), 2 * u32::from(found.blocks.range(block).start.0));
            run_budget.hold(liveness.live_in(block).len() * 48)?;
            found.pieces.extend(
                liveness
                    .live_in(block)
                    .iter()
                    .map(|slot| Piece { slot: slot as u16, points: start..start + 1 }),
            );
            found.entering.push(first..found.pieces.len());
        }
        let mut joined =
            UnionFind::new(found.pieces.len() + body.instructions.len() + scopes.len());
        let mut current = vec![0; slots];
        for block in found.blocks.graph.nodes() {
            found.follow_block(body, block, &liveness, &mut current, &mut joined, run_budget)?;
        }
        for &(scope, _) in scopes {
            found.join_scope(body, scope, &mut joined, run_budget)?;
        }
        found.gather(body, scopes, joined);
        Ok(found)
    }

    /// `current` is scratch: for each slot, the piece that it holds.
    fn follow_block(
        &mut self,
        body: &Body,
        block: NodeId,
        liveness: &Liveness,
        current: &mut [usize],
        joined: &mut UnionFind<usize>,
        run_budget: &mut RunBudget,
    ) -> Result<(), Halt> {
        let range = self.blocks.range(block);
        let end = 2 * u32::from(range.end.0);
        let held = liveness.held(block);
        for piece in self.entering[block.index()].clone() {
            let Piece { slot, points } = &mut self.pieces[piece];
            current[usize::from(*slot)] = piece;
            if held.contains(usize::from(*slot)) {
                points.end = end;
            }
        }
        for id in (range.start.0..range.end.0).map(InsnId).filter(|&id| body[id].slots().is_some())
        {
            let (slot, before) = (body[id].slot(), 2 * u32::from(id.0));
            if body[id].action == Action::Store && !held.contains(slot) {
                current[slot] = self.pieces.len();
                self.pieces.push(Piece { slot: slot as u16, points: before + 1..before + 2 });
            }
            let points = &mut self.pieces[current[slot]].points;
            points.end = points.end.max(before + 1);
            self.accessed[id.index()] = Some(current[slot]);
        }
        for edge in self.blocks.graph.successors(block) {
            let needed = self.entering[edge.target.index()].clone();
            run_budget.spend(1 + 2 * needed.len())?;
            for piece in needed {
                let leaving = current[usize::from(self.pieces[piece].slot)];
                self.pieces[leaving].points.end = end;
                joined.union(leaving, piece);
            }
        }
        Ok(())
    }

    fn join_scope(
        &mut self,
        body: &Body,
        scope: Scope,
        joined: &mut UnionFind<usize>,
        run_budget: &mut RunBudget,
    ) -> Result<(), Halt> {
        if self.scoped.contains_key(&scope) {
            return Ok(());
        }
        let start = scope.assigned(body).start;
        let covered = self.blocks.block_of(start).index()..self.blocks.block_of(scope.end).index();
        run_budget.spend(8 * covered.len())?;
        let pieces: Vec<_> = covered
            .filter_map(|block| self.entering_piece(NodeId::new(block), scope.slot.into()))
            .collect();
        // A variable with an empty range still needs a slot to name.
        let store = (start > scope.start).then(|| self.accessed[scope.start.index()]).flatten();
        let first = store.or(pieces.first().copied()).unwrap_or_else(|| {
            let point = 2 * u32::from(scope.start.0);
            self.pieces.push(Piece { slot: scope.slot, points: point..point + 1 });
            self.pieces.len() - 1
        });
        pieces.into_iter().for_each(|piece| _ = joined.union(first, piece));
        self.scoped.insert(scope, first);
        Ok(())
    }

    fn gather(&mut self, body: &Body, scopes: &[(Scope, u8)], joined: UnionFind<usize>) {
        let roots = joined.into_labeling();
        let mut by_start: Vec<_> = (0..self.pieces.len()).collect();
        by_start.sort_by_key(|&piece| self.pieces[piece].points.start);
        let mut web_of_root = vec![None; roots.len()];
        self.web_of_piece = vec![WebId(0); self.pieces.len()];
        for piece in by_start {
            let Piece { slot, points } = self.pieces[piece].clone();
            let id = *web_of_root[roots[piece]].get_or_insert_with(|| {
                self.webs.push(Web { slot, words: 1, holds_references: false, points: Vec::new() });
                WebId(self.webs.len() as u32 - 1)
            });
            self.web_of_piece[piece] = id;
            let all = &mut self.webs[id.index()].points;
            match all.last_mut() {
                Some(last) if last.end >= points.start => last.end = last.end.max(points.end),
                _ => all.push(points),
            }
        }
        for (id, instruction) in body.iter() {
            if let Some(web) = self.accessed_by(id) {
                let web = &mut self.webs[web.index()];
                web.words = web.words.max(instruction.local_kind().words());
                web.holds_references |= instruction.local_kind() == Kind::Reference;
            }
        }
        for (scope, words) in scopes {
            let web = &mut self.webs[self.web_of_piece[self.scoped[scope]].index()];
            web.words = web.words.max(*words);
        }
    }

    fn entering_piece(&self, block: NodeId, slot: usize) -> Option<usize> {
        let entering = self.entering.get(block.index())?;
        let position =
            self.pieces[entering.clone()].binary_search_by_key(&slot, |piece| piece.slot.into());
        Some(entering.start + position.ok()?)
    }

    pub fn accessed_by(&self, instruction: InsnId) -> Option<WebId> {
        Some(self.web_of_piece[self.accessed[instruction.index()]?])
    }

    pub fn in_scope(&self, scope: &Scope) -> Option<WebId> {
        Some(self.web_of_piece[*self.scoped.get(scope)?])
    }

    /// The web that is needed in `slot` before an instruction that has a frame.
    pub fn before(&self, instruction: InsnId, slot: usize) -> Option<WebId> {
        Some(self.web_of_piece[self.entering_piece(self.blocks.block_of(instruction), slot)?])
    }

    /// The most slots that are needed at any one point.
    pub fn most_live(&self) -> usize {
        let bounds = self.webs.iter().flat_map(|web| {
            let words = i32::from(web.words);
            web.points.iter().flat_map(move |points| [(points.start, words), (points.end, -words)])
        });
        let mut bounds: Vec<_> = bounds.collect();
        bounds.sort_unstable();
        let live = bounds.iter().scan(0, |live, (_, change)| {
            *live += change;
            Some(*live)
        });
        live.max().unwrap_or(0) as usize
    }
}
