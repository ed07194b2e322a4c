//! Every fixture against the counts that real ASM gave for it, in classfiles/counts.

use std::collections::HashMap;

use jvmframes::{Counts, MethodReport, Options, Refusal, Usage};

use crate::support::{fixture, options, report};

/// Checks that `columns` gives the rest of each row of the table, for every method of its classes.
/// It gets each method as read from a `ClassNode`, and as streamed.
fn compare(
    table: &str,
    options: Options,
    columns: impl Fn(&MethodReport, &MethodReport) -> Vec<String>,
) {
    let rows = String::from_utf8(fixture(table)).unwrap();
    let mut streaming = options;
    streaming.streaming = true;
    let mut classes = HashMap::new();
    for row in rows.lines().skip(1) {
        let [folder, class, name, descriptor, ref expected @ ..] =
            row.split('\t').collect::<Vec<_>>()[..]
        else {
            panic!("{row}");
        };
        let path = format!("{folder}/{class}.class");
        let methods = classes.entry(path.clone()).or_insert_with(|| {
            [options, streaming].map(|options| report(&fixture(&path), options).methods)
        });
        let [method, streamed] = methods.each_mut().map(|methods| methods.remove(0));
        assert_eq!((&*method.name, &*method.descriptor), (name, descriptor));
        assert!(method.is_exact() && streamed.is_exact(), "{path} {name}");
        assert_eq!(method.analyzer, streamed.analyzer, "{path} {name}");
        // ASM has no one reverse postorder for a method with subroutines.
        let actual = columns(&method, &streamed);
        let known =
            actual.iter().zip(expected).map(|(ours, &real)| if real == "?" { real } else { ours });
        assert_eq!(known.collect::<Vec<_>>(), expected, "{table}: {path} {name}");
        for counts in method.analyzer.iter().chain(&method.writer).chain(&streamed.writer) {
            assert!(counts.merges.max(counts.ordered_merges) <= counts.bound, "{path} {name}");
        }
    }
    assert!(classes.len() >= 18);
    assert!(classes.values().flatten().all(Vec::is_empty));
}

/// The releases that have a table of one kind. A unit test ties them to the behaviours of ASM.
fn releases(kind: &str) -> Vec<String> {
    let tables = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/classfiles/counts"));
    let names = tables.unwrap().map(|table| table.unwrap().file_name().into_string().unwrap());
    let releases: Vec<_> = names
        .filter_map(|name| Some(name.strip_prefix(kind)?.strip_suffix(".tsv")?.into()))
        .collect();
    assert!(!releases.is_empty());
    releases
}

fn counts_match(asm: &str) {
    let cells = |engine: &Result<Counts, Refusal>| match engine {
        Ok(counts) => [counts.merges, counts.slots, counts.ordered_merges].map(|it| it.to_string()),
        Err(_) => ["-"; 3].map(String::from),
    };
    compare(&format!("counts/asm-{asm}.tsv"), options(asm), |method, streamed| {
        let size = [method.size.nodes, method.size.max_locals].map(|it| it.to_string());
        [&size[..], &cells(&method.analyzer), &cells(&method.writer), &cells(&streamed.writer)[..2]]
            .concat()
    });
}

fn limits_match(replayed: &str, predicted: &str) {
    let cells = |usage: Option<Usage>| {
        usage.map_or(["-"; 3].map(String::from), |usage| {
            assert!(usage.exact);
            [
                usage.bytes.to_string(),
                usage.operations.to_string(),
                usage.exceeds_limits().to_string(),
            ]
        })
    };
    let mut options = options(replayed);
    options.predict_limits = true;
    compare(&format!("counts/limits-{predicted}.tsv"), options, |method, streamed| {
        let [limits, streamed] = [method, streamed].map(|it| it.limits.as_ref().unwrap());
        assert_eq!(limits.asm.to_string(), predicted);
        [limits.analyzer, limits.writer, streamed.writer].map(cells).concat()
    });
}

#[test]
fn counts_of_each_behaviour_match_real_asm() {
    releases("asm-").iter().for_each(|asm| counts_match(asm));
}

#[test]
fn limit_usage_and_verdicts_match_real_asm() {
    releases("limits-").iter().for_each(|asm| limits_match(asm, asm));
}

#[test]
fn a_release_without_limits_predicts_those_of_the_newest() {
    limits_match("9.4", "9.11.1");
}
