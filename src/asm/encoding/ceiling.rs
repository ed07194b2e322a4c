//! Proves, for nearly every class, that writing it again needs no second pass and meets no limit.
//! Where no proof is found, the class has to be replayed, and may still turn out to fit.

use super::counts::{CountsCache, InstructionCounts};
use super::results::MAX_SIZE;
use crate::asm::charges::array_bytes;
use crate::asm::writer::MAX_BYTES;
use crate::classfile::{Class, Method, PoolIndex};

/// A jump over at most so many bytes fits in its 16-bit operand.
const NEAR: usize = i16::MAX as usize;
/// The constants of the code that fetches a tool's array, and the classes that instructions imply.
const FIXED_CONSTANTS: usize = 100;
/// The highest number of a probe that `sipush` can push. Each higher one needs a constant.
const PUSHABLE: usize = i16::MAX as usize;

/// The most that a tool adds to a method that has no subroutines and gets no long jump.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Growth {
    pub bytes: usize,
    pub probes: usize,
    /// The entries of the stack map afterwards, with those that it had before.
    pub frames: usize,
}

/// The ceilings of a tool that adds probes.
pub(crate) trait GrowthCeiling {
    /// For any code of that length. Each figure must be linear in the length, because the figures of
    /// a whole class are found from the sum of its methods' lengths.
    fn by_length(bytes: usize) -> Growth;

    fn by_counts(counts: &InstructionCounts) -> Growth;

    /// The most locals that a method has afterwards.
    fn locals(before: u32) -> u32;
}

/// Compares one class with the limits of the format and of ASM, for all the tools.
#[derive(Debug)]
pub(crate) struct SizeCheck<'a> {
    class: &'a Class<'a>,
    counts: CountsCache,
    /// The greatest figures of any method.
    longest: usize,
    max_locals: u16,
    max_stack: u16,
    /// The sums over all methods.
    code_bytes: usize,
    descriptor_bytes: usize,
}

impl<'a> SizeCheck<'a> {
    pub fn new(class: &'a Class<'a>, counts: CountsCache) -> Self {
        let (longest, max_locals, max_stack, code_bytes, descriptor_bytes) = Default::default();
        let mut check =
            Self { class, counts, longest, max_locals, max_stack, code_bytes, descriptor_bytes };
        for method in class.methods() {
            let header = method.header();
            check.longest = check.longest.max(header.code.len());
            check.max_locals = check.max_locals.max(header.max_locals);
            check.max_stack = check.max_stack.max(header.max_stack);
            check.code_bytes += header.code.len();
            check.descriptor_bytes += method.entry.descriptor.len();
        }
        check
    }

    /// Whether ASM can copy each method's code, into any constant pool, without a long jump and within
    /// 65,535 bytes.
    pub fn encodes_in_one_pass(&mut self) -> bool {
        // An `ldc` can grow from two bytes to three. Only a switch's padding can grow as well, and
        // that is a smaller share of its instruction.
        let is_short = |bytes: usize| bytes + bytes / 2 <= NEAR;
        let fits = |it: InstructionCounts| fits_after(&it, it.ldcs + 3 * it.switches);
        is_short(self.longest)
            || self.class.methods().all(|method| {
                is_short(method.header().code.len()) || self.counts.get(method).is_some_and(fits)
            })
    }

    /// Whether the probes make no method too long, no jump long, and the pool not too large. It goes
    /// by the lengths of the methods where that is enough, and counts their instructions otherwise.
    pub fn has_room_for<G: GrowthCeiling>(&mut self) -> bool {
        let has_room = |constants: usize| constants <= MAX_SIZE as usize;
        let methods = self.class.methods().len();
        let probes = G::by_length(self.code_bytes).probes + methods * G::by_length(0).probes;
        if !has_room(self.constants(usize::MAX, probes)) {
            return self.most_constants::<G>().is_some_and(has_room);
        }
        let (max_locals, max_stack) = (self.max_locals, self.max_stack);
        let is_short = |bytes| {
            let growth = G::by_length(bytes);
            bytes + growth.bytes <= NEAR && frames_fit::<G>(growth, max_locals, max_stack)
        };
        is_short(self.longest)
            || self.class.methods().all(|method| {
                is_short(method.header().code.len()) || self.growth_that_fits::<G>(method).is_some()
            })
    }

    /// A ceiling on the size of the pool, from the instructions of each method. `None` if a method
    /// may not fit.
    pub fn most_constants<G: GrowthCeiling>(&mut self) -> Option<usize> {
        let class = self.class;
        let probes = class.methods().map(|method| Some(self.growth_that_fits::<G>(method)?.probes));
        let probes = probes.sum::<Option<usize>>()?;
        // A new class is either spelled in a descriptor, or is an array of a class that the pool
        // names, or an array of one of the eight primitives.
        let spelled = memchr::memchr2_iter(b';', b'[', &class.bytes[..class.pool_end]);
        let indices = (1..class.pool.len()).map(|index| PoolIndex(index as u16));
        let named = indices.filter(|&index| class.pool.class_name(index).is_some());
        Some(self.constants(spelled.count() + named.count() + 8, probes))
    }

    /// `new_classes` is a ceiling on the types that a stack map comes to name and that the pool has no
    /// `Class` for. Each takes two constants.
    fn constants(&self, new_classes: usize, probes: usize) -> usize {
        // Each such type comes from a parameter or an instruction, which takes two bytes or more.
        let new_classes = new_classes.min((self.code_bytes + self.descriptor_bytes) / 2);
        self.class.pool.len() + FIXED_CONSTANTS + 2 * new_classes + probes.saturating_sub(PUSHABLE)
    }

    fn growth_that_fits<G: GrowthCeiling>(&mut self, method: Method<'_>) -> Option<Growth> {
        let (counts, header) = (self.counts.get(method)?, method.header());
        let growth = G::by_counts(&counts);
        let fits = fits_after(&counts, growth.bytes)
            && frames_fit::<G>(growth, header.max_locals, header.max_stack);
        fits.then_some(growth)
    }
}

/// Whether the code still fits, with no long jump, after it has grown by so much, anywhere.
fn fits_after(counts: &InstructionCounts, growth: usize) -> bool {
    counts.bytes + growth <= MAX_SIZE as usize
        && (counts.edges == 0 || counts.longest_jump + growth <= NEAR)
}

/// Whether the frames of the stack map, and the one at the method's entry, are within the memory
/// limit that ASM has from 9.11 on.
fn frames_fit<G: GrowthCeiling>(growth: Growth, max_locals: u16, max_stack: u16) -> bool {
    let width = G::locals(max_locals.into()) as usize + usize::from(max_stack);
    (growth.frames as u64 + 1) * array_bytes(3 + width) <= MAX_BYTES
}
