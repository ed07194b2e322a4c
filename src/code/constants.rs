//! The constants of a class that is being changed: those of its pool, and new ones.

use std::borrow::Cow;
use std::sync::OnceLock;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use simd_cesu8::mutf8;

use super::entry::{Entry, Symbol};
use super::error::{AssemblyError, count};
use super::put::Put;
use crate::bytecode::Member;
use crate::classfile::pool::{self, BAD_REFERENCE, tag};
use crate::classfile::summary::Summary;
use crate::classfile::{Class, PoolIndex};

/// What a reference to no constant becomes. It has the tag 0, which suits no use.
const MISSING: Symbol = Symbol(0);

/// A method handle, and the static arguments that it is called with.
type Bootstrap = (Symbol, Vec<Symbol>);

/// The constants of one class. Asking for a constant twice, or for one that the class has, gives the
/// same [`Symbol`]. The pool only grows, and only by the constants that assembled code uses.
#[derive(Debug)]
pub struct Constants<'a> {
    class: &'a Class<'a>,
    /// The constants whose symbols follow those of the pool, each with its index, or 0 if it has none yet.
    added: Vec<(Entry<'a>, u16)>,
    /// The canonical symbol for each value. The parts of each key are canonical too.
    by_value: FxHashMap<Entry<'a>, Symbol>,
    /// The pool's entries of a lower [`depth`] than this are in `by_value`.
    indexed_depth: u8,
    /// The answers of [`Self::canonical`] so far, by symbol.
    canonical: Vec<Option<Symbol>>,
    deferred_classes: FxHashMap<Cow<'a, [u8]>, Symbol>,
    /// The pool's classes by name, which take a tenth of the time of `by_value` to index.
    own_classes: Option<FxHashMap<&'a [u8], Symbol>>,
    own_bootstraps: OnceLock<Vec<Bootstrap>>,
    added_bootstraps: IndexSet<Bootstrap, FxBuildHasher>,
    /// The constant at each new index, and their bytes. A long or a double takes two indices.
    pooled: Vec<Symbol>,
    pooled_bytes: Vec<u8>,
}

/// A state of the pool to [roll back](Constants::roll_back) to.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Mark([usize; 2]);

/// An entry only refers to entries of a lower depth.
fn depth(tag: u8) -> u8 {
    match tag {
        0..=tag::DOUBLE => 0,
        tag::FIELD..=tag::INTERFACE_METHOD | tag::DYNAMIC | tag::INVOKE_DYNAMIC => 2,
        tag::METHOD_HANDLE => 3,
        _ => 1,
    }
}

impl<'a> Constants<'a> {
    /// Takes no time, whatever the size of the pool.
    pub(crate) fn new(class: &'a Class<'a>) -> Self {
        Self {
            class,
            added: Vec::new(),
            by_value: FxHashMap::default(),
            indexed_depth: 0,
            canonical: Vec::new(),
            deferred_classes: FxHashMap::default(),
            own_classes: None,
            own_bootstraps: OnceLock::new(),
            added_bootstraps: IndexSet::default(),
            pooled: Vec::new(),
            pooled_bytes: Vec::new(),
        }
    }

    /// The class whose constants these are, as it was read.
    pub fn source(&self) -> &'a Class<'a> {
        self.class
    }

    /// The symbol for any constant. The methods below are short cuts for the usual kinds.
    pub fn add(&mut self, mut entry: Entry<'a>) -> Symbol {
        self.index_pool(depth(entry.tag()));
        self.make_parts_canonical(&mut entry);
        self.by_value.get(&entry).copied().unwrap_or_else(|| {
            let symbol = self.push(entry.clone());
            self.by_value.insert(entry, symbol);
            symbol
        })
    }

    /// A name or a descriptor.
    pub fn text(&mut self, text: &str) -> Symbol {
        self.add(Entry::Text(mutf8::encode(text).into_owned().into()))
    }

