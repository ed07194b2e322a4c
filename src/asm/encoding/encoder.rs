//! Takes a class's methods as a `ClassWriter` does, and finishes the class as `toByteArray` does.

use std::mem::take;
use std::sync::Arc;

use super::layout::Layout;
use super::results::{ClassSizes, MAX_SIZE, MethodSizes, WriteFailure};
use super::running_frame::{RunningFrame, hold_frame};
use super::second_pass::{FrameWork, fill_frames, widen_jumps};
use super::symbol_table::SymbolTable;
use crate::asm::charges::array_bytes;
use crate::asm::writer::{MAX_BYTES, MAX_OPERATIONS};
use crate::asm::{AsmVersion, Options, Usage};
use crate::classfile::numbers::JAVA_6;
use crate::classfile::{Body, Class, InvalidCode, Method};
use crate::code::{AssemblyError, Code, Element, Frame, Tables, Type};
use crate::dataflow::{Halt, RunBudget, RunLimit};

/// How the frames of a method reach the writer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FrameSource {
    /// As the class file has them, to be copied.
    Compressed,
    /// Spelled out, for the writer to compress. It charges each against its limits.
    Expanded,
    /// From the writer's own fixpoint, whose limits are not the encoder's concern.
    Computed,
}

/// A method that has been written once, and is kept for the passes after a long jump.
#[derive(Debug)]
pub(super) struct MethodWriter {
    pub code: Code,
    pub layout: Layout,
    result: MethodSizes,
}

#[derive(Debug)]
pub(crate) struct Encoder<'a> {
    pub symbols: SymbolTable<'a>,
    /// All methods are held at once, so they share one budget.
    pub budget: RunBudget,
    class: &'a Class<'a>,
    asm: AsmVersion,
    running: RunningFrame,
    pub(super) methods: Vec<MethodWriter>,
}

/// Charges for making and keeping so many elements of code.
pub(crate) fn hold_elements(count: usize, budget: &mut RunBudget) -> Result<(), Halt> {
    budget.spend(4 * count)?;
    budget.hold(count * size_of::<Element>())
}

fn usage(work: FrameWork) -> Usage {
    Usage {
        bytes: work.bytes,
        max_bytes: MAX_BYTES,
        operations: 50 * work.slots,
        max_operations: MAX_OPERATIONS,
        exact: true,
    }
}

impl<'a> Encoder<'a> {
    /// As `new ClassWriter(flags)`, which starts with an empty constant pool.
    pub fn with_new_pool(class: &'a Class<'a>, Options { asm, budget, .. }: Options) -> Self {
        let limit = RunLimit { work: budget.class_work, memory: budget.method_memory };
        let (symbols, budget) = (SymbolTable::empty(class), RunBudget::new(limit));
        Self { symbols, budget, class, asm, running: RunningFrame::default(), methods: Vec::new() }
    }

    /// As `new ClassWriter(reader, flags)`, which copies the class's constant pool.
    pub fn with_same_pool(class: &'a Class<'a>, options: Options) -> Result<Self, InvalidCode> {
        Ok(Self { symbols: SymbolTable::copy_of(class)?, ..Self::with_new_pool(class, options) })
    }

    /// The method as `ClassReader` delivers it, with its lines, and if `frames` is set its stack map.
    pub fn read(&mut self, method: Method<'a>, body: &Body, frames: bool) -> Result<Code, Halt> {
        self.budget.spend(method.entry.descriptor.len() + 4 * body.instructions.len())?;
        let tables = Tables { frames, lines: true, ..Tables::NONE };
        let mut code = match Code::read(method, body, tables, &mut self.symbols.constants) {
            Ok(code) => code,
            Err(AssemblyError::FramesTooLarge) => return Err(Halt::OutOfBudget),
            Err(_) => return Err(InvalidCode::new("a table does not fit the code").into()),
        };
        code.drop_unknown_attributes();
        // ASM does not keep an encoding that is longer than it has to be.
        code.instructions_mut().for_each(|instruction| instruction.min_length = 0);
        Ok(code)
    }

    /// Charges for keeping code as it was read. Frames that follow each other can share their locals.
    pub fn hold(&mut self, code: &Code) -> Result<(), Halt> {
        let mut previous = &code.parameters;
        for element in &code.elements {
            if let Element::Frame(frame) = element {
                match Arc::ptr_eq(previous, &frame.locals) {
                    true => self.budget.hold(size_of::<Frame>() + size_of_val(&*frame.stack))?,
                    false => hold_frame(frame, &mut self.budget)?,
                }
                previous = &frame.locals;
            }
        }
        self.budget.hold(size_of_val(&*code.elements))
    }

    /// Adds the next method, whose code was `original_bytes` long. `skipped_bytes` are those of code
    /// before the first element, which counts by its length alone.
    pub fn write(
        &mut self,
        mut code: Code,
        original_bytes: usize,
        skipped_bytes: u32,
        frames: FrameSource,
    ) -> Result<(), Halt> {
        let (layout, frame_bytes) = self.lay_out(&mut code, skipped_bytes, frames)?;
        let bytes =
            if frames == FrameSource::Expanded && code.has_frames() { frame_bytes } else { 0 };
        let usage = usage(FrameWork { bytes, ..FrameWork::default() });
        let result = MethodSizes {
            original_bytes: original_bytes as u32,
            bytes: layout.length,
            has_long_jump: false,
            merges: 0,
            slots: 0,
            usage,
            failure: self.exceeds_limits(usage).then_some(WriteFailure::FrameLimit(usage)),
        };
        self.methods.push(MethodWriter { code, layout, result });
        Ok(())
    }

