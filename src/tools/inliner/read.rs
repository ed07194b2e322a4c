//! From a class file to what the inliner knows of the class and its methods.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::callees::{Callee, KnownClass, MAX_SUPERTYPES, PrivateUses};
use super::draft::{Closure, Code, Draft, Operand, Signature, Step};
use super::values;
use crate::asm::nodes_before;
use crate::bytecode::{BootstrapMethod, Constant, Member};
use crate::classfile::constant::Constants;
use crate::classfile::descriptor::{self, FieldType};
use crate::classfile::inline_info::InlineInfo;
use crate::classfile::opcode::{self as op, Action};
use crate::classfile::{Body, Class, Instruction, Method, PoolIndex, pool};

const ACC_PRIVATE: u16 = 0x0002;
const ACC_PROTECTED: u16 = 0x0004;
const ACC_FINAL: u16 = 0x0010;
const REF_INVOKE_STATIC: u8 = 6;
const REF_NEW_INVOKE_SPECIAL: u8 = 8;

/// For the code and the names of one class, which is enough for 2 MB of code. Any number of
/// members can share one long name, and each gets a copy.
const MAX_BYTES: usize = 128 << 20;
const BYTES_PER_CODE_BYTE: usize = 64;

/// `None` if it takes more than [`MAX_BYTES`].
pub(super) fn class(class: &Class<'_>) -> Option<KnownClass> {
    let length = |index| class.pool.utf8(index).map_or(0, <[u8]>::len);
    let names = class.method_infos().map(|it| length(it.name) + length(it.descriptor));
    let code = class.methods().map(|method| BYTES_PER_CODE_BYTE * method.header().code.len());
    let bytes = names.map(|names| class.raw_name.len() + 2 * names).chain(code).sum();
    (bytes <= MAX_BYTES).then_some(())?;

    // Java and early releases of Scala 3 leave only the access flags.
    let info = InlineInfo::of(class).unwrap_or_default();
    let text = |index| pool::text(class.pool.utf8(index).unwrap_or_default()).into_owned();
    let noted: FxHashMap<_, _> = (info.methods.iter())
        .map(|&(name, descriptor, info)| ((name.0, descriptor.0), info))
        .collect();
    let hidden = class.field_infos().chain(class.method_infos());
    let hidden = hidden.filter(|member| member.access & (ACC_PRIVATE | ACC_PROTECTED) != 0);
    let mut reader = CodeReader {
        class,
        hidden: hidden.map(|member| (member.name.0, member.descriptor.0)).collect(),
        bootstraps: BootstrapMethod::all(class).unwrap_or_default(),
        operands: FxHashMap::default(),
        bytes,
    };
    let source: Option<Arc<str>> = class.source().map(Arc::from);

    let mut with_code = class.methods().peekable();
    let methods = class.method_infos().map(|member| {
        let (name, descriptor) = (text(member.name), text(member.descriptor));
        let method = with_code.next_if(|it| it.name() == name && it.descriptor() == descriptor);
        let mut info =
            noted.get(&(member.name.0, member.descriptor.0)).copied().unwrap_or_default();
        info.is_final |= member.access & (ACC_FINAL | ACC_PRIVATE) != 0;
        let (draft, private_uses) = method.and_then(|method| reader.read(method)).unzip();
        let key = format!("{name}{descriptor}");
        let callee = Callee {
            signature: Arc::new(Signature { owner: class.name().into_owned(), name, descriptor }),
            access: member.access,
            info,
            source: source.clone(),
            returns_cleanly: draft.as_ref().is_some_and(returns_cleanly),
            private_uses: private_uses.unwrap_or_default(),
            draft,
        };
        (key, Arc::new(callee))
    });
    let methods = methods.collect();
    let supertypes = class.superclass().into_iter().chain(class.interfaces());
    (reader.bytes <= MAX_BYTES).then(|| KnownClass {
        methods,
        bytes: reader.bytes,
        supertypes: supertypes.take(MAX_SUPERTYPES).map(Into::into).collect(),
        is_final: info.is_final || class.access_flags() & ACC_FINAL != 0,
        is_function: info.is_function,
    })
}

fn returns_cleanly(draft: &Draft) -> bool {
    /// No compiler comes near, and there is no budget here.
    const MAX_WORDS_PER_STEP: usize = 1000;
    if draft.copied_words() > MAX_WORDS_PER_STEP * draft.code.steps.len() {
        return false;
    }
    let mut is_clean = true;
    values::walk(draft, |_, step, _, below| {
        is_clean &= below == 0 || !matches!(step.instruction.opcode, op::IRETURN..=op::RETURN);
    });
    is_clean
}

struct CodeReader<'a> {
    class: &'a Class<'a>,
    /// The name and descriptor of each member that other classes cannot use.
    hidden: FxHashSet<(u16, u16)>,
    bootstraps: Vec<BootstrapMethod<'a>>,
    /// By constant, so that its names are copied once.
    operands: FxHashMap<u16, Operand>,
    /// Taken so far.
    bytes: usize,
}

