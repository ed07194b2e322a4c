//! Divides a large switch into smaller ones that stand just before their cases, so that each can move with them.

use std::collections::BTreeMap;

use super::builder::Builder;
use super::glue::Glue;
use super::listing::Listing;
use super::liveness::{Liveness, State};
use crate::bytecode::Opcode;
use crate::code::{Code, Constants, Instruction, Label, Operand, Type};

/// A switch with fewer cases is no longer than the tests that would divide it.
const MIN_CASES: usize = 4;
/// What a case takes in a table with gaps, and about what a call and a jump take in the place of its code.
const CASE_BYTES: u32 = 8;
const STUB_BYTES: u32 = 10;

/// A switch that cannot move into a part with all its cases.
pub(super) struct LargeSwitch {
    pub index: usize,
    default: usize,
    /// The cases in groups that fit a part: each case is its target and its key, in the order of the code.
    groups: Vec<Vec<(usize, i32)>>,
}

pub(super) fn find(listing: &Listing<'_>, limit: u32) -> Vec<LargeSwitch> {
    let large = listing.items.iter().enumerate().filter_map(|(index, item)| {
        let Operand::Switch(switch) = &item.instruction.operand else { return None };
        let default = listing.index_of(switch.default);
        let mut cases: Vec<_> =
            switch.cases.iter().map(|&(key, to)| (listing.index_of(to), key)).collect();
        cases.retain(|case| case.0 != default);
        cases.sort_unstable();
        // The rest of a part is left for glue.
        let groups = group(&cases, listing, limit / 3 * 2);
        let is_long = listing.bytes(&(index..index + 1)) > limit / 2;
        (cases.len() >= MIN_CASES && (groups.len() > 1 || is_long)).then_some(LargeSwitch {
            index,
            default,
            groups,
        })
    });
    large.collect()
}

fn group(cases: &[(usize, i32)], listing: &Listing<'_>, room: u32) -> Vec<Vec<(usize, i32)>> {
    let mut groups: Vec<Vec<(usize, i32)>> = Vec::new();
    for &case in cases {
        // A case's code is taken to reach up to the next case.
        let end =
            cases.get(cases.partition_point(|it| it.0 <= case.0)).map_or(case.0, |next| next.0);
        let fits = |group: &&mut Vec<(usize, i32)>| {
            let table = CASE_BYTES * (group.len() as u32 + 1);
            table + if group[0].0 == case.0 { 0 } else { listing.bytes(&(group[0].0..end)) } <= room
        };
        match groups.last_mut().filter(fits) {
            Some(group) => group.push(case),
            None => groups.push(vec![case]),
        }
    }
    groups
}

impl LargeSwitch {
    /// Whether it runs often, and may fit as it is once each case is a call. That spares a second switch.
    pub fn is_better_whole(&self, listing: &Listing<'_>, limit: u32) -> bool {
        let cases = self.groups.iter().map(Vec::len).sum::<usize>() as u32;
        listing.items[self.index].loop_depth > 0
            && listing.bytes(&(self.index..self.index + 1)) + STUB_BYTES * cases < limit
    }

    fn keys(&self, group: usize) -> (i32, i32) {
        let keys = self.groups[group].iter().map(|case| case.1);
        keys.fold((i32::MAX, i32::MIN), |(low, high), key| (low.min(key), high.max(key)))
    }

    /// The test that is true for the keys of `group` and the groups after it, if the keys keep to the code's order.
    fn tests(&self) -> Option<Vec<(Opcode, i32)>> {
        let keys: Vec<_> = (0..self.groups.len()).map(|group| self.keys(group)).collect();
        if keys.is_sorted_by(|a, b| a.1 < b.0) {
            Some(keys.iter().map(|it| (Opcode::IF_ICMPGE, it.0)).collect())
        } else {
            keys.is_sorted_by(|a, b| a.0 > b.1)
                .then(|| keys.iter().map(|it| (Opcode::IF_ICMPLE, it.1)).collect())
        }
    }
}

