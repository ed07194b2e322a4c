//! `watch` and `agent` without a JVM: shell scripts stand in for the build and for the agent.
//! `scripts/check-watch` runs the real agent.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{BINARY, Run, Sandbox};

/// Sets `session` to the folder that the agent is given.
const FIND_SESSION: &str = "session=${JAVA_TOOL_OPTIONS##*=};";

fn watch(sandbox: &Sandbox, options: &[&str], script: &str) -> Command {
    let mut command = Command::new(BINARY);
    command.args(["watch", "--agent-dir", "the agent"]).args(options);
    command.args(["--", "sh", "-c", &format!("{FIND_SESSION} {script}")]);
    command
        .current_dir(sandbox.path(""))
        .env_remove("JAVA_TOOL_OPTIONS")
        .env_remove("_JAVA_OPTIONS");
    command
}

/// Runs a command whose one JVM reports these events.
fn reporting(sandbox: &Sandbox, options: &[&str], events: &[Value]) -> Run {
    let ended = json!({"event": "ended"});
    let log: String = events.iter().chain([&ended]).map(|event| format!("{event}\n")).collect();
    sandbox.write("log", log);
    let script = r#"echo code > "$session/1.class"; cp log "$session/1.log""#;
    Run::of(&mut watch(sandbox, options, script)).exits(0)
}

fn method(changes: Value) -> Value {
    let mut event = json!({
        "event": "method", "id": 1, "class": "demo/Router$", "name": "route", "descriptor": "(I)V",
        "source": "Router.scala", "firstLine": 12, "lastLine": 40, "engine": "writer", "runs": 1,
        "merges": 31_000, "cpuNanos": 210_000_000, "running": false, "partial": false, "cured": false,
    });
    event.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    event
}

#[track_caller]
fn assert_says(run: &Run, text: &str) {
    assert!(run.stderr.contains(text), "no {text:?} in:\n{}", run.stderr);
}

