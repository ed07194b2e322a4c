//! A class that is being changed.

use crate::classfile::{Body, Class, Method};
use crate::code::{AssemblyError, ClassPatch, Code, Constants, Tables, assemble};

/// A class that is being changed.
#[derive(Debug)]
pub struct ClassEditor<'a> {
    constants: Constants<'a>,
    patch: ClassPatch,
}

impl<'a> ClassEditor<'a> {
    /// An editor that has changed nothing yet.
    pub fn new(class: &'a Class<'a>) -> Self {
        Self { constants: Constants::new(class), patch: ClassPatch::default() }
    }

    /// The constants that the symbols of all its code stand for.
    pub fn constants(&mut self) -> &mut Constants<'a> {
        &mut self.constants
    }

    /// The code that a method of the class had when it was parsed.
    pub fn read(&mut self, method: Method<'a>) -> Result<Code, AssemblyError> {
        Code::read(method, &Body::of(method)?, Tables::ALL, &mut self.constants)
    }

    /// Gives a method new code.
    pub fn replace_code(&mut self, method: Method<'a>, code: &Code) -> Result<(), AssemblyError> {
        code.refuse_unknown_attributes(&self.constants)?;
        self.patch.replace_code(method, assemble(code, &mut self.constants)?);
        Ok(())
    }

    /// The new class file.
    pub fn finish(mut self) -> Result<Vec<u8>, AssemblyError> {
        self.patch.write(&mut self.constants)
    }
}
