//! A class that is being changed.

use rustc_hash::FxHashSet;

use super::error::Error;
use crate::bytecode::Opcode;
use crate::classfile::descriptor::{FieldType, MALFORMED};
use crate::classfile::stack_map::STACK_MAP_VERSION;
use crate::classfile::{Body, Class, InvalidCode, Kind, Method};
use crate::code::{AssemblyError, ClassPatch, Code, Constants, Element, Layout, Resolved};
use crate::code::{Symbol, Tables, assemble};
use crate::dataflow::Budget;
use crate::frames::{FrameComputer, Hierarchy, TypePool, VerifierTypes, raise_maximums};

/// The most slots that `this` and the parameters can take (§4.3.3).
const MAX_PARAMETER_SLOTS: usize = 255;

/// A class that is being changed. Whatever is not changed stays byte for byte, and so do the indices of
/// the pool, to which attributes of any kind may refer. After an error, the class is as before that call.
#[derive(Debug)]
pub struct ClassEditor<'a> {
    types: TypePool<'a>,
    computer: FrameComputer,
    patch: ClassPatch,
    /// The canonical name and descriptor of each member, once one is to be added.
    members: Option<FxHashSet<[Symbol; 2]>>,
}

impl<'a> ClassEditor<'a> {
    /// An editor that has changed nothing yet, and computes frames within the default [`Budget`].
    pub fn new(class: &'a Class<'a>) -> Self {
        Self::with_budget(class, Budget::default())
    }

    /// The same, with another budget for each call of [`Self::compute_frames`].
    pub fn with_budget(class: &'a Class<'a>, budget: Budget) -> Self {
        let (types, computer) = (TypePool::for_class(class), FrameComputer::new(budget));
        Self { types, computer, patch: ClassPatch::default(), members: None }
    }

