//! What cannot be read is named with its cause, and the rest is still analyzed.

use crate::support::Sandbox;
use crate::support::class::class;
use crate::support::zip::{Entry, SCRIPT, Zip, jar};

/// Asserts the message for `path`, as an error and, by flag, as a warning.
#[track_caller]
fn assert_unreadable(sandbox: &Sandbox, path: &str, message: &str) {
    sandbox.write("Good.class", class("Good"));
    let strict = sandbox.list(&[path, "Good.class"]).exits(2).says(&format!("error: {message}"));
    assert_eq!(strict.field("class").last().unwrap(), "Good");
    let lenient = sandbox.list(&["--skip-unreadable", path, "Good.class"]);
    assert_eq!(lenient.exits(0).says(&format!("warning: {message}")).stdout, strict.stdout);
}

#[track_caller]
fn assert_cause(name: &str, content: impl AsRef<[u8]>, cause: &str) {
    assert_unreadable(Sandbox::new().write(name, content), name, &format!("{name}: {cause}"));
}

#[test]
fn what_is_saved_in_place_of_a_class_or_a_jar() {
    let cases: [(&[u8], &str); 5] = [
        (b"", "the file is empty"),
        (
            b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n",
            "this is a Git LFS pointer; run `git lfs pull` to get the real file",
        ),
        (
            b"\xEF\xBB\xBF\r\n<!DOCTYPE html><title>404</title>",
            "this is an HTML or XML page, perhaps from a failed download",
        ),
        (b"dex\n035\0", "this is an Android dex file; give the classes that it was made from"),
        (b"\x1F\x8B\x08\0", "this is a gzip file; unpack it first"),
    ];
    for (content, cause) in cases {
        for name in ["a.jar", "A.class", "classes.dex"] {
            assert_cause(name, content, cause);
        }
        for entry in ["a.jar", "A.class"] {
            let outer = jar(&[(entry, content)]);
            assert_unreadable(
                Sandbox::new().write("o.war", outer),
                "o.war",
                &format!("o.war!{entry}: {cause}"),
            );
        }
    }
    assert_cause("notes.txt", "hello", "neither a class file nor a zip archive");
    assert_cause("A.scala", "class A", "this is a source file; compile first");
    assert_cause("a.jar", class("A"), "this is a class file under the name of an archive");
}

#[test]
fn a_cut_off_class() {
    assert_cause("A.class", &class("A")[..20], "the class file is cut off in its constant pool");
}

#[test]
fn a_jar_cut_off_anywhere_is_never_taken_for_the_jar_inside_it() {
    let inner = jar(&[("B.class", &class("B"))]);
    let entries = [Entry::stored("lib/b.jar", &inner), Entry::deflated("A.class", &class("A"))];
    for prefix in [&b""[..], SCRIPT] {
        let whole = Zip { prefix, ..Zip::default() }.bytes(&entries);
        let sandbox = Sandbox::new();
        for len in prefix.len() + 4..whole.len() {
            sandbox.write(format!("cut/{len}.jar"), &whole[..len]);
        }
        let run = sandbox.list(&["cut"]).exits(2);
        assert_eq!(run.stdout, "");
        let message = ".jar: the archive is cut off: its central directory is missing";
        let named = run.stderr.lines().filter(|line| line.ends_with(message));
        assert_eq!(named.count(), whole.len() - prefix.len() - 4, "{}", run.stderr);
    }
}

#[test]
fn a_bad_entry_does_not_hide_the_others() {
    let good = Entry::deflated("A.class", &class("A"));
    let wrong_size = "the archive is corrupt: the entry does not unpack to its stated size";
    for (bad, cause) in [
        (Entry { flags: 1, ..good.clone() }, "the entry is encrypted"),
        (Entry { flags: 1, ..Entry::stored("a.jar", b"secret") }, "the entry is encrypted"),
        (
            Entry { method: 12, ..good.clone() },
            "the entry is compressed with method 12 (BZIP2); jars are stored or deflated",
        ),
        (Entry { crc: 1, ..good.clone() }, "the archive is corrupt: the entry's checksum is wrong"),
        (Entry { size: 10, ..good.clone() }, wrong_size),
        (Entry { size: 10_000, ..good.clone() }, wrong_size),
        (Entry { data: vec![0xFF; 9], ..good.clone() }, wrong_size),
    ] {
        let message = format!("a.jar!{}: {cause}", String::from_utf8_lossy(&bad.name));
        let sandbox = Sandbox::new();
        sandbox.write("a.jar", Zip::default().bytes(&[bad, good.named("B.class")]));
        assert_unreadable(&sandbox, "a.jar", &message);
        assert_eq!(sandbox.list(&["a.jar"]).field("origin"), ["a.jar!B.class"]);
    }
}

#[test]
fn no_damage_to_a_jar_goes_unreported_or_crashes() {
    let inner =
        Zip { zip64: true, ..Zip::default() }.bytes(&[Entry::deflated("A.class", &class("A"))]);
    let whole = Zip::default().bytes(&[Entry::stored("a.jar", &inner)]);
    let sandbox = Sandbox::new();
    for (position, byte) in (0..whole.len()).flat_map(|position| [(position, 0), (position, 0xFF)])
    {
        let mut damaged = whole.clone();
        damaged[position] = byte;
        sandbox.write(format!("jars/{position}-{byte}.jar"), damaged);
    }
    let run = sandbox.list(&["jars"]).exits(2);
    assert!(run.stderr.lines().all(|line| line.starts_with("error: jars")), "{}", run.stderr);
    let read = run.field("class");
    assert!(read.iter().all(|class| class == "A"));
    // Only a damaged extension, or a file mode turned into a link's, may hide the class.
    let silent = 2 * whole.len() - read.len() - run.stderr.lines().count();
    assert!(silent <= 2 * ".class.jar".len(), "{silent}");
}