impl CodeReader<'_> {
    fn read(&mut self, method: Method<'_>) -> Option<(Draft, PrivateUses)> {
        let body = Body::of(method).ok().filter(|body| !body.uses_subroutines)?;
        if body.slots_named > body.max_locals.into() {
            return None;
        }
        let before = nodes_before(method, &body)?;
        let (mut steps, mut uses, mut listed) =
            (Vec::new(), PrivateUses::default(), FxHashSet::default());
        for (&instruction, before) in body.instructions.iter().zip(before) {
            let operand = match instruction.action {
                Action::Branch | Action::Goto | Action::Switch => {
                    Operand::Targets(body.jump_targets(&instruction).map(|it| it.index()).collect())
                }
                _ if (op::GETSTATIC..=op::INVOKEDYNAMIC).contains(&instruction.opcode) => {
                    let operand = self.operand(&instruction);
                    match &operand {
                        _ if !self.is_hidden(&instruction, &operand) => {}
                        Operand::Call(call, _) => {
                            uses.calls.extend(
                                listed.insert(instruction.constant().0).then(|| call.clone()),
                            );
                        }
                        _ => uses.is_tied = true,
                    }
                    operand
                }
                _ => self.type_operand(&instruction),
            };
            steps.push(Step { before, instruction, operand });
        }
        let handlers = body.handlers.iter().map(|it| [it.start, it.end, it.target]);
        let handlers = handlers.map(|bounds| bounds.map(|id| id.index())).collect();
        let Body { parameters, max_locals, max_stack, .. } = body;
        let (mut array_parameters, mut slot) = (Vec::new(), usize::from(!method.is_static()));
        let note_array = |parameter: FieldType<'_>| {
            array_parameters.extend((parameter.dimensions > 0).then_some(slot));
            slot += usize::from(parameter.kind.words());
        };
        descriptor::parse_method(method.entry.descriptor, note_array).ok()?;
        let code = Code { steps, handlers };
        Some((Draft { code, parameters, array_parameters, max_locals, max_stack }, uses))
    }

    fn type_operand(&self, instruction: &Instruction) -> Operand {
        match (instruction.opcode, self.class.pool.class_name(instruction.constant())) {
            (op::INSTANCEOF, Some([b'[', _])) => Operand::ArrayTest,
            (op::CHECKCAST, Some([b'[', ..])) | (op::NEWARRAY | op::ANEWARRAY, _) => Operand::Array,
            _ => Operand::None,
        }
    }

    fn is_hidden(&self, instruction: &Instruction, operand: &Operand) -> bool {
        let (pool, constant) = (&self.class.pool, instruction.constant());
        match instruction.opcode {
            op::INVOKEDYNAMIC => !matches!(operand, Operand::Closure(_)),
            op::INVOKESPECIAL => matches!(operand, Operand::Call(call, _) if call.name != "<init>"),
            _ => {
                let is_listed = |(name, descriptor): (PoolIndex, PoolIndex)| {
                    self.hidden.contains(&(name.0, descriptor.0))
                };
                pool.owner(constant) == Some(self.class.this_class)
                    && pool.name_and_type(constant).is_some_and(is_listed)
            }
        }
    }

    fn operand(&mut self, instruction: &Instruction) -> Operand {
        let (constants, index) = (Constants::of(&self.class.pool), instruction.constant());
        if let Some(known) = self.operands.get(&index.0) {
            return known.clone();
        }
        let resolve = || match instruction.opcode {
            _ if self.bytes > MAX_BYTES => None,
            op::INVOKEDYNAMIC => {
                Some(Operand::Closure(closure(constants, index, &self.bootstraps)?))
            }
            op::INVOKEVIRTUAL.. => Some(Operand::Call(signature(constants.member(index)?), None)),
            _ => {
                let (_, descriptor) = self.class.pool.name_and_type(index)?;
                self.class.pool.utf8(descriptor)?.starts_with(b"[").then_some(Operand::Array)
            }
        };
        let operand = resolve().unwrap_or_default();
        self.bytes += match &operand {
            Operand::Call(call, _) => call.bytes(),
            Operand::Closure(closure) => closure.factory.bytes() + closure.body.bytes(),
            _ => 0,
        };
        self.operands.insert(index.0, operand.clone());
        operand
    }
}

fn signature(Member { owner, name, descriptor, .. }: Member<'_>) -> Arc<Signature> {
    Arc::new(Signature { owner: owner.into(), name: name.into(), descriptor: descriptor.into() })
}

fn closure(
    constants: Constants<'_>,
    index: PoolIndex,
    bootstraps: &[BootstrapMethod<'_>],
) -> Option<Arc<Closure>> {
    let site = constants.dynamic(index)?;
    let bootstrap = bootstraps.get(site.bootstrap)?;
    let owner = bootstrap.method().owner.into_owned();
    let Constant::MethodHandle(kind, body) = bootstrap.arguments().nth(1)? else { return None };
    (owner == "java/lang/invoke/LambdaMetafactory").then(|| {
        Arc::new(Closure {
            factory: Signature {
                owner,
                name: site.name.into(),
                descriptor: site.descriptor.into(),
            },
            body: signature(body),
            body_has_receiver: !matches!(kind, REF_INVOKE_STATIC | REF_NEW_INVOKE_SPECIAL),
        })
    })
}
