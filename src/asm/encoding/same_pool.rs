//! Writes a class again with the constant pool that it has, under any flag of `ClassWriter`.

use std::mem::take;

use rustc_hash::FxHashMap;

use super::encoder::{Encoder, FrameSource, MethodWriter, hold_elements};
use super::results::ClassSizes;
use super::running_frame::hold_frame;
use super::second_pass::take_elements;
use crate::asm::Options;
use crate::asm::class_budget::ClassBudget;
use crate::asm::lattice::type_table::TypeTable;
use crate::asm::lattice::typed::{self, TypedLattice};
use crate::asm::nodes::{DecodedMethod, Nodes};
use crate::asm::recorder::Progress;
use crate::asm::writer::Writer;
use crate::bytecode::Opcode;
use crate::classfile::stack_map::{Locals, StackMap};
use crate::classfile::{Body, Class, Error, InsnId, InvalidCode};
use crate::code::{Element, Frame, Label, Type};
use crate::dataflow::Halt;

/// What a `ClassWriter` is asked to compute.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriterFlag {
    /// No flag.
    Nothing,
    /// `COMPUTE_MAXS`.
    Maximums,
    /// `COMPUTE_FRAMES`.
    Frames,
}

/// Replays a `ClassWriter` that is given the class unchanged, with its constant pool, through to the
/// end of `toByteArray`. After a jump past 32 KB that includes a second pass over every method.
///
/// The fixpoint of `COMPUTE_FRAMES` is left to a [`Replayer`](crate::Replayer) to count.
///
/// ```
/// use jvmframes::{Class, Options, WriterFlag, predict_sizes};
///
/// let bytes = std::fs::read("classfiles/sizes/LongJump.class")?;
/// let written = predict_sizes(&Class::parse(&bytes)?, WriterFlag::Nothing, Options::default())?;
/// assert!(written.methods.iter().any(|method| method.has_long_jump && method.failure.is_some()));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// # Errors
/// If a method's code is invalid, or the budget runs out.
pub fn predict_sizes(
    class: &Class<'_>,
    flag: WriterFlag,
    options: Options,
) -> Result<ClassSizes, Error> {
    write(class, flag, options).map_err(Error::from)
}

fn write<'a>(class: &'a Class<'a>, flag: WriterFlag, options: Options) -> Result<ClassSizes, Halt> {
    let mut encoder = Encoder::with_same_pool(class, options)?;
    let (mut body, mut nodes) = (Body::default(), Nodes::default());
    let mut fixpoint = Fixpoint {
        writer: Writer::default(),
        types: TypeTable::new(class, TypedLattice::default()),
        budget: ClassBudget::new(options.budget),
        classes: FxHashMap::default(),
    };
    for method in class.methods() {
        let code = method.code_attribute();
        let decoded = DecodedMethod::decode(method, code, options.asm, &mut body, &mut nodes)?;
        if flag == WriterFlag::Frames {
            fixpoint.write(decoded, &mut encoder)?;
            continue;
        }
        let mut code = encoder.read(method, decoded.body, true)?;
        encoder.hold(&code)?;
        if flag == WriterFlag::Maximums {
            let locals = decoded.nodes.writer_locals.max(most_declared_locals(decoded.body));
            code.max_locals = locals.try_into().unwrap_or(u16::MAX);
        }
        encoder.write(code, decoded.body.code.len(), 0, FrameSource::Compressed)?;
    }
    encoder.finish()
}

/// As `COMPUTE_MAXS` counts them: the parameters in words, and all other locals in values.
fn most_declared_locals(body: &Body) -> usize {
    let counts = StackMap::of(body).flatten().scan(body.parameter_slots(), |count, entry| {
        *count = match entry.locals {
            Locals::Chop(gone) => count.saturating_sub(gone.into()),
            Locals::Append(more) => *count + more.iter().count(),
            Locals::Full(all) => all.iter().count(),
        };
        Some(*count)
    });
    counts.max().unwrap_or(0)
}

/// Gives each method the frames that `COMPUTE_FRAMES` finds for it.
struct Fixpoint<'a> {
    writer: Writer,
    types: TypeTable<'a>,
    budget: ClassBudget,
    /// The classes and arrays of the writer's lattice that have been named in a frame.
    classes: FxHashMap<typed::Type, Type>,
}

