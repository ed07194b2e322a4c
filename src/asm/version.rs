//! ASM's releases, and the ways in which their counts differ.

use std::fmt;
use std::str::FromStr;

type Release = (u8, u8, u8);

#[rustfmt::skip]
const RELEASES: &[Release] = &[
    (6, 1, 0), (6, 1, 1), (6, 2, 0), (6, 2, 1),
    (7, 0, 0), (7, 1, 0), (7, 2, 0), (7, 3, 0), (7, 3, 1), (8, 0, 0), (8, 0, 1), (9, 0, 0),
    (9, 1, 0), (9, 2, 0), (9, 3, 0), (9, 4, 0), (9, 5, 0), (9, 6, 0), (9, 7, 0), (9, 7, 1),
    (9, 8, 0), (9, 9, 0), (9, 9, 1), (9, 10, 0), (9, 10, 1), (9, 11, 0), (9, 11, 1),
];

/// A release of ASM, from 6.1 to [`AsmVersion::NEWEST`], which is the default.
///
/// ```
/// use jvmframes::AsmVersion;
///
/// let old: AsmVersion = "9.4".parse()?;
/// assert!(old < AsmVersion::NEWEST);
/// assert!(old.counts_like("9.2".parse()?));
/// # Ok::<(), jvmframes::UnknownAsmVersion>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AsmVersion(Release);

impl AsmVersion {
    /// The newest release that this version of jvmframes can replay.
    pub const NEWEST: Self = Self(RELEASES[RELEASES.len() - 1]);

    pub(crate) const fn new(release: Release) -> Self {
        Self(release)
    }

    /// Whether the two releases give the same counts on every method.
    pub fn counts_like(self, other: Self) -> bool {
        self.behaviour() == other.behaviour()
    }

    /// The newest Java whose classes it reads.
    pub(crate) fn newest_java(self) -> u16 {
        #[rustfmt::skip]
        const FIRST_TO_READ: [(Release, u16); 18] = [
            ((6, 2, 0), 11), ((7, 0, 0), 12), ((7, 1, 0), 13), ((7, 2, 0), 14), ((7, 3, 0), 15),
            ((9, 0, 0), 16), ((9, 1, 0), 17), ((9, 2, 0), 18), ((9, 3, 0), 19), ((9, 4, 0), 20),
            ((9, 5, 0), 21), ((9, 6, 0), 22), ((9, 7, 0), 23), ((9, 7, 1), 24), ((9, 8, 0), 25),
            ((9, 9, 0), 26), ((9, 10, 0), 27), ((9, 11, 0), 28),
        ];
        FIRST_TO_READ.iter().rfind(|&&(release, _)| release <= self.0).map_or(10, |it| it.1)
    }

    /// What the writer's counts on a method go by. Two releases that agree in it count the same.
    pub(crate) fn writer_behaviour(self, has_handlers: bool) -> WriterBehaviour {
        let all = self.behaviour();
        WriterBehaviour {
            dimension_bits: all.dimension_bits,
            keeps_line_zero: all.keeps_line_zero,
            handlers_first: all.writer_handlers_first && has_handlers,
            uses_queue: all.writer_uses_queue,
        }
    }

    pub(crate) fn has_limits(self) -> bool {
        self.0 >= (9, 11, 0)
    }

    pub(crate) fn behaviour(self) -> Behaviour {
        let release = self.0;
        Behaviour {
            dimension_bits: if release < (7, 1, 0) { 4 } else { 6 },
            keeps_line_zero: release >= (9, 5, 0),
            handler_frames: match release {
                (9, 6, 0) => HandlerFrames::BeforeThroughEndLabel,
                (9, 7, 0) => HandlerFrames::BeforeAndLastExecuted,
                _ if release < (9, 6, 0) => HandlerFrames::Before,
                _ => HandlerFrames::BeforeAndAfter,
            },
            subroutine_search: match release {
                (..7, _, _) => SubroutineSearch::Recursive,
                _ if release < (9, 11, 0) => SubroutineSearch::DefaultFirst,
                _ => SubroutineSearch::DefaultLast,
            },
            writer_handlers_first: release < (9, 11, 0),
            writer_uses_queue: release >= (9, 11, 1),
        }
    }
}

