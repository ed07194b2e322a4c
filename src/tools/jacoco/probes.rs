//! Where JaCoCo puts its probes. Each sets one element of a `boolean[]`, which a new local holds.
//!
//! A probe goes before each return or throw, on each edge into a label that several edges reach,
//! and on the way into each line that calls a method.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::Behaviour;
use crate::asm::encoding::code::{Code, Insn, Label, MapFrame, Node, Operand};
use crate::asm::encoding::symbols::Symbols;
use crate::asm::encoding::{Encoder, RunningFrame};
use crate::asm::lattice::typed::Type;
use crate::classfile::pool::tag;
use crate::classfile::{Action, InvalidCode, opcode as op};
use crate::dataflow::Halt;

const UNDERFLOW: InvalidCode = InvalidCode::new("the code does not fit its frames");

#[derive(Debug, Clone, Copy, Default)]
struct LabelUse {
    /// Jumps, handlers and the method's entry. The start of a `try` counts as one too.
    targeted: u8,
    is_fallen_into: bool,
    starts_line_with_call: bool,
}

impl LabelUse {
    fn target(&mut self) {
        self.targeted = self.targeted.saturating_add(1);
    }

    fn is_join(self) -> bool {
        self.targeted > u8::from(!self.is_fallen_into)
    }

    fn needs_probe(self) -> bool {
        self.is_fallen_into && (self.is_join() || self.starts_line_with_call)
    }
}

/// Each target once, in the order of its first mention.
fn distinct_targets(insn: &Insn) -> impl Iterator<Item = Label> {
    let (targets, mut seen) = (insn.targets(), FxHashSet::default());
    targets.iter().copied().filter(move |&target| targets.len() == 1 || seen.insert(target))
}

fn label_uses(code: &Code, behaviour: Behaviour) -> Vec<LabelUse> {
    let mut uses = vec![LabelUse::default(); code.labels as usize];
    for handler in &code.handlers {
        uses[handler.start.index()].target();
        uses[handler.handler.index()].target();
    }
    let (mut previous, mut last_label, mut line_start) = (None::<Action>, None, None::<Label>);
    for node in &code.nodes {
        match node {
            Node::Label(label) => {
                last_label = Some(*label);
                match previous {
                    None => uses[label.index()].target(),
                    Some(action) => uses[label.index()].is_fallen_into = action.falls_through(),
                }
            }
            Node::Line(line) if *line != 0 || behaviour.sees_line_zero => line_start = last_label,
            Node::Insn(insn) => {
                previous = Some(insn.action());
                distinct_targets(insn).for_each(|target| uses[target.index()].target());
                if let (op::INVOKEVIRTUAL..=op::INVOKEDYNAMIC, Some(start)) =
                    (insn.opcode, line_start)
                {
                    uses[start.index()].starts_line_with_call = true;
                }
            }
            _ => {}
        }
    }
    uses
}

/// The shortest instruction that pushes a number.
pub(in crate::tools) fn push_int(value: u32, symbols: &mut Symbols<'_>) -> Insn {
    match value {
        0..=5 => Insn::plain(op::ICONST_0 + value as u8),
        6..=127 => Insn::new(op::BIPUSH, Operand::Fixed(2)),
        128..=32767 => Insn::new(op::SIPUSH, Operand::Fixed(3)),
        _ => Insn {
            result: Some(Type::INT),
            constant: Some(symbols.number(tag::INTEGER, value.into())),
            ..Insn::new(op::LDC, Operand::Loadable)
        },
    }
}

/// Puts probes into the methods of one class. They are numbered through the class.
pub(super) struct Prober<'e, 'class> {
    pub encoder: &'e mut Encoder<'class>,
    pub behaviour: Behaviour,
    pub adds_frames: bool,
    pub count: u32,
}

/// A method with probes, but as yet without the code that fetches their array.
pub(super) struct Probed {
    pub code: Code,
    /// The local of the array. It follows the parameters, and moves all other locals up.
    pub array: u32,
    parameter_slots: u32,
    has_frame_here: bool,
}

