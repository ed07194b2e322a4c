//! Prints the findings of each class file named, and exits with 1 if one is an error.
//!
//!     cargo run --example check -- classfiles/java/demo/CopyChain.class

use std::process::ExitCode;

use jvmframes::Class;
use jvmframes::check::{Checker, Level, Settings};

fn main() -> Result<ExitCode, Box<dyn std::error::Error>> {
    let mut checker = Checker::new(Settings::default());
    let mut has_error = false;
    for path in std::env::args_os().skip(1) {
        let bytes = std::fs::read(path)?;
        for finding in checker.check(&Class::parse(&bytes)?) {
            println!("{}[{}]: {}", finding.level, finding.rule, finding.message);
            has_error |= finding.level == Level::Error;
        }
    }
    Ok(ExitCode::from(u8::from(has_error)))
}
