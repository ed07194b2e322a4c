//! Classes made to take all time or memory.

use super::assembler::{Code, class, late_arrivals};

const MAX: u16 = u16::MAX;

/// Each with its name and whether its counts can be exact, and filled to about `size` bytes with
/// copies of its method.
pub fn costly_classes(size: usize) -> Vec<(&'static str, bool, Vec<u8>)> {
    let mut wide_frames = Code::new(MAX, MAX, &[]);
    wide_frames.put(&[0x03]).local(0x36, MAX - 1).put(&[0x03; 30_000]);
    (0..8_000).for_each(|_| _ = wide_frames.put(&[0x1A]).jump(0x99, 3));
    wide_frames.put(&[0xB1]);

    // With stores all along, no stretch of it can be counted at once.
    let mut handlers = Code::new(1, 1, &[0x03, 0x3B].repeat(usize::from(MAX) / 2 - 1));
    handlers.put(&[0, 0xB1, 0xBF]);
    handlers.handlers = vec![[0, MAX - 1, MAX - 1, 0]; MAX.into()];
    handlers.lines = vec![(0..MAX).map(|offset| [offset, 1]).collect()];

    let mut lines = Code::new(1, 1, &[0, 0xB1, 0xBF]);
    lines.handlers = vec![[0, 1, 2, 0]];
    lines.lines = vec![vec![[0, 1]; MAX.into()]; size / (4 << 16) - 1];

    // Every call returns through every one of thousands of rets.
    let mut subroutines = Code::new(1, MAX, &[]);
    (0..5_000).for_each(|call| _ = subroutines.jump(0xA8, 15_001 - 3 * call));
    subroutines.put(&[0xB1, 0x4C]);
    (0..1_000).for_each(|_| _ = subroutines.put(&[0x1A]).jump(0x99, 5).put(&[0xA9, 1]));
    subroutines.put(&[0xA9, 1]);

    let mut tiny = Code::new(1, MAX, &[]);
    tiny.put(&[0x1A]).jump(0x99, 8).put(&[0x03]).local(0x36, MAX - 1).put(&[0xB1]);

    let methods = [
        ("huge-maximums", true, Code::new(MAX, MAX, &[0xB1])),
        ("wide-frames", false, wide_frames),
        ("many-tiny-wide-methods", false, tiny),
        ("handlers", false, handlers),
        ("line-numbers", size < 6 << 20, lines),
        ("subroutines", false, subroutines),
        ("late-arrivals", false, late_arrivals(5_400)),
    ];
    let filled = |(name, is_exact, method): (&'static str, bool, Code)| {
        let length = class(std::slice::from_ref(&method)).len() - class(&[]).len();
        (name, is_exact, class(&vec![method; ((size - 200) / length).clamp(1, MAX.into())]))
    };
    methods.into_iter().map(filled).collect()
}
