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

pub(super) fn count(row: &[Word], range: &Range<u32>) -> u64 {
    masks(range).map(|(word, mask)| u64::from((row[word] & mask).count_ones())).sum()
}

pub(super) fn count_union(row: &[Word], other: &[Word], range: &Range<u32>) -> u64 {
    let count = |(word, mask): (usize, Word)| ((row[word] | other[word]) & mask).count_ones();
    masks(range).map(count).map(u64::from).sum()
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
