//! What becomes of a class when ASM writes it.

use crate::asm::Usage;

/// The most bytes of code in a method, and the highest `constant_pool_count`.
pub(crate) const MAX_SIZE: u32 = u16::MAX as u32;

/// A class as `ClassWriter.toByteArray` leaves it, or as it stands when ASM gives up.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClassSizes {
    /// `constant_pool_count` before.
    pub original_constants: u32,
    /// `constant_pool_count` afterwards. Past 65,535, ASM throws `ClassTooLargeException`.
    pub constants: u32,
    /// The methods that have code, in class-file order, and then those that the tool adds.
    pub methods: Vec<MethodSizes>,
}

/// One method of a [`ClassSizes`].
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct MethodSizes {
    /// The length of the code before; 0 if the tool adds the method.
    pub original_bytes: u32,
    /// The length of the code afterwards.
    pub bytes: u32,
    /// Whether it has a jump past 32 KB, for which ASM writes the whole class again.
    pub has_long_jump: bool,
    /// Calls of `Frame.merge` in the passes after a long jump, in this or any other method.
    pub merges: u64,
    /// Locals and stack words, summed over those calls.
    pub slots: u64,
    /// What the last pass charges against the compute limits that ASM has from 9.11 on.
    pub usage: Usage,
    /// Why ASM throws on this method.
    pub failure: Option<WriteFailure>,
}

/// Why ASM cannot write a method.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum WriteFailure {
    /// `MethodTooLargeException`: the code is longer than 65,535 bytes.
    TooLarge,
    /// `LimitExceededException`, as the method's frames are passed on.
    FrameLimit(Usage),
    /// `LimitExceededException`, in the pass after a long jump.
    SecondPassLimit(Usage),
    /// Another exception, because ASM cannot widen all jumps that need it.
    JumpsNotWidened,
    /// Another exception, because of the code's subroutines, or as it does not fit its frames.
    CodeNotFollowed,
}

impl ClassSizes {
    /// Whether the constant pool is too large for a class file.
    pub fn has_too_many_constants(&self) -> bool {
        self.constants > MAX_SIZE
    }
}
