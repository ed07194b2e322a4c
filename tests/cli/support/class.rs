//! Short ways to write the small classes that these tests need.

pub use crate::assembler::ClassFile;
use crate::assembler::Code;

/// `static int pick(int x) { return x == 0 ? 0 : 1; }`
const PICK: &[u8] = &[0x1A, 0x9A, 0, 7, 0x03, 0xA7, 0, 4, 0x04, 0xAC];

/// A class with the one method `pick`.
pub fn class(name: &str) -> Vec<u8> {
    ClassFile::new(name).pick("pick").bytes()
}

type Attributes<'a> = &'a [(&'static str, &'a [u8])];

impl ClassFile {
    pub fn pick(self, name: impl AsRef<[u8]>) -> Self {
        self.pick_with(name, &[])
    }

    pub fn pick_with(self, name: impl AsRef<[u8]>, attributes: Attributes<'_>) -> Self {
        self.method(name, PICK, attributes)
    }

    /// Adds a static `(I)I` method with two locals, two stack slots and these attributes in its code.
    pub fn method(self, name: impl AsRef<[u8]>, code: &[u8], attributes: Attributes<'_>) -> Self {
        self.method_of(name.as_ref(), "(I)I", code, &[], attributes)
    }

    /// The same with any descriptor, and these rows in its exception table.
    pub fn method_of(
        self,
        name: &[u8],
        descriptor: &str,
        code: &[u8],
        handlers: &[[u16; 4]],
        attributes: Attributes<'_>,
    ) -> Self {
        let mut code = Code::new(2, 2, code);
        code.handlers = handlers.to_vec();
        code.attributes =
            attributes.iter().map(|&(name, contents)| (name, contents.to_vec())).collect();
        self.with_method(9, name, descriptor, &code)
    }
}
