//! Which of the agent's `Hooks` each method of an engine calls, and where.
//!
//! Parameters are read only on entry, as a shrinker may have reused their slots further on.

use super::engines::{self, CodeFields, Engine, HandlerMerges, Role};
use super::resume::LoopEntry;
use crate::bytecode::Opcode;
use crate::classfile::{Action, Method, PoolIndex};
use crate::code::{Code, Constants, Element, Frame, Handler, Instruction, Label};
use crate::code::{Operand, Symbol, Type};
use crate::edit::{ClassEditor, Error};

pub(super) const HOOKS: &str = "jvmframes/agent/Hooks";
/// The most that a hook takes from the operand stack.
const MAX_ARGUMENTS: u16 = 5;
/// Java 6, the first with stack maps.
const STACK_MAP_VERSION: u16 = 50;

/// The name and descriptor of a static method of `Hooks`.
type Hook = (&'static str, &'static str);

const ANALYZER_BEGINS: Hook =
    ("analyzerBegins", "(Ljava/lang/Object;Ljava/lang/String;Ljava/lang/Object;)Z");
const SPARE_FRAME: Hook = ("spareFrame", "(Ljava/lang/Object;I)Ljava/lang/Object;");
const VISIT_ENDS: Hook = ("visitEnds", "()Z");
const ANALYZER_MERGES: Hook =
    ("analyzerMerges", "(Ljava/lang/Object;[Ljava/lang/Object;ILjava/lang/Object;I)Z");
const ANALYZER_MERGED: Hook = ("analyzerMerged", "()V");
const WRITER_BEGINS: Hook = ("writerBegins", "(Ljava/lang/Object;)V");
const WRITER_QUEUES: Hook = ("writerQueues", "()V");
const WRITER_MERGES: Hook =
    ("writerMerges", "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)Z");
const WRITER_MERGED: Hook = ("writerMerged", "(Z)Z");
const WRITER_THROWS: Hook = ("writerThrows", "(Ljava/lang/Throwable;Ljava/lang/Object;)V");
const PUTS_SHORT: Hook = ("putsShort", "(Ljava/lang/Object;I)V");
const REFERS: Hook = ("refers", "(Ljava/lang/Object;Ljava/lang/Object;II)V");
const PLACES: Hook = ("places", "(Ljava/lang/Object;Ljava/lang/Object;I)V");
const METHOD_BEGINS: Hook = ("methodBegins", "(Ljava/lang/Object;)V");
const CLASS_FAILS: Hook = ("classFails", "(Ljava/lang/Throwable;Ljava/lang/Object;)[B");
const SECOND_PASS_BEGINS: Hook = ("secondPassBegins", "(Ljava/lang/Object;[B)V");
const SECOND_PASS_ENDS: Hook = ("secondPassEnds", "()V");
const CLASS_WRITTEN: Hook = ("classWritten", "([B)[B");
const ENDS: Hook = ("ends", "()V");
const ENDS_WITH: Hook = ("endsWith", "(Ljava/lang/Throwable;)V");

