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

/// For one of the analyzer's lists that has grown to `length`.
pub(super) fn list_bytes(length: usize) -> u64 {
    doubling_bytes(4, length, 0)
}

/// For a record of which of so many locals a subroutine touches.
pub(super) fn flag_bytes(locals: u16) -> u64 {
    16 + u64::from(locals)
}
