//! A quick, seeded stand-in for the fuzzer in fuzz/.

use jvmframes::Class;
use jvmframes::tools::{Delay, Predictor};

use crate::assembler::class;
use crate::exercise::exercise;
use crate::exercise_analyses::exercise_analyses;
use crate::exercise_reframing::exercise_reframing;
use crate::random_methods;
use crate::support::fixture;

fn damaged(original: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
    let mut bytes = original.to_vec();
    for _ in 0..random.usize(1..5) {
        let place = random.usize(8..bytes.len());
        bytes[place] = [random.u8(..), 0, 0xFF, bytes[place].wrapping_add(1)][random.usize(..4)];
    }
    bytes
}

#[test]
fn damaged_callers_and_callees_never_make_the_inliner_panic() {
    let [caller, callee] =
        ["CallsLocalDef$", "Loops$"].map(|name| fixture(&format!("inliner/2.13.18/{name}.class")));
    let (mut random, mut stalls) = (fastrand::Rng::with_seed(7), 0);
    for turn in 0..400 {
        let (caller, callee) = match turn % 4 {
            0 => (damaged(&caller, &mut random), callee.clone()),
            _ => (caller.clone(), damaged(&callee, &mut random)),
        };
        let Ok(class) = Class::parse(&caller) else { continue };
        let tool = ["scalac-inline@2.12", "scalac-inline@2.13"][random.usize(..2)].parse().unwrap();
        let predictor = Predictor::new(&[tool], Delay::STALL);
        stalls += predictor.inlining_from(move |_| Some(callee.clone())).predict(&class).len();
    }
    assert!(stalls > 50, "only {stalls} mutants were inlined");
}

#[test]
fn damaged_classes_never_cause_a_panic() {
    let random_class =
        class(&(0..4).map(|seed| random_methods::method(seed, false)).collect::<Vec<_>>());
    let originals =
        [fixture("java/demo/Assorted.class"), fixture("modern/demo/Modern.class"), random_class];
    let mut random = fastrand::Rng::with_seed(7);
    let (mut parsed, mut reframed, mut analyzed) = (0, 0, 0);
    for original in originals.iter().cycle().take(2400) {
        let bytes = damaged(original, &mut random);
        parsed += usize::from(exercise(&bytes));
        reframed += usize::from(exercise_reframing(&bytes));
        analyzed += exercise_analyses(&bytes);
    }
    assert!(parsed > 1200, "only {parsed} mutants got past the parser");
    assert!(reframed > 300 && analyzed > 5000, "{reframed} classes, {analyzed} methods");
}
