use std::path::{Path, PathBuf};

use jvmframes::{Class, ClassReport, Options, Replayer};

pub fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("classfiles").join(name)
}

pub fn fixture(name: &str) -> Vec<u8> {
    std::fs::read(fixture_path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
}

pub fn options(asm: &str) -> Options {
    let mut options = Options::default();
    options.asm = asm.parse().unwrap();
    options
}

pub fn report(bytes: &[u8], options: Options) -> ClassReport {
    Replayer::new(options).analyze(&Class::parse(bytes).unwrap())
}