    /// A class, by its internal name, or an array, by its descriptor.
    pub fn class(&mut self, name: &str) -> Symbol {
        self.raw_class(mutf8::encode(name).into_owned())
    }

    /// A string for `ldc`.
    pub fn string(&mut self, text: &str) -> Symbol {
        let text = self.text(text);
        self.add(Entry::String(text))
    }

    /// A name and a descriptor, as a part of an [`Entry`].
    pub fn name_and_type(&mut self, name: &str, descriptor: &str) -> Symbol {
        let entry = Entry::NameAndType(self.text(name), self.text(descriptor));
        self.add(entry)
    }

    /// A field.
    pub fn field(&mut self, owner: &str, name: &str, descriptor: &str) -> Symbol {
        let entry = Entry::Field(self.class(owner), self.name_and_type(name, descriptor));
        self.add(entry)
    }

    /// A method of a class.
    pub fn method(&mut self, owner: &str, name: &str, descriptor: &str) -> Symbol {
        let entry = Entry::Method(self.class(owner), self.name_and_type(name, descriptor));
        self.add(entry)
    }

    /// A method of an interface.
    pub fn interface_method(&mut self, owner: &str, name: &str, descriptor: &str) -> Symbol {
        let entry = Entry::InterfaceMethod(self.class(owner), self.name_and_type(name, descriptor));
        self.add(entry)
    }

    /// Adds a bootstrap method, and gives its number for [`Entry::Dynamic`] or [`Entry::CallSite`].
    pub fn add_bootstrap(&mut self, handle: Symbol, arguments: &[Symbol]) -> usize {
        let (position, _) = self.added_bootstraps.insert_full((handle, arguments.to_vec()));
        self.own_bootstraps().len() + position
    }

    /// The method handle and the static arguments of the bootstrap method with that number.
    pub fn bootstrap(&self, number: usize) -> Option<(Symbol, &[Symbol])> {
        let own = self.own_bootstraps();
        let found = own.get(number).or_else(|| self.added_bootstraps.get_index(number - own.len()));
        found.map(|(handle, arguments)| (*handle, &arguments[..]))
    }

