//! Splits real methods, proves them, and then damages the splits. A mutant that is still proved must
//! behave as the original does in the [interpreter](super::interpreter).

use std::collections::BTreeMap;
use std::path::Path;

use fastrand::Rng;
use rustc_hash::FxHashSet;

use super::interpreter::{Program, World};
use crate::bytecode::Opcode;
use crate::classfile::{Action, Class, opcode as op};
use crate::code::{Code, Constants, Element, Instruction, Label, Operand};
use crate::dataflow::Budget;
use crate::edit::ClassEditor;
use crate::split::{Error, Splitter};
use crate::split_checker::{Reason, check, check_class, check_method};

/// How often each version is interpreted.
const RUNS: u64 = 24;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Mutation {
    Opcode,
    Constant,
    Number,
    Slot,
    Target,
    Drop,
    Swap,
    Line,
    Row,
}

#[derive(Debug, Default, Clone, Copy)]
struct Count {
    refused: usize,
    /// Proved, and with the original's traces.
    alike: usize,
    /// Proved, but the interpreter found a value of the wrong kind, as the verifier would.
    unverifiable: usize,
}

#[derive(Default)]
struct Tally {
    splits: usize,
    mutants: BTreeMap<Mutation, Count>,
    /// Each mutant that was proved, with the instructions around the change.
    survivors: Vec<String>,
    faults: Vec<String>,
}

impl Mutation {
    const ALL: [Self; 9] = {
        use Mutation::*;
        [Opcode, Constant, Number, Slot, Target, Drop, Swap, Line, Row]
    };

    /// `None` if it does not apply at that position, or changes nothing.
    fn apply(
        self,
        code: &mut Code,
        position: usize,
        constants: &Constants<'_>,
        random: &mut Rng,
    ) -> Option<()> {
        let old = code.elements[position].instruction()?.clone();
        let others: Vec<_> = code.instructions().map(|it| it.1).collect();
        let labels = code
            .elements
            .iter()
            .filter_map(|it| if let Element::Label(label) = it { Some(*label) } else { None });
        let label = random.choice(labels.collect::<Vec<Label>>());
        let mut like_old = |is_like: &dyn Fn(&Instruction) -> bool| {
            let found = others.iter().filter(|it| is_like(it) && it.operand != old.operand);
            random.choice(found.collect::<Vec<_>>()).map(|it| it.operand.clone())
        };
        let mut new = old.clone();
        match (self, &mut new.operand) {
            (Self::Opcode, _) if old.action() == Action::Branch => {
                new.opcode.0 = op::negated(old.opcode.0)
            }
            (Self::Opcode, Operand::None) if old.action() == Action::Compute => {
                let twins = (0..op::IFEQ).map(|it| Instruction::from(Opcode(it)));
                let twins = twins.filter(|it| {
                    it.action() == Action::Compute && it.effect(constants) == old.effect(constants)
                });
                new = random.choice(twins.collect::<Vec<_>>())?;
            }
            (Self::Constant, Operand::Constant(_)) => {
                new.operand = like_old(&|it| {
                    it.opcode == old.opcode && it.effect(constants) == old.effect(constants)
                })?;
            }
            (Self::Number, Operand::Immediate(value) | Operand::Increment(_, value)) => *value ^= 1,
            (Self::Number, Operand::Switch(switch)) => {
                let case = random.choice(0..switch.cases.len())?;
                switch.cases.remove(case);
            }
            (Self::Number, _) if (op::ICONST_M1..=op::ICONST_5).contains(&old.opcode.0) => {
                new.opcode.0 = random.u8(op::ICONST_0..=op::ICONST_5);
            }
            (Self::Slot, Operand::Local(_) | Operand::Increment(..)) => {
                new.operand = like_old(&|it| it.opcode == old.opcode)?
            }
            (Self::Target, _) => {
                let (chosen, mut nth, label) =
                    (random.choice(0..old.targets().count())?, 0.., label?);
                new.retarget(|target| if nth.next() == Some(chosen) { label } else { target });
            }
            // So that the stack keeps its height, a store becomes a pop, and a jump or a cast is left out.
            (Self::Drop, _) if ![Opcode::POP, Opcode::POP2, Opcode::NOP].contains(&old.opcode) => {
                let (popped, pushed) = old.stack_words(constants)?;
                let rest = vec![Opcode::POP.into(); popped.checked_sub(pushed)?];
                code.elements.splice(position..=position, rest);
                return Some(());
            }
            (Self::Swap, _) => {
                let next = code.next_instruction(position + 1);
                code.elements.get(next).filter(|it| it.instruction() != Some(&old))?;
                code.elements.swap(position, next);
                return Some(());
            }
            (Self::Line, _) => {
                code.elements.insert(position, Element::Line(u16::MAX));
                return Some(());
            }
            (Self::Row, _) => {
                let (rows, before) = (code.handlers.len(), code.handlers.clone());
                let (row, other) = (random.choice(0..rows)?, random.choice(0..rows)?);
                match random.u8(0..6) {
                    0 => _ = code.handlers.remove(row),
                    1 => code.handlers.swap(row, other),
                    2 => code.handlers[row].start = label?,
                    3 => code.handlers[row].end = label?,
                    4 => code.handlers[row].target = before[other].target,
                    _ => {
                        code.handlers[row].catch_type =
                            before[other].catch_type.filter(|_| row != other)
                    }
                }
                return (code.handlers != before).then_some(());
            }
            _ => return None,
        }
        (new != old).then(|| code.elements[position] = new.into())
    }
}

