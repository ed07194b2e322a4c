//! Finds the regions that are worth moving: those that save many bytes for little glue, outside loops.
//!
//! Trying every range would take quadratic time. So the code is divided into windows, a few of the
//! quietest places in each are tried as starts, and a cheap estimate picks the ends to examine in full.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};
use std::ops::Range;

use rustc_hash::FxHashMap;

use super::error::{Error, Remainder};
use super::holders::Holders;
use super::listing::Listing;
use super::part::Callee;
use super::region::{Context, MAX_ENTRIES, Refusal, Region, is_return};
use super::signature::{Signature, Signer};
use super::stub::{Caller, shares_carriers};
use crate::classfile::Action;

/// A region must make its method at least so many bytes shorter.
const MIN_SAVING: u32 = 4;
/// What a call costs at run time, and making a carrier, in bytes of glue that take as long.
const CALL_COST: u32 = 24;
const CARRIER_COST: u32 = 24;
/// A loop is taken to run this many times, up to this depth.
const ROUNDS: u64 = 8;
const MAX_DEPTH: u32 = 6;
/// A round takes no region that scores this much less than its best. The next round may find a larger one there.
const SPREAD: f64 = 8.0;
/// How many starts are tried for each region of a tiling.
const TILE_STARTS: usize = 3;

/// How closely to look.
#[derive(Debug, Clone, Copy)]
pub(super) struct Effort {
    /// Into how many windows the length of a part is divided, and how many starts each has.
    windows: u32,
    starts: usize,
    /// How many ends to examine for each start.
    ends: usize,
}

/// Each is tried when the one before it finds nothing more.
pub(super) const EFFORTS: [Effort; 3] = [
    Effort { windows: 8, starts: 3, ends: 5 },
    Effort { windows: 64, starts: 2, ends: 8 },
    Effort { windows: u32::MAX, starts: 1, ends: 12 },
];

/// A region that can move, with its signature.
pub(super) struct Plan {
    pub region: Region,
    pub signature: Signature,
}

struct Candidate {
    range: Range<usize>,
    saving: u32,
    score: f64,
}

pub(super) struct Search<'l, 'a> {
    pub context: Context<'l, 'a>,
    pub signer: Signer<'l>,
    pub holders: &'l Holders,
    /// The most bytes that a part may have.
    pub limit: u32,
    /// The bytes of the ranges that were refused, by reason.
    pub refusals: FxHashMap<Remainder, u64>,
}

impl Search<'_, '_> {
    /// Regions in the order of the code, that do not overlap, and save up to about `needed` bytes.
    pub fn choose(&mut self, effort: Effort, needed: u32) -> Result<Vec<Plan>, Error> {
        let mut candidates = Vec::new();
        self.refusals.clear();
        for start in self.starts(effort) {
            candidates.extend(self.candidates(start, effort)?);
        }
        candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
        let (mut taken, mut saved) = (BTreeMap::new(), 0);
        for Candidate { range, saving, score } in &candidates {
            if saved >= needed || score * SPREAD < candidates[0].score {
                break;
            }
            if taken.range(..range.end).next_back().is_none_or(|(_, &end)| end <= range.start) {
                taken.insert(range.start, range.end);
                saved += saving;
            }
        }
        self.plans(taken.into_iter().map(|(start, end)| start..end))
    }

    /// Regions that each begin about where the last one ends. That takes a tenth of the work of
    /// [`Self::choose`] and mostly one round, which counts for a method that no class could hold.
    pub fn tile(&mut self) -> Result<Vec<Plan>, Error> {
        let (Context { listing, pins, .. }, limit) = (&self.context, self.limit);
        let (listing, pins) = (*listing, *pins);
        let (starts, mut taken, mut next) = (self.starts(EFFORTS[0]), Vec::new(), 0);
        while next < listing.len() {
            let mut best: Option<Candidate> = None;
            let later = starts.range(next + 1..).copied();
            for start in [next].into_iter().chain(later).take(TILE_STARTS) {
                if best.as_ref().is_some_and(|best| best.range.end <= start) {
                    break;
                }
                // Small regions are left for a later round, unless a store keeps them from growing.
                let is_worthy = |it: &Candidate| {
                    it.saving >= limit / 8 || pins.is_final_store.get(it.range.end) == Some(&true)
                };
                let found = self.candidates(start, EFFORTS[0])?.into_iter().filter(is_worthy);
                best = found.chain(best).max_by(|a, b| a.score.total_cmp(&b.score));
                next = start;
            }
            let following = || starts.range(next + 1..).next().copied().unwrap_or(listing.len());
            next = best.as_ref().map_or_else(following, |best| best.range.end);
            taken.extend(best.map(|best| best.range));
        }
        self.plans(taken.into_iter())
    }

