//! The view of instructions and the public solver, on arbitrary bytes.

#![no_main]

#[path = "../../tests/common/exercise_analyses.rs"]
mod exercise_analyses;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise_analyses::exercise_analyses(bytes);
});
