//! Gives code its frames and its maximums.

use std::sync::Arc;

use super::dead_code::{self, DeadRun};
use super::error::{Fault, FrameError};
use super::heights;
use super::hierarchy::Hierarchy;
use super::inference::Inference;
use super::type_pool::TypePool;
use super::value::Type;
use crate::bytecode::Opcode;
use crate::classfile::stack_map::STACK_MAP_VERSION;
use crate::classfile::{Error, InvalidCode};
use crate::code::{self, AssemblyError, Code, Constants, Element, Frame, Layout, Resolved};
use crate::dataflow::{Budget, RunBudget, RunLimit};

/// A verifier only knows that `this` is uninitialized from seeing it so in some local.
const THIS_IS_LOST: InvalidCode = InvalidCode::new(
    "paths meet while `this` may be uninitialized, and no local holds it so on all of them",
);

/// Keeps its buffers from method to method.
#[derive(Debug, Default)]
pub(crate) struct FrameComputer {
    pub budget: Budget,
    inference: Inference,
    locals: Vec<code::Type>,
}

/// What to compute for the methods of one class.
pub(crate) struct Request<'s> {
    /// Without one, different classes meet as the one that the code's own frame states, or else as `Object`.
    pub hierarchy: Option<&'s dyn Hierarchy>,
    /// If not, the code only gets its maximums.
    pub wants_frames: bool,
    /// Pays for the work on all of them.
    pub class_budget: RunBudget,
}

/// The frames that some code needs, which are not among its elements yet.
pub(crate) struct Computed {
    pub(super) resolved: Resolved,
    /// Each with the position of its instruction.
    pub(super) frames: Vec<(usize, Frame)>,
    dead: Vec<DeadRun>,
}

impl FrameComputer {
    pub fn new(budget: Budget) -> Self {
        Self { budget, ..Self::default() }
    }

    pub fn request<'s>(
        &self,
        hierarchy: Option<&'s dyn Hierarchy>,
        wants_frames: bool,
    ) -> Request<'s> {
        let limit = RunLimit { work: self.budget.class_work, memory: self.budget.method_memory };
        Request { hierarchy, wants_frames, class_budget: RunBudget::new(limit) }
    }

    /// Sets the maximums, and finds the frames. Each `new` must have [its label](Code::label_allocations).
    pub fn compute(
        &mut self,
        code: &mut Code,
        types: &mut TypePool<'_>,
        request: &mut Request<'_>,
    ) -> Result<Computed, FrameError> {
        self.run(code, types, request).map_err(|fault| fault.in_code(code, &types.constants))
    }

    fn run(
        &mut self,
        code: &mut Code,
        types: &mut TypePool<'_>,
        request: &mut Request<'_>,
    ) -> Result<Computed, Fault> {
        let resolved = Resolved::of(code, &types.constants)?;
        let mut computed = Computed { resolved, frames: Vec::new(), dead: Vec::new() };
        let Computed { resolved, frames, dead } = &mut computed;
        let limit = RunLimit {
            work: self.budget.method_work.min(request.class_budget.left().work),
            memory: self.budget.method_memory,
        };
        let max_stack = if resolved.uses_subroutines {
            if types.constants.source().major_version > STACK_MAP_VERSION {
                return Err(Error::Subroutines.into());
            }
            heights::max_stack(code, resolved, &types.constants)?
        } else if resolved.is_straight(code) {
            let mut own = RunBudget::new(limit);
            self.inference.run_straight(code, resolved, types, &mut own)?;
            request.class_budget.absorb(&own)?;
            self.inference.machine.max_stack
        } else {
            self.inference.solve(code, resolved, request.hierarchy, types, limit)?;
            request.class_budget.spend(self.inference.solver.work_done() as usize)?;
            if request.wants_frames {
                self.declare(code, types, request, frames, dead)?;
            }
            self.inference.machine.max_stack
        };
        // Dead code throws, and the verifier of old classes wants room even for a dead handler.
        let max_stack = max_stack.max(usize::from(!dead.is_empty() || !code.handlers.is_empty()));
        heights::set_maximums(code, max_stack, resolved.slots_named, &types.constants)?;
        Ok(computed)
    }

    /// Lists the frames that the solved code needs, and the runs of code that no path reaches.
    fn declare(
        &mut self,
        code: &mut Code,
        types: &mut TypePool<'_>,
        request: &mut Request<'_>,
        frames: &mut Vec<(usize, Frame)>,
        dead: &mut Vec<DeadRun>,
    ) -> Result<(), Fault> {
        let Self { inference: Inference { machine, regions, solver, entry, .. }, locals, .. } =
            self;
        let mut memory = RunBudget::new(self.budget.into());
        // A stack map compares its first frame with the parameters, so both need the same symbols.
        let parameter_slots = code.parameters.iter().map(|it| it.words()).sum();
        types.declare_all(&entry[..parameter_slots], code, locals)?;
        code.parameters = locals[..].into();
        let mut shared = code.parameters.clone();
        for region in regions.graph.nodes() {
            let (range, mut stack) = (regions.range(region), Vec::new());
            match (solver.reached_frame(region), dead.last_mut()) {
                (Some(frame), _) if regions.is_target(region) => machine.load(frame),
                (Some(_), _) => continue,
                (None, Some(run)) if run.positions.end == range.start => {
                    run.positions.end = range.end;
                    continue;
                }
                (None, _) => {
                    let throwable = types.named(b"java/lang/Throwable");
                    stack.push(types.declare(throwable, code)?);
                    frames.push((range.start, Frame { locals: Arc::default(), stack }));
                    dead.push(DeadRun {
                        positions: range,
                        labels: code.new_label()..code.new_label(),
                    });
                    continue;
                }
            }
            if request.hierarchy.is_none() {
                machine.refine(code, range.start, types);
            }
            if machine.is_under_construction()
                && !machine.slots().contains(&Type::UNINITIALIZED_THIS)
            {
                return Err(Fault::from(THIS_IS_LOST).at(range.start));
            }
            types.declare_all(machine.slots(), code, locals)?;
            types.declare_all(&machine.stack, code, &mut stack)?;
            if locals[..] != shared[..] {
                memory.hold(size_of_val(&locals[..]))?;
                shared = locals[..].into();
            }
            request.class_budget.spend(machine.frame().width() / 4 + locals.len() / 4)?;
            frames.push((range.start, Frame { locals: shared.clone(), stack }));
        }
        Ok(())
    }
}

