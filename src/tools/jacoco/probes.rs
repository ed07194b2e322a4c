//! Where JaCoCo puts its probes. Each sets one element of a `boolean[]`, which a new local holds.
//!
//! A probe goes before each return or throw, on each edge into a label that several edges reach,
//! and on the way into each line that calls a method.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::asm::encoding::{Encoder, RunningFrame, hold_elements, hold_frame};
use crate::bytecode::Opcode;
use crate::classfile::numbers::JAVA_6;
use crate::classfile::{Action, InvalidCode, opcode as op};
use crate::code::{Code, Element, Frame, Instruction, Label, Operand, Type};
use crate::dataflow::Halt;
use crate::tools::probed::push_probe;

const UNDERFLOW: InvalidCode = InvalidCode::new("the code does not fit its frames");

/// The ways in which releases place probes differently.
#[derive(Debug, Clone, Copy)]
pub(super) struct Behaviour {
    /// JaCoCo adds one local for the array, and from 0.8.11 on a spare one before it.
    pub new_locals: u16,
    /// Whether line 0 counts as a line. The ASM in older releases drops it, and later releases
    /// ignore it.
    pub sees_line_zero: bool,
}

#[derive(Debug, Clone, Copy, Default)]
struct LabelUse {
    /// How many jumps and handlers lead to it. The method's entry and the start of a `try` count too.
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
fn distinct_targets(instruction: &Instruction) -> impl Iterator<Item = Label> {
    let (is_switch, mut seen) = (instruction.action() == Action::Switch, FxHashSet::default());
    instruction.targets().filter(move |&target| !is_switch || seen.insert(target))
}

fn label_uses(code: &Code, behaviour: Behaviour) -> Vec<LabelUse> {
    let mut uses = vec![LabelUse::default(); code.label_count()];
    for handler in &code.handlers {
        uses[handler.start.index()].target();
        uses[handler.target.index()].target();
    }
    let (mut previous, mut last_label, mut line_start) = (None::<Action>, None, None::<Label>);
    for element in &code.elements {
        match element {
            Element::Label(label) => {
                last_label = Some(*label);
                match previous {
                    None => uses[label.index()].target(),
                    Some(action) => uses[label.index()].is_fallen_into = action.falls_through(),
                }
            }
            Element::Line(line) if *line != 0 || behaviour.sees_line_zero => {
                line_start = last_label
            }
            Element::Instruction(instruction) => {
                previous = Some(instruction.action());
                distinct_targets(instruction).for_each(|target| uses[target.index()].target());
                if let (op::INVOKEVIRTUAL..=op::INVOKEDYNAMIC, Some(start)) =
                    (instruction.opcode.0, line_start)
                {
                    uses[start.index()].starts_line_with_call = true;
                }
            }
            _ => {}
        }
    }
    uses
}

/// Puts probes into the methods of one class. They are numbered through the class.
pub(super) struct Prober<'e, 'class> {
    pub encoder: &'e mut Encoder<'class>,
    pub count: u32,
    behaviour: Behaviour,
    array_type: Type,
    adds_frames: bool,
    running: RunningFrame,
    /// False after a jump or an exit, until the next declared frame.
    knows_frame: bool,
}

/// A method with probes, but as yet without the code that fetches their array.
pub(super) struct Probed {
    pub code: Code,
    /// The local of the array. It follows the parameters, and moves all other locals up.
    pub array: u16,
    parameter_slots: usize,
}

impl<'e, 'class> Prober<'e, 'class> {
    pub fn new(encoder: &'e mut Encoder<'class>, behaviour: Behaviour) -> Self {
        let constants = &mut encoder.symbols.constants;
        Self {
            array_type: Type::Object(constants.class("[Z")),
            adds_frames: constants.source().major_version >= JAVA_6,
            encoder,
            count: 0,
            behaviour,
            running: RunningFrame::default(),
            knows_frame: false,
        }
    }

