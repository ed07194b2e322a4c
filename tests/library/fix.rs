//! `fix` on the fixtures. `scripts/check-fix` has real ASM and a real JVM judge the same rewrites.

use jvmframes::{
    Class, FixOptions, Fixed, Fixer, Interest, Judge, MethodReport, Obstacle, Outcome, Replayer,
    Review, analyze, fix,
};

use crate::support::{fixture, options};

fn fixer(asm: &str, min_cost: u64) -> Fixer {
    let mut settings = FixOptions::default();
    (settings.replay, settings.min_cost) = (options(asm), min_cost);
    Fixer::new(settings)
}

fn fix_all(bytes: &[u8]) -> Fixed {
    fixer("9.4", 0).fix(&Class::parse(bytes).unwrap())
}

fn analyzer_slots(method: &MethodReport) -> u64 {
    method.analyzer.as_ref().unwrap().slots
}

/// Each method as it stands in the file, and what follows the methods.
fn methods_and_rest(bytes: &[u8]) -> (Vec<&[u8]>, &[u8]) {
    let number = |at: usize, width| {
        bytes[at..at + width].iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte))
    };
    let (mut at, mut index) = (10, 1);
    while index < number(8, 2) {
        index += if matches!(bytes[at], 5 | 6) { 2 } else { 1 };
        at += match bytes[at] {
            1 => 3 + number(at + 1, 2),
            7 | 8 | 16 => 3,
            15 => 4,
            5 | 6 => 9,
            _ => 5,
        };
    }
    at += 8 + 2 * number(at + 6, 2);
    let mut members = || -> Vec<_> {
        let count = number(at, 2);
        at += 2;
        let member = |_| {
            let start = at;
            at = (0..number(at + 6, 2)).fold(at + 8, |at, _| at + 6 + number(at + 2, 4));
            &bytes[start..at]
        };
        (0..count).map(member).collect()
    };
    let (_fields, methods) = (members(), members());
    (methods, &bytes[at..])
}

#[test]
fn the_shapes_get_as_much_cheaper_as_promised() {
    for (name, fall) in [
        ("router-2.12.9/demo/Router$.class", 10_000),
        ("java/demo/GuardChain.class", 10_000),
        ("java/demo/OptionalSteps.class", 10_000),
        ("java-no-variables/demo/GuardChain.class", 10_000),
        ("java-no-variables/demo/OptionalSteps.class", 10_000),
        ("java-no-variables/demo/NestedTry.class", 20),
    ] {
        for asm in ["9.4", "9.11.1"] {
            let (old, mut fixer) = (fixture(name), fixer(asm, MethodReport::WARNING_COST));
            let fixed = fixer.fix(&Class::parse(&old).unwrap());
            let [method] = &fixed.methods[..] else { panic!("{name}: {:?}", fixed.methods) };
            let Outcome::Rewritten(after) = &method.outcome else { panic!("{name}: {method:?}") };
            assert!(
                analyzer_slots(&method.before) >= fall * analyzer_slots(after),
                "{name}, {asm}"
            );
            assert_eq!(method.still_flagged, None);
            let again = fixer.fix(&Class::parse(&fixed.bytes.unwrap()).unwrap());
            assert_eq!((again.bytes, again.methods), (None, vec![]));
        }
    }
}

#[test]
fn what_stays_flagged_says_why() {
    let nested = fix(&fixture("java/demo/NestedTry.class")).unwrap();
    let Outcome::LeftAlone(reason) = &nested.methods[0].outcome else { panic!("{nested:?}") };
    assert!(
        reason.to_string().starts_with("its variable tables keep 122 slots in scope"),
        "{reason}"
    );
    assert_eq!(nested.bytes, None);
}

#[test]
fn pinned_types_spare_the_writer_a_hundredfold() {
    for name in [
        "rewrites/NullThenSet.class",
        "java/demo/CopyChain.class",
        "java-no-variables/demo/CopyChain.class",
    ] {
        let fixed =
            fixer("9.4", MethodReport::WARNING_COST).fix(&Class::parse(&fixture(name)).unwrap());
        let [method] = &fixed.methods[..] else { panic!("{name}: {:?}", fixed.methods) };
        let Outcome::Rewritten(after) = &method.outcome else { panic!("{name}: {method:?}") };
        let merges = |report: &MethodReport| report.writer.as_ref().unwrap().merges;
        assert!(merges(&method.before) >= 100 * merges(after), "{name}");
        assert_eq!(method.still_flagged, None);
    }
}

/// Refuses the first `refusals` rewrites of the method `run`.
struct Doubter {
    refusals: usize,
    last_seen: Option<Vec<MethodReport>>,
}

impl Judge for Doubter {
    fn interest(&mut self, method: usize) -> Interest {
        if method == 1 { Interest::Flagged(Vec::new()) } else { Interest::None }
    }

