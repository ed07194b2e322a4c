//! A zero-copy index of the constant pool (§4.4). Entries are only looked at when asked for.

use std::borrow::Cow;
use std::hint::select_unpredictable;
use std::sync::atomic::{AtomicU32, Ordering};

use super::error::{Error, InvalidCode};
pub(crate) use super::pool_index::{PoolIndex, tag};
use super::reader::Reader;
use super::search::for_each_index;
use super::summary::Summary;

/// The length of an entry's contents, in three bits for each tag. It leaves out any text and the second
/// half of a long or a double, and is 0 for an unknown tag. The place of the next entry depends on this
/// length, so it is kept in a register: a table in memory would slow down every step.
const FIXED_LENGTHS: u64 = {
    let (mut lengths, mut tag) = (0, 0);
    while tag <= tag::PACKAGE {
        let length = match tag {
            tag::UTF8 | tag::CLASS | tag::STRING | tag::METHOD_TYPE => 2,
            tag::MODULE | tag::PACKAGE => 2,
            tag::METHOD_HANDLE => 3,
            tag::INTEGER..=tag::DOUBLE | tag::FIELD..=tag::NAME_AND_TYPE => 4,
            tag::DYNAMIC | tag::INVOKE_DYNAMIC => 4,
            _ => 0,
        };
        lengths |= length << (3 * tag);
        tag += 1;
    }
    lengths
};

/// By tag.
const SUMMARIES: [Summary; tag::PACKAGE as usize + 1] = {
    let (mut summaries, mut tag) = ([Summary::UNKNOWN; tag::PACKAGE as usize + 1], 0);
    while tag <= tag::PACKAGE {
        summaries[tag as usize] = Summary::of_tag(tag);
        tag += 1;
    }
    summaries
};

pub(crate) const BAD_REFERENCE: InvalidCode =
    InvalidCode::new("reference to a missing or unsuitable constant");

#[derive(Debug)]
struct Entry {
    /// Where the entry's contents start, after the tag.
    start: u32,
    /// 0 for the indices that hold nothing: the first, and the one after a long or double.
    tag: u8,
    /// A [`Summary`]. Atomic only so that a class can be shared between threads.
    summary: AtomicU32,
}

#[derive(Debug)]
pub(crate) struct Pool<'a> {
    bytes: &'a [u8],
    entries: Vec<Entry>,
}

impl<'a> Pool<'a> {
    /// Indexes the pool at the reader's position in `bytes`, the whole class.
    pub(super) fn index(bytes: &'a [u8], reader: &mut Reader<'a>) -> Result<Self, Error> {
        let cut_off = || Error::CutOff("constant pool");
        let count = usize::from(reader.u16().ok_or_else(cut_off)?);
        let entry = |start, tag, summary: Summary| Entry { start, tag, summary: summary.0.into() };
        let mut entries = Vec::with_capacity(count + 1);
        entries.push(entry(0, 0, Summary::NONE));
        let mut position = bytes.len() - reader.rest.len();
        while entries.len() < count {
            // Every entry has at least two bytes after its tag.
            let &[tag, high, low] =
                bytes.get(position..).and_then(<[u8]>::first_chunk).ok_or_else(cut_off)?;
            let fixed = (FIXED_LENGTHS.wrapping_shr(3 * u32::from(tag)) & 7) as usize;
            if tag > tag::PACKAGE || fixed == 0 {
                let index = entries.len();
                return Err(Error::Corrupt(format!("constant {index} has unknown tag {tag}")));
            }
            entries.push(entry(position as u32 + 1, tag, SUMMARIES[usize::from(tag)]));
            // The processor cannot predict the next tag, so the length is chosen without a branch.
            let text = usize::from(u16::from_be_bytes([high, low]));
            position += 1 + fixed + select_unpredictable(tag == tag::UTF8, text, 0);
            if matches!(tag, tag::LONG | tag::DOUBLE) {
                entries.push(entry(0, 0, Summary::UNKNOWN));
                position += 4;
            }
        }
        reader.rest = bytes.get(position..).ok_or_else(cut_off)?;
        Ok(Self { bytes, entries })
    }

    /// One more than the highest index.
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    /// The tag of an entry, or 0 if there is none.
    pub fn tag(&self, index: PoolIndex) -> u8 {
        self.entries.get(usize::from(index.0)).map_or(0, |entry| entry.tag)
    }

