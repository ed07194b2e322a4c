//! The structure of a class file (§4.1): its pool, its methods, and where they lie in the bytes.

use std::borrow::Cow;
use std::ops::Range;

use classfile_parser::field_info::field_parser;

use super::descriptor::{self, FieldType};
use super::error::{Error, Warning};
use super::numbers::ACC_SYNTHETIC;
use super::pool::{self, Pool, PoolIndex};
use super::reader::Reader;

pub(crate) const MAGIC: [u8; 4] = [0xCA, 0xFE, 0xBA, 0xBE];
/// Java 28, the newest that the newest ASM reads.
const NEWEST_MAJOR_VERSION: u16 = 72;
/// The minor version of a class that uses preview features.
const PREVIEW: u16 = 0xFFFF;
pub(crate) const ACC_STATIC: u16 = 0x0008;
const ACC_BRIDGE: u16 = 0x0040;
/// Methods share names in the pool, so a small class could otherwise make a report of gigabytes.
const MAX_NAME_BYTES: usize = 64 << 20;
/// A letter of a descriptor stands for two words at most, so no shorter one has too many.
const LONG_DESCRIPTOR: usize = 128;

/// A parsed class file. It borrows the bytes, and decodes a method's code only when asked.
#[derive(Debug)]
pub struct Class<'a> {
    pub(crate) bytes: &'a [u8],
    pub(crate) pool: Pool<'a>,
    pub(crate) major_version: u16,
    /// A preview format, or a newer one than is known, which may have other kinds of frames.
    pub(super) has_unknown_format: bool,
    pub(crate) this_class: PoolIndex,
    pub(crate) raw_name: &'a [u8],
    /// Where the constant pool ends.
    pub(crate) pool_end: usize,
    /// Where the counts of the fields, of the methods and of the class's own attributes are.
    pub(crate) table_starts: [usize; 3],
    pub(super) source_debug_extension: Option<&'a [u8]>,
    pub(crate) source_file: Option<&'a [u8]>,
    methods: Vec<MethodEntry<'a>>,
    long_declarations: Vec<MethodEntry<'a>>,
    warnings: Vec<Warning>,
}

#[derive(Debug)]
pub(crate) struct MethodEntry<'a> {
    pub access: u16,
    pub name: &'a [u8],
    pub descriptor: &'a [u8],
    /// Where the name and the descriptor are in the pool.
    pub texts: [PoolIndex; 2],
    /// Where the contents of the `Code` attribute lie in the class.
    pub code: Range<usize>,
}

impl<'a> Class<'a> {
    /// Reads a class, without decoding its code. Faults in a method's code only show when it is used.
    ///
    /// # Errors
    /// If the bytes are not a class file, or are cut off or corrupt.
    pub fn parse(bytes: &'a [u8]) -> Result<Self, Error> {
        match bytes {
            [] => return Err(Error::Empty),
            _ if !MAGIC.starts_with(&bytes[..bytes.len().min(4)]) => return Err(Error::NotAClass),
            _ if u32::try_from(bytes.len()).is_err() => {
                return Err(Error::TooLarge("a class file of 4 GiB or more"));
            }
            _ => {}
        }
        let mut reader = Reader::new(bytes);
        let header = (|| Some((reader.u32()?, reader.u16()?, reader.u16()?)))();
        let (_magic, minor_version, major_version) = header.ok_or(Error::CutOff("header"))?;
        let pool = Pool::index(bytes, &mut reader)?;
        let pool_end = bytes.len() - reader.rest.len();
        let names =
            (|| Some((reader.u16()?, reader.u16()?, reader.u16()?, reader.table::<1>()?)))();
        let (_access, this_class, _super_class, _interfaces) =
            names.ok_or(Error::CutOff("list of supertypes"))?;
        let this_class = PoolIndex(this_class);
        let mut class = Self {
            bytes,
            major_version,
            has_unknown_format: minor_version == PREVIEW || major_version > NEWEST_MAJOR_VERSION,
            this_class,
            raw_name: pool.class_name(this_class).ok_or_else(|| dangling("the class's name"))?,
            pool,
            pool_end,
            table_starts: [0; 3],
            source_debug_extension: None,
            source_file: None,
            methods: Vec::new(),
            long_declarations: Vec::new(),
            warnings: Vec::new(),
        };
        class.table_starts[0] = bytes.len() - reader.rest.len();
        skip_fields(&mut reader).ok_or(Error::CutOff("fields"))?;
        class.table_starts[1] = bytes.len() - reader.rest.len();
        class.read_methods(&mut reader)?;
        class.table_starts[2] = bytes.len() - reader.rest.len();
        class.read_attributes(&mut reader).ok_or(Error::CutOff("attributes"))?;
        if major_version > NEWEST_MAJOR_VERSION {
            class.warnings.push(Warning::NewerVersion(major_version));
        }
        if !reader.rest.is_empty() {
            class.warnings.push(Warning::TrailingBytes(reader.rest.len()));
        }
        Ok(class)
    }

