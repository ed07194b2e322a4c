//! What a run with a `SourceInterpreter` is measured in.

use std::time::Duration;

/// ASM keeps up to this many producers in fields, and more in a `HashSet`.
pub(super) const SMALL_SET: u64 = 2;

/// The work of ASM's analyzer with a `SourceInterpreter`, in one run on one method.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct SourceCounts {
    /// Calls of `Frame.merge`.
    pub merges: u64,
    /// Locals and stack values, summed over those calls.
    pub slots: u64,
    /// Elements of arriving hash sets that were looked up, and added nothing.
    pub compared: u64,
    /// Elements that were put into a new hash set, because the arriving set added something.
    pub copied: u64,
    /// False when a budget ended the run: the counts are then lower bounds.
    pub exact: bool,
}

impl SourceCounts {
    /// Fitted to the runs inside real scalac; `docs/verification.md` gives the method and the error.
    pub(crate) fn time(self) -> Duration {
        let weighed =
            [(self.merges, 200), (self.slots, 20), (self.compared, 50), (self.copied, 25)];
        let nanos = weighed.map(|(count, nanos_each)| count.saturating_mul(nanos_each));
        Duration::from_nanos(nanos.into_iter().fold(0, u64::saturating_add))
    }
}
