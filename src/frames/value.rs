//! The verifier's types (§4.10.1.2), each in one word.

use crate::classfile::Kind;
use crate::code::Resolved;
use crate::dataflow::Lattice;

/// The index of a class's name in a [`TypePool`](super::type_pool::TypePool).
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct NameId(pub u32);

/// The top byte is the number of an array's dimensions, and the rest its element. Primitives are
/// numbered first, then uninitialized objects, null and classes, so that most checks are one comparison.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Type(u32);

const DIMENSION: u32 = 1 << 24;
const FIRST_UNINITIALIZED: u32 = 1 << 16;
const FIRST_CLASS: u32 = Type::NULL.0 + 1;

impl Type {
    /// Also the second half of a long or a double.
    pub const TOP: Self = Self(0);
    pub const INT: Self = Self::primitive(b'I');
    pub const FLOAT: Self = Self::primitive(b'F');
    pub const LONG: Self = Self::primitive(b'J');
    pub const DOUBLE: Self = Self::primitive(b'D');
    pub const UNINITIALIZED_THIS: Self = Self(FIRST_UNINITIALIZED - 1);
    pub const NULL: Self = Self(FIRST_UNINITIALIZED + Resolved::MAX_ELEMENTS as u32);
    pub const OBJECT: Self = Self::class(NameId(0));
    pub const MAX_NAMES: usize = (DIMENSION - FIRST_CLASS) as usize;

    /// By its descriptor letter. `Z`, `B`, `C` and `S` only occur as elements.
    pub const fn primitive(letter: u8) -> Self {
        Self(letter as u32)
    }

    pub const fn class(name: NameId) -> Self {
        Self(FIRST_CLASS + name.0)
    }

    /// The result of the `new` at that position.
    pub fn uninitialized(new: usize) -> Self {
        Self(FIRST_UNINITIALIZED + new as u32)
    }

    /// The only type of a primitive kind, `Object` for a reference, and `TOP` for void.
    pub fn of_kind(kind: Kind) -> Self {
        [Self::TOP, Self::INT, Self::FLOAT, Self::LONG, Self::DOUBLE, Self::OBJECT][kind as usize]
    }

    /// `None` past 255 dimensions.
    pub fn array(self, dimensions: usize) -> Option<Self> {
        self.0.checked_add(u32::from(u8::try_from(dimensions).ok()?) * DIMENSION).map(Self)
    }

    pub fn dimensions(self) -> usize {
        (self.0 / DIMENSION) as usize
    }

    /// What an array holds.
    pub fn component(self) -> Option<Self> {
        self.0.checked_sub(DIMENSION).map(Self)
    }

    /// The type without its dimensions.
    pub fn element(self) -> Self {
        Self(self.0 % DIMENSION)
    }

    /// The class that this is, or is an array of.
    pub fn name(self) -> Option<NameId> {
        self.element().0.checked_sub(FIRST_CLASS).map(NameId)
    }

    /// The letter of a primitive element.
    pub fn letter(self) -> u8 {
        self.0 as u8
    }

    /// The position of the `new` that made an uninitialized object.
    pub fn made_by(self) -> Option<usize> {
        self.0.checked_sub(FIRST_UNINITIALIZED).filter(|_| self < Self::NULL).map(|it| it as usize)
    }

    pub fn is_wide(self) -> bool {
        self == Self::LONG || self == Self::DOUBLE
    }

    /// Null, an array, or an object whose constructor has run.
    pub fn is_object(self) -> bool {
        self >= Self::NULL
    }

    pub fn is_reference(self) -> bool {
        self >= Self::UNINITIALIZED_THIS
    }

    /// Whether it can be passed, returned or computed with as a value of that kind.
    #[inline]
    pub fn is(self, kind: Kind) -> bool {
        self.clamp(Self::TOP, Self::NULL) == Self::of_kind(kind).min(Self::NULL)
    }
}

/// The join for when no hierarchy is known: different classes meet as `Object`.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Flat;

impl Lattice for Flat {
    type Value = Type;
    const TOP: Type = Type::TOP;

    fn join_distinct(self, a: Type, b: Type) -> Type {
        let (lower, higher) = (a.min(b), a.max(b));
        if lower <= Type::NULL {
            return if lower == Type::NULL { higher } else { Type::TOP };
        }
        // An array of primitives is itself no more than an object.
        let depth = |of: Type| of.dimensions() - usize::from(of.name().is_none());
        Type::OBJECT.array(depth(a).min(depth(b))).unwrap_or(Type::OBJECT)
    }
}