    /// Adds a method whose code does not get as far as the writer.
    pub fn refuse(&mut self, empty: Code, original_bytes: usize) -> Result<(), Halt> {
        self.write(empty, original_bytes, 0, FrameSource::Compressed)?;
        if let Some(method) = self.methods.last_mut() {
            method.result.failure = Some(WriteFailure::CodeNotFollowed);
        }
        Ok(())
    }

    fn exceeds_limits(&self, usage: Usage) -> bool {
        self.asm.has_limits() && usage.exceeds_limits()
    }

    /// Also gives the bytes that ASM allocates to write down the frames.
    pub(super) fn lay_out(
        &mut self,
        code: &mut Code,
        skipped_bytes: u32,
        frames: FrameSource,
    ) -> Result<(Layout, u64), Halt> {
        self.budget.spend(code.elements.len())?;
        for class in code.handlers.iter().filter_map(|handler| handler.catch_type) {
            self.symbols.add(class)?;
        }
        let mut layout = Layout::new(code, skipped_bytes);
        let (mut previous, mut frame_bytes) =
            (&code.parameters, array_bytes(3 + code.parameters.len()));
        for element in &mut code.elements {
            layout.place(element, &mut self.symbols)?;
            if let Element::Frame(frame) = element
                && frames != FrameSource::Compressed
            {
                self.add_classes(frame, previous)?;
                previous = &frame.locals;
                frame_bytes += array_bytes(3 + frame.locals.len() + frame.stack.len());
            }
        }
        layout.mark_forward_jumps();
        Ok((layout, frame_bytes))
    }

    /// A stack map only names the types that the frame before does not imply (§4.7.4).
    fn add_classes(&mut self, frame: &Frame, previous: &[Type]) -> Result<(), Halt> {
        self.budget.spend(frame.locals.len() + frame.stack.len())?;
        // ASM compares classes by name, and one name can have several symbols.
        let constants = &mut self.symbols.constants;
        let is_same = |pair: (&Type, &Type)| match pair {
            (&Type::Object(a), &Type::Object(b)) if a != b => {
                constants.canonical(a) == constants.canonical(b)
            }
            (a, b) => a == b,
        };
        let appended = frame.appended_by(previous, |a, b| a.iter().zip(b).all(is_same));
        let appended = appended.filter(|_| self.class.major_version >= JAVA_6);
        for values in [appended.unwrap_or(&frame.locals), &frame.stack] {
            for value in values {
                if let Type::Object(class) = *value {
                    self.symbols.add(class)?;
                }
            }
        }
        Ok(())
    }

    /// Goes on past a compute limit, so that the figures are those of the whole job.
    pub fn finish(mut self) -> Result<ClassSizes, Halt> {
        let has_frames = self.methods.iter().any(|method| method.code.has_frames());
        if !self.methods.is_empty() {
            self.symbols.add_text("Code")?;
        }
        if has_frames {
            self.symbols.add_text(if self.class.major_version >= JAVA_6 {
                "StackMapTable"
            } else {
                "StackMap"
            })?;
        }
        let mut methods = take(&mut self.methods);
        let mut passes = 1;
        while self.fits(&mut methods) && self.prepare_pass(&mut methods, passes)? {
            let mut followed = true;
            for method in &mut methods {
                followed &= self.write_again(method, has_frames)?;
            }
            if !followed {
                break;
            }
            passes += 1;
        }
        Ok(ClassSizes {
            original_constants: self.class.pool.len() as u32,
            constants: self.symbols.count(),
            methods: methods.into_iter().map(|method| method.result).collect(),
        })
    }

    fn fits(&self, methods: &mut [MethodWriter]) -> bool {
        let mut fits = self.symbols.count() <= MAX_SIZE;
        for MethodWriter { result, .. } in
            methods.iter_mut().filter(|method| method.result.bytes > MAX_SIZE)
        {
            result.failure.get_or_insert(WriteFailure::TooLarge);
            fits = false;
        }
        fits
    }

    /// Whether another pass is needed, and can start. Older releases make as many as it takes.
    fn prepare_pass(&mut self, methods: &mut [MethodWriter], passes: u32) -> Result<bool, Halt> {
        let (mut needed, mut possible) = (false, true);
        for MethodWriter { code, layout, result } in
            methods.iter_mut().filter(|method| method.layout.has_long_jump)
        {
            (needed, result.has_long_jump) = (true, true);
            if self.asm.has_limits()
                && (passes > 1 || !layout.mark_endangered_jumps(code, &mut self.budget)?)
            {
                result.failure.get_or_insert(WriteFailure::JumpsNotWidened);
                possible = false;
            }
        }
        Ok(needed && possible)
    }

    /// False if ASM cannot follow the method's code.
    fn write_again(
        &mut self,
        MethodWriter { code, layout, result }: &mut MethodWriter,
        has_frames: bool,
    ) -> Result<bool, Halt> {
        let Self { symbols, running, budget, .. } = self;
        let empty_frames = layout.has_long_jump.then(|| widen_jumps(code, layout, has_frames));
        let empty_frames = empty_frames.unwrap_or_default();
        let work = match has_frames {
            true => fill_frames(code, &empty_frames, running, &mut symbols.constants, budget)?,
            false => Some(FrameWork::default()),
        };
        let Some(mut work) = work else {
            result.failure.get_or_insert(WriteFailure::CodeNotFollowed);
            return Ok(false);
        };
        let frame_bytes;
        (*layout, frame_bytes) = self.lay_out(code, layout.offsets[0], FrameSource::Expanded)?;
        work.bytes += if has_frames { frame_bytes } else { 0 };
        result.bytes = layout.length;
        result.merges += work.merges;
        result.slots += work.slots;
        result.usage = usage(work);
        if self.exceeds_limits(result.usage) {
            result.failure.get_or_insert(WriteFailure::SecondPassLimit(result.usage));
        }
        Ok(true)
    }
}
