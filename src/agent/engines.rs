//! Tells ASM's classes by their members, and checks what the agent relies on.

use super::error::Error;
use crate::bytecode::Member;
use crate::classfile::opcode::{GETFIELD, GETSTATIC, INVOKEVIRTUAL, PUTFIELD};
use crate::classfile::pool::tag;
use crate::classfile::{self, Action, Body, Class, InsnId, Instruction, Method, Pool, PoolIndex};

const IALOAD: u8 = 46;

/// The fields that the agent reads and that the class itself uses, so that they are in its pool.
const ANALYZER_FIELDS: [&str; 6] = [
    "interpreter",
    "insnList",
    "handlers",
    "instructionsToProcess",
    "inInstructionsToProcess",
    "numInstructionsToProcess",
];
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
        handler_merges: HandlerMerges,
    },
    Writer {
        /// Whether its worklist is first in, first out, as from ASM 9.11.1 on.
        queues: bool,
        code: CodeFields,
    },
    WriterFrame,
    ClassWriter,
    ByteVector,
}

/// The writer's vector of code, and a vector's length.
#[derive(Debug, Clone, Copy)]
pub(super) struct CodeFields {
    pub vector: PoolIndex,
    pub length: PoolIndex,
}

/// Which frames of a node the analyzer merges into a handler. The agent knows them by these numbers.
#[derive(Debug, Clone, Copy)]
pub(super) enum HandlerMerges {
    Before = 0,
    BeforeAndAfter = 1,
    /// In ASM 9.7 the second frame is that of whichever instruction ran last.
    BeforeAndLast = 2,
}

/// Why a method of an engine gets hooks.
pub(super) enum Role {
    Analyze,
    AnalyzerMerge {
        frames: PoolIndex,
        handler_merges: HandlerMerges,
    },
    ComputeFrames,
    WriterMerge,
    /// The writer checks its limits as it is given each instruction, and may put or place a label.
    Visit(CodeFields),
    /// A getter that the agent calls to learn that the writer's worklist is a queue.
    TellsOfQueue,
    BeginsMethod,
    WritesClass,
    WidensJumps,
    PutsShort,
}

pub(super) fn role(engine: Engine, method: Method<'_>) -> Option<Role> {
    let name = method.entry.name;
    match engine {
        Engine::Analyzer { .. } if is_analyze(method) => Some(Role::Analyze),
        Engine::Analyzer { frames, handler_merges } if is_analyzer_merge(method) => {
            Some(Role::AnalyzerMerge { frames, handler_merges })
        }
        Engine::Writer { .. } if is_compute_all_frames(method) => Some(Role::ComputeFrames),
        Engine::Writer { code, .. } if name.starts_with(b"visit") && !method.is_static() => {
            Some(Role::Visit(code))
        }
        Engine::Writer { queues: true, .. } if name == b"hasFrames" => Some(Role::TellsOfQueue),
        Engine::WriterFrame if is_writer_merge(method) => Some(Role::WriterMerge),
        Engine::ClassWriter if is_visit_method(method) => Some(Role::BeginsMethod),
        Engine::ClassWriter if is_to_byte_array(method) => Some(Role::WritesClass),
        Engine::ClassWriter if is_second_pass(method) => Some(Role::WidensJumps),
        Engine::ByteVector if is_put_short(method) => Some(Role::PutsShort),
        _ => None,
    }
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
        return writer(class).map(Some);
    }
    let is = |has_method: fn(Method<'_>) -> bool, fields: &[&'static str]| {
        class.methods().any(has_method) && require_fields(&class.pool, fields).is_ok()
    };
    Ok(if is(is_writer_merge, &["inputLocals"]) {
        Some(Engine::WriterFrame)
    } else if is(is_to_byte_array, &["firstMethod", "symbolTable"]) {
        Some(Engine::ClassWriter)
    } else {
        (is(is_put_short, &["data", "length"]) && has("enlarge")).then_some(Engine::ByteVector)
    })
}

fn writer(class: &Class<'_>) -> Result<Engine, Error> {
    let solver = class.methods().find(|&method| is_compute_all_frames(method));
    let solver = solver.ok_or(Error::Lacks("method", "computeAllFrames"))?;
    require_fields(&class.pool, &WRITER_FIELDS)?;
    let body = Body::of(solver).map_err(classfile::Error::from)?;
    // A stack needs the mark of the list's end only to start and to stop. A queue needs it to append.
    let marks = uses(&class.pool, &body, GETSTATIC, "EMPTY_LIST").count();
    let [vector, length] =
        ["code", "length"].map(|name| field(&class.pool, name).ok_or(Error::Lacks("field", name)));
    Ok(Engine::Writer { queues: marks > 2, code: CodeFields { vector: vector?, length: length? } })
}

