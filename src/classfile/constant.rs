//! Entries of the constant pool with their references followed (§4.4), and bootstrap methods (§4.7.23).

use std::borrow::Cow;
use std::fmt;

use super::class::Class;
use super::error::Error;
use super::pool::{self, Pool, PoolIndex, tag};

/// A value that an instruction pushes, or that a bootstrap method is given.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub enum Constant<'a> {
    /// What `aconst_null` pushes.
    Null,
    /// Also a `boolean`, `byte`, `char` or `short`.
    Int(i32),
    /// A `float`.
    Float(f32),
    /// A `long`.
    Long(i64),
    /// A `double`.
    Double(f64),
    /// A string. A lone surrogate, which Rust cannot hold, becomes U+FFFD.
    String(Cow<'a, str>),
    /// A class's internal name, or an array's descriptor.
    Class(Cow<'a, str>),
    /// A method's descriptor.
    MethodType(Cow<'a, str>),
    /// A kind of reference (JVMS §5.4.3.5), such as 6 for `REF_invokeStatic`, and what it refers to.
    MethodHandle(u8, Member<'a>),
    /// A constant that a bootstrap method computes.
    Dynamic(Dynamic<'a>),
}

/// A reference to a field or a method. Displays as `java/io/PrintStream.println:(I)V`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Member<'a> {
    /// The internal name of the class in which the search for it starts.
    pub owner: Cow<'a, str>,
    /// Such as `println` or `<init>`.
    pub name: Cow<'a, str>,
    /// Such as `(I)V`.
    pub descriptor: Cow<'a, str>,
    /// Whether it is referred to as the method of an interface.
    pub is_interface: bool,
}

/// A call site or a constant that a bootstrap method makes.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Dynamic<'a> {
    /// An index into [`BootstrapMethod::all`]. A corrupt class may give one past its end.
    pub bootstrap: usize,
    /// The name that the bootstrap method is given.
    pub name: Cow<'a, str>,
    /// The call site's method descriptor, or the constant's field descriptor.
    pub descriptor: Cow<'a, str>,
}

/// An entry of a class's `BootstrapMethods` attribute.
#[derive(Clone)]
pub struct BootstrapMethod<'a> {
    constants: Constants<'a>,
    method: PoolIndex,
    arguments: Vec<PoolIndex>,
}

impl<'a> BootstrapMethod<'a> {
    /// All that the class has, in the order in which [`Dynamic::bootstrap`] counts them.
    ///
    /// # Errors
    /// If one refers to a constant that is missing or unsuitable.
    pub fn all(class: &'a Class<'a>) -> Result<Vec<Self>, Error> {
        let checked = Constants::unread(&class.pool);
        let entries = class.bootstrap_methods().into_iter().map(|(handle, arguments)| {
            let (_, method) = checked.handle(handle)?;
            arguments.iter().try_for_each(|&index| checked.loadable(index).map(drop))?;
            Some(Self { constants: Constants::of(&class.pool), method, arguments })
        });
        let corrupt =
            || Error::Corrupt("a bootstrap method refers to an unsuitable constant".into());
        entries.collect::<Option<_>>().ok_or_else(corrupt)
    }

    /// The method that is called, such as `LambdaMetafactory.metafactory`.
    pub fn method(&self) -> Member<'a> {
        self.constants.member(self.method).unwrap_or_default()
    }

    /// Its static arguments.
    pub fn arguments(&self) -> impl Iterator<Item = Constant<'a>> {
        self.arguments.iter().filter_map(|&index| self.constants.loadable(index))
    }
}

impl fmt::Debug for BootstrapMethod<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ", self.method())?;
        f.debug_list().entries(self.arguments()).finish()
    }
}

/// Follows references in a pool. Each method answers `None` if one leads to the wrong kind of entry.
#[derive(Clone, Copy)]
pub(crate) struct Constants<'a> {
    pool: &'a Pool<'a>,
    decode: fn(&[u8]) -> Cow<'_, str>,
}