#[test]
fn a_missing_path_or_list() {
    assert_unreadable(&Sandbox::new(), "target", "target: no such file or folder");
    assert_unreadable(&Sandbox::new(), "@list", "list: no such file or folder");
}

#[test]
#[cfg(unix)]
fn dangling_links_are_named() {
    let message = "out/A.class: dangling link: its target ../gone cannot be reached";
    assert_unreadable(Sandbox::new().link("out/A.class", "../gone"), "out", message);
    assert_unreadable(
        Sandbox::new().link("me", "me"),
        "me",
        "me: dangling link: its target me cannot be reached",
    );
    let run =
        Sandbox::new().link("out/docs", "gone").write("out/A.class", class("A")).list(&["out"]);
    run.exits(0).says("warning: out/docs: dangling link: its target gone cannot be reached");
}

#[test]
#[cfg(unix)]
fn a_pipe_is_refused_and_not_waited_for() {
    let sandbox = Sandbox::new();
    crate::support::Run::of(std::process::Command::new("mkfifo").arg(sandbox.path("A.class")))
        .clean();
    assert_unreadable(&sandbox, "A.class", "A.class: not a regular file; save it to one first");
}

#[test]
#[cfg(unix)]
fn no_permission() {
    use std::fs::{self, Permissions};
    use std::os::unix::fs::PermissionsExt;
    use std::os::unix::process::CommandExt;
    use std::process::Command;

    use crate::support::{BINARY, Run};

    let sandbox = Sandbox::new();
    sandbox.write("in/A.class", class("A")).write("in/B.class", class("B"));
    sandbox.write("in/c.jar", jar(&[])).write("in/d/D.class", class("D"));
    Run::of(Command::new("cp").arg(BINARY).arg(sandbox.path("jvmframes"))).clean();
    let chmod = |paths: &[&str], mode| {
        for path in paths {
            fs::set_permissions(sandbox.path(path), Permissions::from_mode(mode)).unwrap();
        }
    };
    chmod(&[".", "jvmframes", "in", "in/B.class"], 0o755);
    chmod(&["in/A.class", "in/c.jar", "in/d"], 0);

    let mut command = Command::new(sandbox.path("jvmframes"));
    // Permissions do not bind root, so the command then runs as nobody.
    if fs::read(sandbox.path("in/A.class")).is_ok() {
        command.uid(65534);
    }
    let run = Run::of(
        command.args(["analyze", "--format", "jsonl", "in"]).current_dir(sandbox.path(".")),
    );
    chmod(&["in/d"], 0o755);
    assert_eq!(run.field("class"), ["B"]);
    run.exits(2).says(
        "error: in/A.class: permission denied\nerror: in/c.jar: permission denied\nerror: in/d: permission denied",
    );
}

#[test]
fn sources_or_dex_files_alone_say_what_to_do() {
    let sandbox = Sandbox::new();
    sandbox
        .write("src/p/A.scala", "class A")
        .write("out/B.class", class("B"))
        .write("out/B.java", "");
    sandbox
        .write("a-sources.jar", jar(&[("A.java", b"")]))
        .write("a.apk", jar(&[("classes.dex", b"dex\n")]));
    let sources = "holds source files but no classes; compile first";
    sandbox.list(&["src"]).exits(2).says(&format!("error: src: {sources}"));
    assert_eq!(sandbox.list(&["src", "out"]).exits(2).field("class"), ["B"]);
    sandbox.list(&["--allow-empty", "src"]).exits(0).says(&format!("warning: src: {sources}"));
    sandbox
        .list(&["a-sources.jar", "out"])
        .exits(0)
        .says(&format!("warning: a-sources.jar: {sources}"));
    sandbox.list(&[".", "out"]).clean();
    let dex = "error: a.apk: holds Android dex files but no classes; give the classes that they were made from";
    sandbox.list(&["a.apk"]).exits(2).says(dex);
}

#[test]
fn an_empty_input_fails_unless_allowed() {
    let sandbox = Sandbox::new();
    sandbox.write("out/readme.txt", "").write("empty.jar", jar(&[])).write("Bad.class", "");
    sandbox.list(&["out"]).exits(2).says("error: out: no class files found");
    sandbox.list(&["out", "empty.jar"]).exits(2).says("error: 2 paths: no class files found");
    assert_eq!(sandbox.list(&["--allow-empty", "out", "empty.jar"]).clean().stdout, "");
    sandbox.list(&["--allow-empty", "Bad.class"]).exits(2);
    sandbox.list(&["--skip-unreadable", "Bad.class"]).exits(2);
    sandbox.list(&["--skip-unreadable", "--allow-empty", "Bad.class"]).exits(0);
}

#[test]
fn names_in_messages_cannot_act_on_the_terminal() {
    let run =
        Sandbox::new().write("a.jar", jar(&[("\x1b[2J\n::error::x.class", b"")])).list(&["a.jar"]);
    run.exits(2).says(r"error: a.jar!\u{1b}[2J\u{a}::error::x.class: the file is empty");
}

#[test]
fn a_jar_is_no_argument_list() {
    let sandbox = Sandbox::new();
    sandbox.write("a.jar", jar(&[("A.class", &class("A"))]));
    sandbox
        .list(&["@a.jar"])
        .exits(2)
        .says("error: a.jar: this is no list of paths; give it without the @");
}
