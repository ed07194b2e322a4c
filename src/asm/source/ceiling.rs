//! A proved ceiling on the counts, from two passes over the instructions and without a graph.
//!
//! A node is visited once, and again only when its frame has gained a producer. Sets never shrink,
//! so if the sets of a frame can gain `G` producers in all, no node is visited more than `G + 1`
//! times. A local can gain one for each store to it, and "not assigned"; until the first loop, only
//! the stores that come earlier in the code count. The stack can gain only while it holds a value
//! that has been through a join: any other has a single producer.
//!
//! A merge that leaves a set as it is compares no more elements than the slot has producers, `p`.
//! A node's set changes fewer than `p` times, and each change copies at most `2p` elements.

use super::SourceCounts;
use super::replay::SMALL_SET;
use crate::asm::Outline;
use crate::asm::nodes::DecodedMethod;
use crate::asm::version::HandlerFrames;
use crate::classfile::{Body, InsnId};

impl Outline {
    /// The same argument from the dimensions alone: any instruction may produce two values.
    pub fn source_ceiling(&self) -> SourceCounts {
        if self.jumps == 0 && self.handlers == 0 {
            return SourceCounts::default();
        }
        let producers = u64::from(2 * self.instructions + self.handlers + 2 * self.max_locals);
        // Older releases make no node for line 0, and `nodes` may be that of one.
        let nodes = u64::from(self.nodes + self.instructions);
        let merges =
            (nodes + u64::from(self.jumps) + 2 * self.covered).saturating_mul(producers + 1);
        SourceCounts {
            merges,
            slots: merges.saturating_mul(u64::from(self.max_locals + self.max_stack)),
            compared: merges.saturating_mul(producers),
            copied: nodes.saturating_mul(2 * producers * producers),
            exact: false,
        }
    }
}

/// No count of a method that ASM accepts is higher than this one's.
pub(super) fn ceiling(decoded: DecodedMethod<'_, '_>) -> SourceCounts {
    let DecodedMethod { body, nodes, behaviour, .. } = decoded;
    let mut counts = SourceCounts::default();
    if body.all_jump_targets().next().is_none() && body.handlers.is_empty() {
        return counts;
    }
    let first_loop = match behaviour.handler_frames {
        HandlerFrames::BeforeAndLastExecuted if !body.handlers.is_empty() => InsnId(0),
        _ => first_loop(body),
    };
    let depths = if body.handlers.is_empty() { Vec::new() } else { body.handler_depths() };
    let on_stack = stack_producers(body);

    // Each local has "not assigned", and a parameter its argument too.
    let mut producers = vec![2; body.parameter_slots()];
    producers.resize(body.slots_named, 1);
    let mut locals = Sets { gains: body.parameter_slots() as u64, ..Sets::default() };
    let mut writes = body.iter().filter(|(_, found)| found.action.writes_local()).peekable();
    for (id, instruction) in body.iter() {
        while let Some((_, write)) = writes.next_if(|&(at, _)| at <= id || id >= first_loop) {
            let count = &mut producers[write.slot()];
            locals = locals.with(*count + 1).without(*count);
            *count += 1;
        }
        // The whole stack counts as one slot, which overstates every sum.
        let anywhere = 2 * body.instructions.len() + body.handlers.len();
        let stack = on_stack.as_ref().map_or(anywhere as u64, |each| each[id.index()].into());
        let Sets { gains, elements, copies } = locals.with(stack + 1);

        let own = u64::from(nodes.before(id)) + 1;
        let depth = |index: usize| u64::from(depths.get(index).copied().unwrap_or(0));
        // One release also covers the label at which a range ends.
        let ending = depth(id.index().wrapping_sub(1)) * u64::from(nodes.has_label(id));
        let throws = (own * depth(id.index()) + ending) * decoded.frames_to_handlers();
        let jumps = body.jump_targets(instruction).count() as u64;
        let merges = (own + jumps + throws).saturating_mul(gains + 1);
        counts.merges = counts.merges.saturating_add(merges);
        counts.compared = counts.compared.saturating_add(merges.saturating_mul(elements));
        counts.copied = counts.copied.saturating_add(own.saturating_mul(copies));
    }
    let width = u64::from(body.max_locals) + u64::from(body.max_stack);
    SourceCounts { slots: counts.merges.saturating_mul(width), ..counts }
}

