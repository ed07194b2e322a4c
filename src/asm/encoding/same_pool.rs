//! Writes a class again with the constant pool that it has, under any flag of `ClassWriter`.

use std::mem::take;
use std::rc::Rc;

use super::code::{Insn, MapFrame, Node};
use super::encoder::{Encoder, Entry, FrameSource};
use super::read::Frames;
use super::results::ClassSizes;
use crate::asm::Options;
use crate::asm::class_budget::ClassBudget;
use crate::asm::lattice::type_table::Implied;
use crate::asm::lattice::typed::Type;
use crate::asm::nodes::{DecodedMethod, Nodes};
use crate::asm::recorder::Progress;
use crate::asm::writer::Writer;
use crate::classfile::stack_map::{Locals, StackMap};
use crate::classfile::{Body, Class, Error, InvalidCode, opcode as op};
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
    let mut encoder = Encoder::new(class, options);
    encoder.symbols.copy_source()?;
    let (mut body, mut nodes) = (Body::default(), Nodes::default());
    let (mut writer, mut budget) = (Writer::default(), ClassBudget::new(options.budget));
    for method in class.methods() {
        let decoded = DecodedMethod::decode(
            method,
            method.code_attribute(),
            options.asm,
            &mut body,
            &mut nodes,
        )?;
        if flag == WriterFlag::Frames {
            encoder.write_computed(decoded, &mut writer, &mut budget)?;
            continue;
        }
        let mut code = encoder.read(method, decoded.body)?;
        if flag == WriterFlag::Maximums {
            code.max_locals =
                decoded.nodes.writer_locals.max(most_declared_locals(decoded.body)) as u32;
        }
        encoder.write(code, decoded.body.code.len(), FrameSource::Compressed)?;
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

impl<'a> Encoder<'a> {
    fn write_computed(
        &mut self,
        decoded: DecodedMethod<'_, 'a>,
        writer: &mut Writer,
        budget: &mut ClassBudget,
    ) -> Result<(), Halt> {
        writer.build_graph(decoded, budget);
        // Any order reaches the same frames, and this one soonest.
        writer.order.compute(&writer.blocks.graph);
        match writer.solve(decoded, &mut self.types, budget, true) {
            Ok(Progress::Finished) => {}
            Ok(Progress::Unfinished | Progress::NotStarted) => return Err(Halt::OutOfBudget),
            Err(_) => {
                return Err(InvalidCode::new("ASM cannot compute the frames of a method").into());
            }
        }
        let is_target = writer.jump_targets(decoded);
        let (mut frames, mut dead_ends) =
            (Frames::new(), vec![None; decoded.body.instructions.len()]);
        for block in writer.blocks.graph.nodes() {
            let range = writer.blocks.range(block);
            match writer.solver.reached_frame(block) {
                Some(reached) if is_target[block.index()] => {
                    let [locals, stack] =
                        [reached.locals, reached.stack].map(|words| Type::values(words).collect());
                    let mut frame = MapFrame { locals, stack };
                    self.hold_frame(&frame)?;
                    frame.trim();
                    frames.push((range.start, frame));
                }
                None if !range.is_empty() => {
                    dead_ends[range.start.index()..range.end.index()]
                        .fill(Some(range.end.index() - 1));
                }
                _ => {}
            }
        }
        let mut code = self.read_with(decoded.method, decoded.body, frames)?;
        code.max_locals = decoded.nodes.writer_locals as u32;
        self.write(code, decoded.body.code.len(), FrameSource::Computed)?;
        if dead_ends.iter().any(Option::is_some) {
            self.blank_dead_code(&dead_ends)
        } else {
            Ok(())
        }
    }

    /// Overwrites each unreachable block of the last method with `nop`s and an `athrow`.
    /// `dead_ends` gives, for each unreachable instruction, the last one of its block.
    fn blank_dead_code(&mut self, dead_ends: &[Option<usize>]) -> Result<(), Halt> {
        let Some(mut method) = self.methods.pop() else { return Ok(()) };
        let Entry { code, layout, .. } = &mut method;
        let frame =
            Rc::new(MapFrame { locals: Vec::new(), stack: vec![Implied::Throwable.as_type()] });
        let (mut index, mut dead_bytes) = (0, 0);
        for (node, offsets) in take(&mut code.nodes).into_iter().zip(layout.offsets.windows(2)) {
            let is_insn = matches!(node, Node::Insn(_));
            match dead_ends.get(index).copied().flatten().filter(|_| is_insn) {
                None => code.nodes.push(node),
                Some(last) => {
                    dead_bytes += offsets[1] - offsets[0];
                    if index == last {
                        code.nodes.push(Node::Frame(frame.clone()));
                        (1..take(&mut dead_bytes)).for_each(|_| code.push(Insn::plain(op::NOP)));
                        code.push(Insn::plain(op::ATHROW));
                    }
                }
            }
            index += usize::from(is_insn);
        }
        let had_long_jump = layout.has_long_jump;
        self.hold_nodes(code.nodes.len())?;
        *layout = self.lay_out(code, FrameSource::Computed)?.0;
        layout.has_long_jump |= had_long_jump;
        self.methods.push(method);
        Ok(())
    }
}
