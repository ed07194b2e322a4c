//! Our side of the comparisons in `scripts/harness/written.py`: `probe-written WRITER PATH...`.

#[path = "../common/written_row.rs"]
mod written_row;

use std::io::Write;

use jvmframes::Class;
use jvmframes::archive::{Inputs, Level, Observer, Problem, scan};

struct Problems;

impl Observer for Problems {
    fn problem(&mut self, _: Level, problem: &Problem) {
        eprintln!("{problem}");
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let writer: written_row::Writer = std::env::args().nth(1).ok_or("no writer given")?.parse()?;
    println!("class\toutcome\tconstants\tmerges\tlengths\toperations\tbytes");
    scan(
        &Inputs::new(std::env::args_os().skip(2)),
        &mut Problems,
        || (),
        |(), _, bytes| Ok(writer.row(&Class::parse(bytes)?)),
        |row, _| writeln!(std::io::stdout(), "{row}"),
    )?;
    Ok(())
}
