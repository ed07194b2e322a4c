//! Which of the agent's `Hooks` each method of an engine calls, and where.
//!
//! Parameters are read only on entry, as a shrinker may have reused their slots further on.

use super::engines::{self, Engine, HandlerMerges, Role};
use super::resume::LoopEntry;
use crate::bytecode::Opcode;
use crate::classfile::{Action, Method, PoolIndex};
use crate::code::{Code, Constants, Element, Frame, Handler, Instruction, Label};
use crate::code::{Operand, Type};
use crate::edit::{ClassEditor, Error};

const HOOKS: &str = "jvmframes/agent/Hooks";
/// The most that a hook takes from the operand stack.
const MAX_ARGUMENTS: u16 = 4;
/// Java 6, the first with stack maps.
const STACK_MAP_VERSION: u16 = 50;

/// The name and descriptor of a static method of `Hooks`.
type Hook = (&'static str, &'static str);

const ANALYZER_BEGINS: Hook =
    ("analyzerBegins", "(Ljava/lang/Object;Ljava/lang/String;Ljava/lang/Object;)Z");
const SPARE_FRAME: Hook = ("spareFrame", "(Ljava/lang/Object;I)Ljava/lang/Object;");
const VISIT_ENDS: Hook = ("visitEnds", "()Z");
const ANALYZER_MERGES: Hook = ("analyzerMerges", "(Ljava/lang/Object;[Ljava/lang/Object;II)Z");
const ANALYZER_MERGED: Hook = ("analyzerMerged", "()V");
const WRITER_BEGINS: Hook = ("writerBegins", "(Ljava/lang/Object;)V");
const WRITER_QUEUES: Hook = ("writerQueues", "()V");
const WRITER_MERGES: Hook =
    ("writerMerges", "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Z");
const WRITER_MERGED: Hook = ("writerMerged", "(Z)Z");
const WRITER_THROWS: Hook = ("writerThrows", "(Ljava/lang/Throwable;Ljava/lang/Object;)V");
const ENDS: Hook = ("ends", "()V");
const ENDS_WITH: Hook = ("endsWith", "(Ljava/lang/Throwable;)V");

/// Puts the hooks into a method of `engine`, if it needs any.
pub(super) fn insert<'a>(
    engine: Engine,
    method: Method<'a>,
    editor: &mut ClassEditor<'a>,
) -> Result<(), Error> {
    let Some(role) = engines::role(engine, method) else { return Ok(()) };
    let mut code = editor.read(method)?;
    let entry = matches!(role, Role::Analyze).then(|| LoopEntry::of(method)).flatten();
    if let Some(entry) = &entry {
        add_loop_exit(&mut code, entry, editor)?;
    }
    let original = std::mem::take(&mut code.elements);
    code.max_stack = code.max_stack.max(MAX_ARGUMENTS);
    let mut patch = Patch { method, code, original, constants: editor.constants() };
    match role {
        Role::Analyze => patch.analyze(entry.as_ref()),
        Role::AnalyzerMerge { frames, handler_merges } => {
            patch.analyzer_merge(frames, handler_merges)
        }
        Role::ComputeFrames => patch.compute_frames(),
        Role::WriterMerge => patch.writer_merge(),
        Role::GivesUp => patch.report_exceptions(),
        Role::TellsOfQueue => patch.call(WRITER_QUEUES),
    }
    patch.keep_original(None);
    let code = patch.code;
    editor.replace_code(method, &code)
}

/// Ends a visit of the cure just after the loop. It has skipped whatever another agent has put at the
/// method's start, so it must skip what that agent has put before the return.
fn add_loop_exit(
    code: &mut Code,
    entry: &LoopEntry,
    editor: &mut ClassEditor<'_>,
) -> Result<(), Error> {
    let exit = code.instructions().nth(entry.exit.index());
    let position = exit.map_or(code.elements.len(), |(position, _)| position);
    let frame = if code.has_frames() { editor.types(code)?.before(position)? } else { None };
    let hook = editor.constants().method(HOOKS, VISIT_ENDS.0, VISIT_ENDS.1);
    let otherwise = code.new_label();
    let added = [
        Instruction::new(Opcode::INVOKESTATIC, hook).into(),
        Instruction::new(Opcode::IFEQ, otherwise).into(),
        Opcode::ACONST_NULL.into(),
        Opcode::ARETURN.into(),
        Element::Label(otherwise),
    ];
    code.elements.splice(position..position, added.into_iter().chain(frame.map(Element::from)));
    Ok(())
}

/// A method whose code is built anew around its original elements.
struct Patch<'e, 'a> {
    method: Method<'a>,
    code: Code,
    /// Empty once they are in `code`.
    original: Vec<Element>,
    constants: &'e mut Constants<'a>,
}

