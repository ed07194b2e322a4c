//! Analyses on the public solver, judged by searches along the paths of the code.

use std::collections::{BTreeSet, HashMap};

use jvmframes::analysis::{
    Analysis, DefUse, Definition, Direction, Liveness, Options, Order, State, solve,
};
use jvmframes::bytecode::{Code, Instruction, Opcode, Operand};
use jvmframes::{Class, Error, Transition};

use crate::assembler::{self, class, late_arrivals};
use crate::random_methods;
use crate::support::named;

const ORDERS: [Order; 3] = [Order::ReversePostorder, Order::Stack, Order::Queue];

fn ordered(order: Order) -> Options {
    let mut options = Options::default();
    options.order = order;
    options
}

fn with_code<T>(method: assembler::Code, test: impl FnOnce(&Code) -> T) -> T {
    let bytes = class(&[method]);
    test(&Code::of(named(&Class::parse(&bytes).unwrap(), "m")).unwrap())
}

/// The instructions that a value in `slot` before `start` gets to without being overwritten.
fn search(code: &Code, start: u32, slot: Option<usize>) -> BTreeSet<u32> {
    let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
    while let Some(offset) = pending.pop() {
        if !seen.insert(offset) {
            continue;
        }
        let handlers = code.handlers().filter(|handler| handler.offsets.contains(&offset));
        pending.extend(handlers.map(|handler| handler.target));
        let instruction = code.instruction_at(offset).unwrap();
        match (instruction.opcode(), instruction.operand()) {
            _ if slot.is_some_and(|slot| instruction.writes().contains(&slot)) => {}
            (Opcode::RETURN, _) => {}
            (Opcode::GOTO, Operand::Target(target)) => pending.push(target),
            (_, Operand::Target(target)) => pending.extend([target, next(instruction)]),
            (_, Operand::Switch(cases, default)) => {
                pending.extend(cases.iter().map(|case| case.1).chain([default]));
            }
            _ => pending.push(next(instruction)),
        }
    }
    seen
}

fn next(instruction: Instruction) -> u32 {
    instruction.offset() + instruction.bytes().len() as u32
}

fn readers(code: &Code, start: u32, slot: usize) -> Vec<u32> {
    let reads = |&offset: &u32| code.instruction_at(offset).unwrap().reads().contains(&slot);
    search(code, start, Some(slot)).into_iter().filter(reads).collect()
}

#[test]
fn a_slot_is_live_if_a_path_reads_it_in_every_order() {
    for seed in 0..60 {
        with_code(random_methods::method(seed, true), |code| {
            let solutions = ORDERS.map(|order| solve(code, Liveness, ordered(order)).unwrap());
            let mut cursors = solutions.each_ref().map(|solution| solution.cursor());
            for offset in code.instructions().map(Instruction::offset) {
                let is_read = |slot| !readers(code, offset, slot).is_empty();
                let expected: Box<[_]> = (0..code.max_locals()).map(is_read).collect();
                for cursor in &mut cursors {
                    assert_eq!(cursor.before(offset).unwrap().locals, expected, "{seed}, {offset}");
                }
            }
            assert!(solutions.iter().all(|it| it.counts().merges <= it.counts().bound));
        });
    }
}

#[test]
fn chains_link_each_store_to_the_reads_that_it_gets_to() {
    for seed in 0..200 {
        with_code(random_methods::method(seed, true), |code| {
            let chains = DefUse::of(code, ordered(ORDERS[seed as usize % 3])).unwrap();
            let reached = search(code, 0, None);
            let stores = code.instructions().filter(|it| reached.contains(&it.offset()));
            let stores = stores.filter_map(|it| {
                Some((Definition::Store(it.offset()), next(it), it.writes().next()?))
            });
            let mut sources: HashMap<_, Vec<_>> = HashMap::new();
            for (definition, start, slot) in
                [(Definition::Parameter(0), 0, 0)].into_iter().chain(stores)
            {
                let expected = readers(code, start, slot);
                assert_eq!(chains.uses(definition), expected, "seed {seed}, {definition}");
                expected.iter().for_each(|&read| sources.entry(read).or_default().push(definition));
            }
            for offset in code.instructions().map(Instruction::offset) {
                assert_eq!(chains.definitions(offset), sources.remove(&offset).unwrap_or_default());
            }
        });
    }
}