    /// An entry's bytes after its tag, running on to the end of the class.
    pub fn raw(&self, index: PoolIndex) -> Option<&'a [u8]> {
        self.bytes.get(self.entries.get(usize::from(index.0))?.start as usize..)
    }

    /// A reader at the contents of an entry, which must have one of `tags`.
    pub(super) fn contents(&self, index: PoolIndex, tags: &[u8]) -> Option<Reader<'a>> {
        let entry = self.entries.get(usize::from(index.0))?;
        let bytes = self.bytes.get(entry.start as usize..)?;
        tags.contains(&entry.tag).then_some(Reader::new(bytes))
    }

    fn pair(&self, index: PoolIndex, tags: &[u8]) -> Option<(PoolIndex, PoolIndex)> {
        let mut contents = self.contents(index, tags)?;
        Some((PoolIndex(contents.u16()?), PoolIndex(contents.u16()?)))
    }

    /// The raw modified UTF-8 of an entry. Names are compared in this form, which loses nothing.
    pub fn utf8(&self, index: PoolIndex) -> Option<&'a [u8]> {
        let mut contents = self.contents(index, &[tag::UTF8])?;
        let length = contents.u16()?;
        contents.take(usize::from(length))
    }

    /// Where the name of a class entry is.
    pub fn class_name_index(&self, index: PoolIndex) -> Option<PoolIndex> {
        self.contents(index, &[tag::CLASS])?.u16().map(PoolIndex)
    }

    pub fn class_name(&self, index: PoolIndex) -> Option<&'a [u8]> {
        self.utf8(self.class_name_index(index)?)
    }

    #[cfg(feature = "archive")]
    pub fn module_name(&self, index: PoolIndex) -> Option<&'a [u8]> {
        self.utf8(PoolIndex(self.contents(index, &[tag::MODULE])?.u16()?))
    }

    /// The class of a field or method reference.
    pub fn owner(&self, member: PoolIndex) -> Option<PoolIndex> {
        Some(self.pair(member, &[tag::FIELD, tag::METHOD, tag::INTERFACE_METHOD])?.0)
    }

    /// Where the name and descriptor of a field, method, call site or dynamic constant are.
    pub fn name_and_type(&self, member: PoolIndex) -> Option<(PoolIndex, PoolIndex)> {
        use tag::{DYNAMIC, FIELD, INTERFACE_METHOD, INVOKE_DYNAMIC, METHOD};
        let tags = [METHOD, FIELD, INTERFACE_METHOD, INVOKE_DYNAMIC, DYNAMIC];
        self.pair(self.pair(member, &tags)?.1, &[tag::NAME_AND_TYPE])
    }

    /// Gives what [`Self::summary`] has found so far.
    #[inline]
    pub(super) fn known_summaries(&self) -> impl Fn(PoolIndex) -> Option<Summary> {
        let entries = &self.entries[..];
        |index| Some(Summary(entries.get(usize::from(index.0))?.summary.load(Ordering::Relaxed)))
    }

    /// `None` if the constant cannot have that role for an instruction.
    #[inline]
    pub fn summary(&self, index: PoolIndex, role: u8) -> Option<Summary> {
        let known = self.known_summaries()(index)?;
        if known.has(role) { Some(known) } else { self.summarize(index).filter(|it| it.has(role)) }
    }

    /// Works out the summary of every field and method, for a caller that will decode most of the code.
    /// That is quicker than doing each at its first use, which the processor cannot predict.
    pub fn summarize_members(&self) {
        let is_member = |entry: &Entry| matches!(entry.tag, tag::FIELD..=tag::INTERFACE_METHOD);
        for_each_index(&self.entries, is_member, |index| _ = self.summarize(PoolIndex(index)));
    }

    #[inline(never)]
    fn summarize(&self, member: PoolIndex) -> Option<Summary> {
        let (_, descriptor) = self.name_and_type(member)?;
        let text = self.utf8(descriptor)?;
        // Remembered too, as any number of members can share one long descriptor.
        let shared = &self.entries[usize::from(descriptor.0)].summary;
        let mut of_text = Summary(shared.load(Ordering::Relaxed));
        if of_text == Summary::UNKNOWN {
            of_text = Summary::of_descriptor(text);
            shared.store(of_text.0, Ordering::Relaxed);
        }
        let own = &self.entries[usize::from(member.0)];
        let summary = of_text.for_tag(own.tag)?;
        own.summary.store(summary.0, Ordering::Relaxed);
        Some(summary)
    }
}

/// Modified UTF-8 (§4.4.7) as text. What Rust cannot hold, a lone surrogate, becomes U+FFFD.
pub(crate) fn text(bytes: &[u8]) -> Cow<'_, str> {
    simd_cesu8::mutf8::decode_lossy(bytes)
}