impl Patch<'_, '_> {
    fn analyze(&mut self, entry: Option<&LoopEntry>) {
        self.load(0..3);
        self.call(ANALYZER_BEGINS);
        // A run whose first hook could not even be called has not begun, and must not be ended.
        let begun = self.here();
        match entry {
            Some(entry) => self.if_true(|patch| patch.enter_loop(entry)),
            None => self.code.push(Opcode::POP),
        }
        self.keep_original(Some(ENDS));
        self.catch_all(begun, false, ENDS_WITH);
    }

    fn enter_loop(&mut self, entry: &LoopEntry) {
        for (number, (slot, class)) in (0..).zip(&entry.frames) {
            self.load(0..1);
            self.int(number);
            self.call(SPARE_FRAME);
            self.code.emit(Opcode::CHECKCAST, self.constants.class(class));
            self.code.emit(Opcode::ASTORE, Operand::Local(*slot));
        }
        for &(slot, [zero, store]) in &entry.unused {
            self.code.push(zero);
            self.code.emit(store, Operand::Local(slot));
        }
        self.code.emit(Opcode::GOTO, entry.head);
    }

    fn analyzer_merge(&mut self, frames: PoolIndex, handler_merges: HandlerMerges) {
        self.load(0..1);
        self.load(0..1);
        self.code.emit(Opcode::GETFIELD, self.constants.symbol(frames));
        self.code.emit(Opcode::ILOAD, Operand::Local(1));
        self.int(handler_merges as i32);
        self.call(ANALYZER_MERGES);
        self.if_true(|patch| patch.code.push(Opcode::RETURN));
        self.keep_original(Some(ANALYZER_MERGED));
    }

    fn compute_frames(&mut self) {
        self.load(0..1);
        self.call(WRITER_BEGINS);
        let begun = self.here();
        self.keep_original(Some(ENDS));
        self.catch_all(begun, false, ENDS_WITH);
    }

    fn writer_merge(&mut self) {
        self.load(0..3);
        self.call(WRITER_MERGES);
        self.if_true(|patch| {
            patch.int(0);
            patch.call(WRITER_MERGED);
            patch.code.push(Opcode::IRETURN);
        });
        self.keep_original(Some(WRITER_MERGED));
    }

    /// The handler needs `this`, so the verifier must see it in its slot throughout the method.
    fn report_exceptions(&mut self) {
        let loses_this = |element: &Element| match element {
            Element::Frame(frame) => !matches!(frame.locals.first(), Some(&Type::Object(class))
                if self.constants.raw_class_name(class) == Some(self.method.class.raw_name)),
            Element::Instruction(found) => {
                found.action().writes_local() && found.slots().is_some_and(|it| it.start == 0)
            }
            _ => false,
        };
        if !self.original.iter().any(loses_this) {
            let start = self.here();
            self.keep_original(None);
            self.catch_all(start, true, WRITER_THROWS);
        }
    }

    fn keep_original(&mut self, on_return: Option<Hook>) {
        for element in std::mem::take(&mut self.original) {
            let returns =
                |it: &Instruction| it.action() == Action::Exit && it.opcode != Opcode::ATHROW;
            if let Some(hook) = on_return.filter(|_| element.instruction().is_some_and(returns)) {
                self.call(hook);
            }
            self.code.push(element);
        }
    }

    /// Shows `hook` every exception that leaves the code from `start` to here.
    fn catch_all(&mut self, start: Label, passes_this: bool, hook: Hook) {
        let end = self.here();
        self.code.handlers.push(Handler { start, end, target: end, catch_type: None });
        let thrown = Type::Object(self.constants.class("java/lang/Throwable"));
        let locals = passes_this.into();
        self.frame(locals, vec![thrown]);
        self.code.push(Opcode::DUP);
        self.load(0..locals as u16);
        self.call(hook);
        self.code.push(Opcode::ATHROW);
    }

    /// Only for the method's entry. The code that `then` adds must not fall through.
    fn if_true(&mut self, then: impl FnOnce(&mut Self)) {
        let otherwise = self.code.new_label();
        self.code.emit(Opcode::IFEQ, otherwise);
        then(self);
        self.code.place(otherwise);
        self.frame(self.code.parameters().len(), Vec::new());
    }

    fn frame(&mut self, parameters: usize, stack: Vec<Type>) {
        if self.method.class.major_version >= STACK_MAP_VERSION {
            let locals = self.code.parameters().iter().take(parameters).copied().collect();
            self.code.push(Frame { locals, stack });
        }
    }

    fn here(&mut self) -> Label {
        let label = self.code.new_label();
        self.code.place(label);
        label
    }

    fn load(&mut self, slots: std::ops::Range<u16>) {
        slots.for_each(|slot| self.code.emit(Opcode::ALOAD, Operand::Local(slot)));
    }

    fn int(&mut self, value: i32) {
        self.code.push(Instruction::int(value, self.constants));
    }

    fn call(&mut self, (name, descriptor): Hook) {
        self.code.emit(Opcode::INVOKESTATIC, self.constants.method(HOOKS, name, descriptor));
    }
}