/// Puts the hooks into a method of `engine`, if it needs any.
pub(super) fn insert<'a>(
    engine: Engine,
    method: Method<'a>,
    editor: &mut ClassEditor<'a>,
) -> Result<(), super::Error> {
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
        Role::Visit(fields) => patch.visit(fields),
        Role::TellsOfQueue => patch.call(WRITER_QUEUES),
        Role::BeginsMethod => patch.begin_method(),
        Role::WritesClass => patch.write_class()?,
        Role::WidensJumps => {
            patch.load(0..2);
            patch.call(SECOND_PASS_BEGINS);
            patch.keep_original(Some(SECOND_PASS_ENDS));
        }
        Role::PutsShort => patch.put_short(),
    }
    patch.keep_original(None);
    let code = patch.code;
    Ok(editor.replace_code(method, &code)?)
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
        self.load(2..3);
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

    fn visit(&mut self, fields: CodeFields) {
        let [vector, length] = [fields.vector, fields.length].map(|it| self.constants.symbol(it));
        if engines::is_visit_label(self.method) {
            self.load(1..2);
            self.load(0..1);
            self.code.emit(Opcode::GETFIELD, vector);
            self.code.push(Opcode::DUP);
            self.code.emit(Opcode::GETFIELD, length);
            self.call(PLACES);
        }
        let (keeps_this, start) = (self.keeps_this(), self.here());
        for element in std::mem::take(&mut self.original) {
            let member = element.instruction().and_then(|it| self.constants.member(it.constant()?));
            if member.is_some_and(|it| engines::is_label_put(&it)) {
                self.show_reference(length);
            }
            self.code.push(element);
        }
        if keeps_this {
            self.catch_all(start, true, WRITER_THROWS);
        }
    }

    /// The stack has the label, the vector, the jump's offset and whether the jump is wide.
    fn show_reference(&mut self, length: Symbol) {
        let [is_wide, source] =
            [0, 1].map(|it| Operand::Local(self.code.max_locals.saturating_add(it)));
        self.code.emit(Opcode::ISTORE, is_wide.clone());
        self.code.emit(Opcode::ISTORE, source.clone());
        self.code.push(Opcode::DUP2);
        self.code.push(Opcode::DUP);
        self.code.emit(Opcode::GETFIELD, length);
        self.code.emit(Opcode::ILOAD, source.clone());
        self.code.push(Opcode::SWAP);
        self.call(REFERS);
        self.code.emit(Opcode::ILOAD, source);
        self.code.emit(Opcode::ILOAD, is_wide);
    }

    fn begin_method(&mut self) {
        for element in std::mem::take(&mut self.original) {
            if element.instruction().is_some_and(|it| it.opcode == Opcode::ARETURN) {
                self.code.push(Opcode::DUP);
                self.call(METHOD_BEGINS);
            }
            self.code.push(element);
        }
    }

    /// The second run is not a virtual call, as a subclass's `toByteArray` must see the class only once.
    fn write_class(&mut self) -> Result<(), super::Error> {
        if !self.keeps_this() {
            return Err(super::Error::ReusesThis);
        }
        let start = self.here();
        self.keep_original(None);
        self.begin_handler(start, true);
        self.load(0..1);
        self.call(CLASS_FAILS);
        let runs_again = self.code.new_label();
        self.code.push(Opcode::DUP);
        self.code.emit(Opcode::IFNULL, runs_again);
        self.code.push(Opcode::ARETURN);
        self.code.place(runs_again);
        let bytes = Type::Object(self.constants.class("[B"));
        self.frame(1, vec![bytes]);
        self.code.push(Opcode::POP);
        self.load(0..1);
        let itself = self.constants.method(&self.method.class.name(), "toByteArray", "()[B");
        self.code.emit(Opcode::INVOKESPECIAL, itself);
        self.call(CLASS_WRITTEN);
        self.code.push(Opcode::ARETURN);
        Ok(())
    }

    fn put_short(&mut self) {
        self.load(0..1);
        self.code.emit(Opcode::ILOAD, Operand::Local(1));
        self.call(PUTS_SHORT);
    }

    /// A handler that needs `this` verifies only if that stays in its slot throughout the method.
    fn keeps_this(&self) -> bool {
        !self.original.iter().any(|element| match element {
            Element::Frame(frame) => !matches!(frame.locals.first(), Some(&Type::Object(class))
                if self.constants.raw_class_name(class) == Some(self.method.class.raw_name)),
            Element::Instruction(found) => {
                found.action().writes_local() && found.slots().is_some_and(|it| it.start == 0)
            }
            _ => false,
        })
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
        self.begin_handler(start, passes_this);
        self.code.push(Opcode::DUP);
        self.load(0..passes_this.into());
        self.call(hook);
        self.code.push(Opcode::ATHROW);
    }

    fn begin_handler(&mut self, start: Label, has_this: bool) {
        let end = self.here();
        self.code.handlers.push(Handler { start, end, target: end, catch_type: None });
        let thrown = Type::Object(self.constants.class("java/lang/Throwable"));
        self.frame(has_this.into(), vec![thrown]);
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
