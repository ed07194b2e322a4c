//! A lower ceiling than the dimensions give, from two passes over the instructions.
//!
//! A node is visited no more often than there are paths to it. Nor is it visited more often than the
//! frame of some join can change: a node that is no join only follows its one predecessor.
//!
//! A slot of the writer holds the join of some of the types that are stored to it. So it changes at
//! most once for each of those types, and never more often than the lattice is high. Until the first
//! loop, only the stores that come earlier in the code count.

use super::{Heights, MethodMetrics, SortedLocals, work};
use crate::asm::nodes::DecodedMethod;
use crate::classfile::{Action, Body, InsnId, Kind, opcode as op};

/// The number of paths to the head of a loop, or to a handler.
const COUNTLESS: u32 = u32::MAX;

#[derive(Debug, Clone, Copy, Default)]
struct Local {
    /// The stores and increments that are still to be looked at.
    writes_left: u16,
    is_ever_set: bool,
    is_ever_wide: bool,
    /// A ceiling on the number of reference types stored to it. It stops at the lattice's height.
    types: u8,
    /// The same for its stores of two words, which a sorter gives a place of their own.
    wide_types: u8,
}

impl Local {
    /// How often the local can change, whether or not the locals are sorted. A primitive changes at
    /// most once, to top.
    fn changes(self) -> u8 {
        if self.is_ever_set { self.types.max(1) + self.wide_types } else { 0 }
    }
}

#[derive(Debug, Default)]
pub(in crate::asm) struct TightCeiling {
    /// For each instruction, the paths that jump to it. `None` if it is no target.
    jumps_to: Vec<Option<u32>>,
    locals: Vec<Local>,
    /// Each store and increment, with how many more changes of a frame it allows.
    writes: Vec<(InsnId, u8)>,
    /// No edge leads back to an earlier instruction than this.
    first_loop: InsnId,
}

impl TightCeiling {
    /// As [`MethodMetrics::of`], with the lower ceiling where that is worth its time.
    /// `stack_before` gives the words on the stack at a jump's target.
    pub fn metrics(
        &mut self,
        decoded: DecodedMethod<'_, '_>,
        heights: Heights,
        stack_before: impl Fn(InsnId) -> u32,
    ) -> MethodMetrics {
        let mut metrics = MethodMetrics::of(decoded, heights);
        if metrics.is_high() {
            self.lower(&mut metrics, decoded, heights, stack_before);
        }
        metrics
    }

    /// For code without subroutines.
    fn lower(
        &mut self,
        metrics: &mut MethodMetrics,
        decoded: DecodedMethod<'_, '_>,
        heights: Heights,
        stack_before: impl Fn(InsnId) -> u32,
    ) {
        let body = decoded.body;
        let at_handlers = u32::from(!body.handlers.is_empty());
        let stack_at_joins =
            u64::from(body.all_jump_targets().map(stack_before).fold(at_handlers, u32::max));
        self.mark_targets(body);
        self.count_types(decoded, heights.lattice as u8);
        // A parameter, or `this` as it gets its class, can change even where no store to it has come.
        let parameters = match decoded.method.is_constructor() {
            true => decoded.variable_locals(body.parameter_slots()) + heights.lattice,
            false => decoded.variable_locals(body.parameter_slots()),
        };
        let writer_visits = 1 + parameters + heights.lattice * stack_at_joins;
        let analyzer_visits = 1 + decoded.variable_locals(body.max_locals.into()) + stack_at_joins;
        let (analyzer, writer) = self.sum_merges(decoded, analyzer_visits, writer_visits);
        let analyzer_width = u64::from(metrics.max_locals + metrics.max_stack);
        metrics.analyzer = work(analyzer.min(metrics.analyzer.merges), analyzer_width);
        metrics.writer = work(writer, u64::from(metrics.writer_locals) + heights.stack);
        let wide = self.locals.iter().filter(|local| local.is_ever_wide).count() as u32;
        metrics.sorted = SortedLocals { added: 1 + 2 * wide, visits_factor: 1 };
    }

    fn mark_targets(&mut self, body: &Body) {
        self.jumps_to.clear();
        self.jumps_to.resize(body.instructions.len(), None);
        self.first_loop = body.end();
        for &source in &body.transfers {
            for target in body.jump_targets(&body[source]) {
                // The sources are in order, so a jump back is the last to mark its target.
                self.jumps_to[target.index()] = Some(if target <= source { COUNTLESS } else { 0 });
                if target <= source {
                    self.first_loop = self.first_loop.min(target);
                }
            }
        }
        for handler in &body.handlers {
            self.jumps_to[handler.target.index()] = Some(COUNTLESS);
            if handler.target < handler.end {
                self.first_loop = self.first_loop.min(handler.target);
            }
        }
    }