    /// What a symbol stands for. `None` if a corrupt class refers to no constant.
    pub fn entry(&self, symbol: Symbol) -> Option<Entry<'a>> {
        let Some(index) = self.own_index(symbol) else {
            return self.added(symbol).map(|(entry, _)| entry.clone());
        };
        let pool = &self.class.pool;
        let raw = pool.raw(index)?;
        let field = |at: usize| Some(u16::from_be_bytes(*raw.get(at..)?.first_chunk()?));
        let part = |at| Some(self.symbol(PoolIndex(field(at)?)));
        Some(match pool.tag(index) {
            tag::UTF8 => Entry::Text(pool.utf8(index)?.into()),
            tag::INTEGER => Entry::Int(i32::from_be_bytes(*raw.first_chunk()?)),
            tag::FLOAT => Entry::Float(u32::from_be_bytes(*raw.first_chunk()?)),
            tag::LONG => Entry::Long(i64::from_be_bytes(*raw.first_chunk()?)),
            tag::DOUBLE => Entry::Double(u64::from_be_bytes(*raw.first_chunk()?)),
            tag::CLASS => Entry::Class(part(0)?),
            tag::STRING => Entry::String(part(0)?),
            tag::METHOD_TYPE => Entry::MethodType(part(0)?),
            tag::MODULE => Entry::Module(part(0)?),
            tag::PACKAGE => Entry::Package(part(0)?),
            tag::NAME_AND_TYPE => Entry::NameAndType(part(0)?, part(2)?),
            tag::FIELD => Entry::Field(part(0)?, part(2)?),
            tag::METHOD => Entry::Method(part(0)?, part(2)?),
            tag::INTERFACE_METHOD => Entry::InterfaceMethod(part(0)?, part(2)?),
            tag::METHOD_HANDLE => Entry::MethodHandle(*raw.first()?, part(1)?),
            tag::DYNAMIC => Entry::Dynamic(field(0)?.into(), part(2)?),
            tag::INVOKE_DYNAMIC => Entry::CallSite(field(0)?.into(), part(2)?),
            _ => return None,
        })
    }

    /// The internal name of a class, or the descriptor of an array.
    pub fn class_name(&self, class: Symbol) -> Option<Cow<'_, str>> {
        self.raw_class_name(class).map(pool::text)
    }

    /// The names of a field or a method.
    pub fn member(&self, member: Symbol) -> Option<Member<'_>> {
        let (name, descriptor) = self.name_and_type_of(member)?;
        Some(Member {
            owner: self.class_name(self.owner(member)?)?,
            name: pool::text(self.utf8(name)?),
            descriptor: pool::text(self.utf8(descriptor)?),
            is_interface: self.tag(member) == tag::INTERFACE_METHOD,
        })
    }

    /// The one symbol that stands for all constants equal to this. Dynamic constants and call sites
    /// are equal only if their bootstrap methods have the same number.
    pub fn canonical(&mut self, symbol: Symbol) -> Symbol {
        if let Some(&Some(known)) = self.canonical.get(symbol.index()) {
            return known;
        }
        let Some(entry) = self.entry(symbol) else { return MISSING };
        let found = self.add(entry);
        self.canonical.resize(self.class.pool.len() + self.added.len(), None);
        *self.canonical[symbol.index()].insert(found)
    }

    /// The symbol for an index of the pool, as far as that has grown.
    #[inline]
    pub(crate) fn symbol(&self, index: PoolIndex) -> Symbol {
        match usize::from(index.0).checked_sub(self.class.pool.len()) {
            None => Symbol(index.0.into()),
            Some(past) => self.pooled.get(past).copied().unwrap_or(MISSING),
        }
    }

    /// The index of a constant that the class had. `None` for a new one.
    pub(crate) fn own_index(&self, symbol: Symbol) -> Option<PoolIndex> {
        (symbol.index() < self.class.pool.len()).then_some(PoolIndex(symbol.0 as u16))
    }

    /// As [`Self::class`], for a name in modified UTF-8.
    pub(crate) fn raw_class(&mut self, name: impl Into<Cow<'a, [u8]>>) -> Symbol {
        let name = self.add(Entry::Text(name.into()));
        self.add(Entry::Class(name))
    }

    /// As [`Self::raw_class`], but the pool is only searched if the class is ever written, so the
    /// symbol is not canonical. Few of the classes in frames are spelled out in a stack map.
    pub(crate) fn deferred_class(&mut self, name: Cow<'a, [u8]>) -> Symbol {
        self.deferred_classes.get(&name).copied().unwrap_or_else(|| {
            let text = self.push(Entry::Text(name.clone()));
            let class = self.push(Entry::Class(text));
            self.deferred_classes.insert(name, class);
            class
        })
    }

    /// The tag of a constant, or 0 if there is none.
    pub(crate) fn tag(&self, symbol: Symbol) -> u8 {
        match self.own_index(symbol) {
            Some(index) => self.class.pool.tag(index),
            None => self.added(symbol).map_or(0, |(entry, _)| entry.tag()),
        }
    }

    pub(crate) fn utf8(&self, text: Symbol) -> Option<&[u8]> {
        match self.added(text) {
            Some((Entry::Text(text), _)) => Some(text),
            _ => self.class.pool.utf8(self.own_index(text)?),
        }
    }

    pub(crate) fn raw_class_name(&self, class: Symbol) -> Option<&[u8]> {
        let Entry::Class(name) = self.entry(class)? else { return None };
        self.utf8(name)
    }

    /// The class of a field or a method.
    pub(crate) fn owner(&self, member: Symbol) -> Option<Symbol> {
        use Entry::{Field, InterfaceMethod, Method};
        match self.entry(member)? {
            Field(class, _) | Method(class, _) | InterfaceMethod(class, _) => Some(class),
            _ => None,
        }
    }

    /// The name and the descriptor of a field, a method, a call site or a dynamic constant.
    pub(crate) fn name_and_type_of(&self, member: Symbol) -> Option<(Symbol, Symbol)> {
        let last_part = *self.entry(member)?.parts().last()?.0;
        let Entry::NameAndType(name, descriptor) = self.entry(last_part)? else { return None };
        Some((name, descriptor))
    }

    /// What an instruction needs to know of a constant that is to have `role` for it.
    #[inline]
    pub(super) fn summary(&self, symbol: Symbol, role: u8) -> Option<Summary> {
        if let Some(index) = self.own_index(symbol) {
            return self.class.pool.summary(index, role);
        }
        match self.name_and_type_of(symbol) {
            Some((_, text)) => Summary::of_descriptor(self.utf8(text)?).for_tag(self.tag(symbol)),
            None => Some(Summary::of_tag(self.tag(symbol))),
        }
    }

    fn added(&self, symbol: Symbol) -> Option<&(Entry<'a>, u16)> {
        self.added.get(symbol.index().checked_sub(self.class.pool.len())?)
    }

    fn push(&mut self, entry: Entry<'a>) -> Symbol {
        self.added.push((entry, 0));
        Symbol((self.class.pool.len() + self.added.len() - 1) as u32)
    }

    /// A part of the wrong kind becomes [`MISSING`], so that no chain of references goes round.
    fn make_parts_canonical(&mut self, entry: &mut Entry<'a>) {
        for (part, tags) in entry.parts() {
            *part = if tags.contains(&self.tag(*part)) { self.canonical(*part) } else { MISSING };
        }
    }

    /// Makes the pool's entries up to that depth findable by value. Of equal ones the last counts.
    fn index_pool(&mut self, deepest: u8) {
        let pool = &self.class.pool;
        while self.indexed_depth <= deepest {
            let current = self.indexed_depth;
            self.indexed_depth += 1;
            self.by_value.reserve(if current == 0 { pool.len() } else { 0 });
            for symbol in (1..pool.len() as u32).map(Symbol) {
                if depth(self.tag(symbol)) == current
                    && let Some(mut entry) = self.entry(symbol)
                {
                    self.make_parts_canonical(&mut entry);
                    self.by_value.insert(entry, symbol);
                }
            }
        }
    }

    fn own_bootstraps(&self) -> &[Bootstrap] {
        self.own_bootstraps.get_or_init(|| {
            let symbols = |(handle, arguments): (_, Vec<_>)| {
                (self.symbol(handle), arguments.into_iter().map(|it| self.symbol(it)).collect())
            };
            self.class.bootstrap_methods().into_iter().map(symbols).collect()
        })
    }
}

