//! An anonymous copy of a method, measured against the original.

use crate::asm::{MethodReport, Options, Replayer};
use crate::classfile::{Class, Error, Method};
use crate::rewrite::repro::anonymous_copy;

/// A class that holds one method's shape and nothing else.
#[derive(Debug)]
#[non_exhaustive]
pub struct Repro {
    /// The class file.
    pub bytes: Vec<u8>,
    /// The counts of the user's method.
    pub original: MethodReport,
    /// The counts of the copy, from replaying `bytes`.
    pub copy: MethodReport,
}

impl Repro {
    /// Copies `method`, whose counts are `original`, and replays the copy.
    ///
    /// # Errors
    /// If the code cannot be decoded, or needs more constants than a class can hold.
    pub fn of(method: Method<'_>, original: MethodReport, options: Options) -> Result<Self, Error> {
        let mut replayer = Replayer::new(options);
        let bytes = anonymous_copy(method)?;
        let copy = replayer.analyze(&Class::parse(&bytes)?).methods.pop();
        Ok(Self {
            copy: copy.ok_or_else(|| Error::Corrupt("the copy has no method".into()))?,
            original,
            bytes,
        })
    }

    /// Whether every size and count of the copy is that of the original.
    pub fn is_faithful(&self) -> bool {
        let (original, copy) = (&self.original, &self.copy);
        (original.size, &original.analyzer, &original.writer)
            == (copy.size, &copy.analyzer, &copy.writer)
    }
}
