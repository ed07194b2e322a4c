//! `check --tool` against what real PIT, Kover and groovyc did with the classes of
//! `classfiles/tools.jar`. `classfiles/rebuild-tools` records that.

use serde_json::Value;

use crate::support::{SECONDS_PER_COST, jvmframes};

const JAR: &str = "classfiles/tools.jar";
const LIMITS: &str = include_str!("../../classfiles/counts/tools-limits.tsv");
const SECONDS: &str = include_str!("../../classfiles/counts/tools-seconds.tsv");

fn rows<const COLUMNS: usize>(table: &str) -> Vec<[&str; COLUMNS]> {
    let cells = table.lines().skip(1).map(|row| row.split('\t').collect::<Vec<_>>());
    cells.map(|cells| cells.try_into().unwrap()).collect()
}

/// The findings that make `check` fail for one class of the jar.
fn errors(tool: &str, file: &str) -> Vec<Value> {
    let class = file.rsplit('/').next().unwrap().trim_end_matches(".class");
    let run = jvmframes(&["check", "--format", "json", "--tool", tool, "--include", class, JAR]);
    let mut errors = run.json()["findings"].as_array().unwrap().clone();
    errors.retain(|finding| finding["level"] == "error");
    run.exits(i32::from(!errors.is_empty())).says("");
    // The jar holds some classes for several versions of Java.
    errors.retain(|finding| finding["origin"] == format!("{JAR}!{file}"));
    errors
}

/// The length in a message such as "from 100 to 65,551 bytes".
fn predicted_length(message: &str) -> u32 {
    let before_unit = message.split_once(" bytes").unwrap().0;
    before_unit.rsplit_once(' ').unwrap().1.replace(',', "").parse().unwrap()
}

#[test]
fn pit_and_kover_fail_on_the_same_side_of_each_limit_as_the_real_ones() {
    let rows = rows(LIMITS);
    assert_eq!(rows.len(), 30);
    for [tool, file, thrown, length] in rows {
        let mut failures = errors(tool, file);
        // No time is recorded for these, and some are slow as well.
        failures.retain(|finding| finding["rule"] == "tool-failure");
        let message = failures.first().map(|finding| finding["message"].as_str().unwrap());
        let agrees = match (thrown, message) {
            ("-", _) => message.is_none(),
            ("MethodTooLargeException", Some(message)) => {
                Ok(predicted_length(message)) == length.parse()
            }
            ("LimitExceededException", Some(message)) => message.contains("of the operations"),
            ("JSR/RET are not supported", Some(message)) => message.contains("subroutines"),
            ("Unsupported class file major version", Some(message)) => message.contains("reads up"),
            _ => false,
        };
        assert!(agrees, "{tool} on {file} gave {thrown} {length}, but check says {message:?}");
    }
}

#[test]
fn pit_kover_and_groovyc_stall_where_the_real_ones_do() {
    let rows = rows(SECONDS);
    assert_eq!(rows.len(), 7);
    for [tool, file, seconds] in rows {
        let (real, errors) = (seconds.parse::<f64>().unwrap(), errors(tool, file));
        let agrees = match &errors[..] {
            [] => real < 0.5,
            [stall] if stall["rule"] == "tool-stall" => {
                let estimate = stall["value"].as_f64().unwrap() * SECONDS_PER_COST;
                real > 2.0 && (real / 5.0..real * 5.0).contains(&estimate)
            }
            _ => false,
        };
        assert!(agrees, "{tool} took {real} s on {file}, but check says {errors:?}");
    }
}