/// Whether each local is assigned on every path. Slot 0 tells instead whether a branch was taken.
struct Assigned;

impl Analysis for Assigned {
    type Value = bool;
    const DIRECTION: Direction = Direction::Forward;

    fn start(&self, code: &Code) -> State<bool> {
        State::new(vec![false; code.max_locals()])
    }

    fn transfer(&self, instruction: Instruction, state: &mut State<bool>) {
        state.execute(instruction, true);
    }

    fn edge(&self, _: Instruction, transition: Transition, state: &mut State<bool>) {
        state.locals[0] = transition == Transition::Branch;
    }

    fn join(&self, a: bool, b: bool) -> bool {
        a && b
    }

    fn height(&self) -> u32 {
        1
    }
}

#[test]
fn the_order_changes_the_work_and_not_the_result() {
    with_code(late_arrivals(100), |code| {
        let [ranked, stack, _] = ORDERS.map(|order| solve(code, Assigned, ordered(order)).unwrap());
        // Each step has three blocks and four edges.
        assert_eq!((ranked.counts().visits, ranked.counts().merges), (301, 400));
        assert!((10_000..=stack.counts().bound).contains(&stack.counts().merges));
        let (mut first, mut second) = (ranked.cursor(), stack.cursor());
        assert!(
            code.instructions().all(|it| first.after(it.offset()) == second.after(it.offset()))
        );
        assert_eq!([4, 7].map(|offset| first.before(offset).unwrap().locals[0]), [false, true]);
        assert_eq!(first.after(7).unwrap().stack, [true]);
        assert_eq!(first.before(2), None);
    });
}

/// Counts the instructions passed, which never settles in a loop.
struct Endless;

impl Analysis for Endless {
    type Value = u64;
    const DIRECTION: Direction = Direction::Backward;

    fn start(&self, _: &Code) -> State<u64> {
        State::new(vec![0])
    }

    fn transfer(&self, _: Instruction, state: &mut State<u64>) {
        state.locals[0] += 1;
    }

    fn join(&self, a: u64, b: u64) -> u64 {
        a.max(b)
    }

    fn height(&self) -> u32 {
        u32::MAX
    }
}

#[test]
fn an_analysis_that_cannot_be_solved_ends_with_an_error() {
    let mut options = Options::default();
    options.budget.method_work = 100_000;
    let method = |bytes| assembler::Code::new(1, 2, bytes);
    let endless = with_code(method(&[0xA7, 0, 0]), |code| solve(code, Endless, options).err());
    assert!(matches!(endless, Some(Error::OutOfBudget)));
    let jsr = with_code(method(&[0xA8, 0, 4, 0xB1, 0x4C, 0xA9, 1]), |code| {
        solve(code, Liveness, options).err()
    });
    assert_eq!(jsr, Some(Error::Subroutines));
    let uneven = with_code(method(&[0x1A, 0x99, 0, 4, 0x03, 0xB1]), |code| {
        solve(code, Assigned, options).err()
    });
    assert!(matches!(uneven, Some(Error::InvalidCode(reason)) if reason.contains("heights")));
}

/// Whether every path from here comes to a `nop`.
struct WillNop;

impl Analysis for WillNop {
    type Value = bool;
    const DIRECTION: Direction = Direction::Backward;

    fn start(&self, _: &Code) -> State<bool> {
        State::new(vec![false])
    }

    fn transfer(&self, instruction: Instruction, state: &mut State<bool>) {
        state.locals[0] |= instruction.opcode() == Opcode::NOP;
    }

    fn join(&self, a: bool, b: bool) -> bool {
        a && b
    }

    fn height(&self) -> u32 {
        1
    }
}

#[test]
fn a_jump_back_into_an_endless_loop_is_not_an_exit() {
    // 0: goto 7   3: nop, goto 3   7: goto 3
    let method = assembler::Code::new(0, 1, &[0xA7, 0, 7, 0, 0xA7, 0xFF, 0xFF, 0xA7, 0xFF, 0xFC]);
    with_code(method, |code| {
        let solution = solve(code, WillNop, Options::default()).unwrap();
        assert!(solution.cursor().before(0).unwrap().locals[0]);
    });
}
