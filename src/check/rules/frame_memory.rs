use crate::check::Limit;
use crate::check::rule::{Candidate, Definition, Rule, Violation};
use crate::diagnose::Concern;
use crate::text::grouped;

/// The size of a compressed pointer, which a JVM uses for heaps below 32 GiB.
const REFERENCE_BYTES: u64 = 4;

impl Limit {
    /// The bytes that the frames of one method may take in ASM's analyzer.
    pub const FRAME_MEMORY: Self = Self { name: "frame-memory", default: 64 << 20 };
}

impl Rule {
    /// The value is the bytes that the method's frames take in ASM's analyzer.
    pub const FRAME_MEMORY: Self = Self(&Definition {
        name: "frame-memory",
        description: "ASM's analyzer holds much memory for the method's frames",
        remedy: "split the method, or narrow its frames",
        limits: &[Limit::FRAME_MEMORY],
        is_general: true,
        lower_thresholds: |settings, it| {
            it.frame_slots = settings.limit(Limit::FRAME_MEMORY) / REFERENCE_BYTES;
        },
        grade: |value, settings| settings.above(Limit::FRAME_MEMORY, value),
        find,
        concern: Some(|percent| Concern::FrameMemory { percent }),
        ..Definition::DEFAULT
    });
}

fn find(method: &Candidate<'_>) -> Option<Violation> {
    let size = method.report.size;
    let (frames, slots) = (u64::from(size.nodes), u64::from(size.max_locals + size.max_stack));
    method.violation(frames * slots * REFERENCE_BYTES, |bytes, limit| {
        let frames = format!("{} frames of {} slots", grouped(frames), grouped(slots));
        format!("makes ASM's analyzer hold {bytes} bytes in {frames}; the limit is {limit}")
    })
}
