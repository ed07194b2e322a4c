//! Writes a class with new code, members and constants. Every other byte stays as it is.

use std::collections::BTreeMap;
use std::ops::Range;

use super::constants::Constants;
use super::entry::Symbol;
use super::error::{AssemblyError, count};
use super::form::Code;
use super::put::Put;
use crate::classfile::Method;
use crate::classfile::pool::tag;

const POOL_COUNT: Range<usize> = 8..10;

#[derive(Debug, Default)]
pub(crate) struct ClassPatch {
    /// By where the contents of an old `Code` attribute start: where they end, and the new contents.
    code: BTreeMap<usize, (usize, Vec<u8>)>,
    /// Each is a whole `field_info` or `method_info`.
    fields: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
}

impl ClassPatch {
    /// `contents` are those of a `Code` attribute, from the assembler.
    pub fn replace_code(&mut self, method: Method<'_>, contents: Vec<u8>) {
        self.code.insert(method.entry.code.start, (method.entry.code.end, contents));
    }

    /// `contents` are what the assembler made of `code`.
    pub fn add_method(
        &mut self,
        code: &Code,
        contents: &[u8],
        constants: &mut Constants<'_>,
    ) -> Result<(), AssemblyError> {
        let mut bytes = member(code.access, [code.name, code.descriptor], constants)?;
        let name = constants.text("Code");
        bytes.table(&[[constants.index(name)?]]);
        bytes.sized(contents);
        self.methods.push(bytes);
        Ok(())
    }

    pub fn add_field(
        &mut self,
        access: u16,
        texts: [Symbol; 2],
        constants: &mut Constants<'_>,
    ) -> Result<(), AssemblyError> {
        let mut bytes = member(access, texts, constants)?;
        bytes.table::<1>(&[]);
        self.fields.push(bytes);
        Ok(())
    }

    pub fn write(&self, constants: &mut Constants<'_>) -> Result<Vec<u8>, AssemblyError> {
        let class = constants.source();
        let [fields, methods, attributes] = class.table_starts;
        let bootstraps = constants.bootstrap_table()?;
        let old_bootstraps = bootstraps.as_ref().and_then(|_| class.place_of("BootstrapMethods"));
        let mut new_attributes = Vec::new();
        if let (Some(contents), None) = (&bootstraps, &old_bootstraps) {
            let name = constants.text("BootstrapMethods");
            let mut attribute = constants.index(name)?.to_be_bytes().to_vec();
            attribute.sized(contents);
            new_attributes.push(attribute);
        }

        let (pool_count, entries) = constants.pool_growth();
        let mut out = Splicer { old: class.bytes, copied: 0, bytes: Vec::new() };
        out.bytes.reserve(class.bytes.len() + entries.len());
        out.replace(POOL_COUNT).u16(pool_count);
        out.replace(class.pool_end..class.pool_end).extend_from_slice(entries);
        out.raise_count(fields, self.fields.len(), "fields")?;
        out.replace(methods..methods).extend(self.fields.iter().flatten());
        out.raise_count(methods, self.methods.len(), "methods")?;
        for (&start, (end, contents)) in &self.code {
            out.replace_attribute(start..*end, contents);
        }
        out.replace(attributes..attributes).extend(self.methods.iter().flatten());
        out.raise_count(attributes, new_attributes.len(), "attributes")?;
        out.bytes.extend(new_attributes.iter().flatten());
        if let (Some(contents), Some(old)) = (bootstraps, old_bootstraps) {
            out.replace_attribute(old, &contents);
        }
        out.replace(class.bytes.len()..class.bytes.len());
        Ok(out.bytes)
    }
}

/// The flags, the name and the descriptor with which a field or a method starts.
fn member(
    access: u16,
    texts: [Symbol; 2],
    constants: &mut Constants<'_>,
) -> Result<Vec<u8>, AssemblyError> {
    let mut bytes = access.to_be_bytes().to_vec();
    for text in texts {
        bytes.u16(constants.index_of(tag::UTF8, text)?);
    }
    Ok(bytes)
}

/// Copies a class from start to end, with some ranges replaced.
struct Splicer<'a> {
    old: &'a [u8],
    copied: usize,
    bytes: Vec<u8>,
}

impl Splicer<'_> {
    /// Copies up to `range` and skips that. The caller appends what takes its place.
    fn replace(&mut self, range: Range<usize>) -> &mut Vec<u8> {
        self.bytes.extend_from_slice(&self.old[self.copied..range.start]);
        self.copied = range.end;
        &mut self.bytes
    }

    fn replace_attribute(&mut self, old: Range<usize>, contents: &[u8]) {
        // The attribute's length stands just before its contents.
        self.replace(old.start - 4..old.end).sized(contents);
    }

    fn raise_count(&mut self, at: usize, by: usize, of: &'static str) -> Result<(), AssemblyError> {
        let old = u16::from_be_bytes([self.old[at], self.old[at + 1]]);
        let new = count(usize::from(old) + by, of)?;
        self.replace(at..at + 2).u16(new);
        Ok(())
    }
}