impl Default for AsmVersion {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl fmt::Display for AsmVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            (major, minor, 0) => write!(f, "{major}.{minor}"),
            (major, minor, patch) => write!(f, "{major}.{minor}.{patch}"),
        }
    }
}

impl FromStr for AsmVersion {
    type Err = UnknownAsmVersion;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers: Result<Vec<u8>, _> = text.split('.').map(str::parse).collect();
        let release = match numbers.as_deref() {
            Ok(&[major]) => Some((major, 0, 0)),
            Ok(&[major, minor]) => Some((major, minor, 0)),
            Ok(&[major, minor, patch]) => Some((major, minor, patch)),
            _ => None,
        };
        release
            .filter(|release| RELEASES.contains(release))
            .map(Self)
            .ok_or_else(|| UnknownAsmVersion(text.to_owned()))
    }
}

/// The text does not name a release of ASM that can be replayed.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error(
    "{0:?} is not a release of ASM that jvmframes knows: use one from 6.1 to {newest}",
    newest = AsmVersion::NEWEST
)]
pub struct UnknownAsmVersion(String);

/// Everything that makes counts differ between releases.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Behaviour {
    /// The writer keeps an array's dimensions in a signed field of this width, which wraps.
    pub dimension_bits: u32,
    /// Whether line number 0 makes a node. Older readers use 0 to mean "no line yet".
    pub keeps_line_zero: bool,
    pub handler_frames: HandlerFrames,
    pub subroutine_search: SubroutineSearch,
    /// Whether the writer merges into handlers (last entry first) before a block's other
    /// successors, or after them in table order.
    pub writer_handlers_first: bool,
    /// Whether the writer's worklist is first-in-first-out.
    pub writer_uses_queue: bool,
}

/// The part of a [`Behaviour`] that matters to the writer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct WriterBehaviour {
    dimension_bits: u32,
    keeps_line_zero: bool,
    handlers_first: bool,
    uses_queue: bool,
}

/// The order in which the analyzer looks for `jsr`s, and so the order of a subroutine's callers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum SubroutineSearch {
    /// Jump targets first, then handlers in table order, and the next node last.
    Recursive,
    /// The other way round, except that a switch's default still comes first.
    DefaultFirst,
    /// The same, with a switch's default last.
    DefaultLast,
}

/// Which frames of a covered node the analyzer merges into the handler.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum HandlerFrames {
    /// The frame before the node.
    Before,
    /// The same, and the label that ends the range counts as covered.
    BeforeThroughEndLabel,
    /// The frame before the node, then the frame after the last instruction executed. For a
    /// label, line or frame node that is whichever instruction the worklist happened to give last.
    BeforeAndLastExecuted,
    /// The frames before and after the node.
    BeforeAndAfter,
}

/// One release of each behaviour, oldest first: those for which `classfiles/counts` has a table.
#[cfg(test)]
pub(super) fn recorded_releases() -> Vec<AsmVersion> {
    let tables = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/classfiles/counts"));
    let names = tables.unwrap().map(|table| table.unwrap().file_name().into_string().unwrap());
    let mut releases: Vec<_> = names
        .filter_map(|name| Some(name.strip_prefix("asm-")?.strip_suffix(".tsv")?.parse().unwrap()))
        .collect();
    releases.sort();
    releases
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_behaviour_has_one_table_from_real_asm() {
        let mut behaviours: Vec<_> =
            RELEASES.iter().map(|&it| AsmVersion(it).behaviour()).collect();
        behaviours.dedup();
        let recorded: Vec<_> = recorded_releases().into_iter().map(AsmVersion::behaviour).collect();
        assert_eq!(recorded, behaviours);
    }
}
