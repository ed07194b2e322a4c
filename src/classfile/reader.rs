//! A cursor over big-endian bytes. Every read answers `None` past the end.

use super::pool_index::PoolIndex;

#[derive(Debug, Clone, Copy)]
pub(super) struct Reader<'a> {
    pub rest: &'a [u8],
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes }
    }

    pub fn take(&mut self, length: usize) -> Option<&'a [u8]> {
        self.rest.split_off(..length)
    }

    pub fn u8(&mut self) -> Option<u8> {
        self.rest.split_off_first().copied()
    }

    pub fn u16(&mut self) -> Option<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn u32(&mut self) -> Option<u32> {
        self.array().map(u32::from_be_bytes)
    }

    /// A 16-bit count, then that many rows of `N` 16-bit fields.
    pub fn table<const N: usize>(&mut self) -> Option<impl Iterator<Item = [u16; N]> + use<'a, N>> {
        let rows = usize::from(self.u16()?);
        let bytes = self.take(rows * N * 2)?;
        let field = |row: &[u8], i: usize| u16::from_be_bytes([row[2 * i], row[2 * i + 1]]);
        Some(bytes.chunks_exact(N * 2).map(move |row| std::array::from_fn(|i| field(row, i))))
    }

    /// An attribute's name and contents (§4.7). `classfile-parser` would copy the contents, once for
    /// a method and again for its code, which is a tenth of a whole run.
    pub fn attribute(&mut self) -> Option<(PoolIndex, &'a [u8])> {
        let (name, length) = (self.u16()?, self.u32()?);
        Some((PoolIndex(name), self.take(length as usize)?))
    }

    fn array<const N: usize>(&mut self) -> Option<[u8; N]> {
        let (head, rest) = self.rest.split_first_chunk()?;
        self.rest = rest;
        Some(*head)
    }
}
