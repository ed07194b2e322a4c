//! What scalac's inliner makes of a method before the rest of the optimizer cleans it up.
//!
//! That state is the largest, and it is in no class file. It is rebuilt here from the classes of a
//! compile without the optimizer: in rounds, calls are replaced by the callee's code, and then calls
//! of function literals by calls of their bodies, which the next round may inline.

mod callees;
mod cleanup;
mod closures;
mod copy;
mod draft;
mod read;
mod requests;
mod values;

use std::sync::Arc;

use self::callees::Callee;
pub(super) use self::callees::Callees;
pub(super) use self::draft::Draft;
use self::draft::Signature;
use crate::classfile::Method;
use crate::dataflow::{Halt, RunBudget};

const MAX_ROUNDS: usize = 10;
/// The JVM's limit on a method's bytes, of which a node has about two.
const MAX_NODES: u32 = 31_000;
/// What one step of a draft takes in one pass, in the units of a budget.
const WORK_PER_STEP: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Generation {
    /// One round, for annotated and higher-order methods only, and with no regard to size.
    Scala212,
    Scala213,
    /// It has a port of 2.13's optimizer.
    Scala3,
}

/// What inlining does to a method.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Inlining {
    /// The offset of each call in the class file that is chosen, and `scala/Option.map` or the like.
    pub calls: Vec<(u16, String)>,
    /// The length of ASM's list before and after.
    pub nodes: [u32; 2],
    /// The same if the inliner did not stop at a size, as it will not in a part of the method.
    pub unlimited_nodes: u32,
    pub locals: [u16; 2],
}

/// The states of a method in which scalac asks for the producers of its values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// As written. 2.12 looks for the function literals among the arguments.
    Written,
    /// After a round of inlining, to find the calls of function literals.
    Round,
    /// At the start of the local optimizations, and whether any such call was rewritten.
    Inlined { has_rewritten: bool },
    /// In their later rounds, which follow such a rewrite.
    CleanedUp,
}

/// One method on its way through the inliner.
pub(super) struct Inliner<'a> {
    callees: &'a mut Callees,
    generation: Generation,
    /// Whether it stops at the sizes of [`requests::Reason::limit`].
    has_limits: bool,
    caller: Arc<Callee>,
    draft: Draft,
    calls: Vec<(u16, String)>,
    budget: &'a mut RunBudget,
}

impl<'a> Inliner<'a> {
    /// `callees` must have entered the method's class, and the compiler holds the method as so
    /// many `nodes`. `None` if the code is invalid.
    pub fn new(
        (method, nodes): (Method<'_>, u32),
        generation: Generation,
        callees: &'a mut Callees,
        budget: &'a mut RunBudget,
    ) -> Option<Self> {
        let caller = callees.own_method(method)?;
        let mut draft = caller.draft.clone()?;
        let unwritten_labels = nodes.saturating_sub(draft.nodes());
        draft.code.steps.first_mut()?.before += unwritten_labels;
        let has_limits = generation != Generation::Scala212;
        Some(Self { callees, generation, has_limits, caller, draft, calls: Vec::new(), budget })
    }

    /// Shows `analyze` each stage. `None`, and no stage is shown, if nothing is inlined.
    pub fn run(mut self, mut analyze: impl FnMut(Stage, &Draft)) -> Result<Option<Inlining>, Halt> {
        let written = self.draft.clone();
        if requests::is_generated_forwarder(&self.caller) || !self.inline_batch()? {
            return Ok(None);
        }
        if self.generation == Generation::Scala212 && closures::are_passed(&written) {
            analyze(Stage::Written, &written);
        }
        let has_rewritten = self.run_rounds(&mut analyze)?;
        analyze(Stage::Inlined { has_rewritten }, &self.draft);
        if has_rewritten {
            self.charge_pass()?;
            cleanup::decide_array_tests(&mut self.draft);
            cleanup::remove_needless_stores(&mut self.draft);
            analyze(Stage::CleanedUp, &self.draft);
        }
        let nodes = [&written, &self.draft].map(Draft::nodes);
        let locals = [&written, &self.draft].map(|draft| draft.max_locals);
        Ok(Some(Inlining { calls: self.calls, nodes, unlimited_nodes: nodes[1], locals }))
    }

    /// For [`Inlining::unlimited_nodes`], or as far as the budget goes.
    pub fn nodes_without_limits(mut self) -> u32 {
        self.has_limits = false;
        let _out_of_budget = self.run_rounds(&mut |_, _| ());
        self.draft.nodes()
    }

    /// Returns whether the call of a function literal was rewritten.
    fn run_rounds(&mut self, analyze: &mut impl FnMut(Stage, &Draft)) -> Result<bool, Halt> {
        let rounds = if self.generation == Generation::Scala212 { 1 } else { MAX_ROUNDS };
        for round in 0..rounds {
            let mut has_inlined = round == 0;
            while self.inline_batch()? {
                has_inlined = true;
            }
            if !has_inlined || !closures::may_be_called(&self.draft) {
                return Ok(round > 0);
            }
            analyze(Stage::Round, &self.draft);
            self.charge_pass()?;
            if !closures::rewrite(&mut self.draft) {
                return Ok(round > 0);
            }
        }
        Ok(true)
    }

    /// Returns whether any call was replaced. The copies may have more.
    fn inline_batch(&mut self) -> Result<bool, Halt> {
        self.charge_pass()?;
        let Self { callees, generation, caller, draft, .. } = self;
        let is_first = self.calls.is_empty();
        let (mut nodes, mut pieces) = (draft.nodes(), Vec::new());
        for request in requests::find(draft, caller, *generation, callees, self.budget)? {
            let Some(code) = &request.callee.draft else { continue };
            if is_first {
                let Signature { owner, name, .. } = &*request.callee.signature;
                let offset = draft.code.steps[request.index].instruction.offset;
                self.calls.push((offset, format!("{owner}.{name}")));
            }
            if nodes + code.nodes()
                < if self.has_limits { request.reason.limit() } else { MAX_NODES }
            {
                self.budget.spend(code.max_locals.into())?;
                nodes += code.nodes();
                pieces
                    .push((request.index, copy::of(&request, code, (draft, caller), *generation)));
            }
        }
        let has_changed = !pieces.is_empty();
        draft.replace(pieces);
        Ok(has_changed)
    }

    /// A pass copies the stack at each jump.
    fn charge_pass(&mut self) -> Result<(), Halt> {
        self.budget.spend(WORK_PER_STEP * self.draft.code.steps.len() + self.draft.copied_words())
    }
}
