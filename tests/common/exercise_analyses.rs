//! Lists and analyzes the methods in arbitrary bytes. It must never panic.

use jvmframes::analysis::{Analysis, DefUse, Direction, Liveness, Options, Order, State, solve};
use jvmframes::bytecode::{BootstrapMethod, Code, Handler, Instruction};
use jvmframes::{Class, ControlFlowGraph};

/// The highest opcode that may have made each value.
struct Makers;

impl Analysis for Makers {
    type Value = u8;
    const DIRECTION: Direction = Direction::Forward;

    fn start(&self, code: &Code) -> State<u8> {
        State::new(vec![0; code.max_locals().min(64)])
    }

    fn transfer(&self, instruction: Instruction, state: &mut State<u8>) {
        state.execute(instruction, instruction.opcode().byte());
    }

    fn caught(&self, _: &Handler) -> Option<u8> {
        Some(0)
    }

    fn join(&self, a: u8, b: u8) -> u8 {
        a.max(b)
    }

    fn height(&self) -> u32 {
        u8::MAX.into()
    }
}

/// Returns how many methods could be decoded.
pub fn exercise_analyses(bytes: &[u8]) -> usize {
    let Ok(class) = Class::parse(bytes) else { return 0 };
    let _ = format!("{:?} {:?}", class.superclass(), class.interfaces().last());
    let _ = BootstrapMethod::all(&class).map(|all| format!("{:?}", all.first()));
    let decoded = class.methods().take(12).filter_map(|method| Code::of(method).ok());
    decoded.map(|code| exercise_code(&code)).count()
}

fn exercise_code(code: &Code) {
    let _ = code.to_string();
    if let Ok(cfg) = ControlFlowGraph::of(code.method()) {
        let lengths = cfg.graph().node_weights().map(|block| block.instructions(code).len());
        assert_eq!(lengths.sum::<usize>(), code.instructions().len());
        assert!(cfg.graph().edge_indices().all(|edge| cfg.transition(edge).is_some()));
    }
    let mut options = Options::default();
    options.budget.method_work = 300_000;
    let _ = DefUse::of(code, options);
    same_in_every_order(code, || Liveness, options);
    same_in_every_order(code, || Makers, options);
}

fn same_in_every_order<A: Analysis>(code: &Code, analysis: impl Fn() -> A, mut options: Options) {
    let solutions = [Order::ReversePostorder, Order::Stack, Order::Queue].map(|order| {
        options.order = order;
        solve(code, analysis(), options)
    });
    let mut cursors = Vec::new();
    for solution in solutions.iter().flatten() {
        assert!(solution.counts().merges <= solution.counts().bound, "{solution:?}");
        cursors.push(solution.cursor());
    }
    for offset in code.instructions().rev().step_by(3).take(32).map(Instruction::offset) {
        let states: Vec<_> = cursors.iter_mut().map(|cursor| cursor.before(offset)).collect();
        assert!(states.windows(2).all(|pair| pair[0] == pair[1]), "{code:?} at {offset}");
    }
}
