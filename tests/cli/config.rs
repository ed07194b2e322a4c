//! `jvmframes.toml`.

use crate::support::findings::{LOW_LIMITS, branchy};
use crate::support::{Sandbox, jvmframes};

fn project(config: impl AsRef<[u8]>) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("out/p/A.class", branchy("p/A", &[("big", 200), ("small", 20)]))
        .write("jvmframes.toml", config);
    sandbox
}

#[test]
fn the_version_1_samples_keep_their_meaning() {
    jvmframes(&["check", "--config", "tests/cli/samples/jvmframes-v1.toml", "classfiles/java"])
        .exits(1)
        .says("")
        .finds(&[
            "error[merge-cost] demo.OptionalSteps.run",
            "warning[method-size] demo.GuardChain.run",
            "warning[jit-size] demo.OptionalSteps.run",
            "note[frame-memory] demo.OptionalSteps.run",
            "note[stale-baseline] demo.Removed.run",
        ])
        .shows("(worse than the baseline: 13,115, up from 12,000)")
        // GuardChain's entry for its cost also covers its stall in Kover.
        .shows("2 known findings in the baseline; 1 stale entry.");
}

#[test]
fn flags_override_the_file() {
    let sandbox = project(format!(
        "fail-on = 'never'\nexclude = ['*.small']\n{LOW_LIMITS}[rules]\nmerge-cost = 'note'"
    ));
    sandbox.run(&["check", "out"]).clean().finds(&["note[merge-cost] p.A.big"]);
    let flags =
        ["--fail-on=error", "--exclude=*.big", "--rule=merge-cost=error", "--limit=cost-error=41"];
    sandbox
        .run(&[&["check", "out"], &flags[..]].concat())
        .exits(1)
        .finds(&["error[merge-cost] p.A.small"]);
    sandbox
        .write("empty.toml", "")
        .run(&["check", "--config", "empty.toml", "out"])
        .clean()
        .finds(&[]);
    sandbox
        .run(&["check", "--config", "none.toml", "out"])
        .exits(2)
        .says("error: none.toml: no such file or folder");
}

#[test]
fn ignores_go_by_method_and_rule() {
    let ignores = "[[ignore]]\nmethods = ['p.A.small']\n[[ignore]]\nmethods = ['p/*']\nrules = ['merge-cost']";
    project(format!("{LOW_LIMITS}jit-size = 10\n{ignores}"))
        .run(&["check", "out"])
        .clean()
        .finds(&["note[jit-size] p.A.big"]);
}

#[test]
fn a_file_saved_on_windows_works_and_paths_start_at_the_file() {
    let text =
        format!("\u{FEFF}# café\nsource-roots = ['src\\main']\n{LOW_LIMITS}").replace('\n', "\r\n");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into_bytes(), utf16] {
        project("")
            .write("module/x.toml", bytes)
            .write("module/src/main/p/A.java", "")
            .run(&["check", "--config", "module/x.toml", "out"])
            .exits(1)
            .shows("module/src/main/p/A.java:7: error[merge-cost]");
    }
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (config, message) in [
        ("\nfail_on = 'note'", "2: unknown key `fail_on`; did you mean `fail-on`?"),
        ("[limit]", "1: unknown key `limit`; did you mean `limits`?"),
        ("[rules]\nmerge-cots = 'off'", "2: unknown rule `merge-cots`; did you mean `merge-cost`?"),
        ("[rules]\nmerge-cost = 'warn'", "2: unknown level `warn`; did you mean `warning`?"),
        (
            "[rules]\nmerge-cost = 'fatal'",
            "2: unknown level `fatal`; use one of off, note, warning, error",
        ),
        ("[rules]\nbaseline = 'b.json'", "2: `baseline` belongs above the first [table]"),
        ("cost-error = 5", "1: `cost-error` belongs under [limits]"),
        (
            "[limits]\nmerge-cost = 5",
            "2: the limits of `merge-cost` are `cost-warning` and `cost-error`",
        ),
        ("[limits]\ncost-error = -5", "2: `-5` is not a number such as"),
        ("tolerance = 0.5", "1: invalid type: floating point `0.5`, expected a whole number"),
        ("exclude = ['A.m(int[])']", "1: a glob names a method without its parameters"),
        ("[[ignore]]\nmethod = ['a']", "2: unknown key `method`; did you mean `methods`?"),
        ("[[ignore]]\nrules = []", "1: missing field `methods`"),
        (
            "[[ignore]]\nmethods = ['a']\nrules = ['jit']",
            "3: unknown rule `jit`; did you mean `jit-size`?",
        ),
        ("[ignore]\nmethods = ['a']", "1: write [[ignore]], with double brackets"),
        ("include = ['[a']", "1: error parsing glob"),
        ("asm = '9.99'", "1: \"9.99\" is not a release of ASM"),
        ("asm = 9.10", "1: write the release in quotes"),
        ("future = 1\nformat-version = 2", "2: this jvmframes reads only `format-version = 1`"),
        (
            "baseline = \"a\\b.json\"",
            "1: the path has a control character (in double quotes a backslash",
        ),
    ] {
        let run = project(config).run(&["check", "out"]).exits(2);
        assert!(
            run.stderr.starts_with(&format!("error: jvmframes.toml:{message}")),
            "{config}: {}",
            run.stderr
        );
        assert_eq!(run.stdout, "");
    }
    let run = project("").run(&["check", "--rule", "jitsize=off", "out"]).exits(2);
    assert!(run.stderr.contains("did you mean `jit-size`?"), "{}", run.stderr);
}

#[test]
fn an_ignore_that_silences_nothing_gets_a_note() {
    let sandbox = Sandbox::new();
    let ignores = "[[ignore]]\nmethods = [\n  'A.m',\n  'A.mm',\n]\n[[ignore]]\nmethods = ['A']\nrules = ['merge-cost']";
    sandbox
        .write("jvmframes.toml", format!("{LOW_LIMITS}{ignores}"))
        .write("A.class", branchy("A", &[("m", 200)]));
    let run = sandbox.run(&["check", "--fail-on", "note", "A.class"]).clean();
    let notes: Vec<_> = run.stdout.lines().filter(|line| line.contains("note[")).collect();
    assert_eq!(
        notes,
        [
            "jvmframes.toml:7: note[unused-ignore]: `A.mm` matches no finding in these paths; correct the glob, or remove it"
        ]
    );
    let run = sandbox.run(&["check", "--format", "json", "--rule", "merge-cost=off", "A.class"]);
    assert_eq!(run.json()["unused_ignores"], serde_json::json!(["A.m", "A.mm"]));
}
