//! The typed lattice: primitives, null, uninitialized objects, classes and arrays.
//!
//! No class hierarchy is known, so the order is a tree: a class lies under `Object`, an array of
//! classes under the `Object` array of its depth, an array of primitives under the one a level
//! shallower, and `null` under them all. A long or a double is followed by a [`Type::TOP`].

use crate::classfile::{InsnId, Kind, PoolIndex};
use crate::dataflow::Lattice;

/// A class name, interned by a [`TypeTable`](super::type_table::TypeTable).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct NameId(pub u32);

impl NameId {
    pub const OBJECT: Self = Self(0);
    pub const LIMIT: usize = 1 << 18;
}

/// What a [`Type`] is, or is an array of.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    /// A descriptor letter, or one of the marks for top, null and uninitialized `this`.
    Simple(u8),
    Class(NameId),
    /// The result of this `new`, before its constructor has run.
    Uninitialized(InsnId),
    /// In a block's effect: whatever this local holds when the block starts.
    InputLocal(u32),
    /// In a block's effect: the word this far down the stack when the block starts, from 1.
    InputStack(u32),
    /// While a block is summarized: the type of this constant, not looked up yet.
    Constant(PoolIndex),
}

/// One word of a frame, packed so that frames compare with vector instructions.
///
/// From the top: 10 bits of signed array depth, 3 for the variant of [`Element`], the flag of
/// [`Type::unless_wide`], and 18 of payload. The default is no type at all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Type(u32);

const DEPTH: u32 = !0 << 22;
const VARIANT_SHIFT: u32 = 19;
const VARIANT: u32 = 7 << VARIANT_SHIFT;
const UNLESS_WIDE: u32 = 1 << 18;
const PAYLOAD: u32 = UNLESS_WIDE - 1;

impl Type {
    pub const TOP: Self = Self::simple(b'-');
    pub const NULL: Self = Self::simple(b'0');
    pub const UNINITIALIZED_THIS: Self = Self::simple(b'@');
    pub const INT: Self = Self::simple(b'I');
    pub const FLOAT: Self = Self::simple(b'F');
    pub const LONG: Self = Self::simple(b'J');
    pub const DOUBLE: Self = Self::simple(b'D');
    const OBJECT: Self = Self::of(Element::Class(NameId::OBJECT));

    pub const fn simple(letter: u8) -> Self {
        Self::of(Element::Simple(letter))
    }

    /// `None` for void and for references, which need a name.
    pub fn primitive(kind: Kind) -> Option<Self> {
        match kind {
            Kind::Int => Some(Self::INT),
            Kind::Float => Some(Self::FLOAT),
            Kind::Long => Some(Self::LONG),
            Kind::Double => Some(Self::DOUBLE),
            Kind::Void | Kind::Reference => None,
        }
    }

    pub const fn of(element: Element) -> Self {
        let (variant, payload) = match element {
            Element::Simple(letter) => (1, letter as u32),
            Element::Class(name) => (2, name.0),
            Element::Uninitialized(new) => (3, new.0 as u32),
            Element::InputLocal(slot) => (4, slot),
            Element::InputStack(depth) => (5, depth),
            Element::Constant(index) => (6, index.0 as u32),
        };
        Self(variant << VARIANT_SHIFT | payload)
    }

    #[inline]
    pub fn element(self) -> Element {
        let payload = self.0 & PAYLOAD;
        match (self.0 & VARIANT) >> VARIANT_SHIFT {
            2 => Element::Class(NameId(payload)),
            3 => Element::Uninitialized(InsnId(payload as u16)),
            4 => Element::InputLocal(payload),
            5 => Element::InputStack(payload),
            6 => Element::Constant(PoolIndex(payload as u16)),
            _ => Element::Simple(payload as u8),
        }
    }

    pub fn is_wide(self) -> bool {
        self == Self::LONG || self == Self::DOUBLE
    }