#[test]
fn the_command_keeps_its_input_output_status_and_options() {
    let sandbox = Sandbox::new();
    sandbox.write("input", "typed\n");
    let mut command =
        watch(&sandbox, &[], r#"cat; echo "$JAVA_TOOL_OPTIONS; $_JAVA_OPTIONS"; exit 7"#);
    command.stdin(fs::File::open(sandbox.path("input")).unwrap());
    command.env("JAVA_TOOL_OPTIONS", "-Xmx1g").env("_JAVA_OPTIONS", "-Xss4m");
    let run = Run::of(&mut command).exits(7);
    assert!(run.stdout.starts_with("typed\n-Xmx1g -javaagent:/"), "{}", run.stdout);
    assert!(run.stdout.ends_with("; -Xss4m\n"), "{}", run.stdout);
    assert_eq!(run.stdout.lines().count(), 2);
    assert_says(&run, "the command started no JVM");
}

#[test]
fn the_command_keeps_its_limit_on_open_files() {
    let script = r#"ulimit -Sn 200; exec "$0" watch --agent-dir a -- sh -c 'ulimit -Sn'"#;
    let sandbox = Sandbox::new();
    let mut command = Command::new("sh");
    command.args(["-c", script, BINARY]).current_dir(sandbox.path(""));
    assert_eq!(Run::of(&mut command).exits(0).stdout, "200\n");
}

#[test]
fn a_suggested_command_keeps_the_options() {
    let options = ["--cure", "--cure-after", "7", "-o", "slow ones"];
    let run = Run::of(&mut watch(&Sandbox::new(), &options, "true")).exits(0);
    let command = "watch --cure --cure-after 7 -o 'slow ones' --agent-dir 'the agent' --pid PID`";
    assert_says(&run, command);
}

#[test]
fn a_command_that_would_not_run_with_the_agent_starts_without_it() {
    let sandbox = Sandbox::new();
    let show = "#!/bin/sh\necho \"$JAVA_TOOL_OPTIONS\"\n";
    let scripts = [
        ("bin/show", show.to_owned()),
        ("old/bin/java", show.to_owned()),
        ("small/bin/java", show.to_owned()),
        ("whole/bin/java", show.to_owned()),
        ("comment", format!("{show}# java -Xshare:dump\n")),
        ("outer", format!("{show}true || ./inner\n")),
        ("inner", "#!/bin/sh\njava -XX:AOTMode=record\n".to_owned()),
    ];
    for (name, text) in scripts {
        sandbox.write(name, text);
        fs::set_permissions(sandbox.path(name), Permissions::from_mode(0o755)).unwrap();
    }
    sandbox.write("old/release", "JAVA_VERSION=\"1.7.0_80\"\n");
    sandbox.write("small/release", "JAVA_VERSION=\"17\"\nMODULES=\"java.base\"\n");
    sandbox.write("whole/release", "JAVA_VERSION=\"1.8.0_442\"\n");
    sandbox.write("my options", "-Xmx1g \"-XX:ArchiveClassesAtExit=a b.jsa\"\n@loop");
    sandbox.write("loop", "@loop").write("flags", "+AutoCreateSharedArchive\n");
    let gets_agent = |command: &[&str]| {
        let run = sandbox.run(&[&["watch", "--agent-dir", "a", "--"], command].concat()).exits(0);
        let gets_agent = run.stdout.contains("-javaagent:");
        assert_eq!(run.stderr.contains("starts without it"), !gets_agent, "{}", run.stderr);
        let answer = sandbox.run(&[&["agent", "--vet"], command].concat()).clean().stdout;
        assert_eq!(answer, if gets_agent { "" } else { "R" });
        gets_agent
    };
    for command in [&["bin/show", "-Xshare:auto", "@loop"][..], &["./comment"], &["whole/bin/java"]]
    {
        assert!(gets_agent(command), "{command:?}");
    }
    for command in [
        &["bin/show", "--help", "--", "-Xshare:dump"][..],
        &["bin/show", "@my options"],
        &["bin/show", "-XX:Flags=flags"],
        &["bin/show", "-XX:AOTCache=app.aot"],
        &["sh", "outer"],
        &["old/bin/java"],
        &["small/bin/java"],
    ] {
        assert!(!gets_agent(command), "{command:?}");
    }
    sandbox.write(".jvmopts", "-XX:+AutoCreateSharedArchive\n");
    assert!(!gets_agent(&["bin/show"]));
}

#[test]
fn signals_reach_the_command_and_one_that_ends_it_ends_watch() {
    // A background job or `nohup` ignores these, and would pass that on to the command.
    for signal in [signal_hook::consts::SIGINT, signal_hook::consts::SIGHUP] {
        signal_hook::flag::register_conditional_default(signal, std::sync::Arc::new(true.into()))
            .unwrap();
    }
    let sandbox = Sandbox::new();
    for signal in ["INT", "TERM", "HUP"] {
        let script =
            format!("trap 'exit 9' {signal}; sleep 0.2; echo; while :; do sleep 0.05; done");
        let mut command = watch(&sandbox, &[], &script);
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).read_line(&mut String::new()).unwrap();
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(9), "{signal}");
    }
    assert_eq!(watch(&sandbox, &[], "kill -TERM $$").output().unwrap().status.signal(), Some(15));
}

#[test]
fn a_missing_command_gets_the_status_that_a_shell_gives() {
    let run =
        Sandbox::new().run(&["watch", "--agent-dir", "a", "--", "./no-such-build"]).exits(127);
    assert_says(&run, "cannot run ./no-such-build");
}

