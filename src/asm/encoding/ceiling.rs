//! Proves, for nearly every class, that writing it again needs no second pass and meets no limit.
//! A false answer only means that the class has to be replayed.

use rustc_hash::FxHashMap;

use super::census::Census;
use super::results::MAX_SIZE;
use crate::asm::charges::array_bytes;
use crate::asm::writer::MAX_BYTES;
use crate::classfile::{Body, Class, Method, PoolIndex};

/// No jump within so many bytes is long.
const NEAR: usize = i16::MAX as usize;
/// The length of shorter code is proof enough for every tool, as none makes it 21 times as long.
const SHORT: usize = 1500;
/// The constants of the code that fetches a tool's array, and the classes that instructions imply.
const FIXED_CONSTANTS: usize = 100;
/// Higher numbers of probes need a constant each.
const PUSHABLE: usize = i16::MAX as usize;

/// The most that a tool adds to a method that has no subroutines and gets no long jump.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Demand {
    pub bytes: usize,
    pub probes: usize,
    /// Those that the method had before count too.
    pub frames: usize,
}

/// The ceilings of a tool that adds probes.
pub(crate) trait Growth {
    /// For any code of that length. No figure may grow faster than in proportion.
    fn by_length(bytes: usize) -> Demand;

    fn by_census(census: &Census) -> Demand;

    /// The most locals that a method has afterwards.
    fn locals(before: u32) -> u32;
}

/// What is known of one class's methods, for all the tools.
#[derive(Debug, Clone)]
pub(crate) struct Survey<'class> {
    class: &'class Class<'class>,
    /// The greatest of any method.
    longest: usize,
    max_locals: u16,
    max_stack: u16,
    /// Of all methods together.
    code_bytes: usize,
    descriptor_bytes: usize,
    /// By where a method's code starts. `None` if it cannot be decoded.
    censuses: FxHashMap<usize, Option<Census>>,
}

impl<'class> Survey<'class> {
    pub fn new(class: &'class Class<'class>) -> Self {
        let (longest, max_locals, max_stack, code_bytes, descriptor_bytes, censuses) =
            Default::default();
        let mut survey =
            Self { class, longest, max_locals, max_stack, code_bytes, descriptor_bytes, censuses };
        for method in class.methods() {
            let header = method.header();
            survey.longest = survey.longest.max(header.code.len());
            survey.max_locals = survey.max_locals.max(header.max_locals);
            survey.max_stack = survey.max_stack.max(header.max_stack);
            survey.code_bytes += header.code.len();
            survey.descriptor_bytes += method.entry.descriptor.len();
        }
        survey
    }

    /// Spares decoding a long method again.
    #[inline]
    pub fn note(&mut self, method: Method<'_>, body: &Body) {
        if body.code.len() > SHORT {
            self.censuses.entry(method.entry.code.start).or_insert_with(|| Some(Census::of(body)));
        }
    }

    fn census(&mut self, method: Method<'_>) -> Option<Census> {
        let take = || Body::of(method).ok().map(|body| Census::of(&body));
        *self.censuses.entry(method.entry.code.start).or_insert_with(take)
    }

    /// Whether ASM can copy each method's code, into any constant pool, without a long jump and within
    /// 65,535 bytes.
    pub fn encodes_in_one_pass(&mut self) -> bool {
        // Only `ldc` can grow, from two bytes to three, and a switch's padding, by less of a share.
        let is_short = |bytes: usize| bytes + bytes / 2 <= NEAR;
        let fits = |census: Census| fits_after(&census, census.ldcs + 3 * census.switches);
        is_short(self.longest)
            || self.class.methods().all(|method| {
                is_short(method.header().code.len()) || self.census(method).is_some_and(fits)
            })
    }

    /// Whether the probes make no method too long, no jump long, and the pool not too large.
    pub fn has_room_for<G: Growth>(&mut self) -> bool {
        let has_room = |constants: usize| constants <= MAX_SIZE as usize;
        // Each comes from a parameter, or an instruction of two bytes.
        let new_classes = (self.code_bytes + self.descriptor_bytes) / 2;
        let methods = self.class.methods().len();
        let probes = G::by_length(self.code_bytes).probes + methods * G::by_length(0).probes;
        let width = G::locals(self.max_locals.into()) as usize + usize::from(self.max_stack);
        if has_room(self.constants(new_classes, probes)) {
            let is_short = |bytes| {
                let demand = G::by_length(bytes);
                bytes + demand.bytes <= NEAR && frames_fit(demand.frames, width)
            };
            return is_short(self.longest)
                || self.class.methods().all(|method| {
                    is_short(method.header().code.len())
                        || self.demand_that_fits::<G>(method).is_some()
                });
        }
        self.most_constants::<G>().is_some_and(has_room)
    }

    /// From a census of each method. `None` if one may not fit.
    pub fn most_constants<G: Growth>(&mut self) -> Option<usize> {
        let class = self.class;
        let probes = class.methods().map(|method| Some(self.demand_that_fits::<G>(method)?.probes));
        let probes = probes.sum::<Option<usize>>()?;
        // Each is spelled in a descriptor, or is an array of a `Class` or of a primitive.
        let spelled = memchr::memchr2_iter(b';', b'[', &class.bytes[..class.pool_end]);
        let indices = (1..class.pool.len()).map(|index| PoolIndex(index as u16));
        let named = indices.filter(|&index| class.pool.class_name(index).is_some());
        let new_classes = spelled.count() + named.count() + 8;
        Some(self.constants(new_classes.min((self.code_bytes + self.descriptor_bytes) / 2), probes))
    }

    /// `new_classes` are the types that a stack map names and the pool has no `Class` for.
    fn constants(&self, new_classes: usize, probes: usize) -> usize {
        self.class.pool.len() + FIXED_CONSTANTS + 2 * new_classes + probes.saturating_sub(PUSHABLE)
    }

    fn demand_that_fits<G: Growth>(&mut self, method: Method<'_>) -> Option<Demand> {
        let (census, header) = (self.census(method)?, method.header());
        let demand = G::by_census(&census);
        let width = G::locals(header.max_locals.into()) as usize + usize::from(header.max_stack);
        (fits_after(&census, demand.bytes) && frames_fit(demand.frames, width)).then_some(demand)
    }
}

/// Whether the code still fits, with no long jump, after it has grown by so much, anywhere.
fn fits_after(census: &Census, growth: usize) -> bool {
    census.bytes + growth <= MAX_SIZE as usize
        && (census.edges == 0 || census.longest_jump + growth <= NEAR)
}

/// Whether so many frames of at most so many values, and the method's first, are within the memory
/// limit that ASM has from 9.11 on.
fn frames_fit(frames: usize, values: usize) -> bool {
    (frames as u64 + 1) * array_bytes(3 + values) <= MAX_BYTES
}