impl Computed {
    /// Whether [`Self::apply`] would do no more than insert the frames.
    pub(super) fn only_adds_frames(&self, code: &Code) -> bool {
        self.dead.is_empty() && !self.resolved.has_empty_handler(code)
    }

    /// Puts the frames in the place of the code's own, blanks dead code, and drops empty handlers. No
    /// instruction moves.
    pub fn apply(self, code: &mut Code, constants: &Constants<'_>) -> Result<(), AssemblyError> {
        let layout = Layout::of_resolved(code, self.resolved, constants);
        dead_code::uncover(code, &layout.resolved, &self.dead)?;
        insert(code, self.frames, &self.dead, &layout);
        Ok(())
    }
}

fn insert(code: &mut Code, frames: Vec<(usize, Frame)>, dead: &[DeadRun], layout: &Layout) {
    let room = Vec::with_capacity(code.elements.len() + frames.len());
    let (old, mut dead) = (std::mem::replace(&mut code.elements, room), dead.iter().peekable());
    let mut frames = frames.into_iter().peekable();
    for (position, element) in old.into_iter().enumerate() {
        if let Some(ended) = dead.next_if(|run| run.positions.end == position) {
            code.elements
                .insert(code.elements.len() - is_new(&element), Element::Label(ended.labels.end));
        }
        if let Some((_, frame)) = frames.next_if(|&(at, _)| at == position) {
            code.elements.insert(code.elements.len() - is_new(&element), frame.into());
        }
        match (&element, dead.peek()) {
            (Element::Frame(_), _) => {}
            (Element::Instruction(_), Some(run)) if run.positions.start <= position => {
                if run.positions.start == position {
                    code.place(run.labels.start);
                }
                code.elements.extend(run.blank(position, layout).map(Element::from));
            }
            _ => code.push(element),
        }
    }
    code.elements.extend(dead.next().map(|last| Element::Label(last.labels.end)));
}

/// 1 for a `new`, whose label has to stay just before it, and otherwise 0.
fn is_new(element: &Element) -> usize {
    element.instruction().is_some_and(|it| it.opcode == Opcode::NEW).into()
}
