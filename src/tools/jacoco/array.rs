//! How instrumented code gets its array of probes: the start of each method, and the members added.
//!
//! This is the code of JaCoCo's agent on Java 9 and later. Offline instrumentation differs by a few
//! constants, and by 27 bytes in the static initializer of an interface.

use std::rc::Rc;

use super::probes::push_int;
use crate::asm::encoding::code::{Code, Insn, MapFrame, Node, Operand};
use crate::asm::encoding::symbols::Symbol;
use crate::asm::encoding::{Encoder, FrameSource, JAVA_6};
use crate::asm::lattice::typed::Type;
use crate::classfile::pool::tag;
use crate::classfile::{Class, opcode as op};
use crate::dataflow::Halt;

pub(super) const FIELD: &str = "$jacocoData";
pub(super) const METHOD: &str = "$jacocoInit";
const BOOTSTRAP_DESCRIPTOR: &str =
    "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;)[Z";
const OBJECT: &[u8] = b"java/lang/Object";
const CLINIT: &[u8] = b"<clinit>";
const ACC_INTERFACE_OR_MODULE: u16 = 0x8200;
const ACC_ABSTRACT: u16 = 0x0400;
const JAVA_5: u16 = 49;
const JAVA_8: u16 = 52;
const JAVA_11: u16 = 55;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Storage {
    DynamicConstant,
    /// A static field, which a method fills on first use.
    ClassField,
    /// A static field, which only the static initializer may fill.
    InterfaceField,
    /// An interface whose only code, if any, is its static initializer.
    Nowhere,
}

pub(super) struct ProbeArray<'e, 'class> {
    pub encoder: &'e mut Encoder<'class>,
    class: &'class Class<'class>,
    probes: u32,
    storage: Storage,
    is_interface: bool,
}

impl<'e, 'class> ProbeArray<'e, 'class> {
    pub fn new(
        encoder: &'e mut Encoder<'class>,
        class: &'class Class<'class>,
        probes: u32,
    ) -> Self {
        let is_interface = class.access_flags() & ACC_INTERFACE_OR_MODULE != 0;
        let has_bodies = class.method_infos().any(|method| {
            method.access & ACC_ABSTRACT == 0 && class.pool.utf8(method.name) != Some(CLINIT)
        });
        let storage = match class.major_version {
            _ if is_interface && (probes == 0 || !has_bodies) => Storage::Nowhere,
            JAVA_11.. => Storage::DynamicConstant,
            _ if !is_interface => Storage::ClassField,
            JAVA_8.. => Storage::InterfaceField,
            _ => Storage::Nowhere,
        };
        Self { encoder, class, probes, storage, is_interface }
    }

    /// The instructions that put the array into a local.
    pub fn prologue(&mut self, method_name: &[u8], slot: u32) -> Vec<Insn> {
        let mut code = match self.storage {
            Storage::DynamicConstant => {
                let bootstrap = self.own_method(BOOTSTRAP_DESCRIPTOR);
                let constant = self.encoder.symbols.dynamic(bootstrap, FIELD, "Ljava/lang/Object;");
                vec![
                    Insn { operand: Operand::Loadable, ..self.pushing(op::LDC, 0, constant) },
                    self.cast(),
                ]
            }
            Storage::Nowhere => self.ask_agent(),
            Storage::InterfaceField if method_name == CLINIT => {
                [self.ask_agent(), vec![Insn::plain(op::DUP), self.store_field()]].concat()
            }
            Storage::ClassField | Storage::InterfaceField => {
                let method = self.own_method("()[Z");
                vec![self.pushing(op::INVOKESTATIC, 0, method)]
            }
        };
        code.push(Insn::new(op::ASTORE, Operand::Local(slot)));
        code
    }

    pub fn add_members(&mut self) -> Result<(), Halt> {
        let mut names = vec![METHOD];
        match self.storage {
            Storage::Nowhere => return Ok(()),
            Storage::DynamicConstant => {
                names.push(BOOTSTRAP_DESCRIPTOR);
                names.extend((self.class.methods().len() > 0).then_some("BootstrapMethods"));
                let code = [self.ask_agent(), vec![Insn::plain(op::ARETURN)]].concat();
                // Its three parameters never reach a frame, so only their number matters.
                self.add_method(code, vec![Type::NULL; 3])?;
            }
            Storage::ClassField | Storage::InterfaceField => {
                names.push("()[Z");
                self.add_getter()?;
            }
        }
        if self.storage == Storage::InterfaceField
            && !self.class.methods().any(|method| method.entry.name == CLINIT)
        {
            names.extend(["<clinit>", "()V"]);
            let code =
                [self.ask_agent(), vec![self.store_field(), Insn::plain(op::RETURN)]].concat();
            self.add_method(code, Vec::new())?;
        }
        names.extend((self.class.major_version < JAVA_5).then_some("Synthetic"));
        names.into_iter().for_each(|name| self.encoder.symbols.add_text(name));
        Ok(())
    }