    /// The constants that the symbols in all of its code stand for.
    pub fn constants(&mut self) -> &mut Constants<'a> {
        &mut self.types.constants
    }

    /// The code that a method of the class had when it was parsed.
    ///
    /// Before each instruction stand, where it has them: the label that jumps, handlers and variables
    /// refer to, its lines, its frame, and a label by which frames and annotations name that very
    /// instruction. A label ends the list.
    ///
    /// # Errors
    /// If the code or one of its tables is invalid, or the method is of another class.
    pub fn read(&mut self, method: Method<'_>) -> Result<Code, Error> {
        self.require_own(method)?;
        let body = Body::of(method).map_err(AssemblyError::from)?;
        Ok(Code::read(method, &body, Tables::ALL, self.constants())?)
    }

    /// Code with no instructions yet, for a method with these access flags (JVMS §4.6).
    ///
    /// # Errors
    /// If the descriptor is malformed, or its parameters take over 255 slots.
    pub fn new_code(&mut self, access: u16, name: &str, descriptor: &str) -> Result<Code, Error> {
        let constants = self.constants();
        let code = Code::new(access, constants.text(name), constants.text(descriptor), constants)?;
        if code.parameters().iter().map(|it| it.words()).sum::<usize>() > MAX_PARAMETER_SLOTS {
            return Err(AssemblyError::TooMany("parameters").into());
        }
        Ok(code)
    }

    /// Gives code of any length new frames and exact maximums, as [`Reframer`](crate::frames::Reframer)
    /// does, which also says what becomes of dead code and of empty handlers.
    ///
    /// Where two classes meet, `hierarchy` gives their common superclass. Without one it is the class
    /// that the code's own frame states there, or else `Object`, which the verifier may refuse. A
    /// class older than Java 6 gets frames too, for [`Self::types`], but they are not written.
    ///
    /// # Errors
    /// If the code fails one of [the checks](crate::frames#what-is-checked), the hierarchy lacks a class
    /// that is needed, or the budget runs out.
    pub fn compute_frames(
        &mut self,
        code: &mut Code,
        hierarchy: Option<&dyn Hierarchy>,
    ) -> Result<(), Error> {
        Resolved::of(code, self.constants())?;
        code.label_allocations();
        let mut request = self.computer.request(hierarchy, true);
        let computed = self.computer.compute(code, &mut self.types, &mut request)?;
        Ok(computed.apply(code, &self.types.constants)?)
    }

    /// The types throughout code of any length, from the frames that it declares.
    ///
    /// # Errors
    /// If a frame is missing, a label is misplaced, or an operand does not suit its opcode.
    pub fn types<'c>(&'c mut self, code: &'c Code) -> Result<VerifierTypes<'c, 'a>, Error> {
        let resolved = Resolved::of(code, self.constants())?;
        resolved.require_frames(code)?;
        Ok(VerifierTypes::new(code, resolved, &mut self.types))
    }

    /// The offset that each element would get, and lastly the length of the code, which may be
    /// more than a method can have. An `ldc` of a new constant counts as three bytes, and may get two.
    ///
    /// # Errors
    /// If a label is misplaced, or an operand does not suit its opcode.
    pub fn offsets(&self, code: &Code) -> Result<Vec<u32>, Error> {
        Ok(Layout::of(code, &self.types.constants)?.offsets)
    }

    /// Assembles code for a method of the class.
    ///
    /// Jumps past 32 KB are widened, and get the frames that this takes. The maximums are raised to what
    /// the code needs. The other frames are written as they are: see [`Self::compute_frames`].
    ///
    /// # Errors
    /// If the code was made for another signature, is too long, lacks a frame, or does not hang together.
    pub fn replace_code(&mut self, method: Method<'_>, code: &Code) -> Result<(), Error> {
        self.require_own(method)?;
        let text = |symbol| self.types.constants.utf8(symbol);
        if text(code.name) != Some(method.entry.name)
            || text(code.descriptor) != Some(method.entry.descriptor)
            || code.is_static() != method.is_static()
        {
            return Err(AssemblyError::WrongMethod.into());
        }
        self.atomically(|editor| {
            let contents = editor.assemble(code)?;
            editor.patch.replace_code(method, contents);
            Ok(())
        })
    }

    /// Adds a method after the others, with the flags, name and descriptor that its code was made for.
    ///
    /// # Errors
    /// As for [`Self::replace_code`], and if the class has such a method already.
    pub fn add_method(&mut self, code: &Code) -> Result<(), Error> {
        self.add_member([code.name, code.descriptor], |editor| {
            let contents = editor.assemble(code)?;
            Ok(editor.patch.add_method(code, &contents, &mut editor.types.constants)?)
        })
    }

    /// Adds a field after the others, with these access flags (JVMS §4.5).
    ///
    /// # Errors
    /// If the descriptor is malformed, the class has such a field already, or the pool is full.
    pub fn add_field(&mut self, access: u16, name: &str, descriptor: &str) -> Result<(), Error> {
        if !FieldType::parse(descriptor.as_bytes()).is_ok_and(|field| field.kind != Kind::Void) {
            return Err(AssemblyError::from(MALFORMED).into());
        }
        let texts = [name, descriptor].map(|text| self.constants().text(text));
        self.add_member(texts, |editor| {
            Ok(editor.patch.add_field(access, texts, &mut editor.types.constants)?)
        })
    }

    /// The new class file.
    ///
    /// # Errors
    /// If it would have too many members, or the pool has no room for the new bootstrap methods.
    pub fn finish(mut self) -> Result<Vec<u8>, Error> {
        Ok(self.patch.write(&mut self.types.constants)?)
    }

    fn require_own(&self, method: Method<'_>) -> Result<(), AssemblyError> {
        let is_own = std::ptr::eq(method.class.bytes, self.types.constants.source().bytes);
        if is_own { Ok(()) } else { Err(AssemblyError::WrongMethod) }
    }

    fn atomically(
        &mut self,
        change: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let mark = self.constants().mark();
        change(self).inspect_err(|_| self.constants().roll_back(mark))
    }

    fn add_member(
        &mut self,
        texts: [Symbol; 2],
        add: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let constants = &mut self.types.constants;
        let texts = texts.map(|text| constants.canonical(text));
        let members = self.members.get_or_insert_with(|| {
            let class = constants.source();
            let all = class.field_infos().chain(class.method_infos());
            let mut canonical = |text| constants.canonical(constants.symbol(text));
            all.map(|member| [member.name, member.descriptor].map(&mut canonical)).collect()
        });
        if members.contains(&texts) {
            return Err(AssemblyError::DuplicateMember.into());
        }
        self.atomically(add)?;
        self.members.get_or_insert_default().insert(texts);
        Ok(())
    }

    /// The contents of the `Code` attribute.
    fn assemble(&mut self, code: &Code) -> Result<Vec<u8>, Error> {
        let (mut code, constants) = (code.clone(), &mut self.types.constants);
        code.refuse_unknown_attributes(constants)?;
        // These go into the pool first, where an `ldc` of two bytes may still reach them.
        for (_, load) in code.instructions().filter(|(_, found)| found.opcode == Opcode::LDC) {
            load.constant().map(|constant| constants.index(constant)).transpose()?;
        }
        let mut layout = Layout::of(&code, constants)?;
        layout.require_fit()?;
        let (resolved, version) = (&layout.resolved, constants.source().major_version);
        if resolved.has_empty_handler(&code) {
            return Err(AssemblyError::from(InvalidCode::new("a handler covers nothing")).into());
        }
        let raised = raise_maximums(&mut code, resolved, constants);
        raised.map_err(|fault| fault.in_code(&code, constants))?;
        if version > STACK_MAP_VERSION {
            resolved.require_frames(&code)?;
        }
        // For Java 6 frames are optional, and without them the JVM infers the types.
        if !layout.far_branches.is_empty() && resolved.require_frames(&code).is_ok() {
            code.label_allocations();
            self.declare_frames_after_far_branches(&mut code)?;
            layout = Layout::of(&code, self.constants())?;
        }
        Ok(assemble(&code, &layout, self.constants())?)
    }

    fn declare_frames_after_far_branches(&mut self, code: &mut Code) -> Result<(), Error> {
        let Layout { resolved, far_branches, .. } = Layout::of(code, self.constants())?;
        let (mut types, mut frames) =
            (VerifierTypes::new(code, resolved, &mut self.types), Vec::new());
        for branch in far_branches {
            frames.extend(types.before(branch + 1)?.map(|frame| (branch, frame)));
        }
        // If the next instruction has a frame of its own, that comes later and so counts.
        let mut frames = frames.into_iter().peekable();
        let old = std::mem::take(&mut code.elements).into_iter().enumerate();
        code.elements.extend(old.flat_map(|(position, element)| {
            let frame = frames.next_if(|&(branch, _)| branch == position);
            [element].into_iter().chain(frame.map(|(_, frame)| Element::from(frame)))
        }));
        Ok(())
    }
}
