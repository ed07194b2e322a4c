//! The type that the verifier gives to a stored reference, where the code just before shows it.

use std::borrow::Cow;

use crate::classfile::opcode as op;
use crate::classfile::pool::tag;
use crate::classfile::{Action, Body, InsnId, Pool, descriptor};

/// How far back the `new` of a constructor call is looked for.
const MAX_ARGUMENT_CODE: usize = 64;

/// The class or array that the `astore` at `store` stores, named as in a class constant.
/// `has_frame` says where the verifier takes a declared type in place of what it knew.
pub(super) fn stored_type<'a>(
    body: &Body,
    pool: &Pool<'a>,
    store: InsnId,
    has_frame: impl Fn(InsnId) -> bool,
) -> Option<Cow<'a, [u8]>> {
    let before = |id: InsnId| id.0.checked_sub(1).map(InsnId).filter(|_| !has_frame(id));
    let source = before(store)?;
    let constant = body[source].constant();
    Some(match body[source].opcode {
        op::LDC if pool.tag(constant) == tag::STRING => b"java/lang/String"[..].into(),
        op::CHECKCAST | op::MULTIANEWARRAY => pool.class_name(constant)?.into(),
        op::NEWARRAY => vec![b'[', body[source].array_letter()].into(),
        op::ANEWARRAY => match pool.class_name(constant)? {
            array @ [b'[', ..] => [b"[", array].concat().into(),
            class => [b"[L", class, b";"].concat().into(),
        },
        op::INVOKESPECIAL if pool.utf8(pool.name_and_type(constant)?.0)? == b"<init>" => {
            // The receiver must be the copy that a `dup` made straight after the `new`.
            let mut above = usize::from(body[source].effect.pop_words);
            let code = std::iter::successors(before(source), |&id| before(id));
            for id in code.take(MAX_ARGUMENT_CODE) {
                let (popped, pushed) = match (body[id].opcode, body[id].action) {
                    (op::DUP, _) if above == 1 => {
                        let new = before(id).filter(|&new| body[new].opcode == op::NEW)?;
                        return Some(pool.class_name(body[new].constant())?.into());
                    }
                    (op::DUP, _) => (1, 2),
                    (_, Action::Compute | Action::Load) => {
                        (body[id].effect.pop_words, body[id].effect.push.words())
                    }
                    _ => return None,
                };
                above = above.checked_sub(pushed.into()).filter(|&left| left > 0)?
                    + usize::from(popped);
            }
            return None;
        }
        op::GETSTATIC | op::GETFIELD | op::INVOKEVIRTUAL..=op::INVOKEDYNAMIC => {
            let result =
                descriptor::result_type(pool.utf8(pool.name_and_type(constant)?.1)?).ok()?;
            (if result.dimensions > 0 { result.text } else { result.element_class()? }).into()
        }
        _ => return None,
    })
}

/// Whether the reference that the `aload` at `load` gives is used up by the next instruction, in a
/// way that the verifier allows whatever its type.
pub(super) fn ignores_type(body: &Body, load: InsnId, has_frame: impl Fn(InsnId) -> bool) -> bool {
    let uses = [op::IFNULL, op::IFNONNULL, op::CHECKCAST, op::INSTANCEOF, op::POP];
    let next = load.next();
    next < body.end() && !has_frame(next) && uses.contains(&body[next].opcode)
}