    /// Up to two regions that begin at `start`.
    fn candidates(&mut self, start: usize, effort: Effort) -> Result<Vec<Candidate>, Error> {
        let (mut ends, mut found) = (self.ends(start)?.into_iter().take(effort.ends), Vec::new());
        while let Some(end) = ends.next().filter(|_| found.len() < 2) {
            match self.examine(start..end) {
                Ok((_, candidate)) => found.push(candidate),
                Err(Refusal::Failed(error)) => return Err(error),
                Err(Refusal::Stays(reason)) => {
                    *self.refusals.entry(reason).or_default() +=
                        u64::from(self.context.listing.bytes(&(start..end)));
                }
            }
        }
        Ok(found)
    }

    fn plans(&mut self, ranges: impl Iterator<Item = Range<usize>>) -> Result<Vec<Plan>, Error> {
        let plans = ranges.filter_map(|range| match self.examine(range) {
            Ok((plan, _)) => Some(Ok(plan)),
            Err(Refusal::Failed(error)) => Some(Err(error)),
            Err(Refusal::Stays(_)) => None,
        });
        plans.collect()
    }

    fn starts(&self, effort: Effort) -> BTreeSet<usize> {
        let Context { listing, pins, .. } = self.context;
        let window = (self.limit / effort.windows).max(1);
        let (mut starts, all) = (BTreeSet::new(), Vec::from_iter(0..listing.len()));
        let together = |&a: &usize, &b: &usize| {
            listing.offset(a) / window == listing.offset(b) / window && !pins.is_final_store[a]
        };
        for places in all.chunk_by(together) {
            let mut places = places.to_vec();
            places.sort_by_key(|&index| {
                let item = &listing.items[index];
                (item.height, item.loop_depth, item.crossings)
            });
            starts.extend(places.into_iter().take(effort.starts));
        }
        // The code for a case has one entry, and the value for a final field may start just after the last store.
        for index in 0..listing.len() {
            if listing.items[index].instruction.action() == Action::Switch {
                starts.extend(listing.targets(index));
            } else if pins.is_final_store[index] {
                starts.extend((index + 1..listing.len()).take(2));
            }
        }
        starts
    }

    /// The ends that look best for a start, the best first. They are of different sizes, as the estimate may err.
    fn ends(&mut self, start: usize) -> Result<Vec<usize>, Error> {
        let Context { listing, pins, .. } = self.context;
        let (first, mut floor, mut returns) = (&listing.items[start], usize::MAX, false);
        // Jumps from before the start always cross. The others cross until the range has grown past them.
        let (mut fixed_entries, mut open_entries) =
            (usize::from(listing.is_fallen_into(start)), BinaryHeap::new());
        let (mut exits, mut best) = (BTreeSet::new(), BTreeMap::new());
        let mut steps = 0;
        for (index, item) in (start..).zip(&listing.items[start..]) {
            let (end, bytes) = (index + 1, listing.bytes(&(start..index + 1)));
            floor = floor.min(item.floor);
            match &item.sources {
                Some(_) if index == start && fixed_entries > 0 => {}
                Some(sources) if sources.start < start => fixed_entries += 1,
                Some(sources) => open_entries.push(Reverse(sources.end)),
                None => {}
            }
            if pins.is_final_store[index]
                || bytes > self.limit
                || floor < first.uninitialized
                || fixed_entries > MAX_ENTRIES
            {
                break;
            }
            steps += 1 + item.instruction.targets().count();
            exits.extend(listing.targets(index).filter(|&target| target < start || target > end));
            exits.remove(&end);
            returns |= is_return(item.instruction);
            while open_entries.peek().is_some_and(|last_source| last_source.0 <= end) {
                open_entries.pop();
            }
            let next = listing.items.get(end).filter(|next| {
                item.instruction.falls_through()
                    || next.sources.as_ref().is_some_and(|it| it.start < end)
            });
            if next.is_some_and(|next| next.uninitialized > floor) {
                continue;
            }
            let words =
                first.height + next.map_or(floor, |next| next.height.max(floor)) - 2 * floor;
            let ways_out = exits.len() + usize::from(returns) + usize::from(next.is_some());
            let glue = (fixed_entries + open_entries.len()).max(1)
                * (3 + 7 * ways_out.saturating_sub(1))
                + 6 * words.saturating_sub(1);
            let score = (f64::from(bytes) - glue as f64) / (f64::from(CALL_COST) + glue as f64);
            let known = best.entry(size_class(bytes, self.limit)).or_insert((score, end));
            if score > known.0 {
                *known = (score, end);
            }
        }
        self.context.budget.spend(2 * steps)?;
        let mut ends: Vec<_> = best.into_values().filter(|end| end.0 > 0.0).collect();
        ends.sort_by(|a, b| b.0.total_cmp(&a.0));
        Ok(ends.into_iter().map(|end| end.1).collect())
    }

