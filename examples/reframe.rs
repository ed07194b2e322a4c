//! Computes the stack maps and maximums of every class in a jar, on all cores.
//!
//!     cargo run --release --example reframe -- IN.jar OUT.jar [CLASSPATH...]
//!
//! A class path entry is a jar, a folder of classes, or a folder of jmods such as
//! `$JAVA_HOME/jmods`. A class that is nowhere is taken as a child of `Object`, with a warning.
//! A class that cannot be reframed is reported and copied as it is, and the exit status is then 1.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Mutex;

use jvmframes::Class;
use jvmframes::archive::{self, Destination, Inputs, Level, Observer, Problem};
use jvmframes::frames::{ClassPath, Hierarchy, Reframer};

#[derive(Default)]
struct Report {
    failed: bool,
}

impl Observer for Report {
    fn problem(&mut self, level: Level, problem: &Problem) {
        self.failed |= level == Level::Error;
        eprintln!("{level}: {}", problem.to_string().escape_debug());
    }
}

fn main() -> ExitCode {
    let arguments: Vec<PathBuf> = std::env::args_os().skip(1).map(Into::into).collect();
    let [input, output, libraries @ ..] = &arguments[..] else {
        eprintln!("usage: reframe IN.jar OUT.jar [CLASSPATH...]");
        return ExitCode::from(2);
    };
    let mut report = Report::default();
    let class_path = match ClassPath::open([input].into_iter().chain(libraries)) {
        Ok(class_path) => class_path,
        Err(problem) => {
            report.problem(Level::Error, &problem);
            return ExitCode::from(2);
        }
    };
    let missing = Mutex::new(BTreeSet::new());
    let hierarchy = class_path.or(|class: &str| {
        missing.lock().unwrap().insert(class.to_owned());
        Some("java/lang/Object".to_owned())
    });

    let mut count = 0;
    archive::rewrite(
        &Inputs::new([input]),
        &Destination::Out { path: output.clone(), overwrite: true },
        &mut report,
        Reframer::default,
        |reframer, _, bytes| Ok((Some(reframer.reframe(&Class::parse(bytes)?, &hierarchy)?), ())),
        |class| count += usize::from(class.change != archive::Change::Refused),
    );
    for class in missing.lock().unwrap().iter() {
        eprintln!("warning: {} is missing; taken as a child of Object", class.escape_debug());
    }
    println!("reframed {count} classes");
    ExitCode::from(u8::from(report.failed))
}
