//! A frame of sets as one row of bits: each slot has a range, with a bit for each of its producers.

use std::ops::Range;

pub(super) type Word = u64;
pub(super) const WORD_BITS: usize = Word::BITS as usize;

/// Each word that the range touches, with the range's bits in it.
fn masks(range: &Range<u32>) -> impl Iterator<Item = (usize, Word)> {
    let (start, end) = (range.start as usize, range.end as usize);
    let words = start / WORD_BITS..if start < end { end.div_ceil(WORD_BITS) } else { 0 };
    words.map(move |word| {
        let below = start.saturating_sub(word * WORD_BITS);
        let above = ((word + 1) * WORD_BITS).saturating_sub(end);
        (word, (Word::MAX << below) & (Word::MAX >> above))
    })
}

/// Most slots have a few bits in one word, and not every x86-64 has an instruction to count them.
#[inline]
fn count_in(word_at: impl Fn(usize) -> Word, range: &Range<u32>) -> u64 {
    static ONES: [u8; 256] = {
        let (mut ones, mut byte) = ([0; 256], 0);
        while byte < ones.len() {
            ones[byte] = byte.count_ones() as u8;
            byte += 1;
        }
        ones
    };
    let (word, shift) = (range.start as usize / WORD_BITS, range.start as usize % WORD_BITS);
    match range.len() {
        length @ 1..=8 if shift + length <= WORD_BITS => {
            ONES[usize::from((word_at(word) >> shift) as u8 & (u8::MAX >> (8 - length)))].into()
        }
        _ => masks(range).map(|(word, mask)| u64::from((word_at(word) & mask).count_ones())).sum(),
    }
}

#[inline]
pub(super) fn count(row: &[Word], range: &Range<u32>) -> u64 {
    count_in(|word| row[word], range)
}

pub(super) fn count_union(row: &[Word], other: &[Word], range: &Range<u32>) -> u64 {
    count_in(|word| row[word] | other[word], range)
}

pub(super) fn is_subset(row: &[Word], of: &[Word], range: &Range<u32>) -> bool {
    masks(range).all(|(word, mask)| row[word] & !of[word] & mask == 0)
}

pub(super) fn clear(row: &mut [Word], range: &Range<u32>) {
    masks(range).for_each(|(word, mask)| row[word] &= !mask);
}

pub(super) fn insert(row: &mut [Word], bit: u32) {
    row[bit as usize / WORD_BITS] |= 1 << (bit as usize % WORD_BITS);
}

pub(super) fn fill(row: &mut [Word], range: &Range<u32>) {
    masks(range).for_each(|(word, mask)| row[word] |= mask);
}

pub(super) fn has_any(row: &[Word], range: &Range<u32>) -> bool {
    masks(range).any(|(word, mask)| row[word] & mask != 0)
}

/// Sets `gained` to what `new` has and `old` lacks, and returns whether that is anything.
pub(super) fn subtract(gained: &mut [Word], new: &[Word], old: &[Word]) -> bool {
    let mut any = 0;
    for (gained, (new, old)) in gained.iter_mut().zip(new.iter().zip(old)) {
        *gained = new & !old;
        any |= *gained;
    }
    any != 0
}

/// The first bit from `start` on that is in both rows.
pub(super) fn next_in_both(row: &[Word], other: &[Word], start: u32) -> Option<u32> {
    let first = start as usize / WORD_BITS;
    let mut mask = Word::MAX << (start as usize % WORD_BITS);
    for (index, (word, other)) in row[first..].iter().zip(&other[first..]).enumerate() {
        let both = word & other & mask;
        if both != 0 {
            return Some(((first + index) * WORD_BITS) as u32 + both.trailing_zeros());
        }
        mask = Word::MAX;
    }
    None
}
