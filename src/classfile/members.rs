//! The parts of a class file that [`Class`] passes over: supertypes, members and attributes (§4.1).
//!
//! [`Class::parse`] has checked their lengths, so they are read on demand and without errors.

use std::borrow::Cow;
use std::ops::Range;

use super::class::{Class, Method};
use super::pool::{self, Pool, PoolIndex};
use super::reader::Reader;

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

/// A field or a method that a class declares, whether or not it has code.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Declaration<'a> {
    /// The access flags (JVMS §4.5, §4.6), such as 0x0400 for `abstract`.
    pub access_flags: u16,
    /// Such as `size` or `<init>`.
    pub name: Cow<'a, str>,
    /// Such as `I` or `(I)V`.
    pub descriptor: Cow<'a, str>,
}

impl<'a> Class<'a> {
    /// The fields, in class-file order. Of a corrupt class, one that has no name is left out.
    pub fn fields(&self) -> impl Iterator<Item = Declaration<'a>> {
        self.field_infos().filter_map(|field| self.declaration(field))
    }

    /// All methods, likewise. Unlike [`Class::methods`], these include the abstract and native ones.
    pub fn declared_methods(&self) -> impl Iterator<Item = Declaration<'a>> {
        self.method_infos().filter_map(|method| self.declaration(method))
    }

    fn declaration(&self, member: Member<'a>) -> Option<Declaration<'a>> {
        let text = |index| self.pool.utf8(index).map(pool::text);
        let (name, descriptor) = (text(member.name)?, text(member.descriptor)?);
        Some(Declaration { access_flags: member.access, name, descriptor })
    }

    fn reader_at(&self, position: usize) -> Reader<'a> {
        Reader::new(&self.bytes[position..])
    }

    /// The superclass, which is 0 if there is none, and then the interfaces.
    pub(crate) fn supertypes(&self) -> impl Iterator<Item = PoolIndex> + use<'a> {
        let mut reader = self.reader_at(self.pool_end + 4);
        let superclass = reader.u16();
        superclass
            .into_iter()
            .chain(reader.table::<1>().into_iter().flatten().flatten())
            .map(PoolIndex)
    }

    pub(crate) fn field_infos(&self) -> Members<'a> {
        Members::at(self.reader_at(self.table_starts[0]))
    }

    pub(crate) fn method_infos(&self) -> Members<'a> {
        Members::at(self.reader_at(self.table_starts[1]))
    }

    pub(crate) fn attributes(&self) -> Attributes<'a> {
        Attributes(self.reader_at(self.table_starts[2]))
    }

    /// Where the contents of the class's attribute of that name lie in its bytes.
    pub(crate) fn place_of(&self, attribute: &str) -> Option<Range<usize>> {
        let contents = self.attributes().named(attribute, &self.pool)?;
        let start = contents.as_ptr().addr() - self.bytes.as_ptr().addr();
        Some(start..start + contents.len())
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
