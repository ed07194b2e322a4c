//! Writes classes from raw bytecode, also ones that no compiler would, for tests and benchmarks.

#![allow(dead_code)]

use std::collections::HashMap;

/// Indices of the constants that every [`class`] has.
pub mod constant {
    pub const OBJECT: u8 = 4;
    pub const STRING: u8 = 9;
    pub const MATRIX: u8 = 11;
    pub const TEXT: u8 = 12;
    pub const OBJECT_INIT: u8 = 16;
}

#[derive(Clone, Default)]
pub struct Code {
    pub max_stack: u16,
    pub max_locals: u16,
    pub bytes: Vec<u8>,
    /// Start, end, handler and class.
    pub handlers: Vec<[u16; 4]>,
    /// Tables of offsets and lines.
    pub lines: Vec<Vec<[u16; 2]>>,
    /// Any further attributes, by name.
    pub attributes: Vec<(&'static str, Vec<u8>)>,
}

impl Code {
    pub fn new(max_stack: u16, max_locals: u16, bytes: &[u8]) -> Self {
        Self { max_stack, max_locals, bytes: bytes.to_vec(), ..Self::default() }
    }

    pub fn here(&self) -> u16 {
        self.bytes.len() as u16
    }

    pub fn put(&mut self, bytes: &[u8]) -> &mut Self {
        self.bytes.extend_from_slice(bytes);
        self
    }

    /// A `wide` load or store.
    pub fn local(&mut self, opcode: u8, slot: u16) -> &mut Self {
        self.put(&[0xC4, opcode]).put(&slot.to_be_bytes())
    }

    pub fn jump(&mut self, opcode: u8, by: i16) -> &mut Self {
        self.put(&[opcode]).put(&by.to_be_bytes())
    }
}

pub fn table<const N: usize>(rows: &[[u16; N]]) -> Vec<u8> {
    let fields = std::iter::once(rows.len() as u16).chain(rows.iter().flatten().copied());
    fields.flat_map(u16::to_be_bytes).collect()
}

fn short(number: usize) -> [u8; 2] {
    u16::try_from(number).unwrap().to_be_bytes()
}

fn list(items: &[Vec<u8>]) -> Vec<u8> {
    [&short(items.len())[..], &items.concat()].concat()
}

/// A public child of `Object`. Constant 2 is the class itself, and 4 is `Object`.
pub struct ClassFile {
    /// Minor, then major. It starts as 49, which needs no stack map.
    pub version: (u16, u16),
    pub pool: Vec<Vec<u8>>,
    texts: HashMap<Vec<u8>, [u8; 2]>,
    methods: Vec<Vec<u8>>,
    attributes: Vec<Vec<u8>>,
}

impl ClassFile {
    pub fn new(name: impl AsRef<[u8]>) -> Self {
        let (pool, texts, methods, attributes) = Default::default();
        let mut class = Self { version: (0, 49), pool, texts, methods, attributes };
        class.class(name.as_ref());
        class.class(b"java/lang/Object");
        class
    }

    /// Adds a constant, tag first, and returns its index.
    pub fn constant(&mut self, constant: Vec<u8>) -> [u8; 2] {
        self.pool.push(constant);
        short(self.pool.len())
    }

    /// The index of a text that is already in modified UTF-8.
    pub fn text(&mut self, text: &[u8]) -> [u8; 2] {
        if !self.texts.contains_key(text) {
            let index = self.constant([&[1], &short(text.len())[..], text].concat());
            self.texts.insert(text.to_vec(), index);
        }
        self.texts[text]
    }

    pub fn class(&mut self, name: &[u8]) -> [u8; 2] {
        let [high, low] = self.text(name);
        self.constant(vec![7, high, low])
    }

    pub fn with_method(mut self, access: u16, name: &[u8], descriptor: &str, code: &Code) -> Self {
        let header = [access.to_be_bytes(), self.text(name), self.text(descriptor.as_bytes())];
        let lines = code.lines.iter().map(|lines| ("LineNumberTable", table(lines)));
        let attributes: Vec<_> = (lines.chain(code.attributes.iter().cloned()))
            .map(|(name, contents)| self.encode(name, &contents))
            .collect();
        let contents = [
            &[code.max_stack, code.max_locals].map(u16::to_be_bytes).concat()[..],
            &(code.bytes.len() as u32).to_be_bytes(),
            &code.bytes,
            &table(&code.handlers),
            &list(&attributes),
        ];
        let code = self.encode("Code", &contents.concat());
        self.methods.push([header.concat(), list(&[code])].concat());
        self
    }

    /// Adds a method without code.
    pub fn declare(mut self, access: u16, name: &str, descriptor: &str) -> Self {
        let [name, descriptor] = [name, descriptor].map(|text| self.text(text.as_bytes()));
        self.methods.push([access.to_be_bytes(), name, descriptor, [0, 0]].concat());
        self
    }

    pub fn attribute(mut self, name: &str, contents: &[u8]) -> Self {
        let attribute = self.encode(name, contents);
        self.attributes.push(attribute);
        self
    }

    pub fn source(mut self, file: &str) -> Self {
        let file = self.text(file.as_bytes());
        self.attribute("SourceFile", &file)
    }

    pub fn bytes(&self) -> Vec<u8> {
        [
            b"\xCA\xFE\xBA\xBE".as_slice(),
            &self.version.0.to_be_bytes(),
            &self.version.1.to_be_bytes(),
            &short(self.pool.len() + 1),
            &self.pool.concat(),
            // Public, this class, its superclass, no interfaces, no fields.
            &[0, 0x21, 0, 2, 0, 4, 0, 0, 0, 0],
            &list(&self.methods),
            &list(&self.attributes),
        ]
        .concat()
    }

    fn encode(&mut self, name: &str, contents: &[u8]) -> Vec<u8> {
        let length = (contents.len() as u32).to_be_bytes();
        [&self.text(name.as_bytes())[..], &length, contents].concat()
    }
}

/// A class with each [`constant`], whose methods are all `static void m(int)`.
pub fn class(methods: &[Code]) -> Vec<u8> {
    let mut class = ClassFile::new("m");
    for text in ["(I)V", "Code", "LineNumberTable"] {
        class.text(text.as_bytes());
    }
    class.class(b"java/lang/String");
    class.class(b"[[I");
    class.constant(vec![8, 0, 1]);
    let name_and_type = [class.text(b"<init>"), class.text(b"()V")];
    let [high, low] = class.constant([&[12], name_and_type.as_flattened()].concat());
    class.constant(vec![10, 0, constant::OBJECT, high, low]);
    methods.iter().fold(class, |class, code| class.with_method(9, b"m", "(I)V", code)).bytes()
}

/// `steps` times: `if (x == 0) {} else { int fresh = 0; }`, with the empty branch first. The path
/// that leaves `fresh` unset reaches each join late.
pub fn late_arrivals(steps: u16) -> Code {
    let mut code = Code::new(1, steps + 1, &[]);
    for step in 1..=steps {
        code.put(&[0x1A]).jump(0x9A, 6).jump(0xA7, 8).put(&[0x03]).local(0x36, step);
    }
    code.put(&[0xB1]);
    code
}
