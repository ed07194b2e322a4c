//! Takes a class's methods as a `ClassWriter` does, and finishes the class as `toByteArray` does.

use std::mem::take;

use rustc_hash::FxHashSet;

use super::code::{Code, MapFrame, Node};
use super::layout::{Layout, widen_jumps};
use super::results::{ClassSizes, MAX_SIZE, MethodSizes, WriteFailure};
use super::second_pass::FrameWork;
use super::symbols::Symbols;
use crate::asm::charges::array_bytes;
use crate::asm::lattice::type_table::TypeTable;
use crate::asm::lattice::typed::{Element, Type, TypedLattice};
use crate::asm::writer::{MAX_BYTES, MAX_OPERATIONS};
use crate::asm::{AsmVersion, Options, Usage};
use crate::classfile::Class;
use crate::classfile::pool::tag;
use crate::dataflow::{Halt, RunBudget, RunLimit};

/// The first class version whose frames go into a `StackMapTable`.
pub(crate) const JAVA_6: u16 = 50;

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

#[derive(Debug)]
pub(super) struct Entry {
    pub code: Code,
    pub layout: Layout,
    result: MethodSizes,
}

#[derive(Debug)]
pub(crate) struct Encoder<'a> {
    pub symbols: Symbols<'a>,
    pub types: TypeTable<'a>,
    pub budget: RunBudget,
    class: &'a Class<'a>,
    asm: AsmVersion,
    /// The types whose classes a frame has put into the pool.
    frame_classes: FxHashSet<Type>,
    pub(super) methods: Vec<Entry>,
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
    /// Starts with an empty constant pool. All methods are held at once, under one budget.
    pub fn new(class: &'a Class<'a>, Options { asm, budget, .. }: Options) -> Self {
        Self {
            symbols: Symbols::new(class),
            types: TypeTable::new(class, TypedLattice::default()),
            budget: RunBudget::new(RunLimit {
                work: budget.class_work,
                memory: budget.method_memory,
            }),
            class,
            asm,
            frame_classes: FxHashSet::default(),
            methods: Vec::new(),
        }
    }

    pub fn hold_nodes(&mut self, count: usize) -> Result<(), Halt> {
        self.budget.spend(4 * count)?;
        self.budget.hold(count * size_of::<Node>())
    }

    pub fn hold_frame(&mut self, frame: &MapFrame) -> Result<(), Halt> {
        let types = frame.locals.len() + frame.stack.len();
        self.budget.spend(types)?;
        self.budget.hold(size_of::<MapFrame>() + types * size_of::<Type>())
    }

    /// Adds the next method, whose code was `original_bytes` long.
    pub fn write(
        &mut self,
        mut code: Code,
        original_bytes: usize,
        frames: FrameSource,
    ) -> Result<(), Halt> {
        let (layout, frame_bytes) = self.lay_out(&mut code, frames)?;
        let bytes =
            if frames == FrameSource::Expanded && code.has_frames() { frame_bytes } else { 0 };
        let usage = usage(FrameWork { bytes, ..FrameWork::default() });
        let result = MethodSizes {
            original_bytes: original_bytes as u32,
            bytes: layout.length(),
            has_long_jump: false,
            merges: 0,
            slots: 0,
            usage,
            failure: self.exceeds_limits(usage).then_some(WriteFailure::FrameLimit(usage)),
        };
        self.methods.push(Entry { code, layout, result });
        Ok(())
    }

    /// Adds a method whose code does not get as far as the writer.
    pub fn refuse(&mut self, original_bytes: usize) -> Result<(), Halt> {
        self.write(Code::default(), original_bytes, FrameSource::Compressed)?;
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
        frames: FrameSource,
    ) -> Result<(Layout, u64), Halt> {
        self.budget.spend(code.nodes.len())?;
        for class in code.handlers.iter().filter_map(|handler| handler.class) {
            self.symbols.add(class);
        }
        let mut layout = Layout::new(code);
        let (mut previous, mut frame_bytes) =
            (&code.parameters, array_bytes(3 + code.parameters.len()));
        for node in &mut code.nodes {
            layout.place(node, &mut self.symbols);
            if let Node::Frame(frame) = node
                && frames != FrameSource::Compressed
            {
                self.add_classes(frame, previous)?;
                frame_bytes += array_bytes(3 + frame.locals.len() + frame.stack.len());
                previous = &frame.locals;
            }
        }
        layout.mark_forward_jumps(code);
        Ok((layout, frame_bytes))
    }

    /// A stack map only names the types that the frame before does not imply (§4.7.4).
    fn add_classes(
        &mut self,
        MapFrame { locals, stack }: &MapFrame,
        previous: &[Type],
    ) -> Result<(), Halt> {
        let shared = locals.len().min(previous.len());
        let is_compressed = self.class.major_version >= JAVA_6
            && matches!((locals.len().abs_diff(previous.len()), stack.len()), (0..=3, 0) | (0, 1))
            && locals[..shared] == previous[..shared];
        self.budget.spend(locals.len() + stack.len())?;
        for &value in locals[if is_compressed { shared } else { 0 }..].iter().chain(stack) {
            if value.is_reference()
                && !self.frame_classes.contains(&value)
                && let Some(name) = self.class_name(value)
            {
                self.budget.hold(name.len())?;
                let class = self.symbols.named(tag::CLASS, name);
                self.symbols.add(class);
                self.frame_classes.insert(value);
            }
        }
        Ok(())
    }

    fn class_name(&self, value: Type) -> Option<Vec<u8>> {
        let brackets = b"[".repeat(usize::try_from(self.types.lattice.dimensions(value)).ok()?);
        match (value.element(), brackets.is_empty()) {
            (Element::Class(name), true) => Some(self.types.name(name).to_vec()),
            (Element::Class(name), false) => {
                Some([&brackets, &b"L"[..], self.types.name(name), b";"].concat())
            }
            (Element::Simple(letter), false) => Some([brackets, vec![letter]].concat()),
            _ => None,
        }
    }

    /// Goes on past a compute limit, so that the figures are those of the whole job.
    pub fn finish(mut self) -> Result<ClassSizes, Halt> {
        let has_frames = self.methods.iter().any(|method| method.code.has_frames());
        if !self.methods.is_empty() {
            self.symbols.add_text("Code");
        }
        if has_frames {
            self.symbols.add_text(if self.class.major_version >= JAVA_6 {
                "StackMapTable"
            } else {
                "StackMap"
            });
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

    fn fits(&self, methods: &mut [Entry]) -> bool {
        let mut fits = self.symbols.count() <= MAX_SIZE;
        for Entry { result, .. } in
            methods.iter_mut().filter(|method| method.result.bytes > MAX_SIZE)
        {
            result.failure.get_or_insert(WriteFailure::TooLarge);
            fits = false;
        }
        fits
    }

    /// Whether another pass is needed, and can start. Older releases make as many as it takes.
    fn prepare_pass(&mut self, methods: &mut [Entry], passes: u32) -> Result<bool, Halt> {
        let (mut needed, mut possible) = (false, true);
        for Entry { code, layout, result } in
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
        Entry { code, layout, result }: &mut Entry,
        has_frames: bool,
    ) -> Result<bool, Halt> {
        if layout.has_long_jump {
            widen_jumps(code);
        }
        let work = if has_frames { self.insert_frames(code)? } else { Some(FrameWork::default()) };
        let Some(mut work) = work else {
            result.failure.get_or_insert(WriteFailure::CodeNotFollowed);
            return Ok(false);
        };
        let frame_bytes;
        (*layout, frame_bytes) = self.lay_out(code, FrameSource::Expanded)?;
        work.bytes += if has_frames { frame_bytes } else { 0 };
        result.bytes = layout.length();
        result.merges += work.merges;
        result.slots += work.slots;
        result.usage = usage(work);
        if self.exceeds_limits(result.usage) {
            result.failure.get_or_insert(WriteFailure::SecondPassLimit(result.usage));
        }
        Ok(true)
    }
}
