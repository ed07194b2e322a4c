//! Reads and rewrites a file of arbitrary bytes as an archive. It must never panic.

use std::convert::Infallible;
use std::num::NonZeroUsize;
use std::path::Path;

use jvmframes::archive::{self, Change, Destination, Inputs, Level, Observer, Problem};

struct Quiet;

impl Observer for Quiet {
    fn problem(&mut self, _: Level, _: &Problem) {}
}

fn inputs(path: &Path) -> Inputs {
    let mut inputs = Inputs::new([path]);
    inputs.jobs = NonZeroUsize::MIN;
    inputs
}

fn classes(path: &Path) -> Vec<Vec<u8>> {
    let mut found = Vec::new();
    let copy = |(): &mut (), _: &_, bytes: &[u8]| Ok(bytes.to_vec());
    let Ok(_) = archive::scan(
        &inputs(path),
        &mut Quiet,
        || (),
        copy,
        |class, _| {
            found.push(class);
            Ok::<(), Infallible>(())
        },
    );
    found
}

/// Returns the number of classes read. Those that were rewritten must read back as written.
pub fn exercise_archive(bytes: &[u8], folder: &Path) -> usize {
    let path = folder.join("input.jar");
    std::fs::write(&path, bytes).unwrap();
    let mut written = Vec::new();
    let grow = |(): &mut (), _: &_, old: &[u8]| {
        let new = [old, b"grown"].concat();
        Ok((Some(new.clone()), new))
    };
    let mut read = 0;
    archive::rewrite(
        &inputs(&path),
        &Destination::InPlace,
        &mut Quiet,
        || (),
        grow,
        |class| {
            read += 1;
            written.extend((class.change == Change::Made).then_some(class.value));
        },
    );
    let after = classes(&path);
    assert!(written.iter().all(|class| after.contains(class)));
    read
}
