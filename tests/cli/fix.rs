//! `jvmframes fix`. Where its files go is tested at length in `rewriting`.

use std::fs;
use std::path::Path;

use crate::support::class::ClassFile;
use crate::support::zip::jar;
use crate::support::{Sandbox, jvmframes};

fn shape(name: &str) -> Vec<u8> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("classfiles/java/demo");
    fs::read(folder.join(format!("{name}.class"))).unwrap()
}

/// A flagged class, and what the library makes of it.
fn old_and_new() -> (Vec<u8>, Vec<u8>) {
    let old = shape("OptionalSteps");
    let new = jvmframes::fix(&old).unwrap().bytes.unwrap();
    (old, new)
}

#[test]
fn a_destination_must_be_named() {
    let sandbox = Sandbox::new();
    sandbox.write("A.class", shape("OptionalSteps"));
    let before = sandbox.files("");
    assert!(sandbox.run(&["fix", "A.class"]).exits(2).stderr.contains("--in-place"));
    sandbox.run(&["fix", "A.class", "--in-place", "-o", "out"]).exits(2);
    for destination in [&[][..], &["--in-place"], &["-o", "out"]] {
        let run = sandbox.run(&[&["fix", "A.class", "--dry-run"], destination].concat()).clean();
        assert!(run.stdout.contains("Would rewrite 1 method in 1 class"));
    }
    assert!(sandbox.files("") == before);
}

#[test]
fn a_copy_passes_check_and_needs_no_more() {
    let (sandbox, (old, new)) = (Sandbox::new(), old_and_new());
    let app =
        |class| jar(&[("A.class", class), ("B.class", &shape("Assorted")), ("notes", b"kept")]);
    sandbox.write("in/app.jar", app(&old)).write("in/demo/A.class", &old);
    sandbox.run(&["check", "in"]).exits(1);
    let run = sandbox.run(&["fix", "in", "-o", "out"]).clean();
    assert!(run.stdout.contains("Rewrote 2 methods in 2 classes"), "{}", run.stdout);
    assert!(sandbox.read("out/app.jar") == app(&new) && sandbox.read("out/demo/A.class") == new);
    assert!(sandbox.read("in/demo/A.class") == old);
    sandbox.run(&["check", "--fail-on", "warning", "out"]).exits(0);
    let again = sandbox.run(&["fix", "--in-place", "out"]).clean().stdout;
    assert!(again.starts_with("No method needs rewriting.\n"), "{again}");
}

#[test]
fn flags_choose_the_methods_tried_and_listed() {
    let path = "classfiles/java/demo/Assorted.class";
    let table =
        |flags: &[&str]| jvmframes(&[&["fix", "--dry-run", path], flags].concat()).clean().stdout;
    let rows = |flags: &[&str]| table(flags).matches("demo.Assorted.").count();
    assert_eq!(rows(&[]), 0);
    assert_eq!(rows(&["--all"]), 8);
    assert_eq!(rows(&["--min-cost", "2000"]), 1);
    assert_eq!(rows(&["--all", "--top", "2"]), 2);
    assert!(table(&["--all", "--top", "0"]).starts_with("Would rewrite 3 methods in 1 class"));
}

#[test]
fn a_signed_jar_is_refused() {
    let sandbox = Sandbox::new();
    let signed = jar(&[
        ("META-INF/KEY.SF", b""),
        ("META-INF/KEY.RSA", b""),
        ("A.class", &shape("OptionalSteps")),
    ]);
    sandbox.write("app.jar", &signed);
    for destination in [&["--dry-run"][..], &["--in-place"], &["-o", "out.jar"]] {
        let run = sandbox.run(&[&["fix", "app.jar"], destination].concat()).exits(2);
        assert!(run.stderr.contains("signed"), "{}", run.stderr);
        assert!(run.stdout.contains("left alone: its file could not be written"));
        assert!(sandbox.files("").into_iter().eq([("app.jar".to_owned(), signed.clone())]));
    }
}

#[test]
fn warnings_are_those_of_analyze() {
    let (sandbox, mut class) = (Sandbox::new(), ClassFile::new("A").pick("pick"));
    class.version = (0, 99);
    sandbox.write("A.class", [class.bytes(), vec![0; 3]].concat());
    let expected = sandbox.run(&["analyze", "A.class"]).stderr;
    assert_eq!(expected.matches("warning").count(), 2, "{expected}");
    sandbox.run(&["fix", "--dry-run", "A.class"]).exits(0).says(expected.trim_end());
}

