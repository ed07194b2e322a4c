//! Constants for edited code and stack maps, added at the end of the pool if it lacks them.

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Put, Unwritable};
use crate::classfile::pool::tag;
use crate::classfile::{Pool, PoolIndex};

#[derive(Debug)]
pub(crate) struct NewConstants<'a> {
    pool: &'a Pool<'a>,
    /// The pool's own classes, indexed on first use.
    existing: Option<FxHashMap<&'a [u8], PoolIndex>>,
    /// Each entry's bytes, tag included.
    added: IndexSet<Vec<u8>, FxBuildHasher>,
}

impl<'a> NewConstants<'a> {
    pub fn new(pool: &'a Pool<'a>) -> Self {
        Self { pool, existing: None, added: IndexSet::default() }
    }

    /// The pool's own constant for a class, if it has one.
    pub fn existing_class(&mut self, name: &[u8]) -> Option<PoolIndex> {
        let pool = self.pool;
        let existing = self.existing.get_or_insert_with(|| {
            let indices = (1..=u16::MAX).take(pool.len()).map(PoolIndex);
            // Names too long to be real are left out, as hashing them over and over could take long.
            let classes = indices.filter_map(|index| Some((pool.class_name(index)?, index)));
            classes.filter(|(name, _)| name.len() < 1024).collect()
        });
        existing.get(name).copied()
    }

    pub fn class(&mut self, name: &[u8]) -> Result<PoolIndex, Unwritable> {
        if let Some(index) = self.existing_class(name) {
            return Ok(index);
        }
        let name = self.text(name)?;
        self.entry(tag::CLASS, &[name])
    }

    /// `text` is in modified UTF-8.
    pub fn text(&mut self, text: &[u8]) -> Result<PoolIndex, Unwritable> {
        let length =
            u16::try_from(text.len()).or(Err(Unwritable::Because("a name is too long")))?;
        self.add([&[tag::UTF8][..], &length.to_be_bytes(), text].concat())
    }

    /// An entry that only refers to others, such as a string, a name and type, or a member.
    pub fn entry(&mut self, tag: u8, parts: &[PoolIndex]) -> Result<PoolIndex, Unwritable> {
        let mut bytes = vec![tag];
        parts.iter().for_each(|part| bytes.u16(part.0));
        self.add(bytes)
    }

    fn add(&mut self, entry: Vec<u8>) -> Result<PoolIndex, Unwritable> {
        let position = self.added.get_index_of(&entry).unwrap_or(self.added.len());
        let count = u16::try_from(self.pool.len() + position + 1);
        let count = count.or(Err(Unwritable::Because("the constant pool is full")))?;
        self.added.insert(entry);
        Ok(PoolIndex(count - 1))
    }

    /// A point to [`NewConstants::roll_back`] to.
    pub fn mark(&self) -> usize {
        self.added.len()
    }

    pub fn roll_back(&mut self, mark: usize) {
        self.added.truncate(mark);
    }

    pub(super) fn pool_count(&self) -> u16 {
        (self.pool.len() + self.added.len()) as u16
    }

    pub(super) fn write(&self, bytes: &mut Vec<u8>) {
        self.added.iter().for_each(|entry| bytes.extend_from_slice(entry));
    }
}
