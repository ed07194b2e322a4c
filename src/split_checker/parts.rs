//! What a part must be, so that to call it is the same as to run its code in the caller.

use rustc_hash::FxHashSet;

use super::error::Reason;
use crate::bytecode::Opcode;
use crate::classfile::{ACC_STATIC, Action, Class, Kind, descriptor, opcode as op};
use crate::code::{Code, Constants, Entry, Symbol};

pub(super) const ACC_PRIVATE: u16 = 0x0002;
const ACC_FINAL: u16 = 0x0010;
const ACC_INTERFACE: u16 = 0x0200;
const ACC_STRICT: u16 = 0x0800;
const ACC_SYNTHETIC: u16 = 0x1000;
/// From Java 8 an interface can have private methods.
const INTERFACE_PARTS_VERSION: u16 = 52;
/// From Java 9 only `<clinit>` itself may store to a static final field.
const STRICT_FINALS_VERSION: u16 = 53;

/// What the class allows the parts of one method.
pub(super) struct PartRules {
    access: u16,
    /// The canonical name and type of each method so far.
    methods: FxHashSet<Symbol>,
    /// The stores that no part may make, by their opcode and their canonical field.
    final_stores: FxHashSet<(Opcode, Symbol)>,
}

impl PartRules {
    /// `class` has no parts yet, and its pool is the start of `constants`.
    pub fn new(class: &Class<'_>, original: &Code, constants: &mut Constants<'_>) -> Self {
        let store = match constants.utf8(original.name) {
            Some(b"<init>") => Some(Opcode::PUTFIELD),
            Some(b"<clinit>") if class.major_version >= STRICT_FINALS_VERSION => {
                Some(Opcode::PUTSTATIC)
            }
            _ => None,
        };
        let (mut methods, mut final_stores) = (FxHashSet::default(), FxHashSet::default());
        for method in class.method_infos() {
            let [name, descriptor] =
                [method.name, method.descriptor].map(|it| constants.symbol(it));
            methods.insert(constants.add(Entry::NameAndType(name, descriptor)));
        }
        for field in class.field_infos().filter(|field| field.access & ACC_FINAL != 0) {
            let Some(store) = store else { break };
            let [name, descriptor] = [field.name, field.descriptor].map(|it| constants.symbol(it));
            let rest = constants.add(Entry::NameAndType(name, descriptor));
            final_stores.insert((
                store,
                constants.add(Entry::Field(constants.symbol(class.this_class), rest)),
            ));
        }
        Self { access: original.access, methods, final_stores }
    }

    /// Checks a part, and gives the opcode and the canonical constant that call it.
    pub fn admit(
        &mut self,
        part: &Code,
        constants: &mut Constants<'_>,
    ) -> Result<(u8, Symbol), Reason> {
        let class = constants.source();
        let is_interface = class.access_flags() & ACC_INTERFACE != 0;
        // Coverage tools skip a synthetic method.
        let free = ACC_STATIC | (self.access & ACC_SYNTHETIC);
        let has_plain_name = constants.utf8(part.name).is_some_and(|name| !name.starts_with(b"<"));
        // `ireturn` narrows its value to the declared type.
        let result =
            constants.utf8(part.descriptor).and_then(|it| descriptor::result_type(it).ok());
        let keeps_result = result.is_some_and(|it| it.kind != Kind::Int || it.text == b"I");
        let signature = constants.add(Entry::NameAndType(part.name, part.descriptor));
        if part.access & !free != ACC_PRIVATE | (self.access & ACC_STRICT)
            || (is_interface && class.major_version < INTERFACE_PARTS_VERSION)
            || !(has_plain_name && keeps_result && self.methods.insert(signature))
        {
            return Err(Reason::BadPart);
        }
        for (_, instruction) in part.instructions() {
            let opcode = instruction.opcode;
            if let (Opcode::PUTFIELD | Opcode::PUTSTATIC, Some(field)) =
                (opcode, instruction.constant())
                && self.final_stores.contains(&(opcode, constants.canonical(field)))
            {
                return Err(Reason::FinalStore);
            }
            let returns = instruction.action() == Action::Exit && opcode != Opcode::ATHROW;
            if returns && op::OPCODES[usize::from(opcode.0)].operands[0] != part.result {
                return Err(Reason::InvalidCode);
            }
        }
        let owner = constants.symbol(class.this_class);
        let method = if is_interface { Entry::InterfaceMethod } else { Entry::Method };
        let opcode = if part.is_static() { op::INVOKESTATIC } else { op::INVOKESPECIAL };
        Ok((opcode, constants.add(method(owner, signature))))
    }
}
