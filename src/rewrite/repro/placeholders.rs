//! The constant pool of an anonymous copy: placeholders at the indices that the code uses.

use rustc_hash::FxHashMap;

use crate::asm::lattice::type_table::IMPLIED_NAMES;
use crate::classfile::descriptor::{self, FieldType};
use crate::classfile::numbers::REF_INVOKE_STATIC;
use crate::classfile::pool::{BAD_REFERENCE, tag};
use crate::classfile::{Class, Error, PoolIndex};
use crate::code::Put;

const FULL: Error =
    Error::TooLarge("the anonymous copy needs more constants than a class can hold");

pub(super) struct Placeholders<'a> {
    class: &'a Class<'a>,
    /// Each entry's bytes, tag included; empty for an index that follows a long or a double.
    entries: Vec<Option<Vec<u8>>>,
    next_free: usize,
    by_contents: FxHashMap<Vec<u8>, PoolIndex>,
    /// Numbered in the order of first use, so that a number says nothing about the name.
    class_numbers: FxHashMap<&'a [u8], usize>,
    member_numbers: FxHashMap<&'a [u8], usize>,
    has_bootstrap: bool,
}

impl<'a> Placeholders<'a> {
    pub fn new(class: &'a Class<'a>, in_use: &[PoolIndex]) -> Result<Self, Error> {
        let mut constants = Self {
            class,
            entries: vec![Some(Vec::new())],
            next_free: 1,
            by_contents: FxHashMap::default(),
            class_numbers: FxHashMap::default(),
            member_numbers: FxHashMap::default(),
            has_bootstrap: false,
        };
        for &index in in_use {
            let width =
                if matches!(class.pool.tag(index), tag::LONG | tag::DOUBLE) { 2 } else { 1 };
            let taken = usize::from(index.0)..usize::from(index.0) + width;
            if taken.end > usize::from(u16::MAX) {
                return Err(FULL);
            }
            constants.entries.resize(constants.entries.len().max(taken.end), None);
            constants.entries[taken].fill(Some(Vec::new()));
        }
        for &index in in_use {
            if constants.entries[usize::from(index.0)].as_ref().is_some_and(Vec::is_empty) {
                constants.entries[usize::from(index.0)] = Some(constants.placeholder(index)?);
            }
        }
        Ok(constants)
    }

    fn placeholder(&mut self, index: PoolIndex) -> Result<Vec<u8>, Error> {
        let pool = &self.class.pool;
        let kind = pool.tag(index);
        Ok(match kind {
            tag::INTEGER | tag::FLOAT => entry(kind, &[0, 0]),
            tag::LONG | tag::DOUBLE => entry(kind, &[0, 0, 0, 0]),
            tag::STRING => entry(kind, &[self.text(b"")?.0]),
            tag::CLASS => {
                entry(kind, &[self.class_name(pool.class_name(index).ok_or(BAD_REFERENCE)?)?.0])
            }
            tag::METHOD_TYPE => entry(kind, &[self.text(b"()V")?.0]),
            tag::METHOD_HANDLE => self.method_handle()?,
            tag::DYNAMIC | tag::INVOKE_DYNAMIC => {
                self.has_bootstrap = true;
                entry(kind, &[0, self.name_and_type(index)?.0])
            }
            _ => {
                let owner = pool
                    .owner(index)
                    .and_then(|owner| pool.class_name(owner))
                    .ok_or(BAD_REFERENCE)?;
                entry(kind, &[self.class(owner)?.0, self.name_and_type(index)?.0])
            }
        })
    }

    fn name_and_type(&mut self, member: PoolIndex) -> Result<PoolIndex, Error> {
        let pool = &self.class.pool;
        let texts = pool
            .name_and_type(member)
            .and_then(|(name, descriptor)| pool.utf8(name).zip(pool.utf8(descriptor)));
        let (name, descriptor) = texts.ok_or(BAD_REFERENCE)?;
        let name = match name.starts_with(b"<") {
            true => "<init>".to_owned(),
            false => format!("m{}", number(&mut self.member_numbers, name)),
        };
        let fields = [self.text(name.as_bytes())?.0, self.descriptor(descriptor)?.0];
        self.add(entry(tag::NAME_AND_TYPE, &fields))
    }

