//! A quick, seeded stand-in for the fuzzer of archives.

use crate::exercise_archive::exercise_archive;
use crate::support::Sandbox;
use crate::support::class::class;
use crate::support::zip::jar;

#[test]
fn damaged_archives_never_cause_a_panic_or_a_wrong_rewrite() {
    let inner = jar(&[("B.class", &class("B"))]);
    let original = jar(&[("A.class", &class("A")), ("lib/b.jar", &inner), ("notes.txt", b"text")]);
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(3));
    assert_eq!(exercise_archive(&original, &sandbox.path("")), 2);
    let mut read = 0;
    for _ in 0..300 {
        let mut bytes = original.clone();
        for _ in 0..random.usize(1..4) {
            bytes[random.usize(..original.len())] = [random.u8(..), 0, 0xFF][random.usize(..3)];
        }
        read += exercise_archive(&bytes, &sandbox.path(""));
    }
    assert!(read > 150, "only {read} classes were read");
}