impl<'a> Fixpoint<'a> {
    fn write(&mut self, decoded: DecodedMethod<'_, 'a>, out: &mut Encoder<'a>) -> Result<(), Halt> {
        let DecodedMethod { method, body, nodes, .. } = decoded;
        let Self { writer, types, budget, classes } = self;
        writer.build_graph(decoded, budget);
        // Any order reaches the same frames, and this one soonest.
        writer.order.compute(&writer.blocks.graph);
        let refusal = InvalidCode::new("ASM cannot compute the frames of a method");
        if writer.solve(decoded, types, budget, true).or(Err(refusal))? != Progress::Finished {
            return Err(Halt::OutOfBudget);
        }
        let mut code = out.read(method, body, false)?;
        out.hold(&code)?;
        code.max_locals = nodes.writer_locals.try_into().unwrap_or(u16::MAX);

        let is_target = writer.jump_targets(decoded);
        let (mut next, mut dead_ends) = (InsnId(0), vec![None; body.instructions.len()]);
        for element in take_elements(&mut code) {
            if let Element::Instruction(_) = element {
                let block = writer.blocks.block_of(next);
                let range = writer.blocks.range(block);
                match writer.solver.reached_frame(block) {
                    Some(reached) if next == range.start && is_target[block.index()] => {
                        // The unusable locals at the end are left out.
                        let used = reached.locals.iter().rposition(|&it| it != typed::Type::TOP);
                        let locals = &reached.locals[..used.map_or(0, |last| last + 1)];
                        out.budget.spend(reached.locals.len() - locals.len())?;
                        let [locals, stack] = [locals, reached.stack]
                            .map(|words| declare_all(words, body, types, classes, out));
                        let frame = Frame { locals: locals?.into(), stack: stack? };
                        hold_frame(&frame, &mut out.budget)?;
                        code.push(frame);
                    }
                    Some(_) => {}
                    None => dead_ends[next.index()] = Some(range.end.index() - 1),
                }
                next = next.next();
            }
            code.push(element);
        }
        out.write(code, body.code.len(), 0, FrameSource::Computed)?;
        if dead_ends.iter().any(Option::is_some) {
            blank_dead_code(out, &dead_ends)
        } else {
            Ok(())
        }
    }
}

/// A row of the writer's words, as a stack map lists it.
fn declare_all(
    words: &[typed::Type],
    body: &Body,
    types: &TypeTable<'_>,
    classes: &mut FxHashMap<typed::Type, Type>,
    out: &mut Encoder<'_>,
) -> Result<Vec<Type>, Halt> {
    // A wide frame is mostly long runs of one type.
    let (mut values, mut last) = (Vec::with_capacity(words.len()), (typed::Type::TOP, Type::Top));
    for value in typed::Type::values(words) {
        if value != last.0 {
            last = (value, declare(value, body, types, classes, out)?);
        }
        values.push(last.1);
    }
    Ok(values)
}

/// A value of the writer's lattice, as a stack map states it.
fn declare(
    value: typed::Type,
    body: &Body,
    types: &TypeTable<'_>,
    classes: &mut FxHashMap<typed::Type, Type>,
    out: &mut Encoder<'_>,
) -> Result<Type, Halt> {
    Ok(match (value, value.element()) {
        _ if value.is_reference() => match classes.get(&value) {
            Some(&known) => known,
            None => {
                let Some(name) = types.class_name(value) else { return Ok(Type::Top) };
                out.budget.hold(name.len())?;
                let class = Type::Object(out.symbols.constants.raw_class(name));
                *classes.entry(value).or_insert(class)
            }
        },
        (_, typed::Element::Uninitialized(new)) => Type::Uninitialized(Label::own(new, body)),
        (typed::Type::INT, _) => Type::Int,
        (typed::Type::FLOAT, _) => Type::Float,
        (typed::Type::LONG, _) => Type::Long,
        (typed::Type::DOUBLE, _) => Type::Double,
        (typed::Type::NULL, _) => Type::Null,
        (typed::Type::UNINITIALIZED_THIS, _) => Type::UninitializedThis,
        _ => Type::Top,
    })
}

/// Overwrites each unreachable block of the last method with `nop`s and an `athrow`. ASM does that
/// after it has written the method, so the block keeps its length, and its constants stay in the pool.
/// `dead_ends` gives, for each unreachable instruction, the last one of its block.
fn blank_dead_code(encoder: &mut Encoder<'_>, dead_ends: &[Option<usize>]) -> Result<(), Halt> {
    let Some(mut method) = encoder.methods.pop() else { return Ok(()) };
    let MethodWriter { code, layout, .. } = &mut method;
    let throwable = Type::Object(encoder.symbols.constants.class("java/lang/Throwable"));
    let (mut index, mut dead_bytes) = (0, 0);
    for (element, offsets) in take_elements(code).into_iter().zip(layout.offsets.windows(2)) {
        let is_instruction = element.instruction().is_some();
        match dead_ends.get(index).copied().flatten().filter(|_| is_instruction) {
            None => code.push(element),
            Some(last) => {
                dead_bytes += offsets[1] - offsets[0];
                if index == last {
                    code.push(Frame { stack: vec![throwable], ..Frame::default() });
                    (1..take(&mut dead_bytes)).for_each(|_| code.push(Opcode::NOP));
                    code.push(Opcode::ATHROW);
                }
            }
        }
        index += usize::from(is_instruction);
    }
    let had_long_jump = layout.has_long_jump;
    hold_elements(code.elements.len(), &mut encoder.budget)?;
    *layout = encoder.lay_out(code, 0, FrameSource::Computed)?.0;
    layout.has_long_jump |= had_long_jump;
    encoder.methods.push(method);
    Ok(())
}
