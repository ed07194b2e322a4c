//! What can be wrong with a class file.

use std::fmt;

/// Why a class, or a method of it, cannot be used as asked.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There are no bytes at all.
    #[error("the file is empty")]
    Empty,
    /// The bytes do not start with `0xCAFEBABE`.
    #[error("not a class file: it does not start with 0xCAFEBABE")]
    NotAClass,
    /// The bytes end within the part named.
    #[error("the class file is cut off in its {0}")]
    CutOff(&'static str),
    /// The structure of the class is broken.
    #[error("corrupt class file: {0}")]
    Corrupt(String),
    /// One method's code is broken. The other methods of its class can still be used.
    #[error("invalid code: {0}")]
    InvalidCode(String),
    /// One method's code may well be valid, but is in a format that this release cannot read.
    #[error("unsupported: {0}")]
    Unsupported(String),
    /// The operation is not defined for a method that uses `jsr` or `ret`.
    #[error("the method uses jsr/ret subroutines")]
    Subroutines,
    /// The input is past the limit named.
    #[error("too large: {0}")]
    TooLarge(&'static str),
    /// The work or the memory that the [`Budget`](crate::Budget) allows has run out.
    #[error("too large: the method exhausts the budget")]
    OutOfBudget,
}

/// Something unusual about a class that was read all the same.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Warning {
    /// The major version, which is newer than any that this release knows.
    #[error("class file version {0} is newer than jvmframes knows; read as the newest known")]
    NewerVersion(u16),
    /// The number of bytes that follow the end of the class.
    #[error("{0} trailing bytes after the end of the class were ignored")]
    TrailingBytes(usize),
}

/// A broken rule in one method's code. Cheap to make and to pass, as hot loops return it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct InvalidCode {
    pub reason: &'static str,
    pub offset: Option<u16>,
    /// The rule may not hold in the class's format.
    pub is_unsupported: bool,
}

impl InvalidCode {
    pub const fn new(reason: &'static str) -> Self {
        Self { reason, offset: None, is_unsupported: false }
    }

    pub const fn unsupported(reason: &'static str) -> Self {
        Self { is_unsupported: true, ..Self::new(reason) }
    }

    /// Names the place, unless a more precise one is known.
    pub fn at(self, offset: u16) -> Self {
        Self { offset: self.offset.or(Some(offset)), ..self }
    }
}

impl fmt::Display for InvalidCode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.offset {
            Some(offset) => write!(f, "{} at offset {offset}", self.reason),
            None => f.write_str(self.reason),
        }
    }
}

impl From<InvalidCode> for Error {
    fn from(invalid: InvalidCode) -> Self {
        let kind = if invalid.is_unsupported { Self::Unsupported } else { Self::InvalidCode };
        kind(invalid.to_string())
    }
}