impl Tally {
    /// Splits each method over `limit`, and makes up to `each` mutants of it with each mutation.
    fn add_class(&mut self, bytes: &[u8], limit: u32, each: usize) {
        let class = Class::parse(bytes).unwrap();
        let mut editor = ClassEditor::new(&class);
        let (mut splitter, mut last) = (None, None);
        for method in class.methods().filter(|method| method.code_length() > limit) {
            let Ok(mut original) = editor.read(method) else { continue };
            let splitter = splitter.get_or_insert_with(|| Splitter::new(&mut editor));
            let split = match splitter.split(&mut editor, &original, limit) {
                Ok(split) if !split.parts.is_empty() => split,
                Err(error @ (Error::Unproved(_) | Error::OutOfBudget)) => {
                    self.faults.push(format!("{method}: {error}"));
                    continue;
                }
                _ => continue,
            };
            if !original.has_frames() && class.major_version() <= 50 {
                editor.compute_frames(&mut original, None).unwrap();
            }
            self.splits += 1;
            if split.write(&mut editor, method).is_err() {
                return;
            }
            last = Some(method);
            if each > 0 {
                let codes: Vec<_> = [split.code].into_iter().chain(split.parts).collect();
                self.mutate(&method.to_string(), original, codes, editor.constants(), each);
            }
        }
        let Some(last) = last else { return };
        let written = editor.finish().unwrap();
        let written = Class::parse(&written).unwrap();
        let proved = check_class(&class, &written, Budget::default()).and(check_method(
            last,
            &written,
            Budget::default(),
        ));
        self.faults.extend(
            proved.err().map(|unproved| format!("{}, as written: {unproved}", class.name())),
        );
    }

    fn mutate(
        &mut self,
        name: &str,
        original: Code,
        mut codes: Vec<Code>,
        constants: &mut Constants<'_>,
        each: usize,
    ) {
        let (world, original) = (World::of(&original), [original]);
        let traces = |codes: &[Code], constants: &Constants<'_>, visited: &mut _| {
            let program = Program::new(codes, constants)?;
            (0..RUNS).map(|seed| program.trace(&world, seed, visited)).collect::<Option<Vec<_>>>()
        };
        let mut visited = FxHashSet::default();
        let expected = traces(&original, constants, &mut FxHashSet::default());
        if expected.is_none() || traces(&codes, constants, &mut visited) != expected {
            return self.faults.push(format!("{name}: proved, but the split has other traces"));
        }
        // Only a change to what the interpreter reaches can show there.
        let mut visited = Vec::from_iter(visited);
        visited.sort_unstable();
        let mut random = Rng::with_seed(visited.len() as u64);
        for mutation in Mutation::ALL {
            let mut made = 0;
            for _ in 0..20 * each {
                let (index, position) = visited[random.usize(..visited.len())];
                let mut mutant = codes[index].clone();
                if made == each
                    || mutation.apply(&mut mutant, position, constants, &mut random).is_none()
                {
                    continue;
                }
                let intact = std::mem::replace(&mut codes[index], mutant);
                let count = self.mutants.entry(mutation).or_default();
                let verdict =
                    check(&original[0], &codes[0], &codes[1..], constants, Budget::default());
                if verdict.is_ok() {
                    let [old, new] = [&intact, &codes[index]].map(|code| excerpt(code, position));
                    self.survivors.push(format!("{mutation:?}\t{old} => {new}\t{name}"));
                }
                match verdict {
                    Err(_) => count.refused += 1,
                    Ok(()) => match traces(&codes, constants, &mut FxHashSet::default()) {
                        None => count.unverifiable += 1,
                        found if found == expected => count.alike += 1,
                        _ => self.faults.push(format!(
                            "{name}: {mutation:?} at {position} of code {index} is proved"
                        )),
                    },
                }
                codes[index] = intact;
                made += 1;
            }
        }
    }

    fn report(&self) {
        self.survivors.iter().for_each(|survivor| println!("{survivor}"));
        println!("{} splits", self.splits);
        self.mutants.iter().for_each(|(mutation, count)| println!("{mutation:?}: {count:?}"));
        assert!(
            self.faults.is_empty(),
            "{} faults:\n{}",
            self.faults.len(),
            self.faults.join("\n")
        );
    }
}