#[test]
fn the_build_runs_even_if_the_agent_cannot_be_set_up() {
    let sandbox = Sandbox::new();
    sandbox.write("the agent", "a file is in the way");
    let run =
        Run::of(&mut watch(&sandbox, &[], r#"echo "[$JAVA_TOOL_OPTIONS$_JAVA_OPTIONS]""#)).exits(0);
    assert_eq!(run.stdout, "[]\n");
    assert_says(&run, "not watching: cannot keep the agent's files in the agent");
}

#[test]
fn the_reports_are_private_and_any_user_can_load_the_agent_afterwards() {
    let sandbox = Sandbox::new();
    let script = r#"ls -ld "$session/"; jar=${JAVA_TOOL_OPTIONS#*:}; echo "${jar%=*}""#;
    let run = Run::of(&mut watch(&sandbox, &[], script)).exits(0);
    assert!(run.stdout.starts_with("drwx------"), "{}", run.stdout);
    assert!(sandbox.files("the agent").is_empty());
    let jar = Path::new(run.stdout.lines().last().unwrap());
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!([mode(jar), mode(jar.parent().unwrap())], [0o644, 0o755]);
}

#[test]
fn the_next_watch_removes_the_files_of_a_killed_one_and_no_others() {
    let sandbox = Sandbox::new();
    sandbox.write("the agent/watch-mine/settings", "mine").write("the agent/watch-mine/lock", "");
    let folders = || fs::read_dir(sandbox.path("the agent")).unwrap().count();
    let mut command = watch(&sandbox, &[], r#"echo "$session"; read -r line"#);
    let mut first = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let link = BufReader::new(first.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    Run::of(&mut watch(&sandbox, &[], "true")).exits(0);
    assert_eq!(folders(), 2);
    first.kill().unwrap();
    first.wait().unwrap();
    Run::of(&mut watch(&sandbox, &[], "true")).exits(0);
    assert_eq!(folders(), 1);
    assert_eq!(sandbox.read("the agent/watch-mine/settings"), b"mine");
    assert!(!Path::new(&link).is_symlink());
}

#[test]
fn a_lost_report_rules_out_the_all_clear() {
    let last_line = |loss: &str| {
        let script = format!(r#"echo '{{"event":"ended"}}' > "$session/1.log"; {loss}"#);
        let run = Run::of(&mut watch(&Sandbox::new(), &[], &script)).exits(0);
        run.stderr.lines().last().unwrap().to_owned()
    };
    assert_eq!(last_line("true"), "jvmframes: ASM was not the problem");
    for loss in [
        r#"rm "$session/nothing-lost""#,
        r#"echo '{"event":"to{"event":"ended"}' >> "$session/1.log""#,
        "rm -r 'the agent'",
    ] {
        assert!(last_line(loss).ends_with("the part that could be watched"), "{loss}");
    }
}

#[test]
fn a_method_has_one_line_and_one_row_for_all_its_engines() {
    let analyzer = |id: u32, name: &str| {
        let cost = json!({"id": id, "engine": "analyzer", "interpreter": name, "source": null,
            "cpuNanos": 70_000_000 + id, "merges": 1000});
        method(cost)
    };
    let slow = method(json!({"news": "slow", "cpuNanos": 60_000_000}));
    let events = [analyzer(2, "a.Basic"), analyzer(3, "a.Source"), slow.clone(), slow];
    let run = reporting(&Sandbox::new(), &[], &events);
    let named: Vec<_> = run.stderr.lines().filter(|line| line.contains("route")).collect();
    assert_eq!(
        named,
        [
            "jvmframes: slow: demo.Router$.route(int) at Router.scala:12 has taken ASM's analyzer \
             (Source, Basic) and writer 200 ms and 33,000 merges",
            "    200 ms        33,000     3  demo.Router$.route(int) at Router.scala:12, analyzer \
             (Source, Basic) and writer"
        ]
    );
}

#[test]
fn many_quick_cures_do_not_bury_a_slow_method() {
    let cured = |id: u32| {
        method(json!({"id": id, "name": format!("m{id}"), "news": "cured", "cured": true}))
    };
    let slow = method(json!({"id": 0, "name": "m0", "news": "slow"}));
    let events: Vec<_> = (1..200).map(cured).chain([slow, cured(0)]).collect();
    let run = reporting(&Sandbox::new(), &["--cure"], &events);
    assert_eq!(run.stderr.matches("jvmframes: cured: ").count(), 11);
    assert_says(&run, "slow: demo.Router$.m0(int)");
    assert_says(&run, "cured: demo.Router$.m0(int) at Router.scala:12 in ASM's writer, in 31,000");
    assert_says(&run, "200 methods were cured");
}

#[test]
fn the_tool_that_makes_a_method_too_large_is_named() {
    let said = |caller: &str| {
        let event =
            json!({"news": "failed", "failure": "size", "codeLength": 70_000, "caller": caller});
        reporting(&Sandbox::new(), &[], &[method(event)])
    };
    let jacoco = said("org.jacoco.agent.rt.internal_0e20598.core.instr.Instrumenter");
    assert_says(
        &jacoco,
        "Router.scala:12 has 70,000 bytes of code with what JaCoCo adds, and a method",
    );
    assert_says(&jacoco, "add --cure to have it split, or exclude its class from JaCoCo");
    assert_says(&said("my.Weaver"), "bytes of code as my.Weaver writes it, and a method");
    assert_says(&said("clojure.lang.Compiler$ObjExpr"), "70,000 bytes of code, and a method");
}

/// Reports the constructor in Api.oversized, with the agent's copy of it.
fn reporting_api(sandbox: &Sandbox, options: &[&str], changes: Value) -> Run {
    let mut event =
        method(json!({"class": "Api", "name": "<init>", "descriptor": "()V", "firstLine": 8,
        "source": "Derived.scala", "codeLength": 131_131, "oversized": "1.oversized"}));
    event.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    sandbox.write("log", format!("{event}\n{}\n", json!({"event": "ended"})));
    sandbox.write("1.oversized", fs::read("classfiles/oversized/Api.oversized").unwrap());
    Run::of(&mut watch(sandbox, options, r#"cp 1.oversized "$session"; cp log "$session/1.log""#))
        .exits(0)
}

#[test]
fn a_method_that_is_too_large_is_saved_and_its_largest_line_is_named() {
    let sandbox = Sandbox::new();
    let run = reporting_api(&sandbox, &["-o", "out"], json!({"news": "failed", "failure": "size"}));
    assert_says(&run, "failed: Api.<init>() at Derived.scala:10 has 131,131 bytes of code");
    assert_says(&run, "of those bytes, line 10 has 131,0");
    assert_says(
        &run,
        "add --cure to have it split, or run `jvmframes explain out` for where to cut it",
    );
    assert_eq!(sandbox.read("out/Api-init-writer.oversized"), sandbox.read("1.oversized"));
}

#[test]
fn a_split_is_announced_with_the_way_to_keep_it_and_a_refusal_with_its_reason() {
    let split = reporting_api(&Sandbox::new(), &["--cure"], json!({"news": "split", "parts": 21}));
    assert_says(
        &split,
        "split: Api.<init>() at Derived.scala:10 had 131,131 bytes of code, and is now 22 methods",
    );
    assert_says(
        &split,
        "this build now fails without the cure; `jvmframes agent --help` tells how",
    );
    let event =
        json!({"news": "failed", "failure": "size", "notSplit": "it uses jsr/ret subroutines"});
    let refused = reporting_api(&Sandbox::new(), &["--cure"], event);
    assert_says(&refused, "not split: it uses jsr/ret subroutines");
    assert!(!refused.stderr.contains("add --cure"), "{}", refused.stderr);
}

#[test]
fn a_failure_for_size_that_cannot_be_cured_gets_no_all_clear() {
    for (event, text) in [
        (
            json!({"event": "refusedWithoutAsm", "compiler": "ecj"}),
            "not watched: ecj has found a method",
        ),
        (
            json!({"event": "poolIsFull", "class": "Texts", "constants": 70_000, "description": "Texts needs 70,000"}),
            "too many constants",
        ),
    ] {
        let run = reporting(&Sandbox::new(), &[], &[event]);
        assert_says(&run, text);
        assert!(!run.stderr.contains("not the problem"), "{}", run.stderr);
    }
}

#[test]
fn kotlins_lines_are_those_of_the_source_file() {
    let saved_lines = |events: &[Value]| {
        let sandbox = Sandbox::new();
        reporting(&sandbox, &["-o", "out"], events);
        let saved: Value =
            serde_json::from_slice(&sandbox.read("out/Router-route-writer.json")).unwrap();
        json!([saved["first_line"], saved["last_line"]])
    };
    let slow = method(json!({"news": "slow", "lastLine": 53, "awaitsSourceMap": true,
        "lines": [[12, 15], [51, 54]]}));
    // Lines 51 and 52 are inlined at line 20, and line 53 has no call.
    let text = "SMAP\nRouter.kt\nKotlin\n*S Kotlin\n*F\n+ 1 Router.kt\ndemo/Router\n+ 2 Lib.kt\n\
        lib/LibKt\n*L\n1#1,50:1\n300#2,3:51\n*S KotlinDebug\n*F\n+ 1 Router.kt\ndemo/Router\n*L\n\
        20#1:51,2\n*E\n";
    let map = json!({"event": "sourceMap", "class": "demo/Router$", "text": text});
    assert_eq!(saved_lines(std::slice::from_ref(&slow)), json!([12, null]));
    assert_eq!(saved_lines(&[slow.clone(), map.clone()]), json!([12, 20]));
    assert_eq!(saved_lines(&[map, slow]), json!([12, 20]));
}

#[test]
fn a_method_is_named_and_saved_while_the_command_runs() {
    let sandbox = Sandbox::new();
    let event = method(json!({"news": "slow", "running": true}));
    let copy = method(json!({"copy": "1.class", "running": true}));
    sandbox.write("log", format!("{event}\n{copy}\n{{\"event\":\"half a li"));
    let script = r#"echo code > "$session/1.class"; cp log "$session/1.log"
        until [ -f out/Router-route-writer.class ]; do sleep 0.02; done; echo over >&2"#;
    let run = Run::of(&mut watch(&sandbox, &["-o", "out"], script)).exits(0);
    let named = "jvmframes: slow: demo.Router$.route(int) at Router.scala:12 has taken ASM's writer \
        210 ms and 31,000 merges so far\n";
    assert!(run.stderr.find(named).unwrap() < run.stderr.find("over\n").unwrap());
    assert_says(&run, "Router.scala:12, writer, unfinished\n");
    assert_says(&run, "add --cure");
    let figures: Value =
        serde_json::from_slice(&sandbox.read("out/Router-route-writer.json")).unwrap();
    assert_eq!(
        [&figures["first_line"], &figures["last_line"], &figures["merges"]],
        [12, 40, 31_000]
    );
}

#[test]
fn saving_replaces_nothing_and_names_stay_text() {
    let sandbox = Sandbox::new();
    sandbox.write("out/up-2J-writer.class", "mine");
    let event =
        method(json!({"news": "slow", "class": "..", "name": "../up\u{1b}[2J", "copy": "1.class"}));
    let run = reporting(&sandbox, &["-o", "out"], &[event]);
    assert!(!run.stderr.contains('\u{1b}'));
    let files = sandbox.files("out");
    assert!(files.keys().eq(["up-2J-writer-2.class", "up-2J-writer-2.json", "up-2J-writer.class"]));
    assert_eq!(files["up-2J-writer.class"], b"mine");
}

#[test]
fn the_verdict_follows_what_was_seen() {
    let verdict = |options: &[&str], event: Value| {
        let totals =
            json!({"event": "totals", "runs": 9, "merges": 5, "cpuNanos": 1000, "busyNanos": 1000});
        let run = reporting(&Sandbox::new(), options, &[event, totals]);
        assert_says(&run, "5 merges in 9 runs");
        run.stderr.lines().last().unwrap().to_owned()
    };
    assert_eq!(verdict(&[], method(json!({}))), "jvmframes: ASM was not the problem");
    assert!(verdict(&[], method(json!({"cpuNanos": 3_000_000_000_u64}))).contains("add --cure"));
    assert!(verdict(&["--cure"], method(json!({"cured": true}))).contains("1 method was cured"));
    assert!(verdict(&[], method(json!({"failure": "limit"}))).contains("ASM gave up"));
    let endless = method(json!({"unsettled": "A and B swap", "running": true}));
    assert!(verdict(&[], endless).contains("the tool's getCommonSuperClass keeps changing"));
    let old = json!({"event": "leftAlone", "class": "a.MethodWriter", "reason": "it is old"});
    assert!(verdict(&[], old).contains("the part that could be watched"));
}

#[test]
fn only_a_running_jvm_is_attached_to() {
    let sandbox = Sandbox::new();
    let mut child = Command::new("sleep").arg("60").spawn().unwrap();
    let pid = child.id().to_string();
    let attach = || sandbox.run(&["watch", "--agent-dir", "a", "--pid", &pid]).exits(2);
    assert_says(&attach(), &format!("error: process {pid} (sleep) is not a JVM"));
    assert!(child.try_wait().unwrap().is_none());
    child.kill().unwrap();
    child.wait().unwrap();
    attach().says(&format!("error: there is no process {pid}"));
}

#[test]
#[cfg(target_os = "linux")]
fn neither_a_namesake_of_java_nor_a_thread_is_attached_to() {
    let sandbox = Sandbox::new();
    // Another process copies it, as a file that this one has had open cannot be run at once.
    Run::of(Command::new("cp").arg("/bin/sh").arg(sandbox.path("java"))).clean();
    let mut command = Command::new(sandbox.path("java"));
    command.args(["-c", "trap exit QUIT; read -r line"]).stdin(Stdio::piped());
    let mut child = command.spawn().unwrap();
    let attach = |pid: &str| sandbox.run(&["watch", "--agent-dir", "a", "--pid", pid]).exits(2);
    let pid = child.id().to_string();
    attach(&pid).says(&format!("error: process {pid} (java) is not a JVM"));
    assert!(child.try_wait().unwrap().is_none());
    child.kill().unwrap();
    child.wait().unwrap();

    let from_a_thread = || {
        let (path, own) = (fs::read_link("/proc/thread-self").unwrap(), std::process::id());
        let id = path.file_name().unwrap().to_str().unwrap();
        attach(id).says(&format!("error: {id} is a thread of process {own}; use --pid {own}"));
    };
    std::thread::scope(|scope| drop(scope.spawn(from_a_thread)));
}

#[test]
fn the_jar_holds_no_path_and_is_never_given_one_that_the_jvm_misreads() {
    let sandbox = Sandbox::new();
    sandbox.write("a=b/keep", "");
    let mut command = Command::new(BINARY);
    command.args(["agent", "-o", "cure.jar", "--cure-after", "4242"]).env("PATH", "/usr/bin:/bin");
    let run = Run::of(command.current_dir(sandbox.path("a=b"))).exits(0);
    assert_eq!(run.stdout, "-javaagent:cure.jar\n");
    let jar = String::from_utf8_lossy(&sandbox.read("a=b/cure.jar")).into_owned();
    assert!(jar.contains("0004242") && !jar.contains(env!("CARGO_BIN_EXE_jvmframes")));

    let refusal = "error: cannot write x=y.jar: the JVM takes no agent whose path has a `=`";
    sandbox.run(&["agent", "-o", "x=y.jar"]).exits(2).says(refusal);
}

#[test]
fn agent_writes_a_jar_and_replaces_no_other_file() {
    let sandbox = Sandbox::new();
    let run = sandbox.run(&["agent", "-o", "cure.jar"]).exits(0);
    assert!(run.stdout.starts_with("-javaagent:/") && run.stdout.ends_with("/cure.jar\n"));
    assert!(sandbox.list(&["cure.jar"]).field("class").contains(&"jvmframes/agent/Hooks".into()));
    sandbox.run(&["agent", "-o", "cure.jar"]).exits(0);

    sandbox.write("app.jar", "mine");
    let refusal = "error: cannot write app.jar: it is already there; --force replaces it";
    sandbox.run(&["agent", "-o", "app.jar"]).exits(2).says(refusal);
    sandbox.run(&["agent", "-o", "app.jar", "--force"]).exits(0);
}

#[test]
fn the_patcher_serves_only_an_agent_with_the_same_hooks() {
    let answer = |version: &str, class: &str| {
        let mut command = Command::new(BINARY);
        command.args(["agent", "--patch", version]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let bytes = fs::read(format!("agent/classes/lookalike/{class}.class")).unwrap();
        child.stdin.take().unwrap().write_all(&bytes).unwrap();
        let answer = child.wait_with_output().unwrap().stdout;
        assert_eq!(answer[1..5], (answer.len() as u32 - 5).to_be_bytes());
        (answer[0], String::from_utf8_lossy(&answer[5..]).into_owned())
    };
    let kind_of_answer = |version, class| answer(version, class).0;
    assert!(answer("1", "Writer").1.contains("write it again with `jvmframes agent --force"));
    assert_eq!(kind_of_answer("3", "Writer"), b'P');
    assert_eq!(kind_of_answer("3", "OldWriter"), b'R');
    assert_eq!(kind_of_answer("3", "SymbolTable"), b'N');
    assert_eq!(kind_of_answer("1", "Writer"), b'R');
    assert_eq!(kind_of_answer("4", "Writer"), b'R');
}

/// Runs `watch --fail-on` on a command that reports these events, and then exits with `status`.
fn gated(sandbox: &Sandbox, options: &[&str], events: &[Value], status: i32) -> Run {
    let totals = json!({"event": "totals", "runs": 1, "merges": 1, "cpuNanos": 1, "busyNanos": 1, "methods": 9, "classes": 2});
    let log: String = events
        .iter()
        .chain([&totals, &json!({"event": "ended"})])
        .map(|it| format!("{it}\n"))
        .collect();
    sandbox.write("log", log);
    let script = format!(r#"cp log "$session/1.log"; exit {status}"#);
    Run::of(&mut watch(sandbox, &[&["--fail-on"], options].concat(), &script))
}

/// Each element of a set that is compared takes 50 ns, so 40 million of them take 2 s.
fn comparing(millions: u64, cpu_nanos: u64) -> Value {
    method(
        json!({"engine": "analyzer", "interpreter": "scala.SourceInterpreter", "merges": 1, "slots": 1,
        "compared": millions * 1_000_000, "cpuNanos": cpu_nanos}),
    )
}

#[test]
fn the_gate_goes_by_counts_and_a_command_that_fails_keeps_its_status() {
    let sandbox = Sandbox::new();
    let failed = gated(&sandbox, &["error"], &[comparing(40, 1)], 0).exits(1);
    assert_says(
        &failed,
        "demo/Router.scala:12: error[tool-stall]: ASM did 1 merges on demo.Router$.route(int), which take about 2.0 s",
    );
    assert_says(&failed, "Failed: 1 error, 0 warnings and 0 notes in 9 methods of 2 classes.");
    gated(&sandbox, &["error"], &[comparing(0, 90_000_000_000)], 0).exits(0);
    gated(&sandbox, &["error"], &[comparing(20, 1)], 0).exits(0);
    gated(&sandbox, &["warning"], &[comparing(20, 1)], 0).exits(1);
    gated(&sandbox, &["error"], &[comparing(40, 1)], 7).exits(7);
    let refused = method(json!({"merges": 0, "failure": "size", "codeLength": 70_000}));
    assert_says(
        &gated(&sandbox, &["error"], &[refused], 0).exits(1),
        "error[tool-failure]: ASM refused demo.Router$",
    );
}

#[test]
fn the_gate_takes_the_configuration_and_writes_the_formats_of_check() {
    let (sandbox, slow) = (Sandbox::new(), [comparing(40, 1)]);
    for (format, pointer) in [("json", "/findings/0/rule"), ("sarif", "/runs/0/results/0/ruleId")] {
        let run =
            gated(&sandbox, &["error", "--format", format, "--report", "target/report"], &slow, 0)
                .exits(1);
        let report: Value = serde_json::from_slice(&sandbox.read("target/report")).unwrap();
        assert_eq!((report.pointer(pointer).unwrap(), &*run.stdout), (&json!("tool-stall"), ""));
    }
    assert_says(
        &gated(&sandbox, &["error", "--format", "json"], &slow, 0).exits(2),
        "needs --report",
    );
    assert_says(&Run::of(&mut watch(&sandbox, &["--baseline", "a"], "true")).exits(2), "--fail-on");
    gated(&sandbox, &["error", "--exclude", "demo.*"], &slow, 0).exits(0);
    gated(&sandbox, &["error", "--limit", "cost-error=1G"], &slow, 0).exits(0);
    sandbox.write("jvmframes.toml", "[[ignore]]\nmethods = [\"*.route\"]\n");
    gated(&sandbox, &["error"], &slow, 0).exits(0);
}

#[test]
fn the_gate_and_check_share_a_baseline_and_keep_each_others_entries() {
    let sandbox = Sandbox::new();
    sandbox.write("Router.class", fs::read("classfiles/router-2.12.9/demo/Router$.class").unwrap());
    let (check, gate) =
        (["check", "Router.class", "--baseline", "b.json"], ["error", "--baseline", "b.json"]);
    let update = |flags: &[&'static str]| [flags, &["--update-baseline"]].concat();
    gated(&sandbox, &update(&gate), &[comparing(40, 1)], 0).exits(0);
    sandbox.run(&update(&check)).exits(0);
    let both = sandbox.read("b.json");
    gated(&sandbox, &gate, &[comparing(42, 1)], 0).exits(0);
    assert_says(
        &gated(&sandbox, &gate, &[comparing(60, 1)], 0).exits(1),
        "worse than the baseline",
    );
    // Neither a build that has compiled nothing nor one that has failed may drop an entry.
    gated(&sandbox, &update(&gate), &[], 0).exits(0);
    gated(&sandbox, &update(&gate), &[comparing(0, 1)], 1).exits(1);
    assert_eq!(sandbox.read("b.json"), both);
    gated(&sandbox, &update(&gate), &[comparing(0, 1)], 0).exits(0);
    gated(&sandbox, &gate, &[comparing(40, 1)], 0).exits(1);
    sandbox.run(&check).exits(0);
}

#[test]
fn the_gate_gives_no_verdict_on_work_that_it_has_not_seen() {
    let (sandbox, late) = (Sandbox::new(), [method(json!({"partial": true}))]);
    assert_says(
        &Run::of(&mut watch(&sandbox, &["--fail-on", "error"], "true")).exits(2),
        "no verdict",
    );
    gated(&sandbox, &["error"], &late, 0).exits(2);
    gated(&sandbox, &["error", "--allow-unwatched"], &late, 0).exits(0);
}