    fn method_handle(&mut self) -> Result<Vec<u8>, Error> {
        let name_and_type = [self.text(b"handle")?.0, self.text(b"()V")?.0];
        let fields = [
            self.class(self.class.raw_name)?.0,
            self.add(entry(tag::NAME_AND_TYPE, &name_and_type))?.0,
        ];
        let mut bytes = vec![tag::METHOD_HANDLE, REF_INVOKE_STATIC];
        bytes.u16(self.add(entry(tag::METHOD, &fields))?.0);
        Ok(bytes)
    }

    /// The class's attributes: the one bootstrap method that all dynamic constants share, if it has any.
    pub fn write_attributes(&mut self, bytes: &mut Vec<u8>) -> Result<(), Error> {
        bytes.u16(self.has_bootstrap.into());
        if self.has_bootstrap {
            let (handle, mut contents) = (self.method_handle()?, Vec::new());
            contents.table(&[[self.add(handle)?.0, 0]]);
            bytes.u16(self.text(b"BootstrapMethods")?.0);
            bytes.sized(&contents);
        }
        Ok(())
    }

    pub fn class(&mut self, name: &'a [u8]) -> Result<PoolIndex, Error> {
        let name = self.class_name(name)?;
        self.add(entry(tag::CLASS, &[name.0]))
    }

    fn class_name(&mut self, name: &'a [u8]) -> Result<PoolIndex, Error> {
        if name.starts_with(b"[") {
            return self.descriptor(name);
        }
        let renamed = self.rename(name);
        self.text(&renamed)
    }

    /// The classes that instructions yield without naming them keep their names, or they would
    /// no longer be equal to those.
    fn rename(&mut self, name: &'a [u8]) -> Vec<u8> {
        match name {
            _ if IMPLIED_NAMES.contains(&name) => name.to_vec(),
            _ if name == self.class.raw_name => b"Repro".to_vec(),
            _ => format!("C{}", number(&mut self.class_numbers, name)).into_bytes(),
        }
    }

    pub fn descriptor(&mut self, descriptor: &'a [u8]) -> Result<PoolIndex, Error> {
        let mut text = Vec::new();
        let result = if descriptor.starts_with(b"(") {
            text.push(b'(');
            let result = descriptor::parse_method(descriptor, |parameter| {
                self.write_type(parameter, &mut text)
            })?;
            text.push(b')');
            result
        } else {
            FieldType::parse(descriptor)?
        };
        self.write_type(result, &mut text);
        self.text(&text)
    }

    fn write_type(&mut self, field: FieldType<'a>, text: &mut Vec<u8>) {
        text.extend_from_slice(&field.text[..=field.dimensions]);
        if let Some(name) = field.element_class() {
            text.extend(self.rename(name));
            text.push(b';');
        }
    }

    pub fn text(&mut self, text: &[u8]) -> Result<PoolIndex, Error> {
        let length = u16::try_from(text.len()).map_err(|_| FULL)?;
        self.add([&entry(tag::UTF8, &[length]), text].concat())
    }

    fn add(&mut self, entry: Vec<u8>) -> Result<PoolIndex, Error> {
        if let Some(&index) = self.by_contents.get(&entry) {
            return Ok(index);
        }
        while self.entries.get(self.next_free).is_some_and(Option::is_some) {
            self.next_free += 1;
        }
        let count = u16::try_from(self.next_free + 1).map_err(|_| FULL)?;
        self.entries.resize(self.entries.len().max(count.into()), None);
        self.entries[self.next_free] = Some(entry.clone());
        self.by_contents.insert(entry, PoolIndex(count - 1));
        Ok(PoolIndex(count - 1))
    }

    /// Indices that nothing took hold an empty text.
    pub fn write(&self, bytes: &mut Vec<u8>) {
        bytes.u16(self.entries.len() as u16);
        for entry in &self.entries[1..] {
            bytes.extend_from_slice(entry.as_deref().unwrap_or(&[tag::UTF8, 0, 0]));
        }
    }
}

fn entry(tag: u8, fields: &[u16]) -> Vec<u8> {
    let mut bytes = vec![tag];
    fields.iter().for_each(|&field| bytes.u16(field));
    bytes
}

fn number<'a>(numbers: &mut FxHashMap<&'a [u8], usize>, name: &'a [u8]) -> usize {
    let next = numbers.len() + 1;
    *numbers.entry(name).or_insert(next)
}