    fn count_types(&mut self, decoded: DecodedMethod<'_, '_>, height: u8) {
        let body = decoded.body;
        self.locals.clear();
        for kind in &body.parameters {
            let types = u8::from(*kind == Kind::Reference);
            let parameter = Local { is_ever_set: true, types, ..Local::default() };
            self.locals.extend(std::iter::repeat_n(parameter, kind.words().into()));
        }
        self.locals.resize(body.slots_named, Local::default());
        if let Some(this) = self.locals.first_mut().filter(|_| decoded.method.is_constructor()) {
            // `this` changes without a store, when a constructor is called on it.
            this.types = height;
        }
        self.writes.clear();
        for (id, instruction) in body.iter() {
            if instruction.action.writes_local() {
                self.writes.push((id, 0));
                self.locals[instruction.slot()].writes_left += 1;
            } else if instruction.effect.push.words() == 2 && instruction.action == Action::Load {
                self.locals[instruction.slot()].is_ever_wide = true;
            }
        }
        for index in 0..self.writes.len() {
            let (id, _) = self.writes[index];
            let types = self.types_written(body, id).unwrap_or(height);
            let local = &mut self.locals[body[id].slot()];
            let before = local.changes();
            local.writes_left -= 1;
            local.is_ever_set = true;
            local.types = (local.types + types).min(height);
            if body[id].effect.pop_words == 2 {
                local.is_ever_wide = true;
                local.wide_types = local.wide_types.max(types).max(1);
            }
            self.writes[index].1 = local.changes() - before;
        }
    }

    /// How many reference types a store can write, if the instruction before it tells.
    fn types_written(&self, body: &Body, id: InsnId) -> Option<u8> {
        if body[id].action == Action::Increment {
            return Some(0);
        }
        let producer = &body.instructions[id.index().checked_sub(1)?];
        let is_only_producer = self.jumps_to[id.index()].is_none()
            && producer.effect.push.words() == body[id].effect.pop_words;
        match producer.opcode {
            _ if !is_only_producer || op::keeps_operand(producer.opcode) => None,
            op::NEW | op::AALOAD => None,
            op::ALOAD => {
                let copied = self.locals[producer.slot()];
                (copied.writes_left == 0).then_some(copied.types)
            }
            _ => Some(u8::from(producer.effect.push == Kind::Reference)),
        }
    }

    /// The merges of the analyzer and of the writer, if neither visits a node more than so often,
    /// apart from what the stores allow the writer.
    fn sum_merges(
        &mut self,
        DecodedMethod { body, nodes, .. }: DecodedMethod<'_, '_>,
        analyzer_visits: u64,
        mut writer_visits: u64,
    ) -> (u64, u64) {
        let has_handlers = !body.handlers.is_empty();
        let depths = if has_handlers { body.handler_depths() } else { Vec::new() };
        // Older releases make no node for line 0, and `nodes` may be that of one.
        let own_nodes = 1 + u64::from(nodes.smallest_line == Some(0));
        // One release also covers the label at which a range ends.
        let mut analyzer = 2 * body.handlers.len() as u64 * analyzer_visits;
        let (mut writer, mut paths) = (0u64, 1u32);
        let mut writes = self.writes.iter().peekable();
        for (id, instruction) in body.iter() {
            while let Some(&(_, changes)) =
                writes.next_if(|&&(at, _)| at < id || id >= self.first_loop)
            {
                writer_visits += u64::from(changes);
            }
            paths = paths.saturating_add(self.jumps_to[id.index()].unwrap_or(0));
            let (action, depth) = (instruction.action, depths.get(id.index()).map_or(0, |&it| it));
            let mut ends_block =
                nodes.has_label(id.next()) | (has_handlers & (action == Action::Store));
            let (mut jumps, visited) = (0, u64::from(paths));
            if !action.is_sequential() {
                for target in body.jump_targets(instruction) {
                    let arriving = &mut self.jumps_to[target.index()];
                    *arriving = arriving.map(|others| others.saturating_add(paths));
                    jumps += 1;
                }
                ends_block = true;
                paths *= u32::from(action.falls_through());
            }
            let own = own_nodes + u64::from(nodes.before(id));
            let sends = own * (1 + 2 * u64::from(depth)) + jumps;
            analyzer = analyzer.saturating_add(sends.saturating_mul(visited.min(analyzer_visits)));
            let edges = jumps + u64::from(action.falls_through()) + u64::from(depth);
            writer += u64::from(ends_block) * edges * visited.min(writer_visits);
        }
        (analyzer, writer)
    }
}