fn excerpt(code: &Code, position: usize) -> String {
    let near = code.instructions().filter(|it| it.0.abs_diff(position) <= 3).map(|(at, it)| {
        let operand = match it.operand {
            Operand::Local(slot) | Operand::Increment(slot, _) => format!(" {slot}"),
            _ => String::new(),
        };
        format!("{}{}{operand}", if at == position { "*" } else { "" }, it.opcode)
    });
    near.collect::<Vec<_>>().join("; ")
}

fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("classfiles").join(name)).unwrap()
}

#[test]
fn no_mutant_that_behaves_otherwise_is_proved() {
    let mut tally = Tally::default();
    for (name, limit, each) in
        [("generated/Runnable0.class", 400, 1), ("java/demo/Assorted.class", 40, 8)]
    {
        tally.add_class(&fixture(name), limit, each);
    }
    tally.report();
    for mutation in Mutation::ALL {
        assert!(tally.mutants[&mutation].refused > 0, "{mutation:?}");
    }
}

/// Any change of a byte outside the code and the additions is refused, and none makes the checker panic.
#[test]
fn a_damaged_class_is_refused() {
    let bytes = fixture("java/demo/Assorted.class");
    let class = Class::parse(&bytes).unwrap();
    let mut editor = ClassEditor::new(&class);
    let mut splitter = Splitter::new(&mut editor);
    for method in class.methods() {
        let code = editor.read(method).unwrap();
        splitter.split(&mut editor, &code, 40).unwrap().write(&mut editor, method).unwrap();
    }
    let mut written = editor.finish().unwrap();
    let intact = written.clone();
    let intact = Class::parse(&intact).unwrap();
    assert!(intact.methods().len() > class.methods().len());
    assert_eq!(check_class(&class, &intact, Budget::default()), Ok(()));
    let tiny = Budget { method_work: 100, ..Budget::default() };
    assert_eq!(check_class(&class, &intact, tiny).unwrap_err().reason, Reason::OutOfBudget);

    let fixed = [
        0..class.pool_end,
        intact.pool_end..intact.table_starts[1],
        intact.table_starts[2]..written.len(),
    ];
    let mut random = Rng::with_seed(1);
    for _ in 0..1000 {
        let (at, flip) = (random.usize(..written.len()), random.u8(1..));
        written[at] ^= flip;
        let is_proved = Class::parse(&written)
            .is_ok_and(|it| check_class(&class, &it, Budget::default()).is_ok());
        assert!(!(is_proved && fixed.iter().any(|range| range.contains(&at))), "byte {at}");
        written[at] ^= flip;
    }
}

/// `CORPUS=a.jar:b.jar LIMIT=400 MUTANTS=3 cargo test --lib split_checker -- --ignored --nocapture`
#[cfg(feature = "archive")]
#[test]
#[ignore = "needs a corpus"]
fn a_corpus_is_proved_and_its_mutants_are_not() {
    use crate::archive::{Inputs, Level, Observer, Problem, scan};

    struct Strict;
    impl Observer for Strict {
        fn problem(&mut self, level: Level, problem: &Problem) {
            assert!(level != Level::Error, "{problem}");
        }
    }
    let variable = |name| std::env::var(name).expect(name);
    let paths: Vec<_> = std::env::split_paths(&variable("CORPUS")).collect();
    let (limit, each) = (variable("LIMIT").parse().unwrap(), variable("MUTANTS").parse().unwrap());
    let mut tally = Tally::default();
    let add = |bytes: Vec<u8>, _: &mut dyn Observer| {
        tally.add_class(&bytes, limit, each);
        Ok::<_, std::io::Error>(())
    };
    scan(&Inputs::new(&paths), &mut Strict, || (), |(), _, bytes| Ok(bytes.to_vec()), add).unwrap();
    tally.report();
}
