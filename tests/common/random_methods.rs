//! Seeded random methods: jumps to anywhere, overlapping handlers, dead code.

use fastrand::Rng;

use super::assembler::{Code, constant};

/// Slots from 1 to here always hold a reference. The rest take any type, and overlap.
const LAST_REFERENCE: u16 = 5;
const MAX_LOCALS: u16 = 14;
/// For int, long, float, double and reference: a constant, a load and a store.
const KINDS: [[u8; 3]; 5] = [
    [0x03, 0x15, 0x36],
    [0x09, 0x16, 0x37],
    [0x0B, 0x17, 0x38],
    [0x0E, 0x18, 0x39],
    [0x01, 0x19, 0x3A],
];
const ALOAD: u8 = 0x19;
const ASTORE: u8 = 0x3A;

/// With `verifiable` false, the method also reads locals that hold nothing or something else.
pub fn method(seed: u64, verifiable: bool) -> Code {
    generate(seed, verifiable, Flow::Any)
}

/// All but `Any` make a short method without handlers, as most real methods are.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Flow {
    Any,
    Forward,
    Loops,
}

pub fn generate(seed: u64, verifiable: bool, flow: Flow) -> Code {
    let mut generator = Generator {
        random: Rng::with_seed(seed),
        verifiable,
        flow,
        code: Code::new(4, MAX_LOCALS, &[]),
        jumps: Vec::new(),
    };
    generator.method();
    generator.code
}

struct Generator {
    random: Rng,
    verifiable: bool,
    flow: Flow,
    code: Code,
    /// The offset of each jump, and of its bytes that say where to.
    jumps: Vec<(u16, u16)>,
}

impl Generator {
    fn method(&mut self) {
        let (mut starts, is_short) = (Vec::new(), self.flow != Flow::Any);
        // A loop can start with the method.
        starts.extend((self.flow == Flow::Loops).then_some(0));
        for slot in 1..=LAST_REFERENCE {
            self.code.put(&[0x01]).local(ASTORE, slot);
        }
        for _ in 0..self.random.usize(1..if is_short { 12 } else { 40 }) {
            starts.push(self.code.here());
            self.statement();
        }
        starts.push(self.code.here());
        self.code.put(&[0xB1]);
        for _ in 0..self.random.usize(0..if is_short { 1 } else { 7 }).saturating_sub(2) {
            let mut bounds = [self.pick(&starts), self.pick(&starts)];
            bounds.sort_unstable();
            let class = self.pick(&[0, constant::OBJECT, constant::STRING]);
            let handler = self.code.here();
            self.code.local(ASTORE, LAST_REFERENCE);
            // A handler may cover itself, as those of `synchronized` do.
            let end = if self.random.u8(..6) == 0 { self.code.here() } else { bounds[1] };
            self.code.handlers.push([bounds[0], end, handler, class.into()]);
            self.jump(0xA7);
        }
        for (from, place) in std::mem::take(&mut self.jumps) {
            let behind =
                starts.partition_point(|&start| self.flow == Flow::Forward && start <= from);
            let by = i32::from(self.pick(&starts[behind..])) - i32::from(from);
            let is_switch = self.code.bytes[usize::from(from)] == 0xAA;
            let bytes = &by.to_be_bytes()[if is_switch { 0 } else { 2 }..];
            self.code.bytes[usize::from(place)..][..bytes.len()].copy_from_slice(bytes);
        }
        let lines = (0..self.random.usize(..starts.len()))
            .map(|_| [self.pick(&starts), self.random.u16(..4)])
            .collect();
        self.code.lines.push(lines);
    }

    fn statement(&mut self) {
        let reference = self.random.u16(1..=LAST_REFERENCE);
        let scratch = self.random.u16(LAST_REFERENCE + 1..MAX_LOCALS - 1);
        let [constant, load, store] = self.pick(&KINDS);
        match self.random.u8(..20) {
            0..=3 => {
                self.code.put(&[0x1A]);
                self.jump(0x99);
            }
            4 => self.jump(0xA7),
            5 => self.switch(),
            6 if self.random.bool() => _ = self.code.put(&[0xB1]),
            6..=10 => {
                self.reference();
                self.code.local(ASTORE, reference);
            }
            11 => {
                _ = self
                    .code
                    .put(&[constant])
                    .local(store, scratch)
                    .local(load, scratch)
                    .local(store, scratch)
            }
            12 | 13 if !self.verifiable => {
                let from = self.random.u16(1..MAX_LOCALS - 1);
                self.code.local(ALOAD, from).local(ASTORE, scratch);
            }
            _ => _ = self.code.put(&[constant]).local(store, scratch),
        }
    }

    fn reference(&mut self) {
        let source = self.random.u16(1..=LAST_REFERENCE);
        match self.random.u8(..8) {
            0 => self.code.put(&[0x12, constant::TEXT]),
            1 => self.code.put(&[0x01, 0xC0, 0, constant::MATRIX]),
            2 => self.code.put(&[0x03, 0xBD, 0, constant::STRING]),
            // Two joins, with an uninitialized object and then with either of two values on the stack.
            3 => self.code.put(&[0xBB, 0, constant::OBJECT, 0x59, 0x1A]).jump(0x99, 3).put(&[
                0xB7,
                0,
                constant::OBJECT_INIT,
            ]),
            4 => self
                .code
                .put(&[0x1A])
                .jump(0x99, 8)
                .put(&[0x12, constant::TEXT])
                .jump(0xA7, 7)
                .local(ALOAD, source),
            5 if !self.verifiable => self.code.local(ALOAD, source).put(&[0x03, 0x32]),
            _ => self.code.local(ALOAD, source),
        };
    }

    fn jump(&mut self, opcode: u8) {
        self.jumps.push((self.code.here(), self.code.here() + 1));
        self.code.jump(opcode, 0);
    }

    fn switch(&mut self) {
        let from = self.code.put(&[0x1A]).here();
        self.code.put(&[0xAA]);
        self.code.bytes.resize(self.code.bytes.len().next_multiple_of(4), 0);
        let default = self.code.here();
        self.code.put(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 2]).put(&[0; 12]);
        self.jumps.extend([0, 12, 16, 20].map(|place| (from, default + place)));
    }

    fn pick<T: Copy>(&mut self, from: &[T]) -> T {
        from[self.random.usize(..from.len())]
    }
}