    fn add_method(&mut self, instructions: Vec<Insn>, parameters: Vec<Type>) -> Result<(), Halt> {
        let nodes = instructions.into_iter().map(Node::Insn).collect();
        let code =
            Code { max_locals: parameters.len() as u32, parameters, nodes, ..Code::default() };
        self.encoder.write(code, 0, FrameSource::Expanded)
    }

    /// Returns the field, or else asks the agent.
    fn add_getter(&mut self) -> Result<(), Halt> {
        let mut code = Code::default();
        let (known, field) = (code.new_label(), self.field());
        code.push(self.pushing(op::GETSTATIC, 0, field));
        code.push(Insn::plain(op::DUP));
        code.push(Insn::jump(op::IFNONNULL, known));
        code.push(Insn::plain(op::POP));
        code.nodes.extend(self.ask_agent().into_iter().map(Node::Insn));
        if self.storage == Storage::ClassField {
            code.push(Insn::plain(op::DUP));
            code.push(self.store_field());
        }
        code.nodes.push(Node::Label(known));
        if self.class.major_version >= JAVA_6 {
            code.nodes.push(Node::Frame(Rc::new(MapFrame {
                locals: Vec::new(),
                stack: vec![self.array_type()],
            })));
        }
        code.push(Insn::plain(op::ARETURN));
        self.encoder.write(code, 0, FrameSource::Expanded)
    }

    /// Passes the class's checksum, name and number of probes in an `Object[]` to the `equals` of
    /// the agent's object, which leaves the probes in the first element.
    fn ask_agent(&mut self) -> Vec<Insn> {
        let symbols = &mut self.encoder.symbols;
        let agent = symbols.member(tag::FIELD, b"java/lang/$JaCoCo", "data", "Ljava/lang/Object;");
        let object = symbols.named(tag::CLASS, OBJECT);
        // No class holds its own checksum, and the value makes no other difference.
        let checksum = symbols.number(tag::LONG, u64::from_be_bytes(*b"JaCoCoID"));
        let name = symbols.named(tag::STRING, self.class.raw_name);
        let box_long =
            symbols.member(tag::METHOD, b"java/lang/Long", "valueOf", "(J)Ljava/lang/Long;");
        let box_int =
            symbols.member(tag::METHOD, b"java/lang/Integer", "valueOf", "(I)Ljava/lang/Integer;");
        let equals = symbols.member(tag::METHOD, OBJECT, "equals", "(Ljava/lang/Object;)Z");
        let probes = push_int(self.probes, symbols);
        let small = |value| Insn::plain(op::ICONST_0 + value);
        let elements = [
            vec![
                Insn { result: Some(Type::LONG), ..self.pushing(op::LDC, 0, checksum) },
                self.pushing(op::INVOKESTATIC, 2, box_long),
            ],
            vec![Insn { operand: Operand::Loadable, ..self.pushing(op::LDC, 0, name) }],
            vec![probes, self.pushing(op::INVOKESTATIC, 1, box_int)],
        ];
        let mut code = vec![
            self.pushing(op::GETSTATIC, 0, agent),
            small(3),
            self.pushing(op::ANEWARRAY, 1, object),
        ];
        for (index, element) in (0..).zip(elements) {
            code.extend([Insn::plain(op::DUP), small(index)]);
            code.extend(element);
            code.push(Insn::plain(op::AASTORE));
        }
        code.extend([
            Insn::plain(op::DUP_X1),
            self.pushing(op::INVOKEVIRTUAL, 2, equals),
            Insn::plain(op::POP),
        ]);
        code.extend([small(0), Insn::plain(op::AALOAD), self.cast()]);
        code
    }

    /// An instruction of three bytes that pushes a word. Of these words only the array reaches a
    /// frame, so all get its type.
    fn pushing(&self, opcode: u8, pop_words: u8, constant: Symbol) -> Insn {
        Insn {
            opcode,
            pop_words,
            result: Some(self.array_type()),
            constant: Some(constant),
            operand: Operand::Fixed(3),
        }
    }

    fn array_type(&self) -> Type {
        self.encoder.types.lattice.deepen(Type::simple(b'Z'), 1)
    }

    fn cast(&mut self) -> Insn {
        let class = self.encoder.symbols.named(tag::CLASS, &b"[Z"[..]);
        self.pushing(op::CHECKCAST, 1, class)
    }

    fn store_field(&mut self) -> Insn {
        let field = self.field();
        Insn { result: None, ..self.pushing(op::PUTSTATIC, 1, field) }
    }

    fn field(&mut self) -> Symbol {
        self.encoder.symbols.member(tag::FIELD, self.class.raw_name, FIELD, "[Z")
    }

    fn own_method(&mut self, descriptor: &'static str) -> Symbol {
        let tag = if self.is_interface { tag::INTERFACE_METHOD } else { tag::METHOD };
        self.encoder.symbols.member(tag, self.class.raw_name, METHOD, descriptor)
    }
}
