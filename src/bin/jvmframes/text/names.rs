//! Names as a programmer writes them. Every result is already safe for a terminal.

pub use jvmframes::text::{method, parameter_names};

use super::columns::{shorten, width};
use super::escape::terminal;

/// `Router$` for `demo/Router$`.
pub fn simple_name(class: &str) -> &str {
    class.rsplit('/').next().unwrap_or(class)
}

/// The fullest form of [`method`] that fits: first the package goes, then the parameters, then the
/// middle of what is left.
pub fn method_within(class: &str, name: &str, descriptor: &str, columns: usize) -> String {
    [class, simple_name(class)]
        .map(|class| method(class, name, descriptor))
        .into_iter()
        .find(|text| width(text) <= columns)
        .unwrap_or_else(|| shorten(&terminal(&format!("{}.{name}", simple_name(class))), columns))
}

/// `demo/Router.scala:207`, with whichever parts are known.
pub fn position(source: Option<&str>, line: Option<u32>) -> Option<String> {
    match (source.map(terminal), line) {
        (Some(source), Some(line)) => Some(format!("{source}:{line}")),
        (Some(source), None) => Some(source.into_owned()),
        (None, line) => line.map(|line| format!("line {line}")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_gives_up_its_least_useful_parts_first() {
        let within =
            |columns| method_within("demo/Router$", "route", "(Ljava/lang/Object;[[J)I", columns);
        assert_eq!(within(36), "demo.Router$.route(Object, long[][])");
        assert_eq!(within(35), "Router$.route(Object, long[][])");
        assert_eq!(within(30), "Router$.route");
        assert_eq!(within(10), "Ro...route");
    }
}
