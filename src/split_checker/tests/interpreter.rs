//! Runs code on made-up values, as a judge of the checker that shares nothing with it.
//!
//! Moves, tests of ints, throws and arrays of constant length are really run, and casts pass. Any other
//! instruction goes into a trace with its line and its operands, and its result is a hash of that trace.

use std::hash::{DefaultHasher, Hash, Hasher};

use rustc_hash::FxHashSet;

use crate::bytecode::Opcode;
use crate::classfile::opcode as op;
use crate::classfile::{Action, Kind};
use crate::code::{Code, Constants, Element, Entry, Instruction, Operand, Resolved, Symbol};

const MAX_EFFECTS: usize = 400;
const MAX_STEPS: usize = 200_000;
const MAX_DEPTH: usize = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Word {
    /// With the hash that it came from, or 0 for a constant.
    Int(i32, u64),
    Other(u64),
    Null,
    Array(usize),
    /// The second word of a long or a double, or an unset slot.
    Filler,
}

enum Stop {
    Thrown(Word),
    OutOfTime,
    Invalid,
}

/// A method and its parts.
pub(super) struct Program<'p, 'a> {
    codes: Vec<(&'p Code, Resolved, Vec<Option<u16>>)>,
    constants: &'p Constants<'a>,
}

/// The ints that effects give, and the classes of the exceptions that they throw.
pub(super) struct World {
    ints: Vec<i32>,
    classes: Vec<Option<Symbol>>,
}

struct Run<'r> {
    program: &'r Program<'r, 'r>,
    world: &'r World,
    trace: DefaultHasher,
    throws: bool,
    arrays: Vec<Vec<Word>>,
    effects: usize,
    steps: usize,
    visited: &'r mut FxHashSet<(usize, usize)>,
}

impl World {
    pub fn of(original: &Code) -> Self {
        let mut ints = vec![-1, 0, 0, 1, 2, 1000];
        for (_, instruction) in original.instructions() {
            if let Operand::Switch(switch) = &instruction.operand {
                ints.extend(switch.cases.iter().flat_map(|case| [case.0, case.0.wrapping_add(1)]));
            }
        }
        Self {
            ints,
            classes: original.handlers.iter().map(|it| it.catch_type).chain([None]).collect(),
        }
    }
}

