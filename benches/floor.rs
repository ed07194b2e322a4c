//! What no analysis can go below: inflating and decoding the classes under the paths given, on
//! all cores. `benches/compare` times it.

use std::convert::Infallible;
use std::path::PathBuf;

use jvmframes::archive::{self, Inputs, Level, Observer, Problem};
use jvmframes::{Class, Options, Replayer, stages};

struct PrintProblems;

impl Observer for PrintProblems {
    fn problem(&mut self, _: Level, problem: &Problem) {
        eprintln!("{problem}");
    }

    fn class_done(&mut self) {}
}

fn main() {
    // Cargo passes `--bench`.
    let mut arguments: Vec<PathBuf> =
        std::env::args_os().skip(1).filter(|path| path != "--bench").map(Into::into).collect();
    if arguments.is_empty() {
        arguments.push("classfiles".into());
    }
    let inputs = Inputs::new(arguments);
    let mut instructions = 0;
    let Ok(_) = archive::scan(
        &inputs,
        &mut PrintProblems,
        || Replayer::new(Options::default()),
        |replayer, _, bytes| Ok(stages::decode(replayer, &Class::parse(bytes)?)),
        |count, _| {
            instructions += count;
            Ok::<(), Infallible>(())
        },
    );
    println!("{instructions} instructions");
}
