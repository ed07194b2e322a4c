//! A search for lists in which the matches come in no order that a processor could predict.

/// Calls `found` with the index of each match among the first 65,536 items. They are tested in batches,
/// without a branch for each.
#[inline]
pub(super) fn for_each_index<T>(
    items: &[T],
    matches: impl Fn(&T) -> bool,
    mut found: impl FnMut(u16),
) {
    for (first, batch) in (0..=u16::MAX).step_by(64).zip(items.chunks(64)) {
        let mut bits = batch.iter().rfold(0, |later, item| later << 1 | u64::from(matches(item)));
        while bits != 0 {
            found(first + bits.trailing_zeros() as u16);
            bits &= bits - 1;
        }
    }
}