    fn review(&mut self, class: &Class<'_>, rewritten: &[usize]) -> Vec<Review> {
        assert_eq!(rewritten, [1]);
        self.last_seen = Some(Replayer::new(options("9.4")).analyze(class).methods);
        let left = self.refusals.checked_sub(1).inspect(|&left| self.refusals = left);
        vec![left.map_or(Review::Clear, |_| Review::Worse("it is doubted".into()))]
    }
}

#[test]
fn a_refused_rewrite_gives_way_to_a_smaller_one_and_lastly_to_none() {
    let bytes = fixture("java-no-variables/demo/GuardChain.class");
    let fix = |refusals| {
        let mut judge = Doubter { refusals, last_seen: None };
        let fixed = fixer("9.4", 0).fix_for(&Class::parse(&bytes).unwrap(), &mut judge);
        if let Outcome::Rewritten(after) = &fixed.methods[0].outcome {
            assert_eq!(**after, judge.last_seen.unwrap()[1]);
        }
        fixed
    };
    let (first, second, none) = (fix(0), fix(1), fix(usize::MAX));
    assert!(second.bytes.is_some() && second.bytes != first.bytes);
    let reason = Obstacle::Harmful("it is doubted".into());
    assert_eq!((none.bytes, &none.methods[0].outcome), (None, &Outcome::LeftAlone(reason)));
}

/// Accepts every rewrite, but gives this many reviews more than it is asked for.
struct Miscounter(isize);

impl Judge for Miscounter {
    fn interest(&mut self, _: usize) -> Interest {
        Interest::IfCostly
    }

    fn review(&mut self, _: &Class<'_>, rewritten: &[usize]) -> Vec<Review> {
        vec![Review::Clear; rewritten.len().saturating_add_signed(self.0)]
    }
}

#[test]
fn nothing_is_rewritten_unless_each_method_gets_one_review() {
    let bytes = fixture("generated/Runnable0.class");
    let fix =
        |extra| fixer("9.4", 0).fix_for(&Class::parse(&bytes).unwrap(), &mut Miscounter(extra));
    let count = |fixed: &jvmframes::Fixed, wanted: fn(&Outcome) -> bool| {
        fixed.methods.iter().filter(|method| wanted(&method.outcome)).count()
    };
    let rewritten = count(&fix(0), |it| matches!(it, Outcome::Rewritten(_)));
    assert!(rewritten > 1);
    for fixed in [fix(-1), fix(1)] {
        assert_eq!(fixed.bytes, None);
        assert_eq!(count(&fixed, |it| *it == Outcome::LeftAlone(Obstacle::Unreviewed)), rewritten);
    }
}

#[test]
fn only_rewritten_methods_change_and_a_second_run_changes_nothing() {
    for name in [
        "generated/Runnable0.class",
        "generated/Subroutines0.class",
        "java/demo/Assorted.class",
        "kotlin/demo/InlinedKt.class",
        "router-2.12.8/demo/Router$.class",
    ] {
        let old = fixture(name);
        let fixed = fix_all(&old);
        let new = fixed.bytes.as_ref().unwrap_or(&old);
        let ((was, old_rest), (is, new_rest)) = (methods_and_rest(&old), methods_and_rest(new));
        assert_eq!((was.len(), old_rest), (fixed.methods.len(), new_rest));
        let measured = Replayer::new(options("9.4")).analyze(&Class::parse(new).unwrap()).methods;
        for (index, method) in fixed.methods.iter().enumerate() {
            match &method.outcome {
                Outcome::Rewritten(after) => {
                    assert!(after.cost() < method.before.cost());
                    assert_eq!(**after, measured[index]);
                }
                _ => assert_eq!(was[index], is[index], "{name}"),
            }
        }
        assert_eq!(fix_all(new).bytes, None, "{name}");
    }
}

#[test]
fn methods_can_be_chosen() {
    let bytes = fixture("java/demo/Assorted.class");
    assert_eq!(fix(&bytes).unwrap().methods, []);
    let class = Class::parse(&bytes).unwrap();
    let new = fixer("9.4", 0).fix_where(&class, |method| method.name() == "locked").bytes.unwrap();
    let pairs = methods_and_rest(&bytes).0.into_iter().zip(methods_and_rest(&new).0);
    let changed = class.methods().zip(pairs).filter(|(_, (was, is))| was != is);
    assert_eq!(changed.map(|(method, _)| method.name()).collect::<Vec<_>>(), ["locked"]);
}

#[test]
fn a_damaged_class_is_refused_or_rewritten_into_a_readable_one() {
    let mut rewritten = 0;
    for (name, stride) in [("java/demo/Assorted.class", 1), ("generated/Wild0.class", 499)] {
        let original = fixture(name);
        for at in (0..original.len()).step_by(stride) {
            let mut bytes = original.clone();
            bytes[at] ^= 1 << (at % 3 * 2);
            let fixed = Class::parse(&bytes).map(|class| fixer("9.4", 0).fix(&class).bytes);
            if let Ok(Some(new)) = fixed {
                assert!(analyze(&new).is_ok(), "{name} at {at}");
                rewritten += 1;
            }
        }
    }
    assert!(rewritten > 1000);
}
