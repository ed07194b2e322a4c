//! The constant pool that a `ClassWriter` builds: each distinct constant once, on first use.

use std::borrow::Cow;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::classfile::pool::{BAD_REFERENCE, tag};
use crate::classfile::{Class, InvalidCode, Pool, PoolIndex};

/// Stands for an entry of `BootstrapMethods`, which takes no place in the pool.
const BOOTSTRAP: u8 = 0;
/// Dynamic constants can refer to each other, even in a circle.
const MAX_NESTING: u32 = 200;

/// A constant, known by its value. It has no index until it is [added](Symbols::add).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Symbol(u32);

#[derive(Debug, PartialEq, Eq, Hash)]
enum Value<'a> {
    Text(Cow<'a, [u8]>),
    /// `parts` are in the order in which ASM adds them.
    Entry {
        tag: u8,
        number: u64,
        parts: Vec<Symbol>,
    },
}

#[derive(Debug)]
pub(crate) struct Symbols<'a> {
    source: &'a Pool<'a>,
    bootstrap_methods: Vec<(PoolIndex, Vec<PoolIndex>)>,
    /// By index in the source's pool, and then by bootstrap method.
    imported: Vec<Option<Symbol>>,
    values: IndexSet<Value<'a>, FxBuildHasher>,
    /// For each value, its index, or 0.
    indices: Vec<u32>,
    count: u32,
}

impl<'a> Symbols<'a> {
    /// An empty pool, for constants that come from `class`.
    pub fn new(class: &'a Class<'a>) -> Self {
        let bootstrap_methods = class.bootstrap_methods();
        Self {
            source: &class.pool,
            imported: vec![None; class.pool.len() + bootstrap_methods.len()],
            bootstrap_methods,
            values: IndexSet::with_capacity_and_hasher(class.pool.len(), FxBuildHasher),
            indices: Vec::new(),
            count: 1,
        }
    }

    /// Takes over the source's pool as it is. Of equal constants, ASM then finds the last.
    pub fn copy_source(&mut self) -> Result<(), InvalidCode> {
        let methods = 0..self.bootstrap_methods.len();
        let last_equal: FxHashMap<_, _> =
            methods.map(|method| (self.import_bootstrap(method, 0), method)).collect();
        let findable: FxHashSet<_> = last_equal.into_values().collect();
        for index in (1..=u16::MAX).take(self.source.len() - 1).map(PoolIndex) {
            match (self.source.tag(index), self.source.raw(index)) {
                (0, _) => {}
                // It names a bootstrap method that an equal one hides, so ASM will add it again.
                (tag::DYNAMIC | tag::INVOKE_DYNAMIC, Some(&[high, low, ..]))
                    if !findable.contains(&u16::from_be_bytes([high, low]).into()) => {}
                _ => {
                    let symbol = self.import(index)?;
                    self.indices[symbol.0 as usize] = index.0.into();
                }
            }
        }
        self.count = self.source.len() as u32;
        Ok(())
    }

    /// `constant_pool_count`: one more than the highest index.
    pub fn count(&self) -> u32 {
        self.count
    }

    /// Puts a constant into the pool, after its parts, unless it is there. Returns its index.
    pub fn add(&mut self, symbol: Symbol) -> u32 {
        let (mut current, mut waiting) = (Some((symbol, 0)), Vec::new());
        while let Some((Symbol(id), parts_done)) = current.take().or_else(|| waiting.pop()) {
            if self.indices[id as usize] != 0 {
                continue;
            }
            let (tag, parts) = match &self.values[id as usize] {
                Value::Text(_) => (tag::UTF8, &[][..]),
                Value::Entry { tag, parts, .. } => (*tag, &parts[..]),
            };
            if let Some(&part) = parts.get(parts_done) {
                waiting.push((Symbol(id), parts_done + 1));
                current = Some((part, 0));
                continue;
            }
            self.indices[id as usize] = self.count;
            self.count += match tag {
                BOOTSTRAP => 0,
                tag::LONG | tag::DOUBLE => 2,
                _ => 1,
            };
        }
        self.indices[symbol.0 as usize]
    }

    pub fn add_text(&mut self, text: &'static str) {
        let symbol = self.text(text.as_bytes());
        self.add(symbol);
    }

    /// The symbol for a constant of the source.
    pub fn import(&mut self, index: PoolIndex) -> Result<Symbol, InvalidCode> {
        self.import_nested(index, 0).ok_or(BAD_REFERENCE)
    }

