//! Tells ASM's engines by their members, and checks what the agent relies on.

use super::Error;
use crate::classfile::opcode::{GETFIELD, INVOKEVIRTUAL, PUTFIELD};
use crate::classfile::pool::tag;
use crate::classfile::write::Unwritable;
use crate::classfile::{Body, Class, Instruction, Method, Pool, PoolIndex};

const IALOAD: u8 = 46;

/// The fields that the agent reads and that the class itself uses, so that they are in its pool.
const ANALYZER_FIELDS: [&str; 5] =
    ["interpreter", "insnList", "handlers", "instructionsToProcess", "numInstructionsToProcess"];
const WRITER_FIELDS: [&str; 6] = [
    "symbolTable",
    "firstBasicBlock",
    "firstHandler",
    "nextBasicBlock",
    "nextListElement",
    "outgoingEdges",
];

#[derive(Debug, Clone, Copy)]
pub(super) enum Engine {
    Analyzer {
        /// The field that holds the frame of each instruction.
        frames: PoolIndex,
        /// Whether a handler gets the frame of whichever instruction ran last, as in ASM 9.7.
        leaks_order: bool,
    },
    Writer,
    WriterFrame,
}

pub(super) fn recognize(class: &Class<'_>) -> Result<Option<Engine>, Error> {
    let has = |name: &str| class.methods().any(|method| method.entry.name == name.as_bytes());
    if let Some(analyze) = class.methods().find(|&method| is_analyze(method))
        && ["getFrames", "getHandlers", "newControlFlowExceptionEdge"].into_iter().all(has)
    {
        return analyzer(class, analyze).map(Some);
    }
    let writes_bytes = indices(&class.pool).any(|index| {
        class.pool.class_name(index).is_some_and(|name| name.ends_with(b"ByteVector"))
    });
    if writes_bytes && ["visitMaxs", "visitJumpInsn", "visitFrame"].into_iter().all(has) {
        if !class.methods().any(is_compute_all_frames) {
            return Err(lacks("method computeAllFrames"));
        }
        require_fields(&class.pool, &WRITER_FIELDS)?;
        return Ok(Some(Engine::Writer));
    }
    let is_frame =
        class.methods().any(is_writer_merge) && field(&class.pool, "inputLocals").is_some();
    Ok(is_frame.then_some(Engine::WriterFrame))
}

fn analyzer(class: &Class<'_>, analyze: Method<'_>) -> Result<Engine, Error> {
    let pool = &class.pool;
    require_fields(pool, &ANALYZER_FIELDS)?;
    if !class.methods().any(is_analyzer_merge) {
        return Err(lacks("method merge"));
    }
    let body = Body::of(analyze).map_err(Unwritable::from)?;
    let is = |instruction: &Instruction, opcode: u8, name: &str| {
        instruction.opcode == opcode
            && member_name(pool, instruction.constant()) == Some(name.as_bytes())
    };
    // The cure moves entries within the array, which is safe only while ASM takes the last.
    let pops = |pair: &[Instruction]| {
        is(&pair[0], PUTFIELD, "numInstructionsToProcess") && pair[1].opcode == IALOAD
    };
    if !body.instructions.windows(2).any(pops) {
        return Err(Error::Unsupported("its worklist is not a stack".to_owned()));
    }
    let frames = body.instructions.iter().find(|found| is(found, GETFIELD, "frames"));
    let frames = frames.ok_or_else(|| lacks("field frames"))?.constant();
    let is_own_array = pool.owner(frames).and_then(|owner| pool.class_name(owner))
        == Some(class.raw_name)
        && member_type(pool, frames).is_some_and(|text| text.starts_with(b"[L"));
    if !is_own_array {
        return Err(lacks("array of frames"));
    }
    // ASM 9.7 merges a second frame into each handler, and only 9.7.1 resets that frame at a label.
    let calls = |name| body.iter().filter(|(_, found)| is(found, INVOKEVIRTUAL, name)).count();
    let resets = body.instructions.iter().filter(|found| {
        is(found, INVOKEVIRTUAL, "init")
            && member_type(pool, found.constant()).is_some_and(|text| text.ends_with(b"Frame;"))
    });
    Ok(Engine::Analyzer { frames, leaks_order: calls("clearStack") > 1 && resets.count() < 2 })
}

/// `Frame[] analyze(String owner, MethodNode method)`
pub(super) fn is_analyze(method: Method<'_>) -> bool {
    has_shape(method, "analyze", &["Ljava/lang/String;", "MethodNode;"], "Frame;")
}

/// `void merge(int index, Frame frame, ...)`, of which there are two.
pub(super) fn is_analyzer_merge(method: Method<'_>) -> bool {
    let descriptor = method.entry.descriptor;
    method.entry.name == b"merge"
        && !method.is_static()
        && descriptor.starts_with(b"(IL")
        && descriptor.ends_with(b")V")
}

pub(super) fn is_compute_all_frames(method: Method<'_>) -> bool {
    has_shape(method, "computeAllFrames", &[], "V")
}

/// `boolean merge(SymbolTable symbols, Frame target, int catchType)`
pub(super) fn is_writer_merge(method: Method<'_>) -> bool {
    has_shape(method, "merge", &["SymbolTable;", "Frame;", "I"], "Z")
}

/// Whether an instance method has this name, and types that end so.
fn has_shape(method: Method<'_>, name: &str, parameters: &[&str], result: &str) -> bool {
    if method.entry.name != name.as_bytes() || method.is_static() {
        return false;
    }
    let descriptor = method.descriptor();
    let Some((list, returned)) = descriptor.strip_prefix('(').and_then(|rest| rest.split_once(')'))
    else {
        return false;
    };
    let types: Vec<_> = list.split_inclusive(';').collect();
    // Splitting at semicolons leaves a primitive type joined to the class that follows it.
    let fits = |(found, ending): (&&str, &&str)| {
        found == ending || (found.starts_with('L') && found.ends_with(ending))
    };
    returned.ends_with(result)
        && types.len() == parameters.len()
        && types.iter().zip(parameters).all(fits)
}

fn require_fields(pool: &Pool<'_>, names: &[&str]) -> Result<(), Error> {
    let missing = names.iter().find(|name| field(pool, name).is_none());
    missing.map_or(Ok(()), |name| Err(lacks(&format!("field {name}"))))
}

fn lacks(member: &str) -> Error {
    Error::Unsupported(format!("it has no {member}, so it is older than ASM 6.1 or was changed"))
}

fn indices(pool: &Pool<'_>) -> impl Iterator<Item = PoolIndex> + use<> {
    (0..=u16::MAX).take(pool.len()).map(PoolIndex)
}

fn field(pool: &Pool<'_>, name: &str) -> Option<PoolIndex> {
    indices(pool).find(|&index| {
        pool.tag(index) == tag::FIELD && member_name(pool, index) == Some(name.as_bytes())
    })
}

fn member_name<'a>(pool: &Pool<'a>, member: PoolIndex) -> Option<&'a [u8]> {
    pool.utf8(pool.name_and_type(member)?.0)
}

fn member_type<'a>(pool: &Pool<'a>, member: PoolIndex) -> Option<&'a [u8]> {
    pool.utf8(pool.name_and_type(member)?.1)
}