fn analyzer(class: &Class<'_>, analyze: Method<'_>) -> Result<Engine, Error> {
    let pool = &class.pool;
    require_fields(pool, &ANALYZER_FIELDS)?;
    if !class.methods().any(is_analyzer_merge) {
        return Err(Error::Lacks("method", "merge"));
    }
    let body = Body::of(analyze).map_err(classfile::Error::from)?;
    worklist_pop(pool, &body).ok_or(Error::UnknownWorklist)?;
    let is_own_array = |&field: &PoolIndex| {
        pool.owner(field).and_then(|owner| pool.class_name(owner)) == Some(class.raw_name)
            && member_type(pool, field).is_some_and(|text| text.starts_with(b"[L"))
    };
    let frames = uses(pool, &body, GETFIELD, "frames").map(|(_, found)| found.constant()).next();
    let frames = frames.filter(is_own_array).ok_or(Error::Lacks("field", "frames"))?;
    // ASM 9.7 merges a second frame into each handler, and only 9.7.1 resets that frame at a label.
    let resets = uses(pool, &body, INVOKEVIRTUAL, "init").filter(|(_, found)| {
        member_type(pool, found.constant()).is_some_and(|text| text.ends_with(b"Frame;"))
    });
    let handler_merges =
        match (uses(pool, &body, INVOKEVIRTUAL, "clearStack").count(), resets.count()) {
            (0 | 1, _) => HandlerMerges::Before,
            (_, 0 | 1) => HandlerMerges::BeforeAndLast,
            _ => HandlerMerges::BeforeAndAfter,
        };
    Ok(Engine::Analyzer { frames, handler_merges })
}

/// Where `analyze` shortens its worklist, in order to take the last entry.
pub(super) fn worklist_pop(pool: &Pool<'_>, analyze: &Body) -> Option<InsnId> {
    let is_load =
        |id: InsnId| analyze.instructions.get(id.index()).is_some_and(|it| it.opcode == IALOAD);
    let stores = uses(pool, analyze, PUTFIELD, "numInstructionsToProcess");
    stores.map(|(id, _)| id).find(|id| is_load(id.next()))
}

/// The branch by which `analyze` tests whether its worklist is empty.
pub(super) fn worklist_test<'b>(
    pool: &'b Pool<'_>,
    analyze: &'b Body,
) -> Option<(InsnId, &'b Instruction)> {
    let loads = uses(pool, analyze, GETFIELD, "numInstructionsToProcess");
    let next =
        loads.filter_map(|(id, _)| Some((id.next(), analyze.instructions.get(id.next().index())?)));
    next.filter(|(_, found)| found.action == Action::Branch).last()
}

/// The instructions with this opcode whose field or method has this name.
fn uses<'b>(
    pool: &'b Pool<'_>,
    body: &'b Body,
    opcode: u8,
    name: &'b str,
) -> impl Iterator<Item = (InsnId, &'b Instruction)> {
    body.iter().filter(move |(_, found)| {
        found.opcode == opcode && member_name(pool, found.constant()) == Some(name.as_bytes())
    })
}

/// `Frame[] analyze(String owner, MethodNode method)`
fn is_analyze(method: Method<'_>) -> bool {
    has_shape(method, "analyze", &["Ljava/lang/String;", "MethodNode;"], "Frame;")
}

/// `void merge(int index, Frame frame, ...)`, of which there are two.
fn is_analyzer_merge(method: Method<'_>) -> bool {
    let descriptor = method.entry.descriptor;
    method.entry.name == b"merge"
        && !method.is_static()
        && descriptor.starts_with(b"(IL")
        && descriptor.ends_with(b")V")
}

fn is_compute_all_frames(method: Method<'_>) -> bool {
    has_shape(method, "computeAllFrames", &[], "V")
}

/// `boolean merge(SymbolTable symbols, Frame target, int catchType)`
fn is_writer_merge(method: Method<'_>) -> bool {
    has_shape(method, "merge", &["SymbolTable;", "Frame;", "I"], "Z")
}

pub(super) fn is_visit_label(method: Method<'_>) -> bool {
    has_shape(method, "visitLabel", &["Label;"], "V")
}

/// `void Label.put(ByteVector code, int source, boolean isWide)`
pub(super) fn is_label_put(member: &Member<'_>) -> bool {
    member.owner.ends_with("Label")
        && member.name == "put"
        && member.descriptor.ends_with("ByteVector;IZ)V")
}

fn is_visit_method(method: Method<'_>) -> bool {
    method.entry.name == b"visitMethod" && method.entry.descriptor.ends_with(b"MethodVisitor;")
}

fn is_to_byte_array(method: Method<'_>) -> bool {
    has_shape(method, "toByteArray", &[], "[B")
}

/// `replaceAsmInstructions(byte[] classFile, boolean hasFrames)`, which has no result from ASM 9.11 on.
fn is_second_pass(method: Method<'_>) -> bool {
    has_shape(method, "replaceAsmInstructions", &["[BZ"], "")
}

fn is_put_short(method: Method<'_>) -> bool {
    has_shape(method, "putShort", &["I"], "ByteVector;")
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

fn require_fields(pool: &Pool<'_>, names: &[&'static str]) -> Result<(), Error> {
    let missing = names.iter().find(|name| field(pool, name).is_none());
    missing.map_or(Ok(()), |name| Err(Error::Lacks("field", name)))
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
