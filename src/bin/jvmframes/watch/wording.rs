//! The words for a method while it runs, and for the whole command at its end.

use std::time::Duration;

use super::event::{Cost, Engine, Failure, News};
use super::findings::Findings;
use crate::text::figures::{counted, duration, grouped};
use crate::text::names;

pub fn news(news: News, cost: &Cost) -> String {
    let (method, engine) = (method(cost), engine(cost));
    let merges = counted(cost.merges, "merge", "merges");
    let since = if cost.partial { " since watch attached" } else { "" };
    match (news, cost.failure) {
        (News::Slow, _) => {
            let time = time(Duration::from_nanos(cost.cpu_nanos));
            let so_far = if cost.running && !cost.partial { " so far" } else { since };
            format!("slow: {method} has taken ASM's {engine} {time} and {merges}{so_far}")
        }
        (News::Cured, _) => format!("cured: {method} in ASM's {engine}, after {merges}{since}"),
        (News::NotCured, _) => {
            let reason = cost.not_cured.as_deref().unwrap_or_default();
            format!("not cured: {method} in ASM's {engine}: {reason}")
        }
        (News::Unsettled, _) => {
            let reason = cost.unsettled.as_deref().unwrap_or_default();
            format!("never settles: {method} in ASM's {engine}: {reason}")
        }
        (News::Failed, Some(Failure::Size)) => {
            format!(
                "failed: {method} has more than the 65,535 bytes of code that a method may have"
            )
        }
        (News::Failed, Some(Failure::Memory)) => {
            format!("failed: ASM's {engine} ran out of memory on {method}, after {merges}")
        }
        (News::Failed, _) => {
            format!("failed: {method} is past the compute limits of ASM's {engine}, after {merges}")
        }
    }
}

/// `demo.Router$.route(Object) at Router.scala:12`, with whichever parts are known.
fn method(cost: &Cost) -> String {
    let name = match (&cost.class, &cost.name, &cost.descriptor) {
        (class, Some(name), Some(descriptor)) => {
            names::method(class.as_deref().unwrap_or("?"), name, descriptor)
        }
        _ => {
            return match cost.first_line.zip(cost.last_line) {
                Some((first, last)) => format!("the method on lines {first} to {last} of its file"),
                None => "a method whose name this JVM does not tell".to_owned(),
            };
        }
    };
    match names::position(cost.source.as_deref(), cost.first_line) {
        Some(position) => format!("{name} at {position}"),
        None => name,
    }
}

fn engine(cost: &Cost) -> String {
    match (cost.engine, cost.interpreter.as_deref().and_then(|name| name.rsplit('.').next())) {
        (Engine::Analyzer, Some(interpreter)) => format!("analyzer ({interpreter})"),
        (Engine::Analyzer, None) => "analyzer".to_owned(),
        (Engine::Writer, _) => "writer".to_owned(),
    }
}

fn time(time: Duration) -> String {
    duration(time.as_micros() as u64)
}

pub fn share(findings: &Findings, elapsed: Duration) -> String {
    let total = findings.total();
    format!(
        "ASM was at work for {} of {} ({}%): {} in {}, {} of CPU time",
        time(findings.busy(elapsed)),
        time(elapsed),
        findings.share(elapsed),
        counted(total.merges, "merge", "merges"),
        counted(total.runs, "run", "runs"),
        time(Duration::from_nanos(total.cpu_nanos)),
    )
}

/// A heading and a row for each method.
pub fn table(costs: &[&Cost]) -> Vec<String> {
    let row = |time: &str, merges: &str, runs: &str, rest: &str| {
        format!("{time:>10} {merges:>13} {runs:>5}  {rest}")
    };
    let rows = costs.iter().map(|cost| {
        let marks = [
            (cost.failure.is_some(), ", failed"),
            (cost.unsettled.is_some(), ", never settles"),
            (cost.is_cured(), ", cured"),
            (cost.partial, ", since watch attached"),
            (cost.running, ", unfinished"),
        ];
        let marks: String = marks.iter().filter(|(holds, _)| *holds).map(|mark| mark.1).collect();
        row(
            &time(Duration::from_nanos(cost.cpu_nanos)),
            &grouped(cost.merges),
            &grouped(cost.runs),
            &format!("{}, {}{marks}", method(cost), engine(cost)),
        )
    });
    [row("CPU time", "merges", "runs", "method")].into_iter().chain(rows).collect()
}

/// `saw_everything` is false if a daemon may have done work of which nothing is known.
pub fn verdict(
    findings: &Findings,
    elapsed: Duration,
    cures: bool,
    saw_everything: bool,
) -> String {
    let cured = findings.cured();
    if let Some(cost) = findings.unsettled() {
        let culprit = match cost.engine {
            Engine::Analyzer => "interpreter",
            Engine::Writer => "getCommonSuperClass",
        };
        format!(
            "the tool's {culprit} keeps changing its answer, so ASM cannot finish in any order; \
             report that to the tool's authors"
        )
    } else if findings.has_failure() {
        "ASM gave up on a method; splitting it into smaller ones avoids that".to_owned()
    } else if cured > 0 {
        format!(
            "{} cured; `jvmframes agent --help` tells how to keep the cure in the build",
            counted(cured, "method was", "methods were")
        )
    } else if findings.has_costly_method() && !cures {
        "add --cure to let ASM finish such methods in a better order".to_owned()
    } else if findings.has_costly_method() {
        "the cure did not apply; splitting the costliest method makes it cheaper".to_owned()
    } else if findings.has_large_share(elapsed) {
        "no single method was the problem: ASM's time is spread over many".to_owned()
    } else if saw_everything && findings.left_alone.is_empty() {
        "ASM was not the problem".to_owned()
    } else {
        "no method was slow in the part that could be watched".to_owned()
    }
}
