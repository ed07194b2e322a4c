//! How instrumented code gets its array of probes: the start of each method, and the members added.
//!
//! This is the code of JaCoCo's agent on Java 9 and later. Offline instrumentation differs by a few
//! constants, and by 27 bytes in the static initializer of an interface.

use crate::asm::encoding::{Encoder, FrameSource};
use crate::bytecode::Opcode;
use crate::classfile::numbers::{
    ACC_ABSTRACT, ACC_INTERFACE, ACC_MODULE, JAVA_5, JAVA_6, JAVA_8, JAVA_11, REF_INVOKE_STATIC,
};
use crate::classfile::pool::BAD_REFERENCE;
use crate::classfile::{ACC_STATIC, Class};
use crate::code::{Code, Entry, Frame, Instruction, Operand, Symbol, Type};
use crate::dataflow::Halt;

pub(super) const FIELD: &str = "$jacocoData";
pub(super) const METHOD: &str = "$jacocoInit";
const BOOTSTRAP_DESCRIPTOR: &str =
    "(Ljava/lang/invoke/MethodHandles$Lookup;Ljava/lang/String;Ljava/lang/Class;)[Z";
const OBJECT: &str = "java/lang/Object";
const CLINIT: &[u8] = b"<clinit>";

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
        let is_interface = class.access_flags() & (ACC_INTERFACE | ACC_MODULE) != 0;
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

    /// Puts, before all other code, the instructions that fetch the array into a local.
    pub fn add_prologue(&mut self, code: &mut Code, method_name: &[u8], slot: u16) {
        let rest = std::mem::take(&mut code.elements);
        match self.storage {
            Storage::DynamicConstant => {
                let method = self.own_method(BOOTSTRAP_DESCRIPTOR);
                let constants = &mut self.encoder.symbols.constants;
                let handle = constants.add(Entry::MethodHandle(REF_INVOKE_STATIC, method));
                let bootstrap = constants.add_bootstrap(handle, &[]);
                let name = constants.name_and_type(FIELD, "Ljava/lang/Object;");
                code.emit(Opcode::LDC, constants.add(Entry::Dynamic(bootstrap, name)));
                code.emit(Opcode::CHECKCAST, constants.class("[Z"));
            }
            Storage::Nowhere => self.ask_agent(code),
            Storage::InterfaceField if method_name == CLINIT => {
                self.ask_agent(code);
                code.push(Opcode::DUP);
                code.emit(Opcode::PUTSTATIC, self.field());
            }
            Storage::ClassField | Storage::InterfaceField => {
                code.emit(Opcode::INVOKESTATIC, self.own_method("()[Z"));
            }
        }
        code.emit(Opcode::ASTORE, Operand::Local(slot));
        code.elements.extend(rest);
    }

    pub fn add_members(&mut self) -> Result<(), Halt> {
        match self.storage {
            Storage::Nowhere => return Ok(()),
            Storage::DynamicConstant => {
                self.add_method(METHOD, BOOTSTRAP_DESCRIPTOR, |this, code| {
                    this.ask_agent(code);
                    code.push(Opcode::ARETURN);
                })?;
                // ASM adds the names of attributes last, so this one moves no constant of that method.
                if self.class.methods().len() > 0 {
                    self.encoder.symbols.add_text("BootstrapMethods")?;
                }
            }
            Storage::ClassField | Storage::InterfaceField => {
                self.add_method(METHOD, "()[Z", Self::getter)?;
            }
        }
        if self.storage == Storage::InterfaceField
            && !self.class.methods().any(|method| method.entry.name == CLINIT)
        {
            self.add_method("<clinit>", "()V", |this, code| {
                this.ask_agent(code);
                code.emit(Opcode::PUTSTATIC, this.field());
                code.push(Opcode::RETURN);
            })?;
        }
        if self.class.major_version < JAVA_5 {
            self.encoder.symbols.add_text("Synthetic")?;
        }
        Ok(())
    }

    fn add_method(
        &mut self,
        name: &str,
        descriptor: &str,
        fill: impl FnOnce(&mut Self, &mut Code),
    ) -> Result<(), Halt> {
        let constants = &mut self.encoder.symbols.constants;
        let [name, descriptor] = [name, descriptor].map(|text| constants.text(text));
        let mut code = Code::new(ACC_STATIC, name, descriptor, constants).or(Err(BAD_REFERENCE))?;
        code.max_locals = code.parameters().len() as u16;
        fill(self, &mut code);
        self.encoder.write(code, 0, 0, FrameSource::Expanded)?;
        self.encoder.symbols.add(name)?;
        self.encoder.symbols.add(descriptor)?;
        Ok(())
    }

    /// Returns the field, or else asks the agent.
    fn getter(&mut self, code: &mut Code) {
        let known = code.new_label();
        code.emit(Opcode::GETSTATIC, self.field());
        code.push(Opcode::DUP);
        code.emit(Opcode::IFNONNULL, known);
        code.push(Opcode::POP);
        self.ask_agent(code);
        if self.storage == Storage::ClassField {
            code.push(Opcode::DUP);
            code.emit(Opcode::PUTSTATIC, self.field());
        }
        code.place(known);
        if self.class.major_version >= JAVA_6 {
            let array = Type::Object(self.encoder.symbols.constants.class("[Z"));
            code.push(Frame { stack: vec![array], ..Frame::default() });
        }
        code.push(Opcode::ARETURN);
    }

    /// Passes the class's checksum, name and number of probes in an `Object[]` to the `equals` of
    /// the agent's object, which leaves the probes in the first element.
    fn ask_agent(&mut self, code: &mut Code) {
        let pool = &mut self.encoder.symbols.constants;
        // No class holds its own checksum, and the value makes no other difference.
        let checksum = pool.add(Entry::Long(i64::from_be_bytes(*b"JaCoCoID")));
        let name = pool.add(Entry::Text(self.class.raw_name.into()));
        let arguments = [
            (
                Instruction::new(Opcode::LDC, checksum),
                Some(pool.method("java/lang/Long", "valueOf", "(J)Ljava/lang/Long;")),
            ),
            (Instruction::new(Opcode::LDC, pool.add(Entry::String(name))), None),
            (
                Instruction::int(self.probes.cast_signed(), pool),
                Some(pool.method("java/lang/Integer", "valueOf", "(I)Ljava/lang/Integer;")),
            ),
        ];
        code.emit(Opcode::GETSTATIC, pool.field("java/lang/$JaCoCo", "data", "Ljava/lang/Object;"));
        code.push(Opcode::ICONST_3);
        code.emit(Opcode::ANEWARRAY, pool.class(OBJECT));
        for (index, (value, boxing)) in (0..).zip(arguments) {
            code.push(Opcode::DUP);
            code.push(Instruction::int(index, pool));
            code.push(value);
            boxing.into_iter().for_each(|method| code.emit(Opcode::INVOKESTATIC, method));
            code.push(Opcode::AASTORE);
        }
        code.push(Opcode::DUP_X1);
        code.emit(Opcode::INVOKEVIRTUAL, pool.method(OBJECT, "equals", "(Ljava/lang/Object;)Z"));
        code.elements.extend([Opcode::POP, Opcode::ICONST_0, Opcode::AALOAD].map(Into::into));
        code.emit(Opcode::CHECKCAST, pool.class("[Z"));
    }

    fn field(&mut self) -> Symbol {
        self.own_member(Entry::Field, FIELD, "[Z")
    }

    fn own_method(&mut self, descriptor: &str) -> Symbol {
        let kind = if self.is_interface { Entry::InterfaceMethod } else { Entry::Method };
        self.own_member(kind, METHOD, descriptor)
    }

    fn own_member(
        &mut self,
        kind: fn(Symbol, Symbol) -> Entry<'class>,
        name: &str,
        descriptor: &str,
    ) -> Symbol {
        let constants = &mut self.encoder.symbols.constants;
        let class = constants.symbol(self.class.this_class);
        let member = kind(class, constants.name_and_type(name, descriptor));
        constants.add(member)
    }
}
