//! Writes small class files, including ones that no compiler would.

/// `static int pick(int x) { return x == 0 ? 0 : 1; }`
const PICK: &[u8] = &[0x1A, 0x9A, 0, 7, 0x03, 0xA7, 0, 4, 0x04, 0xAC];

/// A class with the one method `pick`.
pub fn class(name: &str) -> Vec<u8> {
    ClassFile::new(name).pick("pick").bytes()
}

pub struct ClassFile {
    /// Minor, then major.
    pub version: (u16, u16),
    pool: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
    attributes: Vec<Vec<u8>>,
}

impl ClassFile {
    pub fn new(name: impl AsRef<[u8]>) -> Self {
        let mut class =
            Self { version: (0, 49), pool: vec![], methods: vec![], attributes: vec![] };
        for name in [name.as_ref(), b"java/lang/Object"] {
            let name = class.text(name);
            class.constant([&[7], &name[..]].concat());
        }
        class
    }

    /// Adds a constant, tag first, and returns its index.
    pub fn constant(&mut self, constant: Vec<u8>) -> [u8; 2] {
        self.pool.push(constant);
        short(self.pool.len())
    }

    /// Adds a text that is already in modified UTF-8, and returns its index.
    pub fn text(&mut self, text: &[u8]) -> [u8; 2] {
        self.constant([&[1], &short(text.len())[..], text].concat())
    }

    pub fn pick(self, name: impl AsRef<[u8]>) -> Self {
        self.pick_with(name, &[])
    }

    pub fn pick_with(self, name: impl AsRef<[u8]>, attributes: &[(&str, &[u8])]) -> Self {
        self.method(name, PICK, attributes)
    }

    /// Adds a static `(I)I` method with two locals, two stack slots and these attributes in its code.
    pub fn method(self, name: impl AsRef<[u8]>, code: &[u8], attributes: &[(&str, &[u8])]) -> Self {
        self.method_of(name.as_ref(), "(I)I", code, &[], attributes)
    }

    /// The same with any descriptor, and these rows in its exception table.
    pub fn method_of(
        mut self,
        name: &[u8],
        descriptor: &str,
        code: &[u8],
        handlers: &[Vec<u8>],
        attributes: &[(&str, &[u8])],
    ) -> Self {
        let attributes: Vec<_> =
            attributes.iter().map(|(name, body)| self.encode(name, body)).collect();
        let length = (code.len() as u32).to_be_bytes();
        let code = [&[0, 2, 0, 2], &length, code, &table(handlers), &table(&attributes)].concat();
        let header = [[0, 9], self.text(name), self.text(descriptor.as_bytes())].concat();
        let code = self.encode("Code", &code);
        self.methods.push([header, table(&[code])].concat());
        self
    }

    pub fn attribute(mut self, name: &str, body: &[u8]) -> Self {
        let attribute = self.encode(name, body);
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
            &table(&self.methods),
            &table(&self.attributes),
        ]
        .concat()
    }

    fn encode(&mut self, name: &str, body: &[u8]) -> Vec<u8> {
        [&self.text(name.as_bytes())[..], &(body.len() as u32).to_be_bytes(), body].concat()
    }
}

fn short(number: usize) -> [u8; 2] {
    u16::try_from(number).unwrap().to_be_bytes()
}

fn table(items: &[Vec<u8>]) -> Vec<u8> {
    [&short(items.len())[..], &items.concat()].concat()
}
