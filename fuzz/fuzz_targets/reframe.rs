//! Reframing and typed frames, on arbitrary bytes.

#![no_main]

#[path = "../../tests/common/exercise_reframing.rs"]
mod exercise_reframing;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    exercise_reframing::exercise_reframing(bytes);
});