    fn read_methods(&mut self, reader: &mut Reader<'a>) -> Result<(), Error> {
        let cut_off = || Error::CutOff("methods");
        let count = reader.u16().ok_or_else(cut_off)?;
        self.methods.reserve(usize::from(count));
        let mut name_bytes = 0;
        for _ in 0..count {
            let header = (|| Some((reader.u16()?, reader.u16()?, reader.u16()?)))();
            let (access, name, descriptor) = header.ok_or_else(cut_off)?;
            let code = self.find_code(reader).ok_or_else(cut_off)?;
            let is_long = |text: &[u8]| text.len() > LONG_DESCRIPTOR;
            if code.is_none() && !self.pool.utf8(PoolIndex(descriptor)).is_some_and(is_long) {
                continue;
            }
            let texts = [name, descriptor].map(PoolIndex);
            let utf8 = |index| self.pool.utf8(PoolIndex(index));
            let name = utf8(name).ok_or_else(|| dangling("a method's name"))?;
            let descriptor = utf8(descriptor).ok_or_else(|| dangling("a method's descriptor"))?;
            name_bytes += name.len() + descriptor.len() + self.raw_name.len();
            if name_bytes > MAX_NAME_BYTES {
                return Err(Error::TooLarge("the full names of the methods add up to over 64 MiB"));
            }
            let list = if code.is_some() { &mut self.methods } else { &mut self.long_declarations };
            let code = code.unwrap_or_default();
            list.push(MethodEntry { access, name, descriptor, texts, code });
        }
        Ok(())
    }

    /// Passes over a method's attributes. The outer `None` means that they are cut off.
    fn find_code(&self, reader: &mut Reader<'a>) -> Option<Option<Range<usize>>> {
        let mut code = None;
        for _ in 0..reader.u16()? {
            let (name, contents) = reader.attribute()?;
            if code.is_none() && self.pool.utf8(name) == Some(b"Code") {
                let end = self.bytes.len() - reader.rest.len();
                code = Some(end - contents.len()..end);
            }
        }
        Some(code)
    }

    fn read_attributes(&mut self, reader: &mut Reader<'a>) -> Option<()> {
        for _ in 0..reader.u16()? {
            let (name, contents) = reader.attribute()?;
            match self.pool.utf8(name) {
                Some(b"SourceFile") => {
                    let index = Reader::new(contents).u16();
                    self.source_file = index.and_then(|index| self.pool.utf8(PoolIndex(index)));
                }
                Some(b"SourceDebugExtension") => self.source_debug_extension = Some(contents),
                _ => {}
            }
        }
        Some(())
    }