    pub fn probe_method(&mut self, original: &Code) -> Result<Probed, Halt> {
        let (uses, added) = (label_uses(original, self.behaviour), self.behaviour.new_locals);
        self.running.reset(original.parameters(), &[]);
        self.knows_frame = self.adds_frames;
        let parameter_slots = self.running.locals.len();
        let array = (parameter_slots + usize::from(added) - 1).try_into().unwrap_or(u16::MAX);
        let mut out = Probed { code: original.without_contents(), array, parameter_slots };
        out.code.max_locals = original.max_locals.saturating_add(added);
        out.code.elements.reserve(2 * original.elements.len());
        for element in &original.elements {
            match element {
                &Element::Label(label) => {
                    if uses[label.index()].needs_probe() {
                        self.probe(&mut out);
                    }
                    self.running.label = Some(label);
                    out.code.place(label);
                }
                Element::Frame(declared) => {
                    self.running.reset(&declared.locals, &declared.stack);
                    self.knows_frame = self.adds_frames;
                    self.frame(&mut out, declared)?;
                }
                Element::Instruction(instruction) => {
                    if self.knows_frame {
                        let Encoder { symbols, budget, .. } = self.encoder;
                        let effect =
                            self.running.execute(instruction, &mut symbols.constants, budget);
                        effect?.ok_or(UNDERFLOW)?;
                    }
                    self.instruction(&mut out, instruction.clone(), &uses)?;
                    self.knows_frame &= instruction.falls_through();
                }
                Element::Line(_) => {}
            }
        }
        hold_elements(out.code.elements.len(), &mut self.encoder.budget)?;
        Ok(out)
    }

    fn instruction(
        &mut self,
        out: &mut Probed,
        mut instruction: Instruction,
        uses: &[LabelUse],
    ) -> Result<(), Halt> {
        let is_join = |target: &Label| uses[target.index()].is_join();
        match (instruction.action(), &mut instruction.operand) {
            (Action::Exit, _) => self.probe(out),
            (Action::Goto, Operand::Target(target)) if is_join(target) => self.probe(out),
            // The branch becomes its opposite, which skips the probe and a goto.
            (Action::Branch, &mut Operand::Target(join)) if is_join(&join) => {
                let next = out.code.new_label();
                out.code.emit(Opcode(op::negated(instruction.opcode.0)), next);
                self.probe(out);
                out.code.emit(Opcode::GOTO, join);
                return self.place_with_frame(out, next);
            }
            // Each case that is a join goes through a probe and a goto that follow the switch.
            (Action::Switch, _) => {
                let joins: Vec<_> = distinct_targets(&instruction).filter(is_join).collect();
                let detours: FxHashMap<_, _> =
                    joins.iter().map(|&join| (join, out.code.new_label())).collect();
                instruction.retarget(|target| detours.get(&target).copied().unwrap_or(target));
                out.code.push(instruction);
                for join in joins {
                    self.place_with_frame(out, detours[&join])?;
                    self.probe(out);
                    out.code.emit(Opcode::GOTO, join);
                }
                return Ok(());
            }
            (_, Operand::Local(slot) | Operand::Increment(slot, _))
                if usize::from(*slot) >= out.parameter_slots =>
            {
                *slot = slot.saturating_add(self.behaviour.new_locals);
            }
            _ => {}
        }
        out.code.push(instruction);
        Ok(())
    }

    fn probe(&mut self, out: &mut Probed) {
        push_probe(&mut out.code, out.array, self.count, &mut self.encoder.symbols.constants);
        self.count += 1;
    }

    /// Places the target of a jump that JaCoCo has added.
    fn place_with_frame(&mut self, out: &mut Probed, label: Label) -> Result<(), Halt> {
        out.code.place(label);
        if self.knows_frame { self.frame(out, &self.running.to_frame()) } else { Ok(()) }
    }

    /// Adds a frame, with the array among its locals. Of two frames in one place, the first is kept.
    fn frame(&mut self, out: &mut Probed, frame: &Frame) -> Result<(), Halt> {
        let mut earlier = out.code.elements.iter().rev();
        if let Some(Element::Frame(_)) = earlier.find(|it| !matches!(it, Element::Label(_))) {
            return self.encoder.budget.spend(frame.locals.len() + frame.stack.len());
        }
        let (mut position, mut slot) = (0, 0);
        while let Some(local) = frame.locals.get(position).filter(|_| slot < out.parameter_slots) {
            (position, slot) = (position + 1, slot + local.words());
        }
        let (parameters, others) = frame.locals.split_at(position);
        let mut inserted = vec![Type::Top; usize::from(out.array).saturating_sub(slot)];
        inserted.push(self.array_type);
        // A long in the last parameter's slot leaves a gap where its second half used to be.
        if slot > out.parameter_slots && !others.is_empty() {
            inserted.push(Type::Top);
        }
        let locals = [parameters, &inserted, others].concat().into();
        let frame = Frame { locals, stack: frame.stack.clone() };
        hold_frame(&frame, &mut self.encoder.budget)?;
        out.code.push(frame);
        Ok(())
    }
}
