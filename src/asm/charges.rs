//! What ASM 9.11 and later charge against their compute limits for an allocation.

/// What a part of a run is charged.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Charges {
    pub bytes: u64,
    pub operations: u64,
}

/// For an array of ints or references.
pub(super) fn array_bytes(length: usize) -> u64 {
    16 + 4 * length as u64
}

/// For an array that starts at `capacity` and doubles until it holds `length`.
pub(super) fn doubling_bytes(mut capacity: usize, length: usize, header: usize) -> u64 {
    let mut bytes = array_bytes(capacity + header);
    while capacity < length {
        capacity *= 2;
        bytes += array_bytes(capacity + header);
    }
    bytes
}

/// For the array in which the writer notes what is stored to these slots, in this order.
pub(super) fn stored_slots_bytes(slots: impl Iterator<Item = usize>) -> u64 {
    let (mut capacity, mut bytes) = (0, 0);
    for slot in slots {
        if capacity == 0 {
            (capacity, bytes) = (10, array_bytes(10));
        }
        if slot >= capacity {
            capacity = (slot + 1).max(2 * capacity);
            bytes += array_bytes(capacity);
        }
    }
    bytes
}

/// For one of the analyzer's lists that has grown to `length`.
pub(super) fn list_bytes(length: usize) -> u64 {
    doubling_bytes(4, length, 0)
}

/// For a record of which of so many locals a subroutine touches.
pub(super) fn flag_bytes(locals: u16) -> u64 {
    16 + u64::from(locals)
}
