//! Recognizes a method in another build, for `diff` and for baselines.

use std::borrow::Cow;
use std::cmp::{Ordering, Reverse};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use jvmframes::archive::Origin;

/// A method, by what does not change when lines move or the build goes to another folder.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Identity {
    /// The internal name, such as `demo/Router$`.
    pub class: Arc<str>,
    /// The method's name.
    pub method: Box<str>,
    /// The method's descriptor.
    pub descriptor: Box<str>,
    /// See [`Placement::container`](jvmframes::archive::Placement::container).
    #[serde(default)]
    pub container: Arc<str>,
    /// See [`Placement::release`](jvmframes::archive::Placement::release).
    pub release: Option<u32>,
}

impl Identity {
    /// A function that identifies the methods of this class, which share its strings.
    pub fn maker(origin: &Origin, class: &str) -> impl Fn(&str, &str) -> Self + use<> {
        let placement = origin.placement(class);
        let (class, container): (Arc<str>, Arc<str>) = (class.into(), placement.container.into());
        move |method, descriptor| Self {
            class: class.clone(),
            method: method.into(),
            descriptor: descriptor.into(),
            container: container.clone(),
            release: placement.release,
        }
    }

    /// Class, method and descriptor without the numbers that compilers hand out.
    pub fn stable_name(&self) -> String {
        unnumbered(&format!("{}.{}{}", self.class, self.method, self.descriptor)).into_owned()
    }

    /// Whether the same name may belong to another method after an edit elsewhere in the class.
    pub fn is_numbered(&self) -> bool {
        unnumbered(&self.method) != *self.method || unnumbered(&self.class) != *self.class
    }
}

/// Replaces the serial numbers in `lambda$run$3`, `$anonfun$route$12`, `run$lambda-0`, `Outer$1`,
/// Groovy's `_run_closure2` and Clojure's `fn__417` with `#`.
pub fn unnumbered(name: &str) -> Cow<'_, str> {
    const BEFORE_A_NUMBER: [&str; 4] = ["$", "$lambda-", "_closure", "__"];
    let mut plain = String::new();
    let mut copied = 0;
    for (at, _) in name.match_indices(|character: char| character.is_ascii_digit()) {
        if BEFORE_A_NUMBER.iter().any(|prefix| name[..at].ends_with(prefix)) {
            plain.extend([&name[copied..at], "#"]);
            copied = at + name[at..].bytes().take_while(u8::is_ascii_digit).count();
        }
    }
    if copied == 0 { name.into() } else { (plain + &name[copied..]).into() }
}

/// One side of a possible pair.
pub struct Candidate<'a> {
    pub identity: &'a Identity,
    /// The figure that is compared.
    pub value: u64,
    /// Whether the method is known to be still in its place, so that it cannot have moved.
    pub pinned: bool,
}

/// What two methods of one family must share to be paired in a round.
#[derive(Clone, Copy)]
struct Round {
    container: bool,
    descriptor: bool,
    value: bool,
    numbers: bool,
}

/// Strictest first. Numbers only break ties: after a renumbering they name other methods.
#[rustfmt::skip]
const ROUNDS: [Round; 7] = [
    Round { container: true, descriptor: true, value: true, numbers: true },
    Round { container: true, descriptor: true, value: true, numbers: false },
    Round { container: true, descriptor: true, value: false, numbers: false },
    Round { container: false, descriptor: true, value: true, numbers: false },
    Round { container: false, descriptor: true, value: false, numbers: false },
    Round { container: true, descriptor: false, value: false, numbers: false },
    Round { container: false, descriptor: false, value: false, numbers: false },
];

impl Round {
    /// `None` if the candidate sits this round out.
    fn key<'a>(self, candidate: &Candidate<'a>) -> Option<impl Ord + use<'a>> {
        let Identity { class, method, descriptor, container, release } = candidate.identity;
        (!candidate.pinned || self.container && self.descriptor).then(|| {
            (
                (unnumbered(class), unnumbered(method), *release),
                self.container.then_some(&**container),
                self.descriptor.then(|| unnumbered(descriptor)),
                self.value.then_some(candidate.value),
                self.numbers.then_some((&**class, &**method)),
            )
        })
    }
}

