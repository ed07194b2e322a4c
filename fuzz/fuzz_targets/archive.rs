//! Reading and rewriting archives, on arbitrary bytes.

#![no_main]

#[path = "../../tests/common/exercise_archive.rs"]
mod exercise_archive;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    exercise_archive::exercise_archive(bytes, folder.path());
});
