//! A class that ASM has refused because a method has more than 65,535 bytes of code.
//!
//! No class file can hold such a method, so the agent of `jvmframes watch` copies it in a form of its own,
//! and `watch -o` saves that as `NAME.oversized`.
//!
//! ```
//! use jvmframes::oversized::OversizedClass;
//!
//! let bytes = std::fs::read("classfiles/oversized/Api.oversized")?;
//! let oversized = OversizedClass::parse(&bytes)?;
//! for method in oversized.methods() {
//!     let profile = method.profile()?;
//!     let heaviest = profile.lines.iter().max_by_key(|line| line.bytes);
//!     println!("{} has {} bytes, most of them on {heaviest:?}", method.stub(), method.code_length());
//! }
//! jvmframes::Class::parse(&oversized.split()?.bytes)?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod anonymous;
mod cuts;
mod decode;
mod error;
mod fit;
mod format;
mod inlined;
mod profile;
mod stack_map;

pub use cuts::{Cut, Piece};
pub use error::{Error, NotSplit, Obstacle};
pub use fit::Fitted;
pub use inlined::InlineFunction;
pub use profile::{Callee, LineBytes, Profile};

use crate::classfile::{Class, Method};
use format::Record;

/// The most bytes of code that a method of a class file can have.
pub const MAX_CODE_LENGTH: u32 = 0xFFFF;
/// The most that [`OversizedClass::split`] takes in one method.
pub const MAX_SPLIT_LENGTH: u32 = 8 << 20;

/// A class as ASM held it when it refused to write it.
#[derive(Debug)]
pub struct OversizedClass<'a> {
    /// The code that it has for the method of a record is only a stub.
    class: Class<'a>,
    /// Each with the position of its stub. Beside the methods that are too large, these are the ones with
    /// jumps that ASM had yet to widen.
    records: Vec<(usize, Record<'a>)>,
}

/// A method of an [`OversizedClass`] that is too large.
#[derive(Debug, Clone, Copy)]
pub struct OversizedMethod<'a> {
    stub: Method<'a>,
    record: &'a Record<'a>,
}

impl<'a> OversizedClass<'a> {
    /// Reads the copy, without decoding its code.
    ///
    /// # Errors
    /// If the bytes are something else, are damaged, or come from a later release.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        let (records, class) = format::parse(bytes)?;
        let class = Class::parse(class)?;
        // The records are in the order of the class's methods.
        let mut stubs = class.methods().enumerate();
        let records = records.into_iter().map(|record| {
            let stub = stubs.find(|(_, stub)| stub.entry.texts == record.texts);
            Ok((stub.ok_or(Error::Damaged)?.0, record))
        });
        let records = records.collect::<Result<_, Error>>()?;
        drop(stubs);
        Ok(Self { class, records })
    }

    /// The methods that are too large.
    pub fn methods(&self) -> impl Iterator<Item = OversizedMethod<'_>> {
        self.long_methods().filter(|method| method.code_length() > MAX_CODE_LENGTH)
    }

    /// A class that does the same, with its long methods cut into parts that HotSpot compiles. A checker
    /// has proved that from the bytes of the result.
    ///
    /// # Errors
    /// If a method cannot be made to fit, or its split cannot be proved.
    pub fn split(&self) -> Result<Fitted, NotSplit> {
        fit::fit(&self.class, &Vec::from_iter(self.long_methods()))
    }

    fn long_methods(&self) -> impl Iterator<Item = OversizedMethod<'_>> {
        self.records.iter().filter_map(|(position, record)| {
            Some(OversizedMethod { stub: self.class.methods().nth(*position)?, record })
        })
    }
}

impl<'a> OversizedMethod<'a> {
    /// The method's place in its class, which tells its names. The code there is only a placeholder.
    pub fn stub(&self) -> Method<'a> {
        self.stub
    }

    /// The length of its code, as ASM counted it.
    pub fn code_length(&self) -> u32 {
        self.record.code.bytes.len() as u32
    }

    /// Which lines, inline functions and calls make its code, and where to cut it.
    ///
    /// # Errors
    /// If the code is invalid.
    pub fn profile(&self) -> Result<Profile, Error> {
        profile::of(*self)
    }

    /// A copy with this method's instructions and jumps, and with none of its names, constants or line
    /// numbers. [`OversizedClass::parse`] reads it.
    ///
    /// # Errors
    /// If the code is invalid.
    pub fn anonymous_copy(&self) -> Result<Vec<u8>, Error> {
        anonymous::copy(*self)
    }
}
