//! The words for a method while it runs, and for the whole command at its end.

use std::time::Duration;

use jvmframes::oversized::{LineBytes, MAX_CODE_LENGTH};

use super::Preferences;
use super::event::{Cost, Engine, Failure, News};
use super::findings::{Coverage, Findings, Method};
use crate::text::figures::{counted, duration, grouped};
use crate::text::names;

/// Tools that add code to a class that fits: part of a package's name, and what the tool is called.
const INSTRUMENTERS: [(&str, &str); 7] = [
    ("jacoco.", "JaCoCo"),
    ("com.intellij.rt.coverage.", "Kover or IntelliJ's coverage"),
    ("org.pitest.", "PIT"),
    ("cobertura.", "Cobertura"),
    ("aspectj.", "AspectJ"),
    ("bytebuddy.", "Byte Buddy"),
    ("mockit.", "JMockit"),
];
/// The same for the tools whose code is the method's own.
const COMPILERS: [&str; 6] = [
    "scala.tools.",
    "dotty.tools.",
    "org.jetbrains.kotlin.",
    "org.codehaus.groovy.",
    "org.apache.groovy.",
    "clojure.lang.",
];

pub fn news(news: News, cost: &Cost, findings: &Findings) -> String {
    let (method, engine) = (method(cost), engine(cost));
    let merges = counted(cost.merges, "merge", "merges");
    let since = if cost.partial { " since watch attached" } else { "" };
    match (news, cost.failure) {
        (News::Slow, _) => slow(&findings.method_of(cost)),
        (News::Cured, _) => format!("cured: {method} in ASM's {engine}, in {merges}{since}"),
        (News::Widened, _) => format!(
            "cured: {method} has jumps past 32 KB, which ASM cannot widen within its limits; the \
             tool fails on it without the cure"
        ),
        (News::NotCured, _) => {
            let reason = cost.not_cured.as_deref().unwrap_or_default();
            format!("not cured: {method} in ASM's {engine}: {reason}")
        }
        (News::Unsettled, _) => {
            let reason = cost.unsettled.as_deref().unwrap_or_default();
            format!("never settles: {method} in ASM's {engine}: {reason}")
        }
        (News::Failed, Some(Failure::Memory)) => {
            format!("failed: ASM's {engine} ran out of memory on {method}, after {merges}")
        }
        (News::Failed | News::Split, _) => {
            format!("failed: {method} is past the compute limits of ASM's {engine}, after {merges}")
        }
    }
}

/// The figures are those of all engines together, as the limit for naming a method is.
fn slow(whole: &Method<'_>) -> String {
    let (method, engines) = (method(whole.best_placed()), engines(whole));
    let time = time(whole.cpu_time());
    let merges = counted(whole.sum(|cost| cost.merges), "merge", "merges");
    let when = match (whole.any(|cost| cost.partial), whole.any(|cost| cost.running)) {
        (true, _) => " since watch attached",
        (false, true) => " so far",
        (false, false) => "",
    };
    format!("slow: {method} has taken ASM's {engines} {time} and {merges}{when}")
}

/// What became of a method that is too large, and if it was not split, where its bytes are. `lines` has the
/// largest first.
pub fn too_large(cost: &Cost, lines: &[LineBytes]) -> Vec<String> {
    let length = cost.code_length.unwrap_or_default();
    let main_line = lines.first().filter(|it| it.bytes > length / 2).map(|it| it.line);
    let method = method(&Cost { first_line: main_line.or(cost.first_line), ..cost.clone() });
    // The user's own class may fit well, so any tool but a compiler is named.
    let is_compiler = |caller: &&str| COMPILERS.iter().any(|package| caller.starts_with(package));
    let author = match (instrumenter(cost), cost.caller.as_deref().filter(|it| !is_compiler(it))) {
        (Some(tool), _) => format!(" with what {tool} adds"),
        (None, Some(caller)) => format!(" as {caller} writes it"),
        (None, None) => String::new(),
    };
    let size = format!("{} bytes of code{author}", grouped(length.into()));
    if cost.parts > 0 {
        let methods = grouped(u64::from(cost.parts) + 1);
        return vec![format!("split: {method} had {size}, and is now {methods} methods")];
    }
    let limit = grouped(MAX_CODE_LENGTH.into());
    let failed = format!("failed: {method} has {size}, and a method may have {limit}");
    let reason = cost.not_split.as_ref().map(|reason| format!("not split: {reason}"));
    [Some(failed), largest_lines(lines, length), reason].into_iter().flatten().collect()
}

