//! What `ClassWriter.toByteArray` makes of a class: the length of each method, the constant pool,
//! and the second pass that follows a jump past 32 KB.
//!
//! It works on the editable form of [`crate::code`], but writes no bytes. ASM orders its constants
//! and widens its jumps otherwise than our assembler does, and the figures must be known past the
//! limits of the format, so they are counted.

pub(crate) mod ceiling;
pub(crate) mod counts;
mod encoder;
mod layout;
mod new_pool;
mod results;
mod running_frame;
mod same_pool;
mod second_pass;
mod symbol_table;

pub(crate) use encoder::{Encoder, FrameSource, hold_elements};
pub(crate) use new_pool::{write_edited, write_with_new_pool};
pub(crate) use results::MAX_SIZE;
pub use results::{ClassSizes, MethodSizes, WriteFailure};
pub(crate) use running_frame::{RunningFrame, hold_frame, values};
pub use same_pool::{WriterFlag, predict_sizes};
