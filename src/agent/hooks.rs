//! Which of the agent's `Hooks` each method of an engine calls, and where.
//!
//! Parameters are read only on entry, as a shrinker may have reused their slots further on.

use super::catch_all;
use super::engines::{self, Engine};
use crate::classfile::opcode::{DUP, GETFIELD, ICONST_0, ILOAD_0, INVOKESTATIC};
use crate::classfile::pool::tag;
use crate::classfile::stack_map::{Declared, Locals, StackMap};
use crate::classfile::write::{Edit, NewConstants, Unwritable, code_attribute};
use crate::classfile::{Action, Body, InsnId, Method};

const ALOAD_0: u8 = 42;
const ATHROW: u8 = 191;

const HOOKS: &[u8] = b"jvmframes/agent/Hooks";
/// The most that a hook takes from the operand stack.
const MAX_ARGUMENTS: u16 = 4;

/// The name and descriptor of a static method of `Hooks`.
type Hook = (&'static str, &'static str);

const ANALYZER_BEGINS: Hook =
    ("analyzerBegins", "(Ljava/lang/Object;Ljava/lang/String;Ljava/lang/Object;)V");
const ANALYZER_MERGES: Hook = ("analyzerMerges", "(Ljava/lang/Object;[Ljava/lang/Object;IZ)V");
const ANALYZER_MERGED: Hook = ("analyzerMerged", "()V");
const WRITER_BEGINS: Hook = ("writerBegins", "(Ljava/lang/Object;)V");
const WRITER_MERGES: Hook =
    ("writerMerges", "(Ljava/lang/Object;Ljava/lang/Object;Ljava/lang/Object;)V");
const WRITER_MERGED: Hook = ("writerMerged", "(Z)Z");
const WRITER_THROWS: Hook = ("writerThrows", "(Ljava/lang/Throwable;Ljava/lang/Object;)V");
const ENDS: Hook = ("ends", "()V");
const ENDS_WITH: Hook = ("endsWith", "(Ljava/lang/Throwable;)V");

/// A `Code` attribute that calls hooks on entry and at each return, if the method needs them.
pub(super) fn insert_calls<'a>(
    engine: Engine,
    method: Method<'a>,
    constants: &mut NewConstants<'a>,
) -> Result<Option<Vec<u8>>, Unwritable> {
    let this_and_two = [ALOAD_0, ALOAD_0 + 1, ALOAD_0 + 2];
    let (arguments, on_entry, on_return) = match engine {
        Engine::Analyzer { .. } if engines::is_analyze(method) => {
            (this_and_two.to_vec(), ANALYZER_BEGINS, ENDS)
        }
        Engine::Analyzer { frames, leaks_order } if engines::is_analyzer_merge(method) => {
            let [high, low] = frames.0.to_be_bytes();
            let flag = ICONST_0 + u8::from(leaks_order);
            let arguments = vec![ALOAD_0, ALOAD_0, GETFIELD, high, low, ILOAD_0 + 1, flag];
            (arguments, ANALYZER_MERGES, ANALYZER_MERGED)
        }
        Engine::Writer if engines::is_compute_all_frames(method) => {
            (vec![ALOAD_0], WRITER_BEGINS, ENDS)
        }
        Engine::WriterFrame if engines::is_writer_merge(method) => {
            (this_and_two.to_vec(), WRITER_MERGES, WRITER_MERGED)
        }
        _ => return Ok(None),
    };

    let body = Body::of(method)?;
    let start = InsnId::default();
    if body.all_jump_targets().any(|target| target == start) {
        return Err(Unwritable::Because("one of its methods begins with a loop"));
    }
    let mut edit = Edit::none(&body);
    edit.max_stack = body.max_stack.max(MAX_ARGUMENTS);
    edit.before.insert(start, [arguments, call(on_entry, constants)?].concat());
    for (id, instruction) in body.iter() {
        if instruction.action == Action::Exit && instruction.opcode != ATHROW {
            edit.before.entry(id).or_default().extend(call(on_return, constants)?);
        }
    }
    code_attribute(method, &body, &edit, None, constants).map(Some)
}

/// A `Code` attribute that shows a hook each exception on its way out, if the method needs that.
/// The method has been through [`insert_calls`].
pub(super) fn add_handler<'a>(
    engine: Engine,
    method: Method<'a>,
    constants: &mut NewConstants<'a>,
) -> Result<Option<Vec<u8>>, Unwritable> {
    let is_run = match engine {
        Engine::Analyzer { .. } => engines::is_analyze(method),
        Engine::Writer if can_give_up(method) => return report_exceptions(method, constants),
        Engine::Writer => engines::is_compute_all_frames(method),
        Engine::WriterFrame => false,
    };
    if !is_run {
        return Ok(None);
    }
    // A run whose first hook could not even be called has not begun, and must not be ended.
    let body = Body::of(method)?;
    let first_hook = body.iter().find(|(_, found)| found.opcode == INVOKESTATIC);
    let start = first_hook.map_or(0, |(id, _)| body.offset_of(id.next()));
    let handler = [vec![DUP], call(ENDS_WITH, constants)?, vec![ATHROW]].concat();
    catch_all::append(method, &body, start, &handler, false, constants).map(Some)
}

/// The writer checks its limits as it is given each instruction, and the size at the very end.
fn can_give_up(method: Method<'_>) -> bool {
    let name = method.entry.name;
    !method.is_static() && (name.starts_with(b"visit") || name == b"computeMethodInfoSize")
}

fn report_exceptions<'a>(
    method: Method<'a>,
    constants: &mut NewConstants<'a>,
) -> Result<Option<Vec<u8>>, Unwritable> {
    let body = Body::of(method)?;
    if !keeps_this(method, &body)? {
        return Ok(None);
    }
    let handler = [vec![DUP, ALOAD_0], call(WRITER_THROWS, constants)?, vec![ATHROW]].concat();
    catch_all::append(method, &body, 0, &handler, true, constants).map(Some)
}

/// Whether the verifier sees `this` in its slot throughout the method.
fn keeps_this(method: Method<'_>, body: &Body) -> Result<bool, Unwritable> {
    let mut locals = body.parameters.len();
    for frame in StackMap::of(body) {
        locals = match frame?.locals {
            Locals::Chop(gone) => locals.saturating_sub(gone.into()),
            Locals::Append(more) => locals + more.iter().count(),
            Locals::Full(all) => match all.iter().next() {
                Some(Declared::Object(class))
                    if method.pool().class_name(class) == Some(method.class.raw_name) =>
                {
                    all.iter().count()
                }
                _ => 0,
            },
        };
        if locals == 0 {
            return Ok(false);
        }
    }
    Ok(body.first_slot_written != Some(0))
}

fn call((name, descriptor): Hook, constants: &mut NewConstants<'_>) -> Result<Vec<u8>, Unwritable> {
    let class = constants.class(HOOKS)?;
    let parts = [constants.text(name.as_bytes())?, constants.text(descriptor.as_bytes())?];
    let name_and_type = constants.entry(tag::NAME_AND_TYPE, &parts)?;
    let [high, low] = constants.entry(tag::METHOD, &[class, name_and_type])?.0.to_be_bytes();
    Ok(vec![INVOKESTATIC, high, low])
}
