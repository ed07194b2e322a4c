//! A class with one method, given as bytes.

pub use crate::assembler::table;
use crate::assembler::{ClassFile, Code};
use crate::classfile::{Body, Class, CodeAttribute};
use crate::{FixOptions, Fixed, Fixer, Outcome};

pub use crate::classfile::opcode::*;

pub const ILOAD_1: u8 = 0x1B;
pub const ILOAD_2: u8 = 0x1C;
pub const LLOAD: u8 = 0x16;
pub const ALOAD_0: u8 = 0x2A;
pub const ISTORE_1: u8 = 0x3C;
pub const ISTORE_2: u8 = 0x3D;
pub const LSTORE: u8 = 0x37;
pub const IFNE: u8 = 0x9A;
pub const IRETURN: u8 = 0xAC;
pub const ATHROW: u8 = 0xBF;

/// Constants that every sample has.
pub const OBJECT: u8 = 4;
pub const RUNNABLE: u8 = 6;
/// The text `I`, which serves as a name and as a descriptor.
pub const INT: u16 = 7;

pub const LINES: &str = "LineNumberTable";
pub const VARIABLES: &str = "LocalVariableTable";
pub const FRAMES: &str = "StackMapTable";

#[derive(Clone)]
pub struct Sample {
    pub version: u16,
    /// A method of any other name than `<init>` is static.
    pub name: &'static str,
    pub descriptor: &'static str,
    pub code: Vec<u8>,
    pub max_locals: u16,
    pub handlers: Vec<[u16; 4]>,
    pub attributes: Vec<(&'static str, Vec<u8>)>,
    pub pool_is_full: bool,
}

impl Sample {
    /// `static int m(int)`, with far more locals than it needs.
    pub fn new(code: &[&[u8]]) -> Self {
        Self {
            version: 52,
            name: "m",
            descriptor: "(I)I",
            code: code.concat(),
            max_locals: 400,
            handlers: Vec::new(),
            attributes: Vec::new(),
            pool_is_full: false,
        }
    }

    pub fn with(mut self, name: &'static str, contents: impl Into<Vec<u8>>) -> Self {
        self.attributes.push((name, contents.into()));
        self
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut class = ClassFile::new("Sample");
        class.version = (0, self.version);
        class.class(b"java/lang/Runnable");
        class.text(b"I");
        let mut code = Code::new(4, self.max_locals, &self.code);
        (code.handlers, code.attributes) = (self.handlers.clone(), self.attributes.clone());
        let access = if self.name == "<init>" { 0 } else { 8 };
        let mut class = class.with_method(access, self.name.as_bytes(), self.descriptor, &code);
        if self.pool_is_full {
            class.pool.resize(65_534, vec![1, 0, 0]);
        }
        class.bytes()
    }

    #[track_caller]
    pub fn rewritten(&self) -> Body {
        let fixed = fix_all(&self.bytes(), FixOptions::default());
        let Some(bytes) = fixed.bytes else {
            panic!("{:?}", fixed.methods[0].outcome);
        };
        assert_eq!(fix_all(&bytes, FixOptions::default()).bytes, None);
        let class = Class::parse(&bytes).unwrap();
        let method = class.methods().next().unwrap();
        Body::with_code(method, method.code_attribute()).unwrap()
    }

    #[track_caller]
    pub fn left_alone(&self) -> String {
        reason(fix_all(&self.bytes(), FixOptions::default()))
    }
}

pub fn fix_all(bytes: &[u8], options: FixOptions) -> Fixed {
    Fixer::new(FixOptions { min_cost: 0, ..options }).fix(&Class::parse(bytes).unwrap())
}

#[track_caller]
pub fn reason(mut fixed: Fixed) -> String {
    match (fixed.methods.remove(0).outcome, fixed.bytes) {
        (Outcome::LeftAlone(reason), None) => reason.to_string(),
        (other, _) => panic!("{other:?}"),
    }
}

/// The slot of each instruction that names one other than the parameter's.
pub fn slots(body: &Body) -> Vec<usize> {
    let named = body.iter().filter_map(|(_, found)| Some(found.slots()?.start));
    named.filter(|&slot| slot > 0).collect()
}

pub fn attribute(body: &Body, kind: CodeAttribute) -> &[u8] {
    body.attributes_of(kind).next().unwrap()
}

/// Four bytes with a join at their end, so that the method costs something.
pub const JOIN: &[u8] = &[ILOAD_0, IFEQ, 0, 3];
pub const RETURN_ARGUMENT: &[u8] = &[ILOAD_0, IRETURN];