/// For each new candidate, the index of its old partner. No partner is used twice, and where a
/// round leaves a choice, the highest values go together.
pub fn pair(old: &[Candidate<'_>], new: &[Candidate<'_>]) -> Vec<Option<usize>> {
    let mut partners = vec![None; new.len()];
    let mut taken = vec![false; old.len()];
    let (mut old_left, mut new_left): (Vec<usize>, Vec<usize>) =
        ((0..old.len()).collect(), (0..new.len()).collect());
    for round in ROUNDS {
        let mut olds = in_order(round, old, &old_left).peekable();
        let mut news = in_order(round, new, &new_left).peekable();
        while let (Some((old_key, _, old_index)), Some((new_key, _, new_index))) =
            (olds.peek(), news.peek())
        {
            let order = old_key.cmp(new_key);
            if order == Ordering::Equal {
                partners[*new_index] = Some(*old_index);
                taken[*old_index] = true;
            }
            olds.next_if(|_| order.is_le());
            news.next_if(|_| order.is_ge());
        }
        old_left.retain(|&index| !taken[index]);
        new_left.retain(|&index| partners[index].is_none());
    }
    partners
}

fn in_order<'a>(
    round: Round,
    candidates: &[Candidate<'a>],
    indices: &[usize],
) -> std::vec::IntoIter<(impl Ord + use<'a>, Reverse<u64>, usize)> {
    let keyed = |&index: &usize| {
        Some((round.key(&candidates[index])?, Reverse(candidates[index].value), index))
    };
    let mut keys: Vec<_> = indices.iter().filter_map(keyed).collect();
    keys.sort_unstable();
    keys.into_iter()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each method is a container, a name, a descriptor and a value.
    fn partners(
        old: &[(&str, &str, &str, u64)],
        new: &[(&str, &str, &str, u64)],
    ) -> Vec<Option<usize>> {
        let [old, new] = [old, new].map(|methods| {
            let identify = |&(container, method, descriptor, value): &(&str, &str, &str, u64)| {
                let (method, descriptor, container) =
                    (method.into(), descriptor.into(), container.into());
                (
                    Identity { class: "A".into(), method, descriptor, container, release: None },
                    value,
                )
            };
            methods.iter().map(identify).collect::<Vec<_>>()
        });
        let [old, new] = [&old, &new].map(|methods| {
            methods
                .iter()
                .map(|(identity, value)| Candidate { identity, value: *value, pinned: false })
                .collect::<Vec<_>>()
        });
        pair(&old, &new)
    }

    #[test]
    fn only_serial_numbers_are_dropped() {
        for (name, plain) in [
            ("lambda$run$13", "lambda$run$#"),
            ("$anonfun$route2$1$adapted", "$anonfun$route2$#$adapted"),
            ("run$lambda-0", "run$lambda-#"),
            ("a/B$1$22Local", "a/B$#$#Local"),
            ("B$_run_closure2", "B$_run_closure#"),
            ("core$fn__417", "core$fn__#"),
            ("v1/Tuple2$é_1", "v1/Tuple2$é_1"),
        ] {
            assert_eq!(unnumbered(name), plain);
        }
    }

    #[test]
    fn a_lambda_is_followed_through_a_renumbering() {
        let old = [("", "f$0", "()V", 900), ("", "f$1", "()V", 5)];
        let new = [("", "f$0", "()V", 7000), ("", "f$1", "()V", 900), ("", "f$2", "()V", 5)];
        assert_eq!(partners(&old, &new), [None, Some(0), Some(1)]);
        let edited = [("", "f$0", "()V", 6), ("", "f$1", "()V", 901)];
        assert_eq!(partners(&old, &edited), [Some(1), Some(0)]);
    }

    #[test]
    fn copies_and_overloads_keep_to_their_own() {
        let old = [("a.jar", "f", "()V", 900), ("b.jar", "f", "()V", 5), ("a.jar", "f", "(I)V", 1)];
        let new = [("a.jar", "f", "(I)V", 5), ("b.jar", "f", "()V", 900), ("a.jar", "f", "()V", 5)];
        assert_eq!(partners(&old, &new), [Some(2), Some(1), Some(0)]);
    }

    #[test]
    fn a_method_may_move_and_change_its_parameters_but_not_its_name() {
        let old = [("", "f", "()V", 9), ("", "g", "()V", 9)];
        let new = [("app.jar", "f", "(I)V", 10), ("", "h", "()V", 9)];
        assert_eq!(partners(&old, &new), [Some(0), None]);
    }
}