    fn examine(&mut self, range: Range<usize>) -> Result<(Plan, Candidate), Refusal> {
        let listing = self.context.listing;
        let region = Region::of(range.clone(), &mut self.context)?;
        let signature = self.signer.sign(&region, self.context.states.types.constants())?;
        let may_hold = |slot, at| self.holders.may_hold(slot, at, &region, listing);
        let caller = Caller {
            listing,
            region: &region,
            signature: &signature,
            names: &self.signer.names,
            may_hold: &may_hold,
        };
        let stubs: Vec<_> =
            (0..region.entries.len()).map(|entry| caller.stub(entry).length()).collect();
        let callee = Callee::new(listing, &region, &signature);
        let (head, tail) = callee.glue();
        let (outside, inside) = (stubs.iter().sum::<u32>(), head.length() + tail.length());
        self.context
            .budget
            .spend(range.len() + (outside + inside) as usize)
            .map_err(Error::from)?;

        let carriers = signature.carriers.iter().filter(|&&length| length > 0).count() as u32;
        let is_shared = shares_carriers(&region, listing);
        // Carriers that are shared are made at the method's entry, which takes bytes too.
        let saving = listing
            .bytes(&range)
            .saturating_sub(outside + if is_shared { 7 * carriers } else { 0 });
        if saving < MIN_SAVING
            || inside + callee.body_length() > self.limit
            || !callee.can_redirect_returns()
        {
            return Err(Remainder::Crossings.into());
        }
        let depth =
            region.entries.iter().map(|entry| region.loop_depth(entry, listing)).max().unwrap_or(0);
        let each_call =
            CALL_COST + outside + inside + if is_shared { 0 } else { CARRIER_COST * carriers };
        let cost = u64::from(each_call) * ROUNDS.pow(depth.min(MAX_DEPTH));
        Ok((
            Plan { region, signature },
            Candidate { range, saving, score: f64::from(saving) / cost as f64 },
        ))
    }
}

/// Eighths of the limit, and below the first of those, powers of two.
fn size_class(bytes: u32, limit: u32) -> u32 {
    let eighths = (u64::from(bytes) * 8 / u64::from(limit.max(1))) as u32;
    if eighths == 0 { bytes.ilog2() } else { u32::BITS + eighths }
}

/// What keeps most of a listing from moving, after a search that has found nothing.
pub(super) fn remainder(search: Search<'_, '_>) -> Remainder {
    let Context { listing, pins, .. }: Context<'_, '_> = search.context;
    let stores = pins.is_final_store.iter().filter(|&&is_store| is_store).count();
    // A store and a call for its value take six bytes at least.
    if 6 * stores as u64 * 2 >= u64::from(listing.length) {
        return Remainder::FinalStores(stores);
    }
    let constructing = (0..listing.len()).filter(|&it| is_construction(listing, it));
    if 2 * constructing.map(|it| listing.bytes(&(it..it + 1))).sum::<u32>() >= listing.length {
        return Remainder::Uninitialized;
    }
    let weightiest =
        search.refusals.into_iter().max_by_key(|(reason, bytes)| (*bytes, reason.to_string()));
    weightiest.map_or(Remainder::Crossings, |(reason, _)| reason)
}

/// Whether an instruction makes, copies or initializes an uninitialized object.
fn is_construction(listing: &Listing<'_>, index: usize) -> bool {
    let before = listing.items[index].uninitialized;
    listing
        .items
        .get(index + 1)
        .is_some_and(|next| next.uninitialized != before && next.frame.is_none())
}
