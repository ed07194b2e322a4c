//! Every command says the same of a method, and `fix` does what `explain` says that it will.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::assembler::{Code, late_arrivals};
use crate::support::class::{ClassFile, class};
use crate::support::findings::{branchy, padded};
use crate::support::zip::jar;
use crate::support::{Run, Sandbox, jvmframes};

const STEPS: &[u8] = include_bytes!("../../classfiles/java/demo/OptionalSteps.class");

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Standard output on one line, whatever way it was wrapped.
fn prose(run: &Run) -> String {
    Vec::from_iter(run.stdout.split_whitespace()).join(" ")
}

fn json(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    let run = sandbox.run(&[arguments, &["--format", "json"]].concat());
    serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{arguments:?}: {run:?}"))
}

fn with_files(files: &[(&str, &[u8])]) -> Sandbox {
    let sandbox = Sandbox::new();
    files.iter().for_each(|(name, bytes)| _ = sandbox.write(name, bytes));
    sandbox
}

fn long(bytes: usize) -> Vec<u8> {
    ClassFile::new("A").method("run", &padded(bytes), &[]).bytes()
}

/// The origin, name and descriptor of a method.
type Key = [String; 3];
/// The rule, tool and level of each finding.
type Found = BTreeSet<[String; 3]>;

fn key(method: &Value) -> Key {
    ["origin", "method", "descriptor"].map(|field| text(&method[field]).to_owned())
}

fn found<'a>(findings: impl IntoIterator<Item = &'a Value>) -> Found {
    let parts = |it: &Value| {
        let tool = text(&it["tool"]).split('@').next().unwrap();
        [text(&it["rule"]), tool, text(&it["level"])].map(str::to_owned)
    };
    findings.into_iter().map(parts).collect()
}

fn check(sandbox: &Sandbox, path: &str) -> BTreeMap<Key, Found> {
    let mut by_method = BTreeMap::<_, Found>::new();
    for finding in items(&json(sandbox, &["check", path])["findings"]) {
        by_method.entry(key(finding)).or_default().extend(found([finding]));
    }
    by_method
}

/// Every class file and jar below `classfiles`, as a path from there.
fn fixtures() -> Vec<String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("classfiles");
    let files = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().flatten();
    let names = files.map(|it| it.path().strip_prefix(&root).unwrap().to_str().unwrap().to_owned());
    names.filter(|name| name.ends_with(".class") || name.ends_with(".jar")).collect()
}