    /// The values in a row of words: the top that follows a long or a double is left out.
    pub fn values(words: &[Self]) -> impl Iterator<Item = Self> {
        let mut words = words.iter().copied();
        std::iter::from_fn(move || {
            let value = words.next()?;
            if value.is_wide() {
                words.next();
            }
            Some(value)
        })
    }

    pub fn is_uninitialized(self) -> bool {
        const MADE_BY_NEW: Type = Type::of(Element::Uninitialized(InsnId(0)));
        (self == Self::UNINITIALIZED_THIS) | (self.0 & (DEPTH | VARIANT) == MADE_BY_NEW.0)
    }

    /// Whether this is an element of top or of an uninitialized object, which no descriptor can name.
    pub fn is_nonsense(self) -> bool {
        let element = Self(self.0 & !DEPTH);
        self.depth() != 0 && (element == Self::TOP || element.is_uninitialized())
    }

    /// Whether the type depends on the frame at the start of a block.
    pub fn is_input(self) -> bool {
        matches!(self.element(), Element::InputLocal(_) | Element::InputStack(_))
    }

    /// Marks an input that turns to top if it is a long or double, whose second half was overwritten.
    pub fn unless_wide(self) -> Self {
        Self(self.0 | UNLESS_WIDE)
    }

    /// Puts `actual` in place of this placeholder, keeping the array levels added or taken off.
    #[inline]
    pub fn substitute(self, actual: Self) -> Self {
        let result = Self(actual.0.wrapping_add(self.depth()));
        if self.0 & UNLESS_WIDE != 0 && result.is_wide() {
            Self::TOP
        } else if result.0 & !DEPTH == Self::NULL.0 {
            Self::NULL
        } else {
            result
        }
    }

    fn depth(self) -> u32 {
        self.0 & DEPTH
    }

    fn is_class(self) -> bool {
        matches!(self.element(), Element::Class(_))
    }

    /// Whether this is a class or an array.
    pub fn is_reference(self) -> bool {
        self.depth() != 0 || self.is_class()
    }
}

/// The lattice, for a given width of the field that holds array depths.
///
/// Depths wrap within that width, and loading an element of something that is no array gives a
/// negative depth. Neither happens in ordinary code; both are kept because ASM's counts show them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct TypedLattice {
    depth_bits: u32,
}

impl Default for TypedLattice {
    /// Wide enough for the 255 dimensions that a class file allows.
    fn default() -> Self {
        Self { depth_bits: 10 }
    }
}

impl TypedLattice {
    pub fn with_depth_bits(depth_bits: u32) -> Self {
        Self { depth_bits }
    }

    /// Adds array levels to a type, or takes them off.
    #[inline]
    pub fn deepen(self, element: Type, levels: i32) -> Type {
        Type(element.0.wrapping_add((levels as u32) << (32 - self.depth_bits)))
    }

    pub fn dimensions(self, array: Type) -> i32 {
        array.0 as i32 >> (32 - self.depth_bits)
    }

    /// The most times that a slot can change, when all types have from 0 to `max_dimensions`
    /// dimensions, or any number for `None`: from null to an array, to the `Object` array of each
    /// depth, and to top.
    pub fn height(self, max_dimensions: Option<u32>) -> u64 {
        let depths = 1 << self.depth_bits;
        let used = max_dimensions.filter(|&most| most < depths / 2).map_or(depths, |most| most + 1);
        u64::from(used) + 2
    }

    /// The depth of the deepest `Object` array that a reference lies under.
    fn object_depth(self, reference: Type) -> i32 {
        let under = if reference.is_class() { reference } else { self.deepen(reference, -1) };
        under.depth() as i32
    }
}

impl Lattice for TypedLattice {
    type Value = Type;
    const TOP: Type = Type::TOP;

    #[inline]
    fn join_distinct(self, a: Type, b: Type) -> Type {
        match (a.is_reference(), b.is_reference()) {
            (true, true) => {
                Type(Type::OBJECT.0 | self.object_depth(a).min(self.object_depth(b)) as u32)
            }
            (true, false) if b == Type::NULL => a,
            (false, true) if a == Type::NULL => b,
            _ => Type::TOP,
        }
    }
}
