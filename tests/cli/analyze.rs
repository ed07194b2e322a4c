//! `jvmframes analyze`, its formats and its flags.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::class::{ClassFile, class};
use crate::support::zip::{Entry, Zip};
use crate::support::{BINARY, Sandbox, jvmframes};

const EXPLODING: &str = "classfiles/router-2.12.9";
const HEALTHY: &str = "classfiles/router-2.12.8";
/// Many quick methods of all shapes.
const GENERATED: &str = "classfiles/generated";

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

#[test]
fn the_table_tells_the_two_routers_apart() {
    let run = jvmframes(&["analyze", "--tool", "scalac@2.12.9", "--top", "2", HEALTHY, EXPLODING])
        .clean();
    let lines: Vec<_> = run.stdout.lines().collect();
    assert_eq!(
        words(lines[0]),
        ["STATUS", "COST", "TIME", "IN", "MERGES", "BOUND", "WASTE", "BYTES", "LOCALS", "METHOD"]
    );
    for (row, status, folder) in [(1, "stalls", EXPLODING), (5, "large", HEALTHY)] {
        assert!(lines[row].starts_with(status), "{}", run.stdout);
        assert!(lines[row].ends_with("  demo.Router$.route(Object)"), "{}", run.stdout);
        assert!(lines[row + 1].trim().starts_with("demo/Router.scala:"), "{}", run.stdout);
        assert!(lines[row + 1].ends_with(&format!(" in {folder}")), "{}", run.stdout);
    }
    assert_eq!(lines.last(), Some(&"1 method stalls a tool. 1 method is too large."));
    assert!(
        jvmframes(&["analyze", "classfiles/modern"])
            .clean()
            .stdout
            .ends_with("\nNothing explodes.\n")
    );
}

#[test]
fn the_table_spells_out_the_gravest_finding_and_names_the_others() {
    let text = words(&jvmframes(&["analyze", EXPLODING]).clean().stdout).join(" ");
    assert!(text.contains("scalac will spend about ") && !text.contains("JaCoCo will"), "{text}");
    assert!(text.contains("tool-failure (jacoco@0.8.16), "), "{text}");
}

#[test]
fn the_table_fits_100_columns_and_shows_any_name_as_text() {
    let (sandbox, long) = (Sandbox::new(), "long".repeat(40));
    let odd = ClassFile::new(format!("{long}/{long}")).pick(&long).pick("\x1b[2J\n\u{202e}");
    sandbox.write(format!("{long}/A.class"), odd.source(&long).bytes());
    let run = sandbox.run(&["analyze", "."]).clean();
    assert!(run.stdout.lines().all(|line| line.len() <= 100), "{}", run.stdout);
    assert!(run.stdout.contains(r"\u{1b}[2J\u{a}\u{202e}"), "{}", run.stdout);
    for format in ["table", "json", "jsonl", "csv"] {
        let run = sandbox.run(&["analyze", "--format", format, "."]).clean();
        assert!(!run.stdout.contains(['\x1b', '\u{202e}']), "{}", run.stdout);
    }
}

#[test]
fn colour_comes_only_when_asked_for_off_a_terminal() {
    assert!(!jvmframes(&["analyze", HEALTHY]).stdout.contains('\x1b'));
    assert!(
        jvmframes(&["analyze", "--color", "always", HEALTHY]).stdout.contains("\x1b[32mhealthy")
    );
}

#[test]
fn json_lines_have_the_counts_of_real_asm() {
    let run =
        jvmframes(&["analyze", "--all", "--format", "jsonl", "--asm", "9.5", EXPLODING]).clean();
    let counts = include_str!("../../classfiles/counts/asm-9.5.tsv");
    let rows = counts.lines().filter_map(|line| line.strip_prefix("router-2.12.9\t"));
    // The last two columns are those of `--streaming`.
    let expected: Vec<_> = rows.map(|row| row.rsplitn(3, '\t').last().unwrap()).collect();
    let mut found = Vec::new();
    for record in run.json_lines() {
        let fields = "class method descriptor size/nodes size/max_locals analyzer/merges analyzer/slots \
                      analyzer/ordered_merges writer/merges writer/slots writer/ordered_merges";
        let cell =
            |field| record.pointer(&format!("/{field}")).unwrap().to_string().replace('"', "");
        found.push(fields.split(' ').map(cell).collect::<Vec<_>>().join("\t"));
        let slots = |engine: &str| record[engine]["slots"].as_u64().unwrap();
        assert_eq!(record["cost"], slots("analyzer") + slots("writer"));
        assert_eq!(record["origin"], "classfiles/router-2.12.9/demo/Router$.class");
        assert_eq!(record["source"], "demo/Router.scala");
    }
    assert_eq!(found, expected);
}

