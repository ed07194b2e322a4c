//! Names as a programmer writes them. Every result is already safe for a terminal.

pub use jvmframes::text::{method, parameter_names};

use super::columns::{shorten, width};
use super::escape::terminal;

/// A longer list of parameters is cut for people.
const PARAMETER_COLUMNS: usize = 100;
/// No name or reason in a sentence for people may make it longer.
const SENTENCE_COLUMNS: usize = 500;

/// A name with a long list of parameters cut, as in `A.m(int, long, and 253 more)`. That form still
/// selects the method.
pub fn brief(name: &str) -> String {
    let cut = |piece: &str| {
        let (start, list) = piece.strip_suffix(')')?.rsplit_once('(')?;
        let parameters: Vec<_> = list.split(", ").collect();
        let are_types = parameters.iter().all(|parameter| !parameter.contains(' '));
        let mut columns = 0;
        let fitting = parameters.iter().skip(1).take_while(|parameter| {
            columns += width(parameter) + ", ".len();
            columns <= PARAMETER_COLUMNS / 3
        });
        let (kept, rest) = parameters.split_at(1 + fitting.count());
        (are_types && width(list) > PARAMETER_COLUMNS && rest.len() > 1)
            .then(|| format!("{start}({}, and {} more)", kept.join(", "), rest.len()))
    };
    name.split_inclusive(')').map(|piece| cut(piece).unwrap_or_else(|| piece.to_owned())).collect()
}

/// A finding's message for people. A stored report may hold anything, so it is escaped again.
pub fn brief_message(message: &str) -> String {
    shorten(&brief(&terminal(message)), SENTENCE_COLUMNS)
}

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
        .unwrap_or_else(|| {
            let dot = if name.is_empty() { "" } else { "." };
            shorten(&terminal(&format!("{}{dot}{name}", simple_name(class))), columns)
        })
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