    fn import_nested(&mut self, index: PoolIndex, depth: u32) -> Option<Symbol> {
        let (raw, tag) = (self.source.raw(index)?, self.source.tag(index));
        if let Some(known) = self.imported[usize::from(index.0)] {
            return Some(known);
        }
        let depth = Some(depth + 1).filter(|&depth| depth <= MAX_NESTING)?;
        let field = |at: usize| Some(u16::from_be_bytes(*raw.get(at..)?.first_chunk()?));
        let mut part = |at| self.import_nested(PoolIndex(field(at)?), depth);
        let (number, parts) = match tag {
            0 => return None,
            tag::UTF8 => (0, vec![]),
            tag::INTEGER | tag::FLOAT => (u32::from_be_bytes(*raw.first_chunk()?).into(), vec![]),
            tag::LONG | tag::DOUBLE => (u64::from_be_bytes(*raw.first_chunk()?), vec![]),
            tag::FIELD..=tag::NAME_AND_TYPE => (0, vec![part(0)?, part(2)?]),
            tag::METHOD_HANDLE => (raw[0].into(), vec![part(1)?]),
            tag::DYNAMIC | tag::INVOKE_DYNAMIC => {
                let name_and_type = part(2)?;
                (0, vec![self.import_bootstrap(field(0)?.into(), depth)?, name_and_type])
            }
            _ => (0, vec![part(0)?]),
        };
        let symbol = match self.source.utf8(index) {
            Some(text) => self.text(text),
            None => self.entry(tag, number, parts),
        };
        Some(*self.imported[usize::from(index.0)].insert(symbol))
    }

    fn import_bootstrap(&mut self, method: usize, depth: u32) -> Option<Symbol> {
        let place = self.source.len() + method;
        if let Some(known) = *self.imported.get(place)? {
            return Some(known);
        }
        let (handle, arguments) = self.bootstrap_methods[method].clone();
        let parts = arguments.into_iter().chain([handle]);
        let parts = parts.map(|part| self.import_nested(part, depth)).collect::<Option<_>>()?;
        let symbol = self.entry(BOOTSTRAP, 0, parts);
        Some(*self.imported[place].insert(symbol))
    }

    pub fn text(&mut self, text: impl Into<Cow<'a, [u8]>>) -> Symbol {
        self.intern(Value::Text(text.into()))
    }

    /// A class or a string, according to `tag`.
    pub fn named(&mut self, tag: u8, text: impl Into<Cow<'a, [u8]>>) -> Symbol {
        let text = self.text(text);
        self.entry(tag, 0, vec![text])
    }

    pub fn number(&mut self, tag: u8, bits: u64) -> Symbol {
        self.entry(tag, bits, Vec::new())
    }

    /// A field or a method, according to `tag`.
    pub fn member(
        &mut self,
        tag: u8,
        owner: &'a [u8],
        name: &'a str,
        descriptor: &'a str,
    ) -> Symbol {
        let parts = vec![self.named(tag::CLASS, owner), self.name_and_type(name, descriptor)];
        self.entry(tag, 0, parts)
    }

    /// A dynamic constant that a static method gives.
    pub fn dynamic(&mut self, method: Symbol, name: &'a str, descriptor: &'a str) -> Symbol {
        const INVOKE_STATIC: u64 = 6;
        let handle = self.entry(tag::METHOD_HANDLE, INVOKE_STATIC, vec![method]);
        let parts =
            vec![self.entry(BOOTSTRAP, 0, vec![handle]), self.name_and_type(name, descriptor)];
        self.entry(tag::DYNAMIC, 0, parts)
    }

    fn name_and_type(&mut self, name: &'a str, descriptor: &'a str) -> Symbol {
        let parts = vec![self.text(name.as_bytes()), self.text(descriptor.as_bytes())];
        self.entry(tag::NAME_AND_TYPE, 0, parts)
    }

    fn entry(&mut self, tag: u8, number: u64, parts: Vec<Symbol>) -> Symbol {
        self.intern(Value::Entry { tag, number, parts })
    }

    fn intern(&mut self, value: Value<'a>) -> Symbol {
        let (id, _) = self.values.insert_full(value);
        self.indices.resize(self.values.len(), 0);
        Symbol(id as u32)
    }
}
