//! A replay that runs out of budget still reports, with lower bounds.

use jvmframes::{Budget, Counts, MethodReport, Options, analyze};

use crate::assembler::{class, late_arrivals};
use crate::costly::costly_classes;
use crate::support::report;

fn with_budget(change: impl FnOnce(&mut Budget)) -> Options {
    let mut options = Options::default();
    change(&mut options.budget);
    options
}

fn analyzer(method: &MethodReport) -> Counts {
    *method.analyzer.as_ref().unwrap()
}

#[test]
fn more_work_gives_higher_lower_bounds_and_then_the_count() {
    let bytes = class(&[late_arrivals(200)]);
    let full = analyzer(&analyze(&bytes).unwrap().methods[0]);
    let counts = [3_000, 30_000, 3_000_000].map(|work| {
        analyzer(&report(&bytes, with_budget(|budget| budget.method_work = work)).methods[0])
    });
    assert_eq!(counts.map(|counts| counts.exact), [false, false, true]);
    assert!(counts[0].merges < counts[1].merges && counts[1].merges < full.merges);
    assert_eq!(counts[2], full);
    assert!(counts.iter().all(|counts| counts.bound == full.bound));
}

#[test]
fn no_budget_gives_a_count_above_the_true_one_or_a_bound_below_it() {
    let bytes = class(&[late_arrivals(20)]);
    let full = analyze(&bytes).unwrap().methods.remove(0);
    for amount in (0..6000).step_by(7) {
        for options in [
            with_budget(|budget| budget.method_work = amount),
            with_budget(|budget| budget.method_memory = 4 * amount),
        ] {
            let cut = report(&bytes, options).methods.remove(0);
            for (cut, full) in [(&cut.analyzer, &full.analyzer), (&cut.writer, &full.writer)] {
                let (cut, full) = (cut.as_ref().unwrap(), full.as_ref().unwrap());
                assert!(
                    cut.merges <= full.merges
                        && cut.slots <= full.slots
                        && cut.ordered_merges <= full.ordered_merges
                );
                assert!(cut.bound >= full.merges && (!cut.exact || cut == full), "{amount}");
            }
        }
    }
}

#[test]
fn a_spent_class_budget_still_leaves_ordinary_methods_exact() {
    let bytes = class(&[late_arrivals(200), late_arrivals(200), late_arrivals(3)]);
    let methods = report(&bytes, with_budget(|budget| budget.class_work = 30_000)).methods;
    assert_eq!(
        methods.iter().map(MethodReport::is_exact).collect::<Vec<_>>(),
        [false, false, true]
    );
}

#[test]
fn classes_made_to_be_costly_end_as_expected() {
    // Small budgets keep the test quick. docs/counts.md has the figures for the defaults.
    let mut options =
        with_budget(|budget| (budget.method_work, budget.class_work) = (2_000_000, 6_000_000));
    options.predict_limits = true;
    for (name, is_exact, bytes) in costly_classes(1 << 20) {
        let methods = report(&bytes, options).methods;
        assert_eq!(methods.iter().all(MethodReport::is_exact), is_exact, "{name}");
        assert!(methods.iter().all(|method| method.analyzer.is_ok()), "{name}");
    }
}
