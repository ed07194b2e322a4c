//! A forward analysis: prints each call or field access whose receiver is null on some path.
//!
//!     cargo run --example nullness -- classfiles/java/demo/Assorted.class

use jvmframes::analysis::{Analysis, Direction, Options, State, solve};
use jvmframes::bytecode::{Code, Handler, Instruction, Opcode};
use jvmframes::{Class, Transition};

/// Whether an `aconst_null` may have made the value, and the local that it was loaded from.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Value {
    may_be_null: bool,
    local: Option<usize>,
}

struct Nullness;

impl Analysis for Nullness {
    type Value = Value;
    const DIRECTION: Direction = Direction::Forward;

    fn start(&self, code: &Code) -> State<Value> {
        State::new(vec![Value::default(); code.max_locals()])
    }

    fn transfer(&self, instruction: Instruction, state: &mut State<Value>) {
        let may_be_null = instruction.opcode() == Opcode::ACONST_NULL;
        // The operand of a null test stays on the stack, for `edge` to look at.
        if !matches!(instruction.opcode(), Opcode::IFNULL | Opcode::IFNONNULL) {
            state.stack.iter_mut().for_each(|value| value.local = None);
            state.execute(instruction, Value { may_be_null, local: None });
        }
        if let (Opcode::ALOAD, Some(top)) = (instruction.opcode(), state.stack.last_mut()) {
            top.local = instruction.reads().next();
        }
    }

    fn edge(&self, from: Instruction, transition: Transition, state: &mut State<Value>) {
        if matches!(from.opcode(), Opcode::IFNULL | Opcode::IFNONNULL)
            && let Some(Value { local: Some(slot), .. }) = state.stack.pop()
            && (from.opcode() == Opcode::IFNONNULL) == (transition == Transition::Branch)
        {
            state.locals[slot].may_be_null = false;
        }
    }

    fn caught(&self, _: &Handler) -> Option<Value> {
        Some(Value::default())
    }

    fn join(&self, a: Value, b: Value) -> Value {
        let local = a.local.filter(|_| a.local == b.local);
        Value { may_be_null: a.may_be_null || b.may_be_null, local }
    }

    fn height(&self) -> u32 {
        2
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = std::fs::read(std::env::args_os().nth(1).ok_or("usage: nullness FILE.class")?)?;
    for method in Class::parse(&bytes)?.methods() {
        let code = Code::of(method)?;
        let solution = solve(&code, Nullness, Options::default())?;
        let mut cursor = solution.cursor();
        let has_receiver =
            [Opcode::GETFIELD, Opcode::PUTFIELD, Opcode::INVOKEVIRTUAL, Opcode::INVOKEINTERFACE];
        for access in code.instructions().filter(|found| has_receiver.contains(&found.opcode())) {
            let stack = cursor.before(access.offset()).map_or(&[][..], |state| &state.stack);
            if stack.iter().nth_back(access.pops() - 1).is_some_and(|receiver| receiver.may_be_null)
            {
                println!(
                    "{}",
                    format!("{method}, offset {}: {access}", access.offset()).escape_debug()
                );
            }
        }
    }
    Ok(())
}
