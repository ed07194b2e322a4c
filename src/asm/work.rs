//! The units in which an engine's work is counted, and the time that they take.

use std::ops::AddAssign;
use std::time::Duration;

/// A number of merges, and the frame slots that they span.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Work {
    pub merges: u64,
    pub slots: u64,
}

impl Work {
    pub fn analyzer_time(self) -> Duration {
        Self::time_of(self, Self::default())
    }

    pub fn writer_time(self) -> Duration {
        Self::time_of(Self::default(), self)
    }

    /// Fitted to real ASM; `docs/counts.md` gives the method and the error.
    #[inline]
    pub(super) fn time_of(analyzer: Self, writer: Self) -> Duration {
        let weighed = [
            (analyzer.merges, 800),
            (analyzer.slots, 11),
            (writer.merges, 2000),
            (writer.slots, 14),
        ];
        let quarter_nanos = weighed.map(|(count, each)| count.saturating_mul(each));
        Duration::from_nanos(quarter_nanos.into_iter().fold(0, u64::saturating_add) / 4)
    }
}

impl AddAssign for Work {
    fn add_assign(&mut self, other: Self) {
        self.merges += other.merges;
        self.slots += other.slots;
    }
}

/// The work of one run so far.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    /// Frames sent to a node that had none yet. The entry frame is not one.
    pub first_arrivals: Work,
    pub later_arrivals: Work,
    pub visits: u64,
    pub nodes_visited: u32,
}
