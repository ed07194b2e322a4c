//! Reads the frames that a class file declares (§4.7.4).

use std::ops::RangeInclusive;

use super::body::{Body, CodeAttribute};
use super::error::InvalidCode;
use super::pool::PoolIndex;
use super::reader::Reader;

const MALFORMED: InvalidCode = InvalidCode::new("malformed stack map");
const UNKNOWN_FRAMES: InvalidCode =
    InvalidCode::unsupported("stack map frames of a preview or newer class format");
pub(crate) const UNINITIALIZED_TAG: u8 = 8;
/// Java 6, the last version with subroutines. Before it a JVM ignores stack maps, and after it
/// requires them (§4.10).
pub(crate) const STACK_MAP_VERSION: u16 = 50;
/// The kinds of frame that the format leaves for the future.
const RESERVED: RangeInclusive<u8> = 128..=246;

/// A `verification_type_info`. A long or a double is one of these, and takes two slots.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Declared {
    Top,
    Int,
    Float,
    Double,
    Long,
    Null,
    UninitializedThis,
    Object(PoolIndex),
    /// Made by the `new` at this offset.
    Uninitialized(u16),
}

impl Declared {
    fn read(reader: &mut Reader<'_>) -> Option<Self> {
        Some(match reader.u8()? {
            0 => Self::Top,
            1 => Self::Int,
            2 => Self::Float,
            3 => Self::Double,
            4 => Self::Long,
            5 => Self::Null,
            6 => Self::UninitializedThis,
            7 => Self::Object(PoolIndex(reader.u16()?)),
            UNINITIALIZED_TAG => Self::Uninitialized(reader.u16()?),
            _ => return None,
        })
    }
}

/// A list of types that is known to be well formed, decoded on demand.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct DeclaredList<'a>(&'a [u8]);

impl<'a> DeclaredList<'a> {
    fn read(reader: &mut Reader<'a>, count: u16) -> Option<Self> {
        let mut length = 0;
        for _ in 0..count {
            length += match *reader.rest.get(length)? {
                0..=6 => 1,
                7 | UNINITIALIZED_TAG => 3,
                _ => return None,
            };
        }
        reader.take(length).map(Self)
    }

    fn read_counted(reader: &mut Reader<'a>) -> Option<Self> {
        let count = reader.u16()?;
        Self::read(reader, count)
    }

    pub fn iter(self) -> impl Iterator<Item = Declared> + use<'a> {
        let mut reader = Reader::new(self.0);
        std::iter::from_fn(move || Declared::read(&mut reader))
    }
}

/// How a frame's locals follow from those of the frame before it.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Locals<'a> {
    /// The last so many are gone; 0 for a frame that keeps them all.
    Chop(u8),
    Append(DeclaredList<'a>),
    Full(DeclaredList<'a>),
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct FrameEntry<'a> {
    pub offset: usize,
    pub locals: Locals<'a>,
    pub stack: DeclaredList<'a>,
}

impl Body {
    /// The length of the `StackMapTable`, or 0.
    #[inline]
    pub fn stack_map_bytes(&self) -> u32 {
        let tables = self.attributes_of(CodeAttribute::StackMapTable);
        tables.map(|table| table.len() as u32).max().unwrap_or(0)
    }
}

/// The entries of a stack map, read to the end of the attribute whatever its count says, as ASM does.
#[derive(Debug, Clone)]
pub(crate) struct StackMap<'a> {
    reader: Reader<'a>,
    compressed: bool,
    next_offset: usize,
    /// What to say of an entry that cannot be read.
    unreadable: InvalidCode,
}

impl<'a> StackMap<'a> {
    /// The method's stack map; an empty one if it has none, the last if it has several.
    #[inline]
    pub fn of(body: &'a Body) -> Self {
        let kinds = [CodeAttribute::StackMapTable, CodeAttribute::StackMap];
        // Most methods have none, which is known without a search.
        let has_one = kinds.iter().any(|&kind| body.has_attribute(kind));
        let search = || body.attributes().rfind(|attribute| kinds.contains(&attribute.kind));
        let attribute = has_one.then(search).flatten();
        Self {
            reader: Reader::new(attribute.and_then(|found| found.contents.get(2..)).unwrap_or(&[])),
            compressed: attribute.is_none_or(|found| found.kind == CodeAttribute::StackMapTable),
            next_offset: 0,
            unreadable: if body.has_unknown_format { UNKNOWN_FRAMES } else { MALFORMED },
        }
    }

    pub fn is_compressed(&self) -> bool {
        self.compressed
    }

    /// The bytes of the entries not read yet.
    pub fn raw(&self) -> &'a [u8] {
        self.reader.rest
    }

    /// Refuses a frame of a kind that this release does not know, such as Valhalla's `early_larval`.
    /// Other faults only count in a class of an unknown format, where they may be new kinds of type.
    pub fn refuse_unknown_frames(mut self) -> Result<(), InvalidCode> {
        while let Some(form) = self.raw().first() {
            if self.read().is_none() {
                let is_unknown = RESERVED.contains(form) || self.unreadable == UNKNOWN_FRAMES;
                return if is_unknown && self.compressed { Err(UNKNOWN_FRAMES) } else { Ok(()) };
            }
        }
        Ok(())
    }

    fn read(&mut self) -> Option<FrameEntry<'a>> {
        let reader = &mut self.reader;
        let form = if self.compressed { reader.u8()? } else { 255 };
        let delta = match form {
            0..=127 => u16::from(form % 64),
            _ if RESERVED.contains(&form) => return None,
            _ => reader.u16()?,
        };
        let locals = match form {
            248..=250 => Locals::Chop(251 - form),
            252..=254 => Locals::Append(DeclaredList::read(reader, u16::from(form - 251))?),
            255 => Locals::Full(DeclaredList::read_counted(reader)?),
            _ => Locals::Chop(0),
        };
        let stack = match form {
            64..=127 | 247 => DeclaredList::read(reader, 1)?,
            255 => DeclaredList::read_counted(reader)?,
            _ => DeclaredList::default(),
        };
        let offset = self.next_offset + usize::from(delta);
        if self.compressed {
            self.next_offset = offset + 1;
        }
        Some(FrameEntry { offset, locals, stack })
    }
}

impl<'a> Iterator for StackMap<'a> {
    type Item = Result<FrameEntry<'a>, InvalidCode>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.reader.rest.is_empty() {
            return None;
        }
        let entry = self.read();
        if entry.is_none() {
            self.reader.rest = &[];
        }
        Some(entry.ok_or(self.unreadable))
    }
}
