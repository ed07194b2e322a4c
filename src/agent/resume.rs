//! Finds a way into the analyzer's loop that skips its set-up, and the way out. The cure visits nodes through them.

use super::engines;
use crate::analysis::{Liveness, Options, solve};
use crate::bytecode::{Code, Opcode};
use crate::classfile::{Body, InsnId, Method};
use crate::code::Label;
use crate::frames::{FrameType, TypedFrames};

/// `this`, the owner and the method.
const PARAMETERS: usize = 3;
/// As many as the agent has ready.
const MAX_FRAMES: usize = 2;

/// The head of the loop in `Analyzer.analyze`, and the variables that must be set before a jump to it.
pub(super) struct LoopEntry {
    pub head: Label,
    /// The first instruction after the loop.
    pub exit: InsnId,
    /// The slot and the class of each frame that the loop works in.
    pub frames: Vec<(u16, String)>,
    /// The slots that only the verifier wants filled, each with the opcodes that store a zero in it.
    pub unused: Vec<(u16, [Opcode; 2])>,
}

impl LoopEntry {
    /// `None` if the loop needs anything from the set-up other than frames and the analyzer's fields.
    pub fn of(analyze: Method<'_>) -> Option<Self> {
        let body = Body::of(analyze).ok()?;
        if body.first_slot_written.is_some_and(|slot| slot < PARAMETERS) {
            return None;
        }
        let pop = engines::worklist_pop(analyze.pool(), &body)?;
        let later = body.iter().filter(|&(id, _)| id > pop);
        let jumps_back = later.flat_map(|(_, instruction)| body.jump_targets(instruction));
        let head = jumps_back.filter(|&target| target <= pop).max()?;
        let (test, branch) = engines::worklist_test(analyze.pool(), &body)?;
        let exit = match Opcode(branch.opcode) {
            Opcode::IFLE | Opcode::IFEQ => branch.target(),
            Opcode::IFGT | Opcode::IFNE => test.next(),
            _ => return None,
        };

        let offset = body.offset_of(head).into();
        let types = TypedFrames::of(analyze).ok()?.at(offset).filter(|it| it.stack.is_empty())?;
        let code = Code::of(analyze).ok()?;
        let liveness = solve(&code, Liveness, Options::default()).ok()?;
        let live = liveness.cursor().before(offset)?.locals.clone();

        let mut entry =
            Self { head: Label::at(head), exit, frames: Vec::new(), unused: Vec::new() };
        for (slot, local) in (0..=u16::MAX).zip(types.locals.into_iter().zip(live)).skip(PARAMETERS)
        {
            match local {
                (FrameType::Top, _) => {}
                (FrameType::Reference(class), true) if class.ends_with("Frame") => {
                    entry.frames.push((slot, class));
                }
                (FrameType::Reference(_) | FrameType::Null, false) => {
                    entry.unused.push((slot, [Opcode::ACONST_NULL, Opcode::ASTORE]));
                }
                (FrameType::Int, false) => {
                    entry.unused.push((slot, [Opcode::ICONST_0, Opcode::ISTORE]));
                }
                _ => return None,
            }
        }
        (entry.frames.len() <= MAX_FRAMES).then_some(entry)
    }
}