/// The `part` of every so many `parts` of the fixtures, which spreads the work over several tests.
fn all_commands_agree(part: usize, parts: usize) {
    let mut explained = 0;
    for name in fixtures().into_iter().skip(part).step_by(parts) {
        let input = if name.ends_with(".jar") { "in.jar" } else { "in.class" };
        let bytes = fs::read(format!("{}/classfiles/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let sandbox = with_files(&[(input, &bytes), ("old.class", &class("Old"))]);
        let checked = check(&sandbox, input);

        let (mut statuses, mut analyzed) = (BTreeMap::new(), BTreeMap::new());
        for method in sandbox.list(&[input]).json_lines() {
            let findings = [items(&method["findings"]), items(&method["notes"])].concat();
            if let Some(worst) = findings.first() {
                statuses.insert(key(&method), worst["status"].clone());
                analyzed.insert(key(&method), found(&findings));
            }
        }
        assert_eq!(analyzed, checked, "analyze on {name}");

        let compared = json(&sandbox, &["diff", "old.class", input]);
        let changes = items(&compared["changes"]).iter().filter(|it| it["worsened"] != json!([]));
        let new = changes.map(|it| (key(&it["new"]), found(items(&it["worsened"]))));
        assert_eq!(BTreeMap::from_iter(new), checked, "diff on {name}");
        if checked.is_empty() {
            continue;
        }
        let page = sandbox.run(&["analyze", "--format", "html", input]).stdout;
        assert!(page.contains(&format!("<b>{}</b> flagged", checked.len())), "{name}");
        assert_eq!(page.matches("<section id=method-").count(), checked.len().min(100), "{name}");

        // The random classes have many methods with the same finding, of which one will do.
        let mut seen = BTreeSet::new();
        let mut outputs = BTreeMap::new();
        for (method, findings) in checked.iter().filter(|it| seen.insert((&it.0[0], it.1))) {
            let selector = format!("{}{}", method[1], method[2]);
            let run = sandbox.run(&["explain", "--format", "json", &method[0], &selector]);
            if run.status == Some(2) {
                let rule =
                    findings.iter().find(|it| run.stderr.contains(&format!("finds {}", it[0])));
                assert!(rule.is_some(), "{name}: {}", run.stderr);
                continue;
            }
            let said = run.clean().json();
            assert_eq!(said["status"], statuses[method], "{name} {selector}");
            assert_eq!(found(items(&said["findings"])), *findings, "{name} {selector}");
            assert!(
                said["shapes"][0]["shape"] != "healthy" && said["advice"] != json!([]),
                "{name}"
            );
            for promise in items(&said["fixes"]) {
                assert_kept(&sandbox, input, method, promise, &mut outputs);
            }
            explained += 1;
        }
    }
    assert!(explained > 0);
}

/// Runs the `fix` that `explain` names, and measures what it wrote. `outputs` has the methods of the
/// runs so far, by their flags.
fn assert_kept(
    sandbox: &Sandbox,
    input: &str,
    method: &Key,
    promise: &Value,
    outputs: &mut BTreeMap<String, Vec<Value>>,
) {
    if promise["cost"].is_null() {
        return assert!(promise["reason"].is_string(), "{method:?}: {promise}");
    }
    let flags: Vec<_> = items(&promise["flags"]).iter().map(text).collect();
    let output = input.replace("in.", "out.");
    let written = outputs.entry(flags.join(" ")).or_insert_with(|| {
        sandbox.run(&[&["fix", "--force", input, "-o", &output], &flags[..]].concat()).exits(0);
        sandbox.list(&[&output]).json_lines()
    });
    let origin = method[0].replacen(input, &output, 1);
    let part = format!("{}$part", method[1].trim_matches(['<', '>']));
    let pieces = written.iter().filter(|it| {
        let is_own = it["method"] == *method[1] && it["descriptor"] == *method[2];
        it["origin"] == *origin && (is_own || text(&it["method"]).starts_with(&part))
    });
    let pieces: Vec<_> = pieces.collect();
    let cost: u64 = pieces.iter().filter_map(|it| it["cost"].as_u64()).sum();
    let bytes = pieces.iter().filter_map(|it| it["size"]["bytes"].as_u64()).max();
    assert_eq!(
        json!([cost, bytes, pieces.len() - 1]),
        json!([promise["cost"], promise["bytes"], promise["parts"]]),
        "{method:?} {flags:?}"
    );
    for gone in found(items(&promise["gone"])) {
        let list = if gone[2] == "note" { "notes" } else { "findings" };
        let left = found(pieces.iter().flat_map(|it| items(&it[list])));
        assert!(left.iter().all(|it| it[..2] != gone[..2]), "{method:?} {flags:?} leaves {gone:?}");
    }
}

#[test]
fn all_commands_agree_on_the_first_third_of_the_fixtures() {
    all_commands_agree(0, 3);
}

#[test]
fn all_commands_agree_on_the_second_third_of_the_fixtures() {
    all_commands_agree(1, 3);
}

#[test]
fn all_commands_agree_on_the_last_third_of_the_fixtures() {
    all_commands_agree(2, 3);
}

#[test]
fn no_command_calls_a_method_healthy_that_hotspot_will_not_compile() {
    let sandbox = with_files(&[("A.class", &long(8001)), ("B.class", &long(8000))]);
    for command in [
        &["explain"][..],
        &["analyze"],
        &["explain", "--format", "html"],
        &["analyze", "--format", "html"],
    ] {
        let run = sandbox.run(&[command, &["A.class"]].concat()).clean();
        // The style sheet of a page has a colour for each status.
        let said = prose(&run).rsplit("</style>").next().unwrap().to_owned();
        assert!(said.contains("too many for HotSpot") && !said.contains("healthy"), "{said}");
    }
    sandbox.run(&["fix", "--dry-run", "A.class"]).clean().shows("only notes on 1 method");
    sandbox.run(&["explain", "B.class"]).clean().shows("A.run(int): healthy");
    sandbox.run(&["explain", "--tool", "jacoco", "A.class"]).clean().shows("A.run(int): large");
}

#[test]
fn a_note_on_headroom_is_no_failure() {
    let sandbox = with_files(&[("A.class", &branchy("A", &[("run", 200)]))]);
    sandbox.write("jvmframes.toml", "[limits]\nasm-limits-percent = 0");
    let said = json(&sandbox, &["explain", "A.class"]);
    assert_eq!(
        (&said["findings"][0]["rule"], &said["status"]),
        (&json!("asm-limits"), &json!("large"))
    );
}

#[test]
fn diff_reports_each_limit_that_is_crossed_however_small_the_step() {
    for (old, new, rule) in [(8000, 8001, "jit-size"), (60_000, 60_001, "method-size")] {
        let sandbox = with_files(&[("old/A.class", &long(old)), ("new/A.class", &long(new))]);
        sandbox.write(
            "old.json",
            sandbox.run(&["analyze", "--all", "--format", "json", "old"]).stdout,
        );
        for old in ["old", "old.json"] {
            sandbox.run(&["diff", "--top", "0", old, "new"]).exits(1).shows(" bytes of code");
            let change = &json(&sandbox, &["diff", old, "new"])["changes"][0];
            assert_eq!(
                (&change["kind"], &change["worsened"][0]["rule"]),
                (&json!("worse"), &json!(rule))
            );
        }
        sandbox.run(&["diff", "new", "old"]).clean().shows(&format!("Gone: {rule}."));
        sandbox
            .run(&["diff", "--fail-on=error", "--top=0", "old", "new"])
            .clean()
            .shows("\nworse ");
        sandbox.write("jvmframes.toml", format!("[rules]\n{rule} = 'off'"));
        sandbox.run(&["diff", "old", "new"]).clean();
    }
    let sandbox = with_files(&[("old/A.class", &long(9000)), ("new/A.class", &long(20_000))]);
    sandbox.run(&["diff", "old", "new"]).clean();
}

#[test]
fn diff_goes_by_the_limits_and_the_ignores_of_check() {
    let sandbox = Sandbox::with_low_limits();
    sandbox
        .write("old/A.class", branchy("A", &[("m", 2)]))
        .write("new/A.class", branchy("A", &[("m", 20)]));
    sandbox.run(&["diff", "old", "new"]).exits(1).shows("the limit is 40");
    sandbox.write("new/A.class", STEPS).write("jvmframes.toml", "[[ignore]]\nmethods = ['*.run']");
    sandbox.run(&["diff", "old", "new"]).clean();
}

/// A class that has no room for a tool's constants, whose methods have these lengths.
fn crowded(lengths: [usize; 2]) -> Vec<u8> {
    let [first, second] = lengths.map(padded);
    let mut class =
        ClassFile::new("Big").method("first", &first, &[]).method("second", &second, &[]);
    for number in class.pool.len() as u32..65_530 {
        class.constant([&[3], &number.to_be_bytes()[..]].concat());
    }
    class.bytes()
}

#[test]
fn a_finding_about_a_class_is_not_new_for_going_with_another_method() {
    let sandbox =
        with_files(&[("old/B.class", &crowded([9, 5])), ("new/B.class", &crowded([5, 9]))]);
    sandbox.run(&["check", "--tool", "jacoco", "new"]).exits(1);
    sandbox.run(&["diff", "--tool", "jacoco", "old", "new"]).clean();
}

#[test]
fn fix_blames_a_full_constant_pool_on_the_class() {
    let sandbox = with_files(&[("B.class", &crowded([9, 5]))]);
    for flags in [&[][..], &["--split"]] {
        let run =
            sandbox.run(&[&["fix", "--dry-run", "--tool", "jacoco", "B.class"], flags].concat());
        let said = prose(&run.clean());
        assert!(said.contains("left alone: the class as a whole is the cause"), "{said}");
        assert!(said.ends_with("1 class stays flagged."), "{said}");
        assert!(
            !["first", "slots", "split the method"].iter().any(|it| said.contains(it)),
            "{said}"
        );
    }
}

#[test]
fn fix_blames_locals_only_where_they_make_the_frames_wide() {
    let deep = [vec![0x03; 400], vec![0x57; 400], vec![0xB1]].concat();
    let flat = [[0x03, 0x57].repeat(400), vec![0xB1]].concat();
    for (stack, code, reason) in
        [(400, deep, "up to 400 words on the operand stack"), (1, flat, "frames are narrow")]
    {
        let class = ClassFile::new("A").with_method(9, b"run", "()V", &Code::new(stack, 0, &code));
        let sandbox = with_files(&[
            ("A.class", &class.bytes()),
            ("jvmframes.toml", b"[limits]\nframe-memory = 99"),
        ]);
        let said = &json(&sandbox, &["fix", "--dry-run", "A.class"])["methods"][0]["reason"];
        assert!(text(said).contains(reason), "{said}");
    }
}

#[test]
fn explain_promises_no_gain_that_fix_would_refuse() {
    let signed = jar(&[("META-INF/KEY.SF", b""), ("A.class", STEPS)]);
    let chain = include_bytes!("../../classfiles/java/demo/CopyChain.class");
    let sandbox = with_files(&[("app.jar", &signed), ("Chain.class", chain)]);
    // Pinning makes the code longer, which here takes it past a limit.
    let bytes = &json(&sandbox, &["explain", "Chain.class"])["method"]["size"]["bytes"];
    sandbox.write("jvmframes.toml", format!("[limits]\nmethod-size = {bytes}"));
    for (path, reason) in [("app.jar", "the jar is signed"), ("Chain.class", "was refused")] {
        let promise = &json(&sandbox, &["explain", path])["fix"];
        assert!(
            promise["cost"].is_null() && text(&promise["reason"]).contains(reason),
            "{promise}"
        );
        assert_eq!(json(&sandbox, &["fix", "--dry-run", path])["summary"]["rewritten"], 0);
    }
}

#[test]
fn an_unpacked_signed_jar_is_refused_as_the_jar_is() {
    let signature = b"Signature-Version: 1.0\r\n\r\nName: demo/Optional\r\n Steps.class\r\n";
    let sandbox = with_files(&[
        ("in/app/META-INF/KEY.SF", signature),
        ("in/app/demo/OptionalSteps.class", STEPS),
        ("in/app/later/A.class", STEPS),
        ("in/other/A.class", STEPS),
    ]);
    let before = sandbox.files("in/app");
    for path in ["in/app", "in/app/demo", "in/app/demo/OptionalSteps.class"] {
        for destination in ["--dry-run", "--in-place"] {
            let run =
                sandbox.run(&["fix", destination, path]).exits(2).shows("0 methods in 0 classes");
            assert!(run.stderr.contains("is signed (META-INF/KEY.SF)"), "{}", run.stderr);
        }
        assert!(json(&sandbox, &["explain", path])["fix"]["cost"].is_null());
    }
    sandbox.run(&["fix", "in", "-o", "out"]).exits(2).shows("Rewrote 1 method");
    assert!(sandbox.files("in/app") == before && sandbox.files("out/app") == before);
    assert!(sandbox.read("out/other/A.class") != STEPS);
    // The signature above this input does not cover it.
    sandbox.run(&["fix", "--in-place", "in/app/later"]).clean().shows("Rewrote 1 method");
}

#[test]
fn a_method_that_watch_saved_is_explained_by_what_it_measured() {
    let class = ClassFile::new("a/B").with_method(9, b"run", "(I)V", &late_arrivals(40)).bytes();
    let sandbox = with_files(&[("saved/B-run-analyzer.class", &class)]);
    let save = |name: &str, nanos: u64| {
        let figures = json!({
            "class": "a/B", "name": name, "descriptor": "(I)V", "engine": "analyzer", "runs": 90,
            "interpreter": "org.objectweb.asm.tree.analysis.BasicInterpreter", "merges": 90_000,
            "cpu_nanos": nanos, "running": false, "cured": false, "not_cured": null, "failure": null,
        });
        sandbox.write("saved/B-run-analyzer.json", figures.to_string());
    };
    for (nanos, status) in [(300_000_000, "costly"), (4_000_000_000, "stalls")] {
        save("run", nanos);
        let said = json(&sandbox, &["explain", "saved"]);
        assert_eq!(
            (&said["status"], &said["shapes"][0]["shape"]),
            (&json!(status), &json!("late-arrivals"))
        );
        assert!(said["advice"] != json!([]) && said["fixes"] == json!([]), "{said}");
    }
    sandbox
        .run(&["explain", "saved/B-run-analyzer.class"])
        .clean()
        .shows("spend 4.0 s on it")
        .shows("watch --cure");
    let endless =
        json!({"engine": "writer", "runs": 1, "merges": 9, "cpu_nanos": 9, "unsettled": "why"});
    sandbox.write("saved/B-run-analyzer.json", endless.to_string());
    assert_eq!(json(&sandbox, &["explain", "saved"])["advice"][0]["remedy"], "other");
    save("other", 4_000_000_000);
    assert_eq!(json(&sandbox, &["explain", "saved"])["status"], "healthy");
}

#[test]
fn a_saved_method_is_replayed_in_a_release_that_is_as_slow_as_the_tools() {
    let chain = include_bytes!("../../classfiles/java/demo/GuardChain.class");
    // What real ASM 9.4 does, which is far more than the newest.
    let recorded = include_str!("../../classfiles/counts/asm-9.4.tsv");
    let column = recorded.lines().next().unwrap().split('\t').position(|it| it == "writer_merges");
    let row = recorded.lines().find(|row| row.starts_with("java\tdemo/GuardChain\trun"));
    let merges: u64 = row.unwrap().split('\t').nth(column.unwrap()).unwrap().parse().unwrap();
    let figures =
        json!({"engine": "writer", "runs": 1, "merges": merges, "cpu_nanos": 900_000_000});
    let sandbox = with_files(&[("A.class", chain), ("A.json", figures.to_string().as_bytes())]);
    assert_eq!(json(&sandbox, &["explain", "A.class"])["method"]["writer"]["merges"], merges);
}

#[test]
fn each_time_says_whose_it_is_and_the_tools_comes_first() {
    let route = "classfiles/scalac.jar!Route$.class";
    let said = jvmframes(&["explain", "--tool", "scalac-opt", "--format", "json", route]).json();
    let stall = text(&said["findings"][0]["message"]).split_once("about ").unwrap().1;
    let time = stall.split_once(" on ").unwrap().0;
    let run = |arguments: &[&str]| {
        prose(&jvmframes(
            &[arguments, &["--tool", "scalac-opt", "--include", "Route$.route"]].concat(),
        ))
    };
    let pages = [["analyze", "classfiles/scalac.jar"], ["explain", route]];
    for page in pages.map(|[command, path]| run(&[command, "--format", "html", path])) {
        let section =
            page.split_once("<section id=method-0>").unwrap().1.split_once("</section>").unwrap().0;
        assert!(section.contains(&format!("scalac -opt will spend about {time}")), "{section}");
        assert!(!section.contains("Cost:") && section.contains("late-arrivals"), "{section}");
        let micros = &said["findings"][0]["delay"]["micros"];
        assert!(page.contains(&format!("data-key={micros}>{time}<td>scalac-opt<td")), "{page}");
    }
    for table in [
        run(&["analyze", "classfiles/scalac.jar"]),
        run(&["diff", "classfiles/modern", "classfiles/scalac.jar"]),
    ] {
        assert!(table.contains(&format!(" {time} scalac-opt ")), "{table}");
    }
    assert!(run(&["explain", route]).contains("Expect scalac -opt to take about"));
}

/// The explanation of a class of `samples/initializers`, under a limit that its initializer passes.
fn initializer(class: &str, more: &[&str]) -> Run {
    let sandbox = with_files(&[("jvmframes.toml", b"[limits]\nmethod-size = 140")]);
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/samples/initializers");
    sandbox.run(&[&["explain", "--source-root", folder, folder, class], more].concat()).clean()
}

#[test]
fn no_advice_moves_a_store_to_a_final_field() {
    let source = include_str!("samples/initializers/Initializers.java");
    let line = |text: &str| source.lines().position(|line| line.contains(text)).unwrap() + 1;
    for (class, remedies, first, last) in [
        ("Bare", &["split-class"][..], "B0,", "B11,"),
        ("Rich", &["move-values", "split-class"], "R0(", "R3("),
        ("Tables", &["move-values"], "LARGE", "LARGE"),
        ("Fields", &["split-class"], "F0 ", "F23 "),
        ("Registry", &["split"], "\"k0\"", "\"k15\""),
        ("Holder", &["move-values"], "int[] values", "int[] values"),
    ] {
        let said = initializer(class, &["--format", "json"]).json();
        let advice = items(&said["advice"]);
        assert_eq!(
            Vec::from_iter(advice.iter().map(|it| text(&it["remedy"]))),
            remedies,
            "{class}"
        );
        let parts = items(&advice.last().unwrap()["parts"]);
        assert_eq!(
            json!([parts[0]["first"], parts.last().unwrap()["last"]]),
            json!([line(first), line(last)]),
            "{class}"
        );
    }
}

#[test]
fn explain_shows_the_text_of_the_lines_that_it_names() {
    initializer("Tables", &[]).shows(" | static final int[] LARGE = {0, 1, 2,");
    initializer("Registry", &["--format", "html"]).shows(" | NAMES.put(&quot;k0&quot;");

    let lines = |count| "package demo;\n".to_owned() + &"\tstep(\x1b[2J);\r\n".repeat(count);
    let sandbox = with_files(&[
        ("A.class", STEPS),
        ("src/main/demo/OptionalSteps.java", lines(3000).as_bytes()),
    ]);
    sandbox
        .run(&["explain", "A.class"])
        .clean()
        .shows("src/main/demo/OptionalSteps.java:\n")
        .shows(r" | step(\u{1b}[2J);");
    // This file cannot be the one that was compiled.
    sandbox.write("src/main/demo/OptionalSteps.java", lines(900));
    assert_eq!(json(&sandbox, &["explain", "A.class"])["source"], Value::Null);
}

#[test]
fn the_agent_is_offered_only_for_a_method_that_can_be_split() {
    let offers =
        |class| prose(&initializer(class, &[])).contains("`jvmframes watch --cure` splits it");
    assert_eq!([offers("Registry"), offers("Fields")], [true, false]);
}

#[test]
fn a_long_list_is_cut_for_people_and_whole_in_json() {
    let descriptor = format!("(I{})V", "Ljava/util/concurrent/ConcurrentHashMap;".repeat(200));
    let code = Code { max_locals: 300, ..late_arrivals(40) };
    let class = ClassFile::new("A").with_method(9, b"run", &descriptor, &code).pick("run").bytes();
    let sandbox = Sandbox::with_low_limits();
    sandbox.write("new/A.class", class).write("old/B.class", crate::support::class::class("B"));
    for command in [
        "check new",
        "check --format github new",
        "analyze new",
        "explain new",
        "diff old new",
        "fix --dry-run new",
    ] {
        let run = sandbox.run(&Vec::from_iter(command.split(' ')));
        assert!(run.stdout.lines().all(|line| line.len() < 400), "{}", run.stdout);
        assert!(run.stdout.matches("ConcurrentHashMap").count() < 20, "{}", run.stdout);
    }
    let finding = &json(&sandbox, &["check", "new"])["findings"][0];
    assert_eq!(text(&finding["message"]).matches("ConcurrentHashMap").count(), 200);

    let printed =
        sandbox.run(&["check", "new"]).shows("A.run(int, ConcurrentHashMap, and 199 more)").stdout;
    let command = printed.split_once("run: jvmframes ").unwrap().1.lines().next().unwrap();
    let said =
        sandbox.run(&shlex::split(&format!("{command} --format json")).unwrap()).clean().json();
    assert_eq!(said["method"]["descriptor"], descriptor);

    let patterns: Vec<_> =
        (0..99).map(|it| format!("--tool-exclude=jacoco=some.package{it}.*")).collect();
    let run = sandbox.run(&[&["check".to_owned(), "new".to_owned()], &patterns[..]].concat());
    assert!(
        run.shows("of this run to: jvmframes explain new").stdout.lines().all(|it| it.len() < 400)
    );
}

#[test]
fn a_tool_gets_the_same_advice_whether_or_not_it_is_named() {
    let advice = |flags: &[&str]| {
        let path = "classfiles/java/demo/GuardChain.class";
        let said = jvmframes(&[&["explain", "--format", "json", path], flags].concat()).json();
        let of_pit =
            items(&said["findings"]).iter().find(|it| text(&it["tool"]).starts_with("pit@"));
        of_pit.unwrap()["advice"].clone()
    };
    assert_eq!(advice(&[]), advice(&["--tool", "pit"]));
}

#[test]
fn a_method_without_code_is_not_overlooked() {
    let wide = ClassFile::new("A").declare(0x0401, "m", &format!("({})V", "I".repeat(255)));
    let sandbox =
        with_files(&[("old/A.class", &class("A")), ("new/A.class", &wide.pick("pick").bytes())]);
    sandbox.run(&["analyze", "new"]).clean().shows("1 method is invalid.");
    sandbox.run(&["diff", "old", "new"]).exits(1).shows("256 words");
    sandbox.run(&["diff", "new", "new"]).clean();
}