/// The side that the assembler uses, which gives constants their places in the pool.
impl Constants<'_> {
    /// The index of a constant, if it has one yet.
    pub(crate) fn known_index(&self, symbol: Symbol) -> Option<u16> {
        let added = || Some(self.added(symbol)?.1).filter(|&index| index != 0);
        self.own_index(symbol).map(|index| index.0).or_else(added)
    }

    /// The index of a constant. If it has none, it goes at the end of the pool, after its parts.
    #[inline]
    pub(crate) fn index(&mut self, symbol: Symbol) -> Result<u16, AssemblyError> {
        self.known_index(symbol).map_or_else(|| self.append(symbol), Ok)
    }

    /// As [`Self::index`], for a constant that must have that tag.
    pub(super) fn index_of(&mut self, tag: u8, symbol: Symbol) -> Result<u16, AssemblyError> {
        if self.tag(symbol) == tag { self.index(symbol) } else { Err(BAD_REFERENCE.into()) }
    }

    fn append(&mut self, symbol: Symbol) -> Result<u16, AssemblyError> {
        // The classes of frames are often all that is added, and do not repay an index of the whole pool.
        let symbol = match self.tag(symbol) {
            tag::CLASS if self.indexed_depth == 0 => self.own_class(symbol).unwrap_or(symbol),
            tag::UTF8 if self.indexed_depth == 0 => symbol,
            _ => self.canonical(symbol),
        };
        let mut entry = self.entry(symbol).ok_or(BAD_REFERENCE)?;
        if let Some(index) = self.known_index(symbol) {
            return Ok(index);
        }
        let mut bytes = vec![entry.tag()];
        match entry {
            Entry::Text(ref text) => {
                bytes.u16(text.len().try_into().or(Err(AssemblyError::TextTooLong))?);
                bytes.extend_from_slice(text);
            }
            Entry::Int(value) => bytes.extend(value.to_be_bytes()),
            Entry::Float(bits) => bytes.u32(bits),
            Entry::Long(value) => bytes.extend(value.to_be_bytes()),
            Entry::Double(bits) => bytes.extend(bits.to_be_bytes()),
            Entry::MethodHandle(kind, _) => bytes.push(kind),
            Entry::Dynamic(number, _) | Entry::CallSite(number, _) => {
                self.bootstrap(number).ok_or(BAD_REFERENCE)?;
                bytes.u16(count(number, "bootstrap methods")?);
            }
            _ => {}
        }
        for (&mut part, _) in entry.parts() {
            bytes.u16(if part == MISSING { Err(BAD_REFERENCE)? } else { self.index(part)? });
        }
        let width = if matches!(entry, Entry::Long(_) | Entry::Double(_)) { 2 } else { 1 };
        let (index, _) = self.pool_growth();
        index.checked_add(width).ok_or(AssemblyError::PoolFull)?;
        self.added[symbol.index() - self.class.pool.len()].1 = index;
        self.pooled.extend(std::iter::repeat_n(symbol, width.into()));
        self.pooled_bytes.extend(bytes);
        Ok(index)
    }

    /// The pool's own constant for a new class, if it has one.
    fn own_class(&mut self, class: Symbol) -> Option<Symbol> {
        let pool = &self.class.pool;
        self.own_classes.get_or_insert_with(|| {
            let named = |index| Some((pool.class_name(PoolIndex(index as u16))?, Symbol(index)));
            // Any number of classes can share one long name, so those are left to be added again.
            (1..pool.len() as u32).filter_map(named).filter(|(name, _)| name.len() < 1024).collect()
        });
        self.own_classes.as_ref()?.get(self.raw_class_name(class)?).copied()
    }

    pub(crate) fn mark(&self) -> Mark {
        Mark([self.pooled.len(), self.pooled_bytes.len()])
    }

    /// Takes back the indices given since `mark`. The symbols stay valid.
    pub(crate) fn roll_back(&mut self, Mark([pooled, bytes]): Mark) {
        for symbol in self.pooled.drain(pooled..) {
            self.added[symbol.index() - self.class.pool.len()].1 = 0;
        }
        self.pooled_bytes.truncate(bytes);
    }

    /// The new `constant_pool_count`, and the entries that follow the old ones.
    pub(super) fn pool_growth(&self) -> (u16, &[u8]) {
        ((self.class.pool.len() + self.pooled.len()) as u16, &self.pooled_bytes)
    }

    /// The contents of the `BootstrapMethods` attribute, if it has grown.
    pub(super) fn bootstrap_table(&mut self) -> Result<Option<Vec<u8>>, AssemblyError> {
        if self.added_bootstraps.is_empty() {
            return Ok(None);
        }
        let all: Vec<_> =
            self.own_bootstraps().iter().chain(&self.added_bootstraps).cloned().collect();
        let mut bytes = Vec::new();
        bytes.u16(count(all.len(), "bootstrap methods")?);
        for (handle, arguments) in all {
            bytes.u16(self.index_of(tag::METHOD_HANDLE, handle)?);
            bytes.u16(count(arguments.len(), "arguments of a bootstrap method")?);
            for argument in arguments {
                bytes.u16(self.index(argument)?);
            }
        }
        Ok(Some(bytes))
    }
}
