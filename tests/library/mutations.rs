//! A quick, seeded stand-in for the fuzzer in fuzz/.

use crate::assembler::class;
use crate::exercise::exercise;
use crate::exercise_analyses::exercise_analyses;
use crate::exercise_reframing::exercise_reframing;
use crate::random_methods;
use crate::support::fixture;

#[test]
fn damaged_classes_never_cause_a_panic() {
    let random_class =
        class(&(0..4).map(|seed| random_methods::method(seed, false)).collect::<Vec<_>>());
    let originals =
        [fixture("java/demo/Assorted.class"), fixture("modern/demo/Modern.class"), random_class];
    let mut random = fastrand::Rng::with_seed(7);
    let (mut parsed, mut reframed, mut analyzed) = (0, 0, 0);
    for original in originals.iter().cycle().take(2400) {
        let mut bytes = original.clone();
        for _ in 0..random.usize(1..5) {
            let place = random.usize(8..bytes.len());
            bytes[place] =
                [random.u8(..), 0, 0xFF, bytes[place].wrapping_add(1)][random.usize(..4)];
        }
        parsed += usize::from(exercise(&bytes));
        reframed += usize::from(exercise_reframing(&bytes));
        analyzed += exercise_analyses(&bytes);
    }
    assert!(parsed > 1200, "only {parsed} mutants got past the parser");
    assert!(reframed > 300 && analyzed > 5000, "{reframed} classes, {analyzed} methods");
}
