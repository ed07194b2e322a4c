//! Adds a handler for every exception after the end of a method's code, where it moves nothing.

use crate::classfile::stack_map::StackMap;
use crate::classfile::write::{NewConstants, Put, Unwritable};
use crate::classfile::{Body, CodeAttribute, Method};

/// Java 6, the first with stack maps.
const STACK_MAP_VERSION: u16 = 50;
const FULL_FRAME: u8 = 255;
const OBJECT_TAG: u8 = 7;
/// The exception, a copy of it, and `this`.
const HANDLER_STACK: u16 = 3;
const TOO_LARGE: Unwritable = Unwritable::Because("one of its methods has no room for a handler");

/// The contents of a `Code` attribute in which `handler` catches whatever the code from offset
/// `start` on does not. The only local that it may read is `this`, and only with `needs_this`.
pub(super) fn append<'a>(
    method: Method<'a>,
    body: &Body,
    start: u16,
    handler: &[u8],
    needs_this: bool,
    constants: &mut NewConstants<'a>,
) -> Result<Vec<u8>, Unwritable> {
    let code = [&body.code, handler].concat();
    let mut rows = body.exception_table(|id| body.offset_of(id));
    if code.len().max(rows.len() + 1).max(body.attributes().count() + 1) > u16::MAX.into() {
        return Err(TOO_LARGE);
    }
    let end = body.code.len() as u16;
    rows.push([start, end, end, 0]);

    let (stack_maps, others): (Vec<_>, Vec<_>) =
        body.attributes().partition(|attribute| attribute.kind == CodeAttribute::StackMapTable);
    let mut attributes: Vec<_> =
        others.iter().map(|attribute| (attribute.name, attribute.contents.to_vec())).collect();
    if method.class.major_version >= STACK_MAP_VERSION {
        let name = match stack_maps.first() {
            Some(old) => old.name,
            None => constants.text(b"StackMapTable")?,
        };
        attributes.push((name, stack_map_table(method, body, needs_this, constants)?));
    }

    let mut bytes = Vec::new();
    bytes.u16(body.max_stack.max(HANDLER_STACK));
    bytes.u16(body.max_locals);
    bytes.sized(&code);
    bytes.table(&rows);
    bytes.attributes(&attributes);
    Ok(bytes)
}

/// The old frames, then the handler's.
fn stack_map_table<'a>(
    method: Method<'a>,
    body: &Body,
    needs_this: bool,
    constants: &mut NewConstants<'a>,
) -> Result<Vec<u8>, Unwritable> {
    let old = StackMap::of(body);
    let (mut count, mut next_offset) = (1usize, 0);
    for frame in old.clone() {
        (count, next_offset) = (count + 1, frame?.offset + 1);
    }
    let delta = body.code.len().checked_sub(next_offset).filter(|_| old.is_compressed());
    let delta = delta.ok_or(Unwritable::Because("one of its methods has a faulty stack map"))?;

    let mut bytes = Vec::new();
    bytes.u16(count.try_into().or(Err(TOO_LARGE))?);
    bytes.extend_from_slice(old.raw());
    bytes.push(FULL_FRAME);
    bytes.u16(delta as u16);
    let locals = needs_this.then_some(method.class.this_class);
    let stack = Some(constants.class(b"java/lang/Throwable")?);
    for types in [locals, stack] {
        bytes.u16(types.is_some().into());
        if let Some(class) = types {
            bytes.push(OBJECT_TAG);
            bytes.u16(class.0);
        }
    }
    Ok(bytes)
}