/// What the sets of some slots allow at one node.
#[derive(Debug, Clone, Copy, Default)]
struct Sets {
    gains: u64,
    /// To compare, in each merge.
    elements: u64,
    /// Of elements, in all.
    copies: u64,
}

impl Sets {
    fn of_slot(producers: u64) -> Self {
        let elements = if producers > SMALL_SET { producers } else { 0 };
        Self { gains: producers - 1, elements, copies: 2 * elements * elements }
    }

    fn with(self, producers: u64) -> Self {
        self.combined(Self::of_slot(producers), u64::saturating_add)
    }

    fn without(self, producers: u64) -> Self {
        self.combined(Self::of_slot(producers), u64::saturating_sub)
    }

    fn combined(self, other: Self, by: impl Fn(u64, u64) -> u64) -> Self {
        Self {
            gains: by(self.gains, other.gains),
            elements: by(self.elements, other.elements),
            copies: by(self.copies, other.copies),
        }
    }
}

/// No edge leads back to an earlier instruction.
fn first_loop(body: &Body) -> InsnId {
    let back_from =
        |&source: &InsnId| body.jump_targets(&body[source]).filter(move |&it| it <= source);
    let handlers = body.handlers.iter().filter(|handler| handler.target <= handler.end);
    let targets = body.transfers.iter().flat_map(back_from).chain(handlers.map(|it| it.target));
    targets.min().unwrap_or(body.end())
}

/// The part of the stack that a basic block starts with.
#[derive(Debug, Clone, Copy, Default)]
struct Inherited {
    words: u32,
    producers: u32,
}

/// Before each instruction, how many producers the values can have that its block started with.
/// `None` if a jump back carries any value.
fn stack_producers(body: &Body) -> Option<Vec<u32>> {
    let mut arriving: Vec<Option<Inherited>> = vec![None; body.instructions.len() + 1];
    let send = |to: &mut Option<Inherited>, stack: Inherited| {
        let Inherited { words, producers } = to.get_or_insert_default();
        (*words, *producers) = (stack.words.max(*words), producers.saturating_add(stack.producers));
    };
    for handler in &body.handlers {
        send(&mut arriving[handler.target.index()], Inherited { words: 1, producers: 1 });
    }
    // `pushed` is all that has been pushed so far, and `fresh` what the block has left of its own.
    let (mut inherited, mut fresh, mut pushed) = (Inherited::default(), 0u32, 0);
    let with = |old: Inherited, fresh| Inherited {
        words: old.words + fresh,
        producers: old.producers + fresh,
    };
    let mut each = Vec::with_capacity(body.instructions.len());
    for (id, instruction) in body.iter() {
        if let joining @ Some(_) = &mut arriving[id.index()] {
            send(joining, with(inherited, std::mem::take(&mut fresh)));
            inherited = joining.unwrap_or_default();
            inherited.producers = inherited.producers.min(pushed + body.handlers.len() as u32);
        }
        each.push(inherited.producers);
        let (pops, pushes) = instruction.stack_words();
        inherited.words = inherited.words.saturating_sub((pops as u32).saturating_sub(fresh));
        inherited.producers *= u32::from(inherited.words > 0);
        (fresh, pushed) =
            (fresh.saturating_sub(pops as u32) + pushes as u32, pushed + pushes as u32);
        for target in body.jump_targets(instruction) {
            (target > id || inherited.words + fresh == 0).then_some(())?;
            send(&mut arriving[target.index()], with(inherited, fresh));
        }
        if !instruction.action.falls_through() {
            (inherited, fresh) = Default::default();
        }
    }
    Some(each)
}