#[test]
fn a_json_document_says_what_it_holds() {
    let document = |args: &[&str]| {
        jvmframes(&[&["analyze", "--format", "json", GENERATED], args].concat()).clean()
    };
    let all = document(&["--all", "--asm", "9.4"]);
    let json = all.json();
    assert_eq!(
        json!([json["format_version"], json["asm"], json["complete"]]),
        json!([1, "9.4", true])
    );
    assert_eq!(json["summary"]["methods"], json["methods"].as_array().unwrap().len());

    let top = document(&["--asm", "9.4"]).json();
    assert_eq!((&top["complete"], &top["summary"]), (&json!(false), &json["summary"]));
    assert_eq!(top["selection"], json!({"sort": "cost", "top": 20, "include": [], "exclude": []}));
    assert_eq!(document(&["--all", "--exclude", "Wild*"]).json()["complete"], false);
}

#[test]
fn the_top_is_the_start_of_the_whole_order() {
    let number =
        |record: &Value, field: &str| record.pointer(field).and_then(Value::as_f64).unwrap_or(0.0);
    let both = |record: &Value, count: &str| {
        number(record, &format!("/analyzer/{count}")) + number(record, &format!("/writer/{count}"))
    };
    for key in ["cost", "merges", "waste", "bytes", "locals", "name"] {
        let list = |args: &[&str]| {
            let common =
                ["analyze", "--format", "jsonl", "--sort", key, GENERATED, "classfiles/modern"];
            jvmframes(&[&common, args].concat()).clean().json_lines()
        };
        let all = list(&["--all"]);
        assert_eq!(list(&["--top", "7", "--jobs", "3"]), all[..7], "{key}");
        assert!(
            all.is_sorted_by_key(|record| match key {
                "cost" => (-number(record, "/cost"), None),
                "merges" => (-both(record, "merges"), None),
                "waste" => (
                    -both(record, "merges").max(1.0) / both(record, "ordered_merges").max(1.0),
                    None
                ),
                "bytes" => (-number(record, "/size/bytes"), None),
                "locals" => (-number(record, "/size/max_locals"), None),
                _ => (0.0, Some((record["class"].as_str(), record["method"].as_str()))),
            }),
            "{key}"
        );
    }
}

#[test]
fn globs_choose_classes_and_methods() {
    let sandbox = Sandbox::new();
    sandbox.write("1.class", ClassFile::new("a/b/One$").pick("x").pick("y").bytes());
    sandbox.write("2.class", ClassFile::new("a/Two").pick("z").bytes());
    let methods =
        |args: &[&str]| sandbox.list(&[&["."], args].concat()).clean().field("method").concat();
    assert_eq!(methods(&["--include", "a.*"]), "xyz");
    assert_eq!(methods(&["--include", "a/b/**"]), "xy");
    assert_eq!(methods(&["--include", "a.b.One$.y", "--include", "*.Two"]), "yz");
    assert_eq!(methods(&["--include", "a.*", "--exclude", "*.{x,z}"]), "y");
}

#[test]
fn an_include_that_matches_nothing_fails_every_command() {
    let message = "include `demo.Router`: no method is left; a glob must match a whole name, as \
                   `*.Router$` and `*.Router*.route` do";
    for command in [&["analyze"][..], &["check"], &["diff", EXPLODING], &["fix", "--dry-run"]] {
        let run = |flags: &[&str]| jvmframes(&[command, &[EXPLODING], flags].concat());
        let failed = run(&["--include", "demo.Router"]).exits(2).says(&format!("error: {message}"));
        for verdict in ["Nothing explodes", "Passed", "No regression", "needs rewriting"] {
            assert!(!failed.stdout.contains(verdict), "{}", failed.stdout);
        }
        run(&["--include", "demo.Router", "--allow-empty"])
            .exits(0)
            .says(&format!("warning: {message}"));
        run(&["--exclude", "demo.*"]).exits(0).says("warning: exclude `demo.*`: no method is left");
    }
}

#[test]
fn formats_without_a_summary_say_that_they_are_cut_short() {
    let sandbox = Sandbox::new();
    let class = (0..21).fold(ClassFile::new("A"), |class, index| class.pick(format!("m{index}")));
    sandbox.write("A.class", class.bytes());
    for format in ["jsonl", "csv"] {
        let run =
            |flags: &[&str]| sandbox.run(&[&["analyze", ".", "--format", format], flags].concat());
        run(&[]).exits(0).says("20 of 21 methods are listed; --all lists every one");
        run(&["--top", "20"]).clean();
    }
}

