//! JaCoCo first replaces each `jsr` with a copy of its subroutine, which ends in a `goto` back.
//! Unreachable code is dropped on the way.

use bit_set::BitSet;
use rustc_hash::FxHashMap;

use crate::asm::encoding::Encoder;
use crate::asm::encoding::code::{Code, Insn, Label, Node, TryCatch};
use crate::classfile::{Action, InvalidCode, opcode as op};
use crate::dataflow::Halt;

const MALFORMED: Halt =
    Halt::Invalid(InvalidCode::new("a subroutine calls itself, or returns without a call"));

/// One copy of a subroutine, or the main code.
struct Expansion {
    caller: Option<usize>,
    /// The node at which the subroutine starts.
    entry: usize,
    returns_to: Label,
    /// By original label. Labels with nothing of this copy between them become one.
    labels: Vec<Label>,
}

struct Inliner<'e, 'class> {
    encoder: &'e mut Encoder<'class>,
    original: &'e Code,
    /// By label, its node.
    positions: Vec<usize>,
    /// By the node at which a subroutine starts, all its nodes.
    extents: FxHashMap<usize, BitSet>,
    expansions: Vec<Expansion>,
    out: Code,
}

/// `None` if JaCoCo throws.
pub(super) fn inline(original: &Code, encoder: &mut Encoder<'_>) -> Result<Option<Code>, Halt> {
    // Without a call nothing is inlined, so even an unreachable `ret` is met later.
    if !original.nodes.iter().any(|node| matches!(node, Node::Insn(Insn { opcode: op::JSR, .. }))) {
        return Ok(None);
    }
    let mut positions = vec![0; original.labels as usize];
    for (position, node) in original.nodes.iter().enumerate() {
        if let Node::Label(label) = node {
            positions[label.index()] = position;
        }
    }
    let (extents, out) = (FxHashMap::default(), original.emptied());
    let mut inliner =
        Inliner { encoder, original, positions, extents, expansions: Vec::new(), out };
    inliner.expand(None, 0)?;
    // Copies follow each other in the order of their calls.
    let mut next = 0;
    while next < inliner.expansions.len() {
        match inliner.emit(next) {
            Err(MALFORMED) => return Ok(None),
            other => other?,
        }
        next += 1;
    }
    Ok(Some(inliner.out))
}

impl Inliner<'_, '_> {
    /// All that runs from `entry` on without entering another subroutine, with its handlers.
    fn extent(&mut self, entry: usize) -> Result<BitSet, Halt> {
        let Code { nodes, handlers, .. } = self.original;
        let position = |label: Label| self.positions[label.index()];
        self.encoder.budget.hold(nodes.len() / 8)?;
        let (mut reached, mut pending) = (BitSet::with_capacity(nodes.len()), vec![entry]);
        while let Some(at) = pending.pop() {
            if at == nodes.len() || !reached.insert(at) {
                continue;
            }
            self.encoder.budget.spend(1 + handlers.len())?;
            match &nodes[at] {
                Node::Insn(insn) if insn.action() != Action::Jsr => {
                    pending.extend(insn.targets().iter().copied().map(position));
                    pending.extend(insn.action().falls_through().then_some(at + 1));
                }
                _ => pending.push(at + 1),
            }
            let covering = handlers
                .iter()
                .filter(|entry| (position(entry.start)..position(entry.end)).contains(&at));
            pending.extend(
                covering
                    .map(|entry| position(entry.handler))
                    .filter(|&start| !reached.contains(start)),
            );
        }
        Ok(reached)
    }

    /// A copy and its callers, innermost first.
    fn chain(&self, copy: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(copy), |&copy| self.expansions[copy].caller)
    }

    /// Code that a subroutine shares with its callers belongs to the outermost of them.
    fn owner(&self, copy: usize, node: usize) -> Option<usize> {
        let has_node = |&copy: &usize| self.extents[&self.expansions[copy].entry].contains(node);
        has_node(&copy).then(|| self.chain(copy).filter(has_node).last()).flatten()
    }

    fn expand(&mut self, caller: Option<usize>, entry: usize) -> Result<usize, Halt> {
        if caller.is_some_and(|caller| {
            self.chain(caller).any(|copy| self.expansions[copy].entry == entry)
        }) {
            return Err(MALFORMED);
        }
        if !self.extents.contains_key(&entry) {
            let extent = self.extent(entry)?;
            self.extents.insert(entry, extent);
        }
        let (copy, returns_to) = (self.expansions.len(), self.out.new_label());
        self.expansions.push(Expansion { caller, entry, returns_to, labels: Vec::new() });
        // Pays for emitting the copy as well.
        let nodes = &self.original.nodes;
        self.encoder
            .budget
            .spend((nodes.len() + self.original.handlers.len()) * (1 + self.chain(copy).count()))?;
        self.encoder.budget.hold(self.positions.len() * size_of::<Label>())?;
        let (mut labels, mut current) = (vec![returns_to; self.positions.len()], None);
        for (position, node) in nodes.iter().enumerate() {
            if let Node::Label(label) = node {
                labels[label.index()] = *current.get_or_insert_with(|| self.out.new_label());
            } else if self.owner(copy, position) == Some(copy) {
                current = None;
            }
        }
        self.expansions[copy].labels = labels;
        Ok(copy)
    }

    fn target(&self, copy: usize, label: Label) -> Label {
        let owner = self.owner(copy, self.positions[label.index()]).unwrap_or(copy);
        self.expansions[owner].labels[label.index()]
    }

    fn emit(&mut self, copy: usize) -> Result<(), Halt> {
        let (before, mut last_label) = (self.out.nodes.len() + self.out.handlers.len(), None);
        for (position, node) in self.original.nodes.iter().enumerate() {
            match node {
                Node::Label(label) => {
                    let label = self.expansions[copy].labels[label.index()];
                    if last_label.replace(label) != Some(label) {
                        self.out.nodes.push(Node::Label(label));
                    }
                }
                _ if self.owner(copy, position) != Some(copy) => {}
                Node::Insn(insn) => self.emit_instruction(copy, insn)?,
                _ => self.out.nodes.push(node.clone()),
            }
        }
        for entry in &self.original.handlers {
            let [start, end] =
                [entry.start, entry.end].map(|label| self.expansions[copy].labels[label.index()]);
            if start != end {
                self.out.handlers.push(TryCatch {
                    start,
                    end,
                    handler: self.target(copy, entry.handler),
                    ..*entry
                });
            }
        }
        self.encoder.hold_nodes(self.out.nodes.len() + self.out.handlers.len() - before)
    }

    fn emit_instruction(&mut self, copy: usize, insn: &Insn) -> Result<(), Halt> {
        match (insn.action(), insn.targets()) {
            (Action::Jsr, &[start]) => {
                let called = self.expand(Some(copy), self.positions[start.index()])?;
                // The null stands for the return address, which the subroutine stores.
                self.out.push(Insn::plain(op::ACONST_NULL));
                self.out.push(Insn::jump(op::GOTO, self.target(called, start)));
                self.out.nodes.push(Node::Label(self.expansions[called].returns_to));
            }
            (Action::Ret, _) if self.expansions[copy].caller.is_none() => return Err(MALFORMED),
            (Action::Ret, _) => {
                self.out.push(Insn::jump(op::GOTO, self.expansions[copy].returns_to))
            }
            (_, targets) => {
                self.encoder.budget.hold(size_of_val(targets))?;
                self.out.push(insn.retargeted(|label| self.target(copy, label)));
            }
        }
        Ok(())
    }
}