    /// The internal name, such as `demo/Router$`.
    pub fn name(&self) -> Cow<'a, str> {
        pool::text(self.raw_name)
    }

    /// The internal name of the superclass. Only `java/lang/Object` and modules have none.
    pub fn superclass(&self) -> Option<Cow<'a, str>> {
        self.pool.class_name(self.supertypes().next()?).map(pool::text)
    }

    /// The internal names of the interfaces that the class itself lists.
    pub fn interfaces(&self) -> impl Iterator<Item = Cow<'a, str>> {
        self.supertypes().skip(1).filter_map(|index| self.pool.class_name(index)).map(pool::text)
    }

    /// The access flags (JVMS §4.1), such as 0x0200 for an interface.
    pub fn access_flags(&self) -> u16 {
        Reader::new(&self.bytes[self.pool_end..]).u16().unwrap_or(0)
    }

    /// The major version of the format, such as 52 for Java 8.
    pub fn major_version(&self) -> u16 {
        self.major_version
    }

    /// The package's folder joined with the `SourceFile` attribute, such as `demo/Router.scala`.
    pub fn source(&self) -> Option<String> {
        let file = pool::text(self.source_file?);
        Some(match self.name().rsplit_once('/') {
            // Scala 3 and some generators record a path, which needs no package before it.
            Some((package, _)) if !file.contains('/') => format!("{package}/{file}"),
            _ => file.into_owned(),
        })
    }

    /// Anything unusual that did not stop the class from being read.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// The methods that have code, in class-file order. [`Class::declared_methods`] has them all.
    pub fn methods(&self) -> impl ExactSizeIterator<Item = Method<'_>> {
        self.methods.iter().map(|entry| Method { class: self, entry })
    }

    /// The abstract and native methods that may have too many parameters.
    pub(crate) fn long_declarations(&self) -> impl Iterator<Item = Method<'_>> {
        self.long_declarations.iter().map(|entry| Method { class: self, entry })
    }
}

fn skip_fields(reader: &mut Reader<'_>) -> Option<()> {
    for _ in 0..reader.u16()? {
        reader.rest = field_parser(reader.rest).ok()?.0;
    }
    Some(())
}

fn dangling(what: &str) -> Error {
    Error::Corrupt(format!("{what} is not in the constant pool"))
}

/// A method with code, in a [`Class`]. Displays as `demo/Assorted.sum([[I)I`.
#[derive(Clone, Copy)]
pub struct Method<'a> {
    pub(crate) class: &'a Class<'a>,
    pub(crate) entry: &'a MethodEntry<'a>,
}

impl<'a> Method<'a> {
    /// The class that declares the method.
    pub fn class(&self) -> &'a Class<'a> {
        self.class
    }

    /// The name, such as `route` or `<init>`.
    pub fn name(&self) -> Cow<'a, str> {
        pool::text(self.entry.name)
    }

    /// The descriptor, such as `(Ljava/lang/Object;)I`.
    pub fn descriptor(&self) -> Cow<'a, str> {
        pool::text(self.entry.descriptor)
    }

    /// The access flags (JVMS §4.6), such as 0x0001 for `public`.
    pub fn access_flags(&self) -> u16 {
        self.entry.access
    }

    /// Whether the method has no `this`.
    pub fn is_static(&self) -> bool {
        self.entry.access & ACC_STATIC != 0
    }

    pub(crate) fn is_bridge(&self) -> bool {
        self.entry.access & ACC_BRIDGE != 0
    }

    pub(crate) fn is_synthetic(&self) -> bool {
        self.entry.access & ACC_SYNTHETIC != 0
    }

    /// The length of the bytecode, as the class states it.
    pub fn code_length(&self) -> u32 {
        self.code_attribute().get(4..).and_then(|rest| Reader::new(rest).u32()).unwrap_or(0)
    }

    /// The words that `this` and the parameters take, as far as the descriptor can be read.
    pub(crate) fn parameter_words(&self) -> u32 {
        let mut words = u32::from(!self.is_static());
        let add = |parameter: FieldType<'_>| words += u32::from(parameter.kind.words());
        let _ = descriptor::parse_method(self.entry.descriptor, add);
        words
    }

    pub(crate) fn is_constructor(&self) -> bool {
        self.entry.name == b"<init>"
    }

    pub(crate) fn pool(&self) -> &'a Pool<'a> {
        &self.class.pool
    }

    /// The contents of the `Code` attribute.
    pub(crate) fn code_attribute(&self) -> &'a [u8] {
        &self.class.bytes[self.entry.code.clone()]
    }
}

impl std::fmt::Debug for Method<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}

impl std::fmt::Display for Method<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}.{}{}", self.class.name(), self.name(), self.descriptor())
    }
}