impl<'a> Constants<'a> {
    pub fn of(pool: &'a Pool<'a>) -> Self {
        Self { pool, decode: pool::text }
    }

    /// Leaves every text empty, to check references in a time that does not depend on their length.
    pub fn unread(pool: &'a Pool<'a>) -> Self {
        Self { pool, decode: |_| Cow::Borrowed("") }
    }

    fn text(self, index: PoolIndex) -> Option<Cow<'a, str>> {
        self.pool.utf8(index).map(self.decode)
    }

    pub fn class(self, index: PoolIndex) -> Option<Cow<'a, str>> {
        self.pool.class_name(index).map(self.decode)
    }

    pub fn member(self, index: PoolIndex) -> Option<Member<'a>> {
        let (name, descriptor) = self.pool.name_and_type(index)?;
        Some(Member {
            owner: self.class(self.pool.owner(index)?)?,
            name: self.text(name)?,
            descriptor: self.text(descriptor)?,
            is_interface: self.pool.tag(index) == tag::INTERFACE_METHOD,
        })
    }

    pub fn dynamic(self, index: PoolIndex) -> Option<Dynamic<'a>> {
        let bootstrap = self.pool.contents(index, &[tag::DYNAMIC, tag::INVOKE_DYNAMIC])?.u16()?;
        let (name, descriptor) = self.pool.name_and_type(index)?;
        Some(Dynamic {
            bootstrap: bootstrap.into(),
            name: self.text(name)?,
            descriptor: self.text(descriptor)?,
        })
    }

    /// The kind of a method handle, and its member.
    fn handle(self, index: PoolIndex) -> Option<(u8, PoolIndex)> {
        let mut contents = self.pool.contents(index, &[tag::METHOD_HANDLE])?;
        let (kind, member) = (contents.u8()?, PoolIndex(contents.u16()?));
        self.member(member).map(|_| (kind, member))
    }

    pub fn loadable(self, index: PoolIndex) -> Option<Constant<'a>> {
        let tag = self.pool.tag(index);
        let mut contents = self.pool.contents(index, &[tag])?;
        let mut wide = || Some(u64::from(contents.u32()?) << 32 | u64::from(contents.u32()?));
        Some(match tag {
            tag::LONG => Constant::Long(wide()?.cast_signed()),
            tag::DOUBLE => Constant::Double(f64::from_bits(wide()?)),
            tag::INTEGER => Constant::Int(contents.u32()?.cast_signed()),
            tag::FLOAT => Constant::Float(f32::from_bits(contents.u32()?)),
            tag::STRING => Constant::String(self.text(PoolIndex(contents.u16()?))?),
            tag::METHOD_TYPE => Constant::MethodType(self.text(PoolIndex(contents.u16()?))?),
            tag::CLASS => Constant::Class(self.class(index)?),
            tag::DYNAMIC => Constant::Dynamic(self.dynamic(index)?),
            _ => {
                let (kind, member) = self.handle(index)?;
                Constant::MethodHandle(kind, self.member(member)?)
            }
        })
    }
}

impl fmt::Display for Constant<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Null => f.write_str("null"),
            Self::Int(value) => write!(f, "{value}"),
            Self::Float(value) => write!(f, "{value:?}f"),
            Self::Long(value) => write!(f, "{value}L"),
            Self::Double(value) => write!(f, "{value:?}"),
            Self::String(text) => write!(f, "{text:?}"),
            Self::Class(name) => write!(f, "{name}.class"),
            Self::MethodType(descriptor) => f.write_str(descriptor),
            Self::MethodHandle(kind, member) => write!(f, "handle {kind} {member}"),
            Self::Dynamic(dynamic) => dynamic.fmt(f),
        }
    }
}

impl fmt::Display for Member<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}:{}", self.owner, self.name, self.descriptor)
    }
}

impl fmt::Display for Dynamic<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "#{}:{}:{}", self.bootstrap, self.name, self.descriptor)
    }
}
