//! What still holds where two paths meet.
//!
//! Two places stay equal if they are equal on both paths, so each pair of values becomes one new value.
//! These are numbered in the order of their places, which makes equal knowledge compare as equal.

use rustc_hash::{FxHashMap, FxHashSet};

use super::error::Reason;
use super::state::{Activation, State, Thread};
use super::types::{TypeSet, Types};
use super::values::{Holder, Object, Sort, Value, Values};
use crate::dataflow::RunBudget;

type Pair = [Value; 2];

pub(super) struct Joiner<'j> {
    paths: [&'j Values; 2],
    types: &'j mut Types,
    types_of_this: TypeSet,
    joined: Values,
    /// The pairs that the original has, and those of carriers.
    pairs: FxHashMap<Pair, Value>,
    /// The carriers of each path that are still carriers.
    carried: [FxHashSet<Value>; 2],
    /// New holders that have no contents yet.
    carriers: Vec<(Value, Pair)>,
    leftovers: Vec<(Value, Pair)>,
}

impl<'j> Joiner<'j> {
    pub fn new(paths: [&'j Values; 2], types: &'j mut Types, types_of_this: TypeSet) -> Self {
        let (joined, pairs, carried, carriers, leftovers) = Default::default();
        Self { paths, types, types_of_this, joined, pairs, carried, carriers, leftovers }
    }

    /// The states must have the same [shape](State::shape).
    pub fn join(
        mut self,
        [a, b]: [&State; 2],
        budget: &mut RunBudget,
    ) -> Result<(State, Values), Reason> {
        budget.spend(a.size())?;
        self.pairs.reserve(a.original.top.locals.len());
        let original = thread(&a.original, &b.original, |pair| self.in_original(pair));
        let split = thread(&a.split, &b.split, |pair| self.in_split(pair));
        while let Some((value, pair)) = self.carriers.pop() {
            let [a, b] = [0, 1].map(|path| self.paths[path].carrier(pair[path]));
            let ((kind, a), (_, b)) = a.zip(b).ok_or(Reason::InvalidCode)?;
            budget.spend(a.len() + 8)?;
            let cells = words(a, b, |pair| self.in_split(pair));
            self.joined.replace_holder(value, Holder::Carrier { kind, cells });
        }
        if !self.leftovers.is_empty() {
            self.describe_leftovers(budget)?;
        }
        Ok((State { original, split, released: Vec::new() }, self.joined))
    }

    fn in_original(&mut self, pair: Pair) -> Value {
        if let Some(&known) = self.pairs.get(&pair) {
            return known;
        }
        let value = if pair.iter().any(|it| it.is_reference()) {
            let objects = [0, 1].map(|path| self.paths[path].object(pair[path]));
            // Null passes any cast.
            let [a, b] = [0, 1].map(|path| match pair[path] {
                Value::NULL => None,
                Value::THIS => Some(self.types_of_this),
                _ => Some(objects[path].map(|it| it.types).unwrap_or_default()),
            });
            let both = a.zip(b).map(|(a, b)| self.types.intersection(a, b));
            let types = both.or(a).or(b).unwrap_or_default();
            let origin = objects.iter().find_map(|it| it.as_ref()?.origin);
            self.joined.new_object(Object { types, origin, was_stored: true })
        } else {
            self.joined.new_primitive()
        };
        self.pairs.insert(pair, value);
        value
    }

    fn in_split(&mut self, pair: Pair) -> Value {
        if let Some(&known) = self.pairs.get(&pair) {
            return known;
        }
        if !pair.iter().any(|it| it.can_hold_objects()) {
            return Value::UNKNOWN;
        }
        let value = self.joined.new_holder(Holder::Leftover(Vec::new()));
        let [a, b] = [0, 1].map(|path| {
            // A carrier in two pairs would have two numbers, and a store through one would go unseen.
            let is_free = !self.carried[path].contains(&pair[path]);
            let carrier = self.paths[path].carrier(pair[path]).filter(|_| is_free);
            carrier.map(|(kind, cells)| (kind, cells.len()))
        });
        if a.is_some() && a == b {
            (0..2).for_each(|path| _ = self.carried[path].insert(pair[path]));
            self.pairs.insert(pair, value);
            self.carriers.push((value, pair));
        } else {
            self.leftovers.push((value, pair));
        }
        value
    }

    /// Says for each leftover which of the original's values may be the objects that it holds.
    fn describe_leftovers(&mut self, budget: &mut RunBudget) -> Result<(), Reason> {
        // For each path, each of its objects with each value that this has become.
        let successors = [0, 1].map(|path| {
            let all = self.pairs.iter().map(|(pair, &value)| (pair[path], value));
            let mut objects: Vec<_> = all.filter(|it| it.0.sort() == Sort::Object).collect();
            objects.sort_unstable();
            objects
        });
        budget.spend(2 * self.pairs.len())?;
        for (value, pair) in std::mem::take(&mut self.leftovers) {
            let mut lists = Vec::new();
            for (path, successors) in successors.iter().enumerate() {
                let successors_of = |&old: &Value| {
                    let rest = &successors[successors.partition_point(|it| it.0 < old)..];
                    rest.iter().take_while(move |it| it.0 == old).map(|it| it.1)
                };
                let (mut pending, mut seen) = (vec![pair[path]], FxHashSet::default());
                while let Some(held) = pending.pop() {
                    budget.spend(4)?;
                    match self.paths[path].holder(held) {
                        Some(Holder::Leftover(old)) => lists.extend(
                            old.iter().map(|it| it.iter().flat_map(successors_of).collect()),
                        ),
                        // The cells of one that is still a carrier are followed there.
                        Some(Holder::Carrier { cells, .. })
                            if !self.carried[path].contains(&held) && seen.insert(held) =>
                        {
                            pending.extend(cells);
                        }
                        None if held.sort() == Sort::Object => {
                            lists.push(successors_of(&held).collect());
                        }
                        _ => {}
                    }
                }
            }
            self.joined.replace_holder(value, Holder::Leftover(minimal(lists, budget)?));
        }
        Ok(())
    }
}

/// Sorts the lists, and drops each that includes another, as it demands nothing more.
fn minimal(mut lists: Vec<Vec<Value>>, budget: &mut RunBudget) -> Result<Vec<Vec<Value>>, Reason> {
    lists.iter_mut().for_each(|list| list.sort_unstable());
    lists.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    let mut kept: Vec<Vec<Value>> = Vec::new();
    for list in lists {
        budget.spend(list.len() * (1 + kept.len()))?;
        if list.is_empty() {
            return Err(Reason::Retention);
        }
        if !kept.iter().any(|it| it.iter().all(|value| list.binary_search(value).is_ok())) {
            kept.push(list);
        }
    }
    Ok(kept)
}

/// The innermost activation comes first, as its carriers are the ones in use.
fn thread(a: &Thread, b: &Thread, mut join: impl FnMut(Pair) -> Value) -> Thread {
    let mut activation = |a: &Activation, b: &Activation| {
        let mut calls = [&a.calls[..], &b.calls].concat();
        calls.sort_unstable();
        calls.dedup();
        let stack = words(&a.stack, &b.stack, &mut join);
        let locals = words(&a.locals, &b.locals, &mut join);
        Activation { stack, locals, locks: words(&a.locks, &b.locks, &mut join), calls, ..*a }
    };
    let top = activation(&a.top, &b.top);
    let callers = a.callers.iter().zip(&b.callers).rev();
    let mut callers: Vec<_> = callers.map(|(a, b)| activation(a, b)).collect();
    callers.reverse();
    Thread { callers, top }
}

fn words(a: &[Value], b: &[Value], mut join: impl FnMut(Pair) -> Value) -> Vec<Value> {
    let word = |(&a, &b): (&Value, &Value)| match a == b && a.sort() == Sort::Constant {
        true => a,
        false => join([a, b]),
    };
    a.iter().zip(b).map(word).collect()
}
