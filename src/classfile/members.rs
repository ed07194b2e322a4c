//! The parts of a class file that [`Class`] passes over: supertypes, members and attributes (§4.1).
//!
//! [`Class::parse`] has checked their lengths, so they are read on demand and without errors.

use super::reader::Reader;
use super::{Class, Method, Pool, PoolIndex};

/// A field, a method or a record component.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Member<'a> {
    pub access: u16,
    pub name: PoolIndex,
    pub descriptor: PoolIndex,
    pub attributes: Attributes<'a>,
}

/// A table of attributes, starting at its count.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Attributes<'a>(Reader<'a>);

impl<'a> Attributes<'a> {
    fn read(reader: &mut Reader<'a>) -> Option<Self> {
        let table = Self(*reader);
        (0..reader.u16()?).try_for_each(|_| reader.attribute().map(drop))?;
        Some(table)
    }

    /// The contents of the last attribute of that name.
    pub fn named(mut self, name: &str, pool: &Pool<'_>) -> Option<&'a [u8]> {
        let all = (0..self.0.u16()?).map_while(|_| self.0.attribute());
        let found = all.filter(|&(index, _)| pool.utf8(index) == Some(name.as_bytes())).last();
        found.map(|(_, contents)| contents)
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Members<'a> {
    reader: Reader<'a>,
    left: u16,
    have_access: bool,
}

impl<'a> Members<'a> {
    fn at(mut reader: Reader<'a>) -> Self {
        let left = reader.u16().unwrap_or(0);
        Self { reader, left, have_access: true }
    }

    /// The components in the contents of a `Record` attribute.
    pub fn of_record(contents: &'a [u8]) -> Self {
        Self { have_access: false, ..Self::at(Reader::new(contents)) }
    }

    fn rest(mut self) -> Reader<'a> {
        self.by_ref().for_each(drop);
        self.reader
    }
}

impl<'a> Iterator for Members<'a> {
    type Item = Member<'a>;

    fn next(&mut self) -> Option<Member<'a>> {
        self.left = self.left.checked_sub(1)?;
        let reader = &mut self.reader;
        Some(Member {
            access: if self.have_access { reader.u16()? } else { 0 },
            name: PoolIndex(reader.u16()?),
            descriptor: PoolIndex(reader.u16()?),
            attributes: Attributes::read(reader)?,
        })
    }
}

impl<'a> Class<'a> {
    /// A reader so many bytes past the constant pool.
    fn after_pool(&self, bytes: usize) -> Reader<'a> {
        Reader::new(&self.bytes[self.pool_end + bytes..])
    }

    pub(crate) fn access(&self) -> u16 {
        self.after_pool(0).u16().unwrap_or(0)
    }

    /// The superclass, which is 0 if there is none, and then the interfaces.
    pub(crate) fn supertypes(&self) -> impl Iterator<Item = PoolIndex> + use<'a> {
        let mut reader = self.after_pool(4);
        let superclass = reader.u16();
        superclass
            .into_iter()
            .chain(reader.table::<1>().into_iter().flatten().flatten())
            .map(PoolIndex)
    }

    pub(crate) fn fields(&self) -> Members<'a> {
        let mut reader = self.after_pool(6);
        let _interfaces = reader.table::<1>();
        Members::at(reader)
    }

    /// Unlike [`Class::methods`], also those without code.
    pub(crate) fn declared_methods(&self) -> Members<'a> {
        Members::at(self.fields().rest())
    }

    pub(crate) fn attributes(&self) -> Attributes<'a> {
        Attributes(self.declared_methods().rest())
    }

    /// For each bootstrap method (§4.7.23), its handle and its arguments.
    pub(crate) fn bootstrap_methods(&self) -> Vec<(PoolIndex, Vec<PoolIndex>)> {
        let contents = self.attributes().named("BootstrapMethods", &self.pool);
        let mut reader = Reader::new(contents.unwrap_or_default());
        let count = reader.u16().unwrap_or(0);
        let read = |_| {
            Some((
                PoolIndex(reader.u16()?),
                reader.table::<1>()?.flatten().map(PoolIndex).collect(),
            ))
        };
        (0..count).map_while(read).collect()
    }
}

/// The start of a `Code` attribute, which can be read without decoding anything.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct CodeHeader<'a> {
    pub max_stack: u16,
    pub max_locals: u16,
    pub code: &'a [u8],
}

impl<'a> Method<'a> {
    /// Empty if the attribute is cut off.
    pub(crate) fn header(&self) -> CodeHeader<'a> {
        let mut reader = Reader::new(self.code_attribute());
        let mut read = || {
            let (max_stack, max_locals, length) = (reader.u16()?, reader.u16()?, reader.u32()?);
            Some(CodeHeader { max_stack, max_locals, code: reader.take(length as usize)? })
        };
        read().unwrap_or_default()
    }
}
