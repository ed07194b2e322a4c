//! From a class file to what the inliner knows of the class and its methods.

use std::sync::{Arc, OnceLock};

use rustc_hash::{FxHashMap, FxHashSet};

use super::callee::{Callee, KnownClass, MAX_SUPERTYPES, PrivateUses};
use super::method_node::MethodNode;
use super::reference::{Closure, Reference, Signature};
use crate::asm::nodes_before;
use crate::bytecode::{BootstrapMethod, Constant, Member};
use crate::classfile::constant::Constants;
use crate::classfile::descriptor::{self, FieldType};
use crate::classfile::inline_info::InlineInfo;
use crate::classfile::numbers::{
    ACC_FINAL, ACC_PRIVATE, ACC_PROTECTED, REF_INVOKE_STATIC, REF_NEW_INVOKE_SPECIAL,
};
use crate::classfile::{Body, Class, Instruction, Method, PoolIndex, opcode as op, pool};
use crate::code::{self, Code, Element, Handler, Label, Operand};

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
        constants: code::Constants::new(class),
        hidden: hidden.map(|member| (member.name.0, member.descriptor.0)).collect(),
        bootstraps: BootstrapMethod::all(class).unwrap_or_default(),
        references: FxHashMap::default(),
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
        let (node, private_uses) = method.and_then(|method| reader.read(method)).unzip();
        let key = format!("{name}{descriptor}");
        let callee = Callee {
            signature: Arc::new(Signature { owner: class.name().into_owned(), name, descriptor }),
            access: member.access,
            info,
            source: source.clone(),
            returns_cleanly: OnceLock::new(),
            private_uses: private_uses.unwrap_or_default(),
            node,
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

/// The slots of the parameters that are arrays.
fn array_parameters(method: Method<'_>) -> Option<Vec<usize>> {
    let (mut slots, mut slot) = (Vec::new(), usize::from(!method.is_static()));
    let note_array = |parameter: FieldType<'_>| {
        slots.extend((parameter.dimensions > 0).then_some(slot));
        slot += usize::from(parameter.kind.words());
    };
    descriptor::parse_method(method.entry.descriptor, note_array).ok()?;
    Some(slots)
}

struct CodeReader<'a> {
    class: &'a Class<'a>,
    constants: code::Constants<'a>,
    /// The name and descriptor of each member that other classes cannot use.
    hidden: FxHashSet<(u16, u16)>,
    bootstraps: Vec<BootstrapMethod<'a>>,
    /// By constant, so that its names are copied once.
    references: FxHashMap<u16, Reference>,
    /// The memory that has been taken so far.
    bytes: usize,
}

impl CodeReader<'_> {
    fn read(&mut self, method: Method<'_>) -> Option<(MethodNode, PrivateUses)> {
        let body = Body::of(method).ok().filter(|body| !body.uses_subroutines)?;
        if body.slots_named > body.max_locals.into() {
            return None;
        }
        let before = nodes_before(method, &body)?;
        let [name, descriptor] = method.entry.texts.map(|text| self.constants.symbol(text));
        let mut code =
            Code::new(method.entry.access, name, descriptor, &mut self.constants).ok()?;
        (code.max_stack, code.max_locals) = (body.max_stack, body.max_locals);
        code.label_count = u32::from(body.end().0) + 1;
        code.elements.reserve(before.iter().map(|&it| it as usize + 1).sum());
        code.handlers.extend(body.handlers.iter().map(|it| {
            let [start, end, target] = [it.start, it.end, it.target].map(Label::at);
            Handler { start, end, target, catch_type: None }
        }));
        let mut node = MethodNode {
            code,
            references: Vec::new(),
            instruction_count: body.instructions.len(),
            parameters: body.parameters.clone(),
            array_parameters: array_parameters(method)?,
        };
        let (mut uses, mut listed) = (PrivateUses::default(), FxHashSet::default());
        for (id, decoded) in body.iter() {
            let mut instruction = code::read_instruction(&body, id, &self.constants);
            if let Operand::Constant(symbol) | Operand::Dimensions(symbol, _) =
                &mut instruction.operand
            {
                let is_member = (op::GETSTATIC..=op::INVOKEDYNAMIC).contains(&decoded.opcode);
                let reference =
                    if is_member { self.member(decoded) } else { self.type_reference(decoded) };
                match &reference {
                    _ if !is_member || !self.is_hidden(decoded, &reference) => {}
                    Reference::Call(call, _) => {
                        uses.calls
                            .extend(listed.insert(decoded.constant().0).then(|| call.clone()));
                    }
                    _ => uses.is_tied = true,
                }
                *symbol = node.add_reference(decoded.effect, reference);
            }
            // Only the number of the other nodes matters, so all but the label are made lines.
            if let Some(lines) = before[id.index()].checked_sub(1) {
                node.code.place(Label::at(id));
                (0..lines).for_each(|_| node.code.push(Element::Line(0)));
            }
            node.code.push(instruction);
        }
        node.code.place(Label::at(body.end()));
        Some((node, uses))
    }

    fn type_reference(&self, instruction: &Instruction) -> Reference {
        match (instruction.opcode, self.class.pool.class_name(instruction.constant())) {
            (op::INSTANCEOF, Some([b'[', _])) => Reference::ArrayTest,
            (op::CHECKCAST, Some([b'[', ..])) | (op::ANEWARRAY, _) => Reference::Array,
            _ => Reference::Other,
        }
    }

    fn is_hidden(&self, instruction: &Instruction, reference: &Reference) -> bool {
        let (pool, constant) = (&self.class.pool, instruction.constant());
        match instruction.opcode {
            op::INVOKEDYNAMIC => !matches!(reference, Reference::Closure(_)),
            op::INVOKESPECIAL => {
                matches!(reference, Reference::Call(call, _) if call.name != "<init>")
            }
            _ => {
                let is_listed = |(name, descriptor): (PoolIndex, PoolIndex)| {
                    self.hidden.contains(&(name.0, descriptor.0))
                };
                pool.owner(constant) == Some(self.class.this_class)
                    && pool.name_and_type(constant).is_some_and(is_listed)
            }
        }
    }

    fn member(&mut self, instruction: &Instruction) -> Reference {
        let (constants, index) = (Constants::of(&self.class.pool), instruction.constant());
        if let Some(known) = self.references.get(&index.0) {
            return known.clone();
        }
        let resolve = || match instruction.opcode {
            _ if self.bytes > MAX_BYTES => None,
            op::INVOKEDYNAMIC => {
                Some(Reference::Closure(closure(constants, index, &self.bootstraps)?))
            }
            op::INVOKEVIRTUAL.. => Some(Reference::Call(signature(constants.member(index)?), None)),
            _ => {
                let (_, descriptor) = self.class.pool.name_and_type(index)?;
                self.class.pool.utf8(descriptor)?.starts_with(b"[").then_some(Reference::Array)
            }
        };
        let reference = resolve().unwrap_or_default();
        self.bytes += match &reference {
            Reference::Call(call, _) => call.bytes(),
            Reference::Closure(closure) => closure.factory.bytes() + closure.body.bytes(),
            _ => 0,
        };
        self.references.insert(index.0, reference.clone());
        reference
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