impl Prober<'_, '_> {
    pub fn probe_method(&mut self, original: &Code) -> Result<Probed, Halt> {
        let uses = label_uses(original, self.behaviour);
        let entry = RunningFrame::new(&original.parameters, &[]);
        let parameter_slots = entry.locals.len() as u32;
        let mut out = Probed {
            code: Code {
                max_locals: original.max_locals + self.behaviour.new_locals,
                ..original.emptied()
            },
            array: parameter_slots + self.behaviour.new_locals - 1,
            parameter_slots,
            has_frame_here: false,
        };
        // Unknown after a jump or an exit, until the next declared frame.
        let mut frame = self.adds_frames.then_some(entry);
        for node in &original.nodes {
            match node {
                Node::Label(label) => {
                    if uses[label.index()].needs_probe() {
                        self.probe(&mut out);
                    }
                    out.code.nodes.push(node.clone());
                }
                Node::Frame(declared) => {
                    frame = self
                        .adds_frames
                        .then(|| RunningFrame::new(&declared.locals, &declared.stack));
                    self.frame(&mut out, MapFrame::clone(declared))?;
                }
                Node::Insn(insn) => {
                    if let Some(frame) = &mut frame {
                        self.encoder.budget.spend(frame.cost(insn))?;
                        frame.execute(insn, &mut self.encoder.types).ok_or(UNDERFLOW)?;
                    }
                    self.instruction(&mut out, insn, &uses, frame.as_ref())?;
                    frame = frame.filter(|_| insn.action().falls_through());
                }
                Node::Line(_) | Node::MissingFrame => {}
            }
        }
        self.encoder.hold_nodes(out.code.nodes.len())?;
        Ok(out)
    }

    fn instruction(
        &mut self,
        out: &mut Probed,
        insn: &Insn,
        uses: &[LabelUse],
        after: Option<&RunningFrame>,
    ) -> Result<(), Halt> {
        let joins: Vec<_> =
            distinct_targets(insn).filter(|target| uses[target.index()].is_join()).collect();
        let landing = |this: &mut Self, out: &mut Probed, label| {
            out.code.nodes.push(Node::Label(label));
            after.map_or(Ok(()), |frame| this.frame(out, frame.to_map_frame()))
        };
        match (insn.action(), &joins[..]) {
            (Action::Exit, _) | (Action::Goto, [_]) => {
                self.probe(out);
                out.push(insn.clone());
            }
            // The branch becomes its opposite, which skips the probe and a goto.
            (Action::Branch, &[join]) => {
                let next = out.code.new_label();
                out.push(Insn::jump(op::negated(insn.opcode), next));
                self.probe(out);
                out.push(Insn::jump(op::GOTO, join));
                landing(self, out, next)?;
            }
            // Each such case goes through a probe and a goto that follow the switch.
            (Action::Switch, _) => {
                let detours: FxHashMap<_, _> =
                    joins.iter().map(|&join| (join, out.code.new_label())).collect();
                out.push(insn.retargeted(|target| detours.get(&target).copied().unwrap_or(target)));
                for join in joins {
                    landing(self, out, detours[&join])?;
                    self.probe(out);
                    out.push(Insn::jump(op::GOTO, join));
                }
            }
            _ => {
                let mut moved = insn.clone();
                if let Operand::Local(slot) | Operand::Increment { slot, .. } = &mut moved.operand
                    && *slot >= out.parameter_slots
                {
                    *slot += self.behaviour.new_locals;
                }
                out.push(moved);
            }
        }
        Ok(())
    }

    fn probe(&mut self, out: &mut Probed) {
        out.push(Insn::new(op::ALOAD, Operand::Local(out.array)));
        out.push(push_int(self.count, &mut self.encoder.symbols));
        out.push(push_int(1, &mut self.encoder.symbols));
        out.push(Insn::plain(op::BASTORE));
        self.count += 1;
    }

    /// Adds the array to a frame. Of two frames in one place, the first is kept.
    fn frame(&mut self, out: &mut Probed, mut frame: MapFrame) -> Result<(), Halt> {
        self.encoder.hold_frame(&frame)?;
        if std::mem::replace(&mut out.has_frame_here, true) {
            return Ok(());
        }
        let (mut position, mut slot) = (0, 0);
        while let Some(local) = frame.locals.get(position).filter(|_| slot < out.parameter_slots) {
            (position, slot) = (position + 1, slot + 1 + u32::from(local.is_wide()));
        }
        let mut inserted = vec![Type::TOP; out.array.saturating_sub(slot) as usize];
        inserted.push(self.encoder.types.lattice.deepen(Type::simple(b'Z'), 1));
        // A long in the last parameter's slot leaves a gap where its second half used to be.
        if slot > out.parameter_slots && position < frame.locals.len() {
            inserted.push(Type::TOP);
        }
        self.encoder.budget.hold(inserted.len() * size_of::<Type>())?;
        frame.locals.splice(position..position, inserted);
        out.code.nodes.push(Node::Frame(Rc::new(frame)));
        Ok(())
    }
}

impl Probed {
    fn push(&mut self, insn: Insn) {
        self.has_frame_here = false;
        self.code.push(insn);
    }
}