#[test]
fn every_large_number_takes_a_unit() {
    let path = "classfiles/java/demo/Assorted.class";
    for (command, with_units, plain) in [
        (&["analyze"][..], "--method-work=0.2k", "--method-work=200"),
        (&["analyze"], "--class-work=1k", "--class-work=1000"),
        (&["analyze"], "--method-memory=1KiB", "--method-memory=1024"),
        (&["explain"], "--min-cost=0.1k", "--min-cost=100"),
        (&["fix", "--dry-run"], "--min-cost=0.1k", "--min-cost=100"),
        (&["diff", "--format=json", path], "--tolerance=5%", "--tolerance=5"),
    ] {
        let run = |flag| jvmframes(&[command, &[path, flag]].concat()).clean();
        assert_eq!(run(with_units), run(plain));
    }
}

#[test]
fn a_spent_budget_marks_lower_bounds() {
    let args = ["analyze", "--top", "1", "--method-work", "200000", EXPLODING];
    let table = jvmframes(&args).clean().stdout;
    assert!(words(table.lines().nth(1).unwrap())[1].starts_with('>'), "{table}");
    assert!(
        table.contains("1 method ran out of budget") && !table.contains("Nothing explodes."),
        "{table}"
    );
    let json = jvmframes(&[&args[..], &["--format", "json"]].concat()).json();
    assert_eq!(
        json!([json["summary"]["inexact"], json["methods"][0]["analyzer"]["exact"]]),
        json!([1, false])
    );
}

#[test]
fn a_refused_method_has_a_reason_and_hides_no_other() {
    // jsr 5; iconst_0; ireturn; astore_1; ret 1
    let subroutine = [0xA8, 0, 5, 0x03, 0xAC, 0x4C, 0xA9, 1];
    let mixed = ClassFile::new("A")
        .method("bad", &[0xFD], &[])
        .method("old", &subroutine, &[])
        .pick("pick");
    let sandbox = Sandbox::new();
    let records = sandbox.write("A.class", mixed.bytes()).list(&["."]).clean().json_lines();
    let is_null: Vec<_> =
        records.iter().map(|it| [it["analyzer"].is_null(), it["writer"].is_null()]).collect();
    assert_eq!(is_null, [[true, true], [false, true], [false, false]]);
    assert!(records[0]["analyzer_refusal"].as_str().unwrap().starts_with("invalid code: "));
    assert!(records[1]["writer_refusal"].as_str().unwrap().starts_with("jsr/ret"));
    let table = sandbox.run(&["analyze", "."]).clean().stdout;
    assert!(table.contains("\ninvalid ") && table.contains("No counts for 2 methods"), "{table}");
}

#[test]
fn csv_has_the_json_fields_and_no_formula() {
    let sandbox = Sandbox::new();
    sandbox.write("A.class", ClassFile::new("A").pick("=1,\"2\"").bytes());
    let record = sandbox.list(&["."]).json();
    let text = sandbox.run(&["analyze", "--format", "csv", "."]).clean().stdout;
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_reader(text.as_bytes()).deserialize().map(Result::unwrap).collect();
    assert_eq!((rows.len(), rows[0].len()), (1, 30));
    for (column, cell) in &rows[0] {
        let value = match column.split_once('_') {
            Some((engine @ ("analyzer" | "writer"), count)) => &record[engine][count],
            _ => record.get(column).unwrap_or(&record["size"][column]),
        };
        match value {
            _ if column == "method" => assert_eq!(cell, "'=1,\"2\""),
            Value::Null => assert_eq!(cell, "", "{column}"),
            Value::String(text) => assert_eq!(cell, text),
            number => assert_eq!(*cell, number.to_string(), "{column}"),
        }
    }
}

#[test]
fn a_closed_pipe_ends_every_format_quietly() {
    let entry = Entry::deflated("", &class("A"));
    let entries: Vec<_> = (0..5000).map(|index| entry.named(format!("{index}.class"))).collect();
    let sandbox = Sandbox::new();
    sandbox.write("a.jar", Zip::default().bytes(&entries));
    for format in ["table", "json", "jsonl", "csv"] {
        let mut command = Command::new(BINARY);
        command.args(["analyze", "--all", "--format", format]).arg(sandbox.path("a.jar"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(0), vec![]), "{format}");
    }
}

#[test]
fn wrong_usage_exits_with_2_and_names_the_fault() {
    for (args, fault) in [
        (&["analyze"][..], "<PATH>"),
        (&["analyze", ".", "--asm", "6.0"], "not a release of ASM"),
        (&["analyze", ".", "--all", "--top", "3"], "cannot be used with"),
        (&["analyze", ".", "--include", "[a"], "unclosed character class"),
        (&["analyze", ".", "--jobs", "0"], "--jobs"),
    ] {
        let run = jvmframes(args).exits(2);
        assert!(run.stdout.is_empty() && run.stderr.contains(fault), "{run:?}");
    }
}

#[test]
fn completions_know_the_flags() {
    for shell in ["bash", "zsh", "fish", "powershell"] {
        assert!(
            jvmframes(&["completions", shell]).clean().stdout.contains("skip-unreadable"),
            "{shell}"
        );
    }
}