fn largest_lines(lines: &[LineBytes], length: u32) -> Option<String> {
    const NAMED: usize = 3;
    let mut total = 0;
    let few = lines.iter().take(NAMED).take_while(|it| {
        let is_needed = total <= length / 10 * 9;
        total += if is_needed { it.bytes } else { 0 };
        is_needed
    });
    let few = few.map(|it| format!("line {} has {}", it.line, grouped(it.bytes.into())));
    let few = Vec::from_iter(few).join(", ");
    let numbers = || lines.iter().map(|it| it.line);
    let (first, last) = (numbers().min()?, numbers().max()?);
    Some(match total > length / 2 {
        true => format!("  of those bytes, {few}"),
        false => format!("  they are spread over lines {first} to {last}; of the largest, {few}"),
    })
}

pub fn refused_without_asm(compiler: &str) -> String {
    format!(
        "not watched: {compiler} has found a method or a class too large. It does not write through \
         ASM, so jvmframes can neither see that code nor split it"
    )
}

fn instrumenter(cost: &Cost) -> Option<&'static str> {
    let caller = cost.caller.as_deref()?;
    INSTRUMENTERS.iter().find(|(package, _)| caller.contains(package)).map(|&(_, tool)| tool)
}

/// `demo.Router$.route(Object) at Router.scala:12`, with whichever parts are known.
fn method(cost: &Cost) -> String {
    let name = match (&cost.class, &cost.name, &cost.descriptor) {
        (class, Some(name), Some(descriptor)) => {
            names::brief(&names::method(class.as_deref().unwrap_or("?"), name, descriptor))
        }
        _ => {
            return match (cost.first_line, cost.last_line) {
                (Some(first), Some(last)) => {
                    format!("the method on lines {first} to {last} of its file")
                }
                (Some(first), None) => format!("the method at line {first} of its file"),
                _ => "a method whose name this JVM does not tell".to_owned(),
            };
        }
    };
    match names::position(cost.source.as_deref(), cost.first_line) {
        Some(position) => format!("{name} at {position}"),
        None => name,
    }
}

fn engine(cost: &Cost) -> String {
    engines(&Method(vec![cost]))
}

