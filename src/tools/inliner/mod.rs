//! What scalac's inliner makes of a method before the rest of the optimizer cleans it up.
//!
//! That state is the largest, and it is in no class file. It is rebuilt here from the classes of a
//! compile without the optimizer: in rounds, calls are replaced by the callee's code, and then calls
//! of function literals by calls of their bodies, which the next round may inline.

mod callee;
mod callees;
mod cleanup;
mod closures;
mod copy;
mod method_node;
mod read;
mod reference;
mod requests;
mod values;

use std::sync::Arc;

use self::callee::Callee;
pub(super) use self::callees::Callees;
pub(super) use self::method_node::MethodNode;
use self::reference::Signature;
pub(super) use self::requests::Generation;
use crate::classfile::{InsnId, Method};
use crate::code::Element;
use crate::dataflow::{Halt, RunBudget};

const MAX_ROUNDS: usize = 10;
/// The JVM's limit on a method's bytes, of which a node has about two.
const MAX_NODES: u32 = 31_000;
/// What one instruction takes in one pass, in the units of a budget.
const WORK_PER_INSTRUCTION: usize = 8;

/// What inlining does to a method.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Inlining {
    /// Each call in the class file that is chosen, with a name such as `scala/Option.map`.
    pub calls: Vec<(InsnId, String)>,
    /// The length of ASM's list before and after.
    pub nodes: [u32; 2],
    /// The length afterwards if the inliner did not stop at a size. It will not stop in the smaller
    /// methods that come from splitting this one.
    pub unlimited_nodes: u32,
    /// `max_locals` before and after.
    pub locals: [u16; 2],
}

/// The states of a method in which scalac asks for the producers of its values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    /// Before any inlining. Only 2.12 analyzes this, to find the function literals among the
    /// arguments.
    Written,
    /// After a round of inlining, to find the calls of function literals.
    Round,
    /// At the start of the local optimizations, and whether any such call was rewritten.
    Inlined { has_rewritten: bool },
    /// In the later rounds of the local optimizations, which only follow such a rewrite.
    CleanedUp,
}

/// One method on its way through the inliner.
pub(super) struct Inliner<'a> {
    callees: &'a mut Callees,
    generation: Generation,
    /// Whether it stops at the sizes of [`requests::Reason::limit`].
    has_limits: bool,
    caller: Arc<Callee>,
    node: MethodNode,
    /// The calls of the first batch, each by its position in the method as it was written.
    calls: Vec<(usize, String)>,
    budget: &'a mut RunBudget,
}

/// The method with so many nodes. The compiler holds labels that it does not write to the class.
fn as_written(method: &Callee, nodes: u32) -> Option<MethodNode> {
    let mut node = method.node.clone()?;
    let labels = (node.nodes()..nodes).map(|_| Element::Label(node.code.new_label()));
    let labels: Vec<_> = labels.collect();
    node.code.elements.splice(..0, labels);
    Some(node)
}

impl<'a> Inliner<'a> {
    /// `callees` must have entered the method's class, and the compiler holds the method as so
    /// many `nodes`. `None` if the code is invalid.
    pub fn new(
        method: Method<'_>,
        nodes: u32,
        generation: Generation,
        callees: &'a mut Callees,
        budget: &'a mut RunBudget,
    ) -> Option<Self> {
        let caller = callees.own_method(method)?;
        let node = as_written(&caller, nodes)?;
        let has_limits = generation != Generation::Scala212;
        Some(Self { callees, generation, has_limits, caller, node, calls: Vec::new(), budget })
    }

    /// Shows `analyze` each stage. `None`, and no stage is shown, if nothing is inlined.
    pub fn run(
        mut self,
        mut analyze: impl FnMut(Stage, &MethodNode),
    ) -> Result<Option<Inlining>, Halt> {
        let nodes = self.node.nodes();
        if requests::is_generated_forwarder(&self.caller) || !self.inline_batch()? {
            return Ok(None);
        }
        let Some(written) = as_written(&self.caller, nodes) else { return Ok(None) };
        if self.generation == Generation::Scala212 && closures::are_passed(&written) {
            analyze(Stage::Written, &written);
        }
        let has_rewritten = self.run_rounds(&mut analyze)?;
        analyze(Stage::Inlined { has_rewritten }, &self.node);
        if has_rewritten {
            self.charge_pass()?;
            cleanup::decide_array_tests(&mut self.node);
            cleanup::remove_needless_stores(&mut self.node);
            analyze(Stage::CleanedUp, &self.node);
        }
        let nodes = [&written, &self.node].map(MethodNode::nodes);
        let locals = [&written, &self.node].map(|node| node.code.max_locals);
        let positions = Vec::from_iter(written.code.instructions().map(|(position, _)| position));
        let instruction = |position| InsnId::new(positions.partition_point(|&it| it < position));
        let calls = self.calls.into_iter().map(|(at, name)| (instruction(at), name)).collect();
        Ok(Some(Inlining { calls, nodes, unlimited_nodes: nodes[1], locals }))
    }

    /// Finds [`Inlining::unlimited_nodes`]. If the budget runs out, it gives the length reached by
    /// then.
    pub fn nodes_without_limits(mut self) -> u32 {
        self.has_limits = false;
        let _out_of_budget = self.run_rounds(&mut |_, _| ());
        self.node.nodes()
    }

    /// Returns whether the call of a function literal was rewritten.
    fn run_rounds(&mut self, analyze: &mut impl FnMut(Stage, &MethodNode)) -> Result<bool, Halt> {
        let rounds = if self.generation == Generation::Scala212 { 1 } else { MAX_ROUNDS };
        for round in 0..rounds {
            let mut has_inlined = round == 0;
            while self.inline_batch()? {
                has_inlined = true;
            }
            if !has_inlined || !closures::may_be_called(&self.node) {
                return Ok(round > 0);
            }
            analyze(Stage::Round, &self.node);
            self.charge_pass()?;
            if !closures::rewrite(&mut self.node) {
                return Ok(round > 0);
            }
        }
        Ok(true)
    }

    /// Returns whether any call was replaced. The copies may have more.
    fn inline_batch(&mut self) -> Result<bool, Halt> {
        self.charge_pass()?;
        let Self { callees, generation, caller, node, .. } = self;
        let is_first = self.calls.is_empty();
        let (mut nodes, mut copies) = (node.nodes(), Vec::new());
        for request in requests::find(node, caller, *generation, callees, self.budget)? {
            let Some(code) = &request.callee.node else { continue };
            if is_first {
                let Signature { owner, name, .. } = &*request.callee.signature;
                self.calls.push((request.position, format!("{owner}.{name}")));
            }
            if nodes + code.nodes()
                < if self.has_limits { request.reason.limit() } else { MAX_NODES }
            {
                self.budget.spend(code.code.max_locals.into())?;
                nodes += code.nodes();
                copies.push(copy::of(&request, code, caller, node, *generation));
            }
        }
        let has_changed = !copies.is_empty();
        node.replace(copies);
        Ok(has_changed)
    }

    /// Charges for one walk over the method, which copies the stack at each jump.
    fn charge_pass(&mut self) -> Result<(), Halt> {
        self.budget
            .spend(WORK_PER_INSTRUCTION * self.node.instruction_count + self.node.copied_words())
    }
}