/// `states` has the state before each of the switches.
pub(super) fn divide(
    listing: &Listing<'_>,
    liveness: &Liveness<'_>,
    switches: &[(LargeSwitch, State)],
    limit: u32,
    constants: &mut Constants<'_>,
) -> Code {
    // The glue in the place of each switch, and before each first case of a group, with its line.
    let (mut replacements, mut insertions) = (BTreeMap::new(), BTreeMap::<usize, Vec<_>>::new());
    let mut labels = 0;
    for (switch, before) in switches {
        let mut state = before.clone();
        state.stack.pop();
        state.locals.push((listing.slots, Type::Int));
        let first = labels;
        labels += switch.groups.len();
        let divider =
            Divider { listing, switch, state, label: &|number| listing.glue_label(first + number) };
        let (dispatch, groups) = divider.glue(limit, constants);
        replacements.insert(switch.index, dispatch);
        for (cases, glue) in switch.groups.iter().zip(groups) {
            insertions
                .entry(cases[0].0)
                .or_default()
                .push((listing.items[switch.index].line, glue));
        }
    }
    let mut builder = Builder::new(listing, listing.code.without_contents());
    for (index, item) in listing.items.iter().enumerate() {
        let inserted = insertions.remove(&index).unwrap_or_default();
        if !inserted.is_empty() && listing.is_fallen_into(index) {
            builder.push(Instruction::new(Opcode::GOTO, Listing::label(index)));
        }
        // The handlers of the case cover the small switch, since they are known to suit its locals.
        builder.bound(index);
        for (line, glue) in inserted {
            builder.line(line);
            builder.glue(glue, None);
        }
        builder.arrive(index, item.frame.map(|frame| liveness.state(index, frame)));
        match replacements.remove(&index) {
            Some(dispatch) => builder.glue(dispatch, None),
            None => builder.copy(index, item.instruction.clone(), 0),
        }
    }
    builder.bound(listing.len());
    for (number, row) in listing.rows.iter().enumerate() {
        builder.keep_row(number, row.range.clone(), Listing::label(row.target));
    }
    builder.finish(|scope, slot| Some((vec![scope], slot)))
}

struct Divider<'s> {
    listing: &'s Listing<'s>,
    switch: &'s LargeSwitch,
    /// With the key in a slot of its own.
    state: State,
    /// The label of each group.
    label: &'s dyn Fn(usize) -> Label,
}

impl Divider<'_> {
    /// The code in the switch's place, and that for each group.
    fn glue(&self, limit: u32, constants: &mut Constants<'_>) -> (Glue, Vec<Glue>) {
        let Self { listing, switch, label, .. } = *self;
        let (count, key, default) =
            (switch.groups.len(), listing.slots, Listing::label(switch.default));
        let (mut dispatch, mut groups) =
            (Glue::default(), Vec::from_iter((0..count).map(|_| Glue::default())));
        for (group, glue) in groups.iter_mut().enumerate() {
            glue.place(label(group), self.state.clone());
        }
        dispatch.store(key, Type::Int);
        let tests = switch.tests();
        let keeps_table =
            tests.is_none() && listing.bytes(&(switch.index..switch.index + 1)) <= limit / 2;
        if keeps_table {
            let to_groups = switch.groups.iter().enumerate();
            let cases = to_groups
                .flat_map(|(group, cases)| cases.iter().map(move |it| (it.1, label(group))));
            dispatch.load(key, Type::Int);
            dispatch.push(compact_switch(cases.collect(), default));
        } else {
            dispatch.jump(Opcode::GOTO, label(0));
        }
        // A binary search whose tests stand with the first group that they cover, so that any subtree can move whole.
        let mut pending = Vec::from_iter(tests.as_ref().map(|tests| (0..count, tests)));
        while let Some((range, tests)) = pending.pop() {
            let middle = range.start + range.len() / 2;
            if middle > range.start {
                let glue = &mut groups[range.start];
                glue.load(key, Type::Int);
                glue.push(Instruction::int(tests[middle].1, constants));
                glue.jump(tests[middle].0, label(middle));
                pending.extend([(middle..range.end, tests), (range.start..middle, tests)]);
            }
        }
        for (group, (glue, cases)) in groups.iter_mut().zip(&switch.groups).enumerate() {
            // With keys in no order and no room for a table, each group is asked in turn.
            let asks_next = tests.is_none() && !keeps_table && group + 1 < count;
            let cases = cases.iter().map(|&(target, key)| (key, Listing::label(target))).collect();
            glue.load(key, Type::Int);
            glue.push(compact_switch(cases, if asks_next { label(group + 1) } else { default }));
        }
        (dispatch, groups)
    }
}

/// Fills the gaps between the keys where a dense table is the shorter one.
fn compact_switch(mut cases: Vec<(i32, Label)>, default: Label) -> Instruction {
    cases.sort_unstable();
    if let (Some(&(low, _)), Some(&(high, _))) = (cases.first(), cases.last())
        && i64::from(high) - i64::from(low) < 2 * cases.len() as i64
    {
        let gaps: Vec<_> = (low..=high)
            .filter(|key| cases.binary_search_by_key(key, |it| it.0).is_err())
            .collect();
        cases.extend(gaps.into_iter().map(|key| (key, default)));
    }
    Instruction::switch(cases, default)
}
