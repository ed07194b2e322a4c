//! Reframes every class under a path on all cores, and writes nothing. `benches/compare` times it.
//!
//! With only a path, every class is a child of `Object`, as it is for the peers. Further arguments
//! are a class path, which is then really read.

use std::convert::Infallible;
use std::path::PathBuf;

use jvmframes::Class;
use jvmframes::archive::{self, Inputs, Level, Observer, Problem};
use jvmframes::frames::{ClassPath, Hierarchy, Reframer};

struct PrintProblems;

impl Observer for PrintProblems {
    fn problem(&mut self, _: Level, problem: &Problem) {
        eprintln!("{problem}");
    }
}

fn main() -> Result<(), Problem> {
    // Cargo passes `--bench`.
    let mut paths = std::env::args_os().skip(1).filter(|path| path != "--bench").map(PathBuf::from);
    let inputs = Inputs::new([paths.next().unwrap_or("classfiles".into())]);
    let hierarchy = ClassPath::open(paths)?.or(|_: &str| Some("java/lang/Object".into()));
    let mut classes = 0;
    let Ok(refused) = archive::scan(
        &inputs,
        &mut PrintProblems,
        Reframer::default,
        |reframer, _, bytes| {
            std::hint::black_box(reframer.reframe(&Class::parse(bytes)?, &hierarchy)?);
            Ok(())
        },
        |(), _| {
            classes += 1;
            Ok::<(), Infallible>(())
        },
    );
    assert_eq!(refused, 0, "a time counts only if no class is left out");
    println!("{classes} classes");
    Ok(())
}
