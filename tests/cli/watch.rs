//! `watch` and `agent` without a JVM: shell scripts stand in for the build and for the agent.
//! `scripts/check-watch` runs the real agent.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::support::{BINARY, Run, Sandbox};

/// Sets `session` to the folder that the agent is given.
const FIND_SESSION: &str = r#"session=${_JAVA_OPTIONS##*=}; session=${session%\"};"#;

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
    command.stdin(std::fs::File::open(sandbox.path("input")).unwrap());
    command.env("JAVA_TOOL_OPTIONS", "-Xmx1g").env("_JAVA_OPTIONS", "-Xss4m");
    let run = Run::of(&mut command).exits(7);
    assert!(run.stdout.starts_with("typed\n-Xmx1g; -Xss4m \"-javaagent:/"), "{}", run.stdout);
    assert_eq!(run.stdout.lines().count(), 2);
    assert_says(&run, "the command started no JVM");
    assert_says(&run, "jvmframes watch --pid");
}

#[test]
fn an_option_without_quotes_goes_in_java_tool_options() {
    // The sandbox's own path may have a space.
    let home = tempfile::tempdir_in("/tmp").unwrap();
    let mut command = Command::new(BINARY);
    command.args(["watch", "--agent-dir"]).arg(home.path());
    command.args(["--", "sh", "-c", r#"echo "$JAVA_TOOL_OPTIONS""#]);
    let run = Run::of(command.env("JAVA_TOOL_OPTIONS", "-Xmx1g")).exits(0);
    assert!(run.stdout.starts_with("-Xmx1g -javaagent:/"), "{}", run.stdout);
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
fn the_agent_is_private_and_outlives_its_session() {
    let sandbox = Sandbox::new();
    let run = Run::of(&mut watch(&sandbox, &[], r#"ls -ld "$session""#)).exits(0);
    assert!(run.stdout.starts_with("drwx------"), "{}", run.stdout);
    let left: Vec<_> = sandbox.files("the agent").into_keys().collect();
    assert!(matches!(&left[..], [jar] if jar.ends_with(".jar")), "{left:?}");
    for path in ["the agent".to_owned(), format!("the agent/{}", left[0])] {
        assert_eq!(sandbox.path(path).metadata().unwrap().permissions().mode() & 0o077, 0);
    }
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
    attach().says(&format!("error: process {pid} (sleep) is not a JVM"));
    assert!(child.try_wait().unwrap().is_none());
    child.kill().unwrap();
    child.wait().unwrap();
    attach().says(&format!("error: there is no process {pid}"));
}

#[test]
fn agent_writes_a_jar_and_replaces_no_other_file() {
    let sandbox = Sandbox::new();
    let run = sandbox.run(&["agent", "-o", "cure.jar"]).clean();
    assert!(run.stdout.starts_with("-javaagent:/") && run.stdout.ends_with("/cure.jar\n"));
    assert!(sandbox.list(&["cure.jar"]).field("class").contains(&"jvmframes/agent/Hooks".into()));
    sandbox.run(&["agent", "-o", "cure.jar"]).clean();

    sandbox.write("app.jar", "mine");
    let refusal = "error: cannot write app.jar: it is already there; --force replaces it";
    sandbox.run(&["agent", "-o", "app.jar"]).exits(2).says(refusal);
    sandbox.run(&["agent", "-o", "app.jar", "--force"]).clean();
}

#[test]
fn the_patcher_serves_only_an_agent_with_the_same_hooks() {
    let kind_of_answer = |version: &str, class: &str| {
        let mut command = Command::new(BINARY);
        command.args(["agent", "--patch", version]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let bytes = std::fs::read(format!("agent/classes/lookalike/{class}.class")).unwrap();
        child.stdin.take().unwrap().write_all(&bytes).unwrap();
        let answer = child.wait_with_output().unwrap().stdout;
        assert_eq!(answer[1..5], (answer.len() as u32 - 5).to_be_bytes());
        answer[0]
    };
    assert_eq!(kind_of_answer("2", "Writer"), b'P');
    assert_eq!(kind_of_answer("2", "OldWriter"), b'R');
    assert_eq!(kind_of_answer("2", "SymbolTable"), b'N');
    assert_eq!(kind_of_answer("1", "Writer"), b'R');
    assert_eq!(kind_of_answer("3", "Writer"), b'R');
}
