//! The typed frame before any instruction of a method, as the writer's dataflow finds it.

use super::class_budget::ClassBudget;
use super::nodes::{DecodedMethod, Nodes};
use super::recorder::Progress;
use super::writer::Writer;
use super::{AsmVersion, Budget, Refusal};
use crate::asm::lattice::block_effect::{BlockEffects, Transfer};
use crate::asm::lattice::type_table::TypeTable;
use crate::asm::lattice::typed::{Element, Type, TypedLattice};
use crate::classfile::{Body, Error, Method, pool};

/// The type of one local slot or one word of the stack.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum FrameType {
    /// Unusable: unset on some path, set to conflicting types, or the second half of a value.
    Top,
    /// Also `boolean`, `byte`, `char` and `short`.
    Int,
    /// A `float`.
    Float,
    /// A `long`. [`FrameType::Top`] follows it.
    Long,
    /// A `double`. [`FrameType::Top`] follows it.
    Double,
    /// The null reference on every path.
    Null,
    /// `this`, before a constructor has called another.
    UninitializedThis,
    /// The result of the `new` at this offset, before its constructor has run.
    Uninitialized(u32),
    /// A class's internal name, or an array's descriptor. Different classes merge to
    /// `java/lang/Object`, as no hierarchy is known.
    Reference(String),
}

/// The locals and the stack before an instruction.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// By slot.
    pub locals: Vec<FrameType>,
    /// From the bottom up.
    pub stack: Vec<FrameType>,
}

/// The solved typed dataflow of one method.
///
/// ```
/// use jvmframes::{Class, FrameType, TypedFrames};
///
/// let bytes = std::fs::read("classfiles/java/demo/Assorted.class")?;
/// let class = Class::parse(&bytes)?;
/// let sum = class.methods().find(|method| method.name() == "sum").unwrap();
///
/// let frame = TypedFrames::of(sum)?.at(1).unwrap();
/// assert_eq!(frame.locals[0], FrameType::Reference("[[I".into()));
/// assert_eq!(frame.stack, [FrameType::Int]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct TypedFrames<'a> {
    method: Method<'a>,
    body: Body,
    writer: Writer,
    types: TypeTable<'a>,
}

impl<'a> TypedFrames<'a> {
    /// Solves the method, within the default [`Budget`].
    ///
    /// # Errors
    /// If the code is invalid, uses `jsr` or `ret`, or exhausts the budget.
    pub fn of(method: Method<'a>) -> Result<Self, Error> {
        let body = Body::of(method)?;
        let behaviour = AsmVersion::NEWEST.behaviour();
        let mut nodes = Nodes::default();
        nodes.find(&body, method.pool(), behaviour)?;
        let decoded = DecodedMethod { method, body: &body, nodes: &nodes, behaviour };
        let mut types = TypeTable::new(method.class, TypedLattice::default());
        let mut budget = ClassBudget::new(Budget::default());
        let mut writer = Writer::default();
        writer.build_graph(decoded, &mut budget);
        match writer.solve(decoded, &mut types, &mut budget, false) {
            Ok(Progress::Finished) => Ok(Self { method, body, writer, types }),
            Ok(_) => Err(Error::TooLarge("the method exhausts the budget")),
            Err(Refusal::InvalidCode(reason)) => Err(Error::InvalidCode(reason)),
            Err(Refusal::Unsupported(reason)) => Err(Error::Unsupported(reason)),
            Err(Refusal::Subroutines) => Err(Error::Subroutines),
        }
    }

    /// The frame before the instruction at `offset`. `None` if no instruction starts there, or no
    /// valid path reaches it.
    pub fn at(&mut self, offset: u32) -> Option<Frame> {
        let Self { method, body, writer, types } = self;
        let instruction = body.instruction_at(offset as usize).filter(|&id| id < body.end())?;
        let block = writer.blocks.block_of(instruction);
        let input = writer.solver.reached_frame(block)?;
        let mut effects = BlockEffects::default();
        effects.reset(input.locals.len());
        let executed = writer.blocks.range(block).start..instruction;
        let effect = effects.summarize(body, executed, method.pool(), types).ok()?;
        let (mut locals, mut stack) = (Vec::new(), Vec::new());
        Transfer { effect: &effect, effects: &effects, body, types }
            .apply(input, &mut locals, &mut stack)
            .ok()?;
        let describe =
            |words: Vec<Type>| words.into_iter().map(|word| self.describe(word)).collect();
        Some(Frame { locals: describe(locals), stack: describe(stack) })
    }

    fn describe(&self, word: Type) -> FrameType {
        let Ok(dimensions) = usize::try_from(self.types.lattice.dimensions(word)) else {
            return FrameType::Top;
        };
        let brackets = "[".repeat(dimensions);
        match (word.element(), word) {
            (Element::Class(name), _) => {
                let name = pool::text(self.types.name(name));
                FrameType::Reference(if dimensions == 0 {
                    name.into_owned()
                } else {
                    format!("{brackets}L{name};")
                })
            }
            (Element::Simple(letter), _) if dimensions > 0 => {
                FrameType::Reference(format!("{brackets}{}", char::from(letter)))
            }
            (Element::Uninitialized(new), _) => {
                FrameType::Uninitialized(self.body[new].offset.into())
            }
            (_, Type::INT) => FrameType::Int,
            (_, Type::FLOAT) => FrameType::Float,
            (_, Type::LONG) => FrameType::Long,
            (_, Type::DOUBLE) => FrameType::Double,
            (_, Type::NULL) => FrameType::Null,
            (_, Type::UNINITIALIZED_THIS) => FrameType::UninitializedThis,
            _ => FrameType::Top,
        }
    }
}
