//! Class constants for the types that a rewritten stack map names and the old one only implied.

use rustc_hash::FxHashMap;

use super::{Put, Unwritable};
use crate::classfile::pool::tag;
use crate::classfile::{Pool, PoolIndex};

#[derive(Debug)]
pub(crate) struct NewConstants<'a> {
    pool: &'a Pool<'a>,
    /// The pool's own classes, indexed on first use.
    existing: Option<FxHashMap<&'a [u8], PoolIndex>>,
    /// Each takes two entries: the name, then the class.
    added: indexmap::IndexSet<&'a [u8], rustc_hash::FxBuildHasher>,
}

impl<'a> NewConstants<'a> {
    pub fn new(pool: &'a Pool<'a>) -> Self {
        Self { pool, existing: None, added: Default::default() }
    }

    pub fn class(&mut self, name: &'a [u8]) -> Result<PoolIndex, Unwritable> {
        let pool = self.pool;
        let existing = self.existing.get_or_insert_with(|| {
            let indices = (1..=u16::MAX).take(pool.len()).map(PoolIndex);
            // Names too long to be real are left out, as hashing them over and over could take long.
            let classes = indices.filter_map(|index| Some((pool.class_name(index)?, index)));
            classes.filter(|(name, _)| name.len() < 1024).collect()
        });
        if let Some(&index) = existing.get(name) {
            return Ok(index);
        }
        let position = self.added.get_index_of(name).unwrap_or(self.added.len());
        let count = u16::try_from(pool.len() + 2 * position + 2);
        let count = count.map_err(|_| Unwritable::Because("the constant pool is full"))?;
        self.added.insert(name);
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
        (self.pool.len() + 2 * self.added.len()) as u16
    }

    pub(super) fn write(&self, bytes: &mut Vec<u8>) {
        for (position, name) in self.added.iter().enumerate() {
            bytes.push(tag::UTF8);
            bytes.u16(name.len() as u16);
            bytes.extend_from_slice(name);
            bytes.push(tag::CLASS);
            bytes.u16((self.pool.len() + 2 * position) as u16);
        }
    }
}