#[test]
fn an_attribute_name_cannot_control_the_terminal() {
    let sandbox = Sandbox::new();
    sandbox.write("A.class", ClassFile::new("A").pick_with("pick", &[("\x1b[2J", b"")]).bytes());
    let table = sandbox.run(&["fix", "--all", "--dry-run", "A.class"]).clean().stdout;
    assert!(table.contains("[2J attribute") && !table.contains('\x1b'), "{table}");
}

#[cfg(unix)]
#[test]
fn in_place_never_writes_through_a_link() {
    let (sandbox, (old, new)) = (Sandbox::new(), old_and_new());
    sandbox
        .write("cache/soft", &old)
        .write("cache/hard", &old)
        .link("classes/A.class", "../cache/soft");
    fs::hard_link(sandbox.path("cache/hard"), sandbox.path("classes/B.class")).unwrap();
    sandbox.run(&["fix", "--in-place", "classes"]).clean();
    assert!(sandbox.files("cache").values().eq([&old, &old]));
    assert!(sandbox.files("classes").values().eq([&new, &new]));
}

/// A limit on the size of files stops a write halfway: with an error, as a full disk does, if its
/// signal is ignored, and otherwise by killing the process.
#[cfg(unix)]
#[test]
fn a_full_disk_or_a_kill_leaves_each_file_old_or_new() {
    use crate::support::zip::{Entry, Zip};
    use crate::support::{BINARY, Run};

    let (old, new) = old_and_new();
    let large = Zip::default()
        .bytes(&[Entry::stored("A.class", &old), Entry::stored("x", &vec![0; 1 << 20])]);
    for (setup, status, last) in [("trap '' XFSZ", Some(2), &new), ("ulimit -c 0", None, &old)] {
        let sandbox = Sandbox::new();
        sandbox.write("a.class", &old).write("b.jar", &large).write("c.class", &old);
        let script = format!(r#"{setup}; ulimit -f 256; exec "$0" fix --in-place ."#);
        let mut shell = std::process::Command::new("sh");
        let run = Run::of(shell.args(["-c", &script, BINARY]).current_dir(sandbox.path("")));
        assert_eq!(run.status, status, "{run:?}");
        assert!(
            ["a.class", "b.jar", "c.class"]
                .map(|name| sandbox.read(name))
                .iter()
                .eq([&new, &large, last])
        );
        sandbox.run(&["fix", "--in-place", "."]).clean();
        sandbox.run(&["check", "."]).exits(0);
    }
}

#[test]
fn a_wrong_output_is_refused_with_no_verdict_even_in_a_dry_run() {
    let (sandbox, class) = (Sandbox::new(), shape("OptionalSteps"));
    sandbox.write("in/A.class", &class).write("app.jar", jar(&[("A.class", &class)]));
    let before = sandbox.files("");
    for (arguments, reason) in [
        (
            &["app.jar", "-o", "app.jar"][..],
            "it overlaps the input app.jar; choose another output, or --in-place",
        ),
        (&["in", "-o", "out.jar"], "is a folder"),
        (&["in", "app.jar", "-o", "out.jar"], "is a folder"),
        (&["in/A.class", "-o", "out.jar"], "a class stays a class"),
        (&["app.jar", "-o", "-"], "standard output"),
    ] {
        for command in [&["fix"][..], &["fix", "--dry-run"]] {
            let run = sandbox.run(&[command, arguments].concat()).exits(2);
            assert!(run.stderr.contains(reason), "{}", run.stderr);
            assert_eq!(run.stdout, "No method was looked at.\n");
        }
    }
    assert!(sandbox.files("") == before);
}

#[test]
fn a_file_that_was_not_written_is_not_blamed_on_the_source() {
    let sandbox = Sandbox::new();
    sandbox.write("A.class", shape("OptionalSteps")).write("B.class", "mine");
    let run = sandbox.run(&["fix", "A.class", "-o", "B.class"]).exits(2);
    assert!(run.stderr.ends_with("other content; remove it, or pass --force\n"), "{}", run.stderr);
    assert!(
        run.stdout.ends_with("Rewrote 0 methods in 0 classes. 1 method left alone.\n"),
        "{run:?}"
    );
}
