//! Every fixture against the counts that real ASM gave for it, in classfiles/counts.

use std::collections::HashMap;

use jvmframes::{Counts, MethodReport, Options, Refusal, Usage};

use crate::support::{fixture, options, report};

/// Checks that `columns` gives the rest of each row of the table, for every method of its classes.
fn compare(table: &str, options: Options, columns: impl Fn(&MethodReport) -> String) {
    let table = String::from_utf8(fixture(table)).unwrap();
    let mut classes = HashMap::new();
    for row in table.lines().skip(1) {
        let [folder, class, name, descriptor, expected] =
            row.splitn(5, '\t').collect::<Vec<_>>()[..]
        else {
            panic!("{row}");
        };
        let path = format!("{folder}/{class}.class");
        let methods =
            classes.entry(path.clone()).or_insert_with(|| report(&fixture(&path), options).methods);
        let method = methods.remove(0);
        assert_eq!((&*method.name, &*method.descriptor), (name, descriptor));
        assert!(method.is_exact(), "{path} {name}");
        assert_eq!(columns(&method), expected, "{path} {name}");
        for counts in method.analyzer.iter().chain(&method.writer) {
            assert!(counts.merges.max(counts.ordered_merges) <= counts.bound, "{path} {name}");
        }
    }
    assert!(classes.len() >= 18);
    assert!(classes.values().all(Vec::is_empty));
}

fn counts_match(asm: &str) {
    let cell = |engine: &Result<Counts, Refusal>, field: fn(&Counts) -> u64| {
        engine.as_ref().map_or("-".to_owned(), |counts| field(counts).to_string())
    };
    compare(&format!("counts/asm-{asm}.tsv"), options(asm), |method| {
        [
            method.size.nodes.to_string(),
            method.size.max_locals.to_string(),
            cell(&method.analyzer, |counts| counts.merges),
            cell(&method.analyzer, |counts| counts.slots),
            cell(&method.writer, |counts| counts.merges),
        ]
        .join("\t")
    });
}

fn limits_match(replayed: &str, predicted: &str) {
    let cells = |usage: Option<Usage>| {
        usage.map_or("-\t-\t-".to_owned(), |usage| {
            assert!(usage.exact);
            format!("{}\t{}\t{}", usage.bytes, usage.operations, usage.exceeds_limits())
        })
    };
    let mut options = options(replayed);
    options.predict_limits = true;
    compare(&format!("counts/limits-{predicted}.tsv"), options, |method| {
        let limits = method.limits.as_ref().unwrap();
        assert_eq!(limits.asm.to_string(), predicted);
        format!("{}\t{}", cells(limits.analyzer), cells(limits.writer))
    });
}

#[test]
fn counts_of_each_behaviour_match_real_asm() {
    ["7.0", "9.4", "9.5", "9.6", "9.7", "9.10.1", "9.11", "9.11.1"]
        .into_iter()
        .for_each(counts_match);
}

#[test]
fn limit_usage_and_verdicts_match_real_asm() {
    limits_match("9.11", "9.11");
    limits_match("9.11.1", "9.11.1");
}

#[test]
fn a_release_without_limits_predicts_those_of_the_newest() {
    limits_match("9.4", "9.11.1");
}