/// Such as `analyzer (BasicInterpreter, SourceInterpreter) and writer`. Of the interpreters, it names
/// only the costliest.
fn engines(method: &Method<'_>) -> String {
    const NAMED: usize = 2;
    let mut interpreters = Vec::new();
    for name in method.0.iter().filter_map(|cost| cost.interpreter.as_deref()?.rsplit('.').next()) {
        if !interpreters.contains(&name) {
            interpreters.push(name);
        }
    }
    let analyzer = match interpreters.split_at_checked(NAMED) {
        _ if interpreters.is_empty() => "analyzer".to_owned(),
        Some((named, others @ [_, ..])) => {
            format!("analyzer ({}, {} more)", named.join(", "), others.len())
        }
        _ => format!("analyzer ({})", interpreters.join(", ")),
    };
    let has = |engine| method.0.iter().any(|cost| cost.engine == engine);
    match (has(Engine::Analyzer), has(Engine::Writer)) {
        (true, true) => format!("{analyzer} and writer"),
        (true, false) => analyzer,
        (false, _) => "writer".to_owned(),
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
pub fn table(methods: &[Method<'_>]) -> Vec<String> {
    let row = |time: &str, merges: &str, runs: &str, rest: &str| {
        format!("{time:>10} {merges:>13} {runs:>5}  {rest}")
    };
    let rows = methods.iter().map(|whole| {
        let marks = [
            (whole.any(|cost| cost.failure.is_some()), ", failed"),
            (whole.any(|cost| cost.parts > 0), ", split"),
            (whole.any(|cost| cost.unsettled.is_some()), ", never settles"),
            (whole.any(Cost::is_cured), ", cured"),
            (whole.any(|cost| cost.partial), ", since watch attached"),
            (whole.any(|cost| cost.running), ", unfinished"),
        ];
        let marks: String = marks.iter().filter(|(holds, _)| *holds).map(|mark| mark.1).collect();
        row(
            &time(whole.cpu_time()),
            &grouped(whole.sum(|cost| cost.merges)),
            &grouped(whole.sum(|cost| cost.runs)),
            &format!("{}, {}{marks}", method(whole.best_placed()), engines(whole)),
        )
    });
    [row("CPU time", "merges", "runs", "method")].into_iter().chain(rows).collect()
}

/// The last lines. A split is told whatever else has happened, as the build depends on it from now on.
pub fn verdict(
    findings: &Findings,
    elapsed: Duration,
    preferences: &Preferences,
    coverage: Coverage,
) -> Vec<String> {
    let split = (findings.split() > 0).then(|| {
        format!(
            "{} split, so this build now fails without the cure; `jvmframes agent --help` tells how to \
             keep it in the build",
            counted(findings.split(), "method was", "methods were")
        )
    });
    match (split, failure(findings, preferences)) {
        (None, None) if !preferences.has_gate => {
            vec![time_spent(findings, elapsed, preferences.cures, coverage)]
        }
        (split, failure) => split.into_iter().chain(failure).collect(),
    }
}

fn failure(findings: &Findings, preferences: &Preferences) -> Option<String> {
    let too_large = findings.failures().find(|cost| cost.failure == Some(Failure::Size));
    Some(if let Some(cost) = findings.unsettled() {
        let culprit = match cost.engine {
            Engine::Analyzer => "interpreter",
            Engine::Writer => "getCommonSuperClass",
        };
        format!(
            "the tool's {culprit} keeps changing its answer, so ASM cannot finish in any order; \
             report that to the tool's authors"
        )
    } else if !findings.full_pools.is_empty() {
        "a class has too many constants, which no split of a method mends; move some of its code or \
         data to another class"
            .to_owned()
    } else if let Some(cost) = too_large {
        let cure = if preferences.cures { "" } else { "add --cure to have it split, or " };
        let folder = preferences.saver.as_ref().map(|it| it.folder().to_string_lossy());
        let source = match (instrumenter(cost), folder) {
            (Some(tool), _) => format!("exclude its class from {tool}"),
            (None, None) => {
                "add -o DIR, and `jvmframes explain DIR` tells where to cut it".to_owned()
            }
            (None, Some(folder)) => format!(
                "run `jvmframes explain {}` for where to cut it",
                shlex::try_quote(&folder).unwrap_or_default()
            ),
        };
        format!("a method is too large; {cure}{source}")
    } else if findings.failures().next().is_some() {
        "ASM gave up on a method; splitting it into smaller ones avoids that".to_owned()
    } else {
        let compiler = findings.refusing_compilers.first()?;
        format!(
            "{compiler}'s own message names what is too large; only a change of its source helps"
        )
    })
}

fn time_spent(findings: &Findings, elapsed: Duration, cures: bool, coverage: Coverage) -> String {
    let cured = findings.cured();
    if cured > 0 {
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
    } else if coverage == Coverage::Part || !findings.left_alone.is_empty() {
        "no method was slow in the part that could be watched".to_owned()
    } else if coverage == Coverage::Idle {
        "the JVM was idle; if a build was running, another process did its work".to_owned()
    } else {
        "ASM was not the problem".to_owned()
    }
}
