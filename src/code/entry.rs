//! The kinds of constant (§4.4), with symbols in place of the pool's indices.

use std::borrow::Cow;

use crate::classfile::pool::tag;

/// A constant of one class. It needs no place in the pool until code that uses it is assembled.
///
/// Two symbols can stand for equal constants, as a pool may hold duplicates. To compare by value,
/// use [`Constants::canonical`](super::Constants::canonical).
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(pub(crate) u32);

impl Symbol {
    /// A number for tables by symbol. For a constant that the class had, it is the pool's index,
    /// and new constants follow without a gap.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// What a [`Symbol`] stands for.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Entry<'a> {
    /// A name, a descriptor or the contents of a string, in modified UTF-8.
    Text(Cow<'a, [u8]>),
    /// An `int`.
    Int(i32),
    /// The bits of a `float`.
    Float(u32),
    /// A `long`.
    Long(i64),
    /// The bits of a `double`.
    Double(u64),
    /// A class, by the text of its internal name, or an array, by that of its descriptor.
    Class(Symbol),
    /// A string, by its text.
    String(Symbol),
    /// A method type, by the text of its descriptor.
    MethodType(Symbol),
    /// A module, by the text of its name.
    Module(Symbol),
    /// A package, by the text of its name.
    Package(Symbol),
    /// The texts of a name and a descriptor.
    NameAndType(Symbol, Symbol),
    /// A field, by its class and its name and type.
    Field(Symbol, Symbol),
    /// A method of a class, likewise.
    Method(Symbol, Symbol),
    /// A method of an interface, likewise.
    InterfaceMethod(Symbol, Symbol),
    /// A kind of reference (§5.4.3.5), such as 6 for `REF_invokeStatic`, and a field or a method.
    MethodHandle(u8, Symbol),
    /// A dynamic constant: the number of its [bootstrap method](super::Constants::bootstrap), and
    /// its name and type.
    Dynamic(usize, Symbol),
    /// The call site of an `invokedynamic`, likewise.
    CallSite(usize, Symbol),
}

impl Entry<'_> {
    pub(crate) fn tag(&self) -> u8 {
        match self {
            Self::Text(_) => tag::UTF8,
            Self::Int(_) => tag::INTEGER,
            Self::Float(_) => tag::FLOAT,
            Self::Long(_) => tag::LONG,
            Self::Double(_) => tag::DOUBLE,
            Self::Class(_) => tag::CLASS,
            Self::String(_) => tag::STRING,
            Self::MethodType(_) => tag::METHOD_TYPE,
            Self::Module(_) => tag::MODULE,
            Self::Package(_) => tag::PACKAGE,
            Self::NameAndType(..) => tag::NAME_AND_TYPE,
            Self::Field(..) => tag::FIELD,
            Self::Method(..) => tag::METHOD,
            Self::InterfaceMethod(..) => tag::INTERFACE_METHOD,
            Self::MethodHandle(..) => tag::METHOD_HANDLE,
            Self::Dynamic(..) => tag::DYNAMIC,
            Self::CallSite(..) => tag::INVOKE_DYNAMIC,
        }
    }

    /// The constants that it refers to, in the order of its bytes, each with the tags that it may have.
    pub(crate) fn parts(&mut self) -> impl Iterator<Item = (&mut Symbol, &'static [u8])> {
        const TEXT: &[u8] = &[tag::UTF8];
        const NAME_AND_TYPE: &[u8] = &[tag::NAME_AND_TYPE];
        const MEMBER: &[u8] = &[tag::FIELD, tag::METHOD, tag::INTERFACE_METHOD];
        let parts = match self {
            Self::Class(text)
            | Self::String(text)
            | Self::MethodType(text)
            | Self::Module(text)
            | Self::Package(text) => [Some((text, TEXT)), None],
            Self::NameAndType(name, descriptor) => [Some((name, TEXT)), Some((descriptor, TEXT))],
            Self::Field(class, rest)
            | Self::Method(class, rest)
            | Self::InterfaceMethod(class, rest) => {
                [Some((class, &[tag::CLASS][..])), Some((rest, NAME_AND_TYPE))]
            }
            Self::MethodHandle(_, member) => [Some((member, MEMBER)), None],
            Self::Dynamic(_, rest) | Self::CallSite(_, rest) => [Some((rest, NAME_AND_TYPE)), None],
            _ => [None, None],
        };
        parts.into_iter().flatten()
    }
}

/// A `part` of the bytes of `text`, which borrows from the class if the text does.
pub(crate) fn part_of<'a>(text: &Cow<'a, [u8]>, part: &[u8]) -> Cow<'a, [u8]> {
    match *text {
        Cow::Borrowed(whole) => {
            whole[part.as_ptr().addr() - whole.as_ptr().addr()..][..part.len()].into()
        }
        Cow::Owned(_) => part.to_vec().into(),
    }
}
