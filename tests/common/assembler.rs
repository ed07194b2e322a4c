//! Writes classes of static `(I)V` methods from raw bytecode, for tests and benchmarks.

#![allow(dead_code)]

/// Indices of the constants that every class has.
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

fn table<const N: usize>(rows: &[[u16; N]]) -> Vec<u8> {
    let fields = std::iter::once(rows.len() as u16).chain(rows.iter().flatten().copied());
    fields.flat_map(u16::to_be_bytes).collect()
}

fn attribute(name: u8, contents: &[u8]) -> Vec<u8> {
    [&[0, name][..], &(contents.len() as u32).to_be_bytes(), contents].concat()
}

/// A class of version 49, which needs no stack map. Its methods are all called `m`.
pub fn class(methods: &[Code]) -> Vec<u8> {
    let text = |text: &str| [&[1, 0, text.len() as u8], text.as_bytes()].concat();
    let pool = [
        text("m"),
        vec![7, 0, 1],
        text("java/lang/Object"),
        vec![7, 0, 3],
        text("(I)V"),
        text("Code"),
        text("LineNumberTable"),
        text("java/lang/String"),
        vec![7, 0, 8],
        text("[[I"),
        vec![7, 0, 10],
        vec![8, 0, 1],
        text("<init>"),
        text("()V"),
        vec![12, 0, 13, 0, 14],
        vec![10, 0, 4, 0, 15],
    ];
    let mut bytes = vec![0xCA, 0xFE, 0xBA, 0xBE, 0, 0, 0, 49, 0, pool.len() as u8 + 1];
    bytes.extend(pool.concat());
    bytes.extend([0, 1, 0, 2, 0, 4, 0, 0, 0, 0]);
    bytes.extend((methods.len() as u16).to_be_bytes());
    for method in methods {
        let mut code = [method.max_stack, method.max_locals].map(u16::to_be_bytes).concat();
        code.extend((method.bytes.len() as u32).to_be_bytes());
        code.extend(&method.bytes);
        code.extend(table(&method.handlers));
        code.extend((method.lines.len() as u16).to_be_bytes());
        code.extend(method.lines.iter().flat_map(|lines| attribute(7, &table(lines))));
        bytes.extend([0, 9, 0, 1, 0, 5, 0, 1]);
        bytes.extend(attribute(6, &code));
    }
    bytes.extend([0, 0]);
    bytes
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
