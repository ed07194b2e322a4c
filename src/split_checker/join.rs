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
    objects: Vec<(Value, Pair)>,
    /// New holders that have no contents yet.
    carriers: Vec<(Value, Pair)>,
    leftovers: Vec<(Value, Pair)>,
}

impl<'j> Joiner<'j> {
    pub fn new(paths: [&'j Values; 2], types: &'j mut Types, types_of_this: TypeSet) -> Self {
        let (joined, pairs, carried, objects, carriers, leftovers) = Default::default();
        Self { paths, types, types_of_this, joined, pairs, carried, objects, carriers, leftovers }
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
        self.describe_leftovers(budget)?;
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
            let object =
                self.joined.new_object(Object { types, origin, leftover: None, was_stored: true });
            self.objects.push((object, pair));
            object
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

    /// Says for each leftover and each object which of the original's values may be the same objects.
    fn describe_leftovers(&mut self, budget: &mut RunBudget) -> Result<(), Reason> {
        let objects = std::mem::take(&mut self.objects);
        budget.spend(2 * objects.len())?;
        let successors = [0, 1].map(|path| {
            let all = objects.iter().map(|&(value, pair)| (pair[path], value));
            let mut list: Vec<_> = all.filter(|it| it.0.sort() == Sort::Object).collect();
            list.sort_unstable();
            Successors(list)
        });
        for (object, pair) in objects {
            let is_only_copy = |path: usize| {
                self.paths[path].object(pair[path]).is_some_and(|it| it.leftover.is_none())
                    && successors[path].of(pair[path]).nth(1).is_none()
            };
            if !(0..2).any(is_only_copy) {
                let lists = self.lists(pair, &successors, budget)?;
                if lists != [[object]] {
                    self.joined.set_leftover(object, lists);
                }
            }
        }
        for (value, pair) in std::mem::take(&mut self.leftovers) {
            let lists = self.lists(pair, &successors, budget)?;
            self.joined.replace_holder(value, Holder::Leftover(lists));
        }
        Ok(())
    }

    /// The lists of the [leftover](Holder::Leftover) for a pair.
    fn lists(
        &self,
        pair: Pair,
        successors: &[Successors; 2],
        budget: &mut RunBudget,
    ) -> Result<Vec<Vec<Value>>, Reason> {
        let mut lists = Vec::new();
        for (path, successors) in successors.iter().enumerate() {
            let (mut pending, mut seen) = (vec![pair[path]], FxHashSet::default());
            while let Some(held) = pending.pop() {
                budget.spend(4)?;
                match (self.paths[path].holder(held), self.paths[path].object(held)) {
                    (Some(Holder::Leftover(old)), _) => {
                        let renew =
                            |list: &Vec<_>| list.iter().flat_map(|&it| successors.of(it)).collect();
                        lists.extend(old.iter().map(renew));
                    }
                    // The cells of one that is still a carrier are followed there.
                    (Some(Holder::Carrier { cells, .. }), _)
                        if !self.carried[path].contains(&held) && seen.insert(held) =>
                    {
                        pending.extend(cells);
                    }
                    (_, Some(&Object { leftover: Some(leftover), .. })) => pending.push(leftover),
                    (_, Some(_)) => lists.push(successors.of(held).collect()),
                    _ => {}
                }
            }
        }
        minimal(lists, budget)
    }
}

/// Each object of one path, with each joined value that it has become, sorted.
struct Successors(Vec<(Value, Value)>);

impl Successors {
    fn of(&self, old: Value) -> impl Iterator<Item = Value> {
        let rest = &self.0[self.0.partition_point(|it| it.0 < old)..];
        rest.iter().take_while(move |it| it.0 == old).map(|it| it.1)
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