impl<'p, 'a> Program<'p, 'a> {
    pub fn new(codes: &'p [Code], constants: &'p Constants<'a>) -> Option<Self> {
        let prepare = |code: &'p Code| {
            let lines = code.elements.iter().scan(None, |line, element| {
                *line = if let Element::Line(new) = element { Some(*new) } else { *line };
                Some(*line)
            });
            Some((code, Resolved::of(code, constants).ok()?, lines.collect()))
        };
        Some(Self { codes: codes.iter().map(prepare).collect::<Option<_>>()?, constants })
    }

    /// A hash of all that happens, or `None` for what no verifier would pass. `visited` gets the index of
    /// the code and the position of each instruction that runs.
    pub fn trace(
        &self,
        world: &World,
        seed: u64,
        visited: &mut FxHashSet<(usize, usize)>,
    ) -> Option<u64> {
        let (trace, arrays, throws) = (DefaultHasher::new(), Vec::new(), seed % 2 == 1);
        let mut run =
            Run { program: self, world, trace, throws, arrays, effects: 0, steps: 0, visited };
        let mut arguments = Vec::new();
        for &parameter in self.codes[0].0.parameters() {
            let hash = run.record(seed);
            arguments.push(run.word(hash, parameter == crate::code::Type::Int));
            arguments.extend((parameter.words() == 2).then_some(Word::Filler));
        }
        run.record(seed);
        let end = match run.call(0, arguments, 0) {
            Ok(result) => (0, run.contents(&result)),
            Err(Stop::Thrown(exception)) => (1, run.contents(&[exception])),
            Err(Stop::OutOfTime) => (2, Vec::new()),
            Err(Stop::Invalid) => return None,
        };
        Some(run.record(end))
    }

    fn part(&self, call: &Instruction) -> Option<usize> {
        let (name, _) = self.constants.name_and_type_of(call.constant()?)?;
        let name = self.constants.utf8(name).filter(|it| it.contains(&b'$'))?;
        (1..self.codes.len()).find(|&it| self.constants.utf8(self.codes[it].0.name) == Some(name))
    }

    fn constant(&self, instruction: &Instruction) -> Option<Word> {
        Some(match (instruction.opcode.0, &instruction.operand) {
            (op::ACONST_NULL, _) => Word::Null,
            (code @ op::ICONST_M1..=op::ICONST_5, _) => Word::Int(i32::from(code) - 3, 0),
            (code @ op::LCONST_0..=op::DCONST_1, _) => Word::Other(code.into()),
            (op::BIPUSH | op::SIPUSH, &Operand::Immediate(value)) => Word::Int(value.into(), 0),
            (op::LDC, &Operand::Constant(symbol)) => match self.constants.entry(symbol)? {
                Entry::Int(value) => Word::Int(value, 0),
                Entry::Float(_) | Entry::Long(_) | Entry::Double(_) => {
                    Word::Other(256 + symbol.index() as u64)
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}

impl Run<'_> {
    fn record(&mut self, event: impl Hash) -> u64 {
        event.hash(&mut self.trace);
        self.trace.finish()
    }

    fn word(&self, hash: u64, is_int: bool) -> Word {
        let ints = &self.world.ints;
        // Half are from the first few, so that a method with a large switch still sees zeros.
        let among = if hash >> 63 == 0 { 6 } else { ints.len() };
        if is_int { Word::Int(ints[hash as usize % among], hash) } else { Word::Other(hash) }
    }

    /// An array's index depends on how many carriers there were, so its cells stand for it.
    fn contents(&self, words: &[Word]) -> Vec<Word> {
        let anonymous =
            |&word: &Word| if let Word::Array(_) = word { Word::Array(0) } else { word };
        let spell = |word: &Word| match *word {
            Word::Array(array) => self.arrays[array].iter().chain([word]).map(anonymous).collect(),
            word => vec![word],
        };
        words.iter().flat_map(spell).collect()
    }

    fn call(
        &mut self,
        index: usize,
        mut locals: Vec<Word>,
        depth: usize,
    ) -> Result<Vec<Word>, Stop> {
        let Program { codes, constants } = self.program;
        let (code, resolved, lines) = &codes[index];
        locals.resize(resolved.slots_named, Word::Filler);
        let (mut stack, mut position) = (Vec::new(), 0);
        loop {
            position = code.next_instruction(position);
            let instruction =
                code.elements.get(position).and_then(Element::instruction).ok_or(Stop::Invalid)?;
            self.visited.insert((index, position));
            self.steps += 1;
            if self.steps > MAX_STEPS || depth > MAX_DEPTH {
                return Err(Stop::OutOfTime);
            }
            let (popped, _) = instruction.stack_words(constants).ok_or(Stop::Invalid)?;
            let mut words = stack.split_off(stack.len().checked_sub(popped).ok_or(Stop::Invalid)?);
            let mut next = position + 1;
            let outcome = match (instruction.action(), &instruction.operand, instruction.slots()) {
                (Action::Load, _, Some(slots)) => Ok(locals[slots].to_vec()),
                (Action::Store, _, Some(slots)) => {
                    Ok(locals.splice(slots, words).take(0).collect())
                }
                (Action::Increment, &Operand::Increment(_, by), Some(slots)) => {
                    let hash =
                        self.record((lines[position], by, self.contents(&locals[slots.clone()])));
                    locals[slots.start] = self.word(hash, true);
                    self.count_effect().map(|()| Vec::new())
                }
                (Action::Shuffle, ..) => {
                    op::shuffle(instruction.opcode.0).apply(&mut words);
                    Ok(words)
                }
                (Action::Goto | Action::Branch | Action::Switch, ..) => {
                    let target = self.target(instruction, &words)?;
                    next = target.map_or(next, |label| resolved.position(label));
                    Ok(Vec::new())
                }
                _ if instruction.opcode == Opcode::ATHROW => Err(Stop::Thrown(words[0])),
                (Action::Exit, ..) => return Ok(words),
                _ => match self.program.part(instruction) {
                    Some(part) => self.call(part, words, depth + 1),
                    None => self.compute(instruction, words, lines[position]),
                },
            };
            match outcome {
                Ok(words) => stack.extend(words),
                Err(Stop::Thrown(exception)) => {
                    let Word::Other(hash) = exception else { return Err(Stop::Thrown(exception)) };
                    let name = |class: Option<Symbol>| constants.raw_class_name(class?);
                    let class = name(self.world.classes[hash as usize % self.world.classes.len()]);
                    let row = code.handlers.iter().find(|row| {
                        (resolved.position(row.start)..resolved.position(row.end))
                            .contains(&position)
                            && [None, Some(&b"java/lang/Throwable"[..]), class]
                                .contains(&name(row.catch_type))
                    });
                    (stack, next) = (
                        vec![exception],
                        resolved.position(row.ok_or(Stop::Thrown(exception))?.target),
                    );
                }
                Err(stop) => return Err(stop),
            }
            position = next;
        }
    }

    fn count_effect(&mut self) -> Result<(), Stop> {
        self.effects += 1;
        if self.effects < MAX_EFFECTS { Ok(()) } else { Err(Stop::OutOfTime) }
    }

    fn target(
        &mut self,
        jump: &Instruction,
        words: &[Word],
    ) -> Result<Option<crate::code::Label>, Stop> {
        let (left, right) = match (jump.opcode.0, words) {
            (op::GOTO, _) => return Ok(jump.targets().next()),
            (op::IF_ACMPEQ | op::IF_ACMPNE | op::IFNULL | op::IFNONNULL, _) => {
                self.count_effect()?;
                let is_taken =
                    self.record(self.contents(words)) % 2 == u64::from(jump.opcode.0 % 2);
                return Ok(jump.targets().next().filter(|_| is_taken));
            }
            (_, &[Word::Int(left, _)]) => (left, 0),
            (_, &[Word::Int(left, _), Word::Int(right, _)]) => (left, right),
            _ => return Err(Stop::Invalid),
        };
        if let Operand::Switch(switch) = &jump.operand {
            return Ok(Some(
                switch.cases.iter().find(|case| case.0 == left).map_or(switch.default, |it| it.1),
            ));
        }
        let is_taken = match &jump.opcode.mnemonic()[jump.opcode.mnemonic().len() - 2..] {
            "eq" => left == right,
            "ne" => left != right,
            "lt" => left < right,
            "ge" => left >= right,
            "gt" => left > right,
            _ => left <= right,
        };
        Ok(jump.targets().next().filter(|_| is_taken))
    }

    fn compute(
        &mut self,
        instruction: &Instruction,
        words: Vec<Word>,
        line: Option<u16>,
    ) -> Result<Vec<Word>, Stop> {
        let (opcode, constants) = (instruction.opcode, self.program.constants);
        let pushed = instruction.effect(constants).ok_or(Stop::Invalid)?.push;
        let result = match (opcode.0, &words[..]) {
            (op::NOP | op::CHECKCAST, _) => return Ok(words),
            (op::NEWARRAY | op::ANEWARRAY, &[Word::Int(length @ 0..4096, 0)]) => {
                self.arrays.push(vec![Word::Filler; length as usize]);
                Word::Array(self.arrays.len() - 1)
            }
            (
                op::IALOAD..=op::SALOAD | op::IASTORE..=op::SASTORE,
                &[Word::Array(array), Word::Int(index, 0), ref stored @ ..],
            ) if (index as usize) < self.arrays[array].len() => {
                let cell = &mut self.arrays[array][index as usize];
                *cell = match (stored.first(), *cell, pushed) {
                    (Some(&word), ..) => word,
                    (_, Word::Filler, Kind::Int) => Word::Int(0, 0),
                    (_, Word::Filler, Kind::Long) => Word::Other(op::LCONST_0.into()),
                    (_, Word::Filler, Kind::Float) => Word::Other(op::FCONST_0.into()),
                    (_, Word::Filler, Kind::Double) => Word::Other(op::DCONST_0.into()),
                    (_, Word::Filler, _) => Word::Null,
                    (_, word, _) => word,
                };
                *cell
            }
            _ => match self.program.constant(instruction) {
                Some(word) => word,
                None => {
                    self.count_effect()?;
                    let hash =
                        self.record((opcode, instruction.constant(), line, self.contents(&words)));
                    if self.throws && opcode >= Opcode::GETSTATIC && (hash >> 32).is_multiple_of(16)
                    {
                        return Err(Stop::Thrown(Word::Other(hash)));
                    }
                    self.word(hash, pushed == Kind::Int)
                }
            },
        };
        Ok([result, Word::Filler][..pushed.words().into()].to_vec())
    }
}
