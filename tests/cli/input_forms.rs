//! Whatever a build produces gives the same result as the clean input.

use serde_json::{Value, json};

use crate::support::class::{ClassFile, class};
use crate::support::zip::{Entry, Zip, jar};
use crate::support::{Run, Sandbox};

/// Asserts that the run found the method of [`class`] at these origins, and nothing else.
#[track_caller]
fn assert_found(run: &Run, origins: &[&str]) {
    assert_eq!(run.field("origin"), origins);
    let expected =
        Sandbox::new().write("A.class", class("A")).list(&["A.class"]).json_lines().remove(0);
    assert_eq!(expected["size"]["instructions"], 6);
    for record in run.json_lines() {
        for field in ["descriptor", "cost", "size", "analyzer", "writer"] {
            assert_eq!(record[field], expected[field], "{field} of {record}");
        }
    }
}

fn placements(run: &Run) -> Vec<Value> {
    run.json_lines().iter().map(|record| json!([record["container"], record["release"]])).collect()
}

#[test]
fn every_kind_of_archive_in_either_case() {
    let sandbox = Sandbox::new();
    let names = ["A.JAR", "B.War", "a.aar", "a.ear", "a.jmod", "a.war", "a.zip", "c.jar"];
    for name in names {
        sandbox.write(format!("lib/{name}"), jar(&[("p/A.class", &class("p/A"))]));
    }
    sandbox.write("lib/z/B.CLASS", class("B"));
    let mut origins = names.map(|name| format!("lib/{name}!p/A.class")).to_vec();
    origins.push("lib/z/B.CLASS".into());
    assert_found(
        &sandbox.list(&["lib"]).clean(),
        &origins.iter().map(String::as_str).collect::<Vec<_>>(),
    );
}

#[test]
fn a_named_file_is_read_whatever_it_is_called() {
    let sandbox = Sandbox::new();
    sandbox.write("plugin.hpi", jar(&[("A.class", &class("A"))])).write("blob", class("B"));
    assert_found(&sandbox.list(&["plugin.hpi", "blob"]).clean(), &["plugin.hpi!A.class", "blob"]);
}

#[test]
fn scripts_zip64_descriptors_and_comments() {
    let entries = [
        Entry::stored("classes/", b""),
        Entry::deflated("classes/A.class", &class("A")).with_descriptor(),
        Entry::stored("classes/B.class", &class("B")),
    ];
    for form in Zip::forms() {
        for padding in [&b""[..], &[0; 512]] {
            let run = Sandbox::new()
                .write("app", [&form.bytes(&entries), padding].concat())
                .list(&["app"]);
            assert_found(&run.clean(), &["app!classes/A.class", "app!classes/B.class"]);
        }
    }
}

#[test]
fn a_jmod_is_its_classes_section() {
    let entries = [
        Entry::deflated("classes/A.class", &class("A")),
        Entry::deflated("lib/jrt-fs.jar", &jar(&[("A.class", &class("A"))])),
    ];
    let jmod = Zip { prefix: b"JM\x01\x00", ..Zip::default() }.bytes(&entries);
    assert_found(
        &Sandbox::new().write("m.jmod", jmod).list(&["m.jmod"]).clean(),
        &["m.jmod!classes/A.class"],
    );
}

#[test]
fn nested_archives_show_their_nesting() {
    let library = jar(&[("p/A.class", &class("p/A"))]);
    let war = Zip::default().bytes(&[
        Entry::deflated("WEB-INF/lib/core-1.2.jar", &library),
        Entry::stored("BOOT-INF/lib/util-3.jar", &library),
        Entry { mode: 0o120_777, ..Entry::stored("latest.jar", b"BOOT-INF/lib/util-3.jar") },
        Entry::deflated("WEB-INF/classes/p/B.class", &class("p/B")),
    ]);
    let run = Sandbox::new()
        .write("all-1.0.ear", jar(&[("web.war", &war)]))
        .list(&["all-1.0.ear"])
        .clean();
    assert_found(
        &run,
        &[
            "all-1.0.ear!web.war!WEB-INF/lib/core-1.2.jar!p/A.class",
            "all-1.0.ear!web.war!BOOT-INF/lib/util-3.jar!p/A.class",
            "all-1.0.ear!web.war!WEB-INF/classes/p/B.class",
        ],
    );
    assert_eq!(
        run.field("container"),
        [
            "all.ear!web.war!WEB-INF/lib/core.jar",
            "all.ear!web.war!BOOT-INF/lib/util.jar",
            "all.ear!web.war!WEB-INF/classes",
        ]
    );
}

#[test]
fn more_than_65535_entries_in_the_same_order_on_any_number_of_threads() {
    let entry = Entry::deflated("", &class("A"));
    let entries: Vec<_> =
        (0..66_000).map(|index| entry.named(format!("{index}/A.class"))).collect();
    let sandbox = Sandbox::new();
    sandbox.write("big.jar", Zip { prefix: b"#!/bin/sh\n", ..Zip::default() }.bytes(&entries));
    let run = sandbox.list(&["--jobs", "5", "big.jar"]).clean();
    assert_eq!(run.stdout.lines().count(), entries.len());
    for (index, line) in run.stdout.lines().enumerate() {
        assert!(line.contains(&format!("\"big.jar!{index}/A.class\"")), "{line}");
    }
    assert!(run == sandbox.list(&["--jobs", "1", "big.jar"]));
}

#[test]
fn entry_names_with_backslashes_or_in_another_encoding() {
    let entry = Entry::deflated(r"p\q\A.class", &class("p/q/A"));
    let zip = Zip::default().bytes(&[
        entry.clone(),
        entry.named(b"\xE9.class"),
        entry.named(b"\xE8.class"),
    ]);
    let run = Sandbox::new().write("a.jar", zip).list(&["a.jar"]).clean();
    assert_found(&run, &["a.jar!p/q/A.class", r"a.jar!\xE9.class", r"a.jar!\xE8.class"]);
}

#[test]
fn each_copy_of_a_class_has_its_own_origin_and_placement() {
    let (sandbox, class) = (Sandbox::new(), class("p/A"));
    sandbox.write(
        "one-1.jar",
        jar(&[("p/A.class", &class), ("META-INF/versions/17/p/A.class", &class)]),
    );
    sandbox.write("two-1.jar", jar(&[("p/A.class", &class)]));
    let run = sandbox.list(&["one-1.jar", "two-1.jar"]).clean();
    assert_found(
        &run,
        &["one-1.jar!p/A.class", "one-1.jar!META-INF/versions/17/p/A.class", "two-1.jar!p/A.class"],
    );
    assert_eq!(
        placements(&run),
        [json!(["one.jar", null]), json!(["one.jar", 17]), json!(["two.jar", null])]
    );
}

#[test]
fn the_last_of_duplicate_entries_is_read_with_one_warning() {
    let old = ClassFile::new("A").pick("old").bytes();
    let zip = jar(&[
        ("A.class", &old),
        ("A.class", &old),
        ("x.txt", b""),
        ("x.txt", b""),
        ("A.class", &class("A")),
    ]);
    let run = Sandbox::new().write("a.jar", zip).list(&["a.jar"]).exits(0);
    assert_eq!(run.field("method"), ["pick"]);
    run.says("warning: a.jar!A.class: duplicate entry; the last one is read, as the JVM does");
}

#[test]
fn overlapping_arguments_count_once() {
    let sandbox = Sandbox::new();
    sandbox
        .write("out/p/A.class", class("p/A"))
        .write("out/z.jar", jar(&[("B.class", &class("B"))]));
    for paths in [
        ["out", "out", "./out/"],
        ["out", "out/p", "out/z.jar"],
        ["out/p/A.class", "out/p", "out"],
        ["out/p/A.class", "out/p/../p/A.class", "out"],
    ] {
        assert_found(&sandbox.list(&paths).clean(), &["out/p/A.class", "out/z.jar!B.class"]);
    }
}

#[test]
fn the_twins_that_macos_makes_are_skipped_and_ignored_folders_are_not() {
    let (sandbox, twin) = (Sandbox::new(), b"\x00\x05\x16\x07");
    sandbox
        .write(".gitignore", "target\n")
        .write("target/A.class", class("A"))
        .write("target/._A.class", twin);
    sandbox.write("__MACOSX/B.class", twin).write("._a.jar", twin);
    sandbox.write(
        "a.jar",
        jar(&[("__MACOSX/._A.class", twin), ("._A.class", twin), ("A.class", &class("A"))]),
    );
    assert_found(&sandbox.list(&["."]).clean(), &["./a.jar!A.class", "./target/A.class"]);
    assert_found(
        &sandbox.list(&["target/._A.class", "target/A.class"]).clean(),
        &["target/A.class"],
    );
}

#[test]
fn module_info_and_package_info_are_classes_without_methods() {
    let mut module = ClassFile::new("module-info");
    module.version = (0, 53);
    let name = module.text(b"demo");
    module.constant([&[20], &name[..]].concat());
    let name = module.constant([&[19], &name[..]].concat());
    let module = module.attribute("Module", &[&name[..], &[0; 14]].concat()).bytes();
    let sandbox = Sandbox::new();
    sandbox
        .write("module-info.class", module)
        .write("p/package-info.class", ClassFile::new("p/package-info").bytes());
    let summary = &sandbox.run(&["analyze", "--format", "json", "."]).clean().json()["summary"];
    assert_eq!((&summary["classes"], &summary["methods"]), (&json!(2), &json!(0)));
}

#[test]
#[cfg(unix)]
fn links_are_followed_once_and_cycles_end() {
    let sandbox = Sandbox::new();
    sandbox
        .write("cache/3f9a", class("A"))
        .write("shared/B.class", class("B"))
        .write("out/real/C.class", class("C"));
    sandbox.link("out/A.class", "../cache/3f9a").link("out/Again.class", "../cache/3f9a");
    sandbox.link("out/one", "../shared").link("out/two", "../shared").link("shared/back", "../out");
    sandbox.link("out/alias", "real").link("out/C.class", "real/C.class");
    sandbox.link("out/real/self", ".").link("out/real/up", "../..");
    assert_found(
        &sandbox.list(&["out"]).clean(),
        &["out/A.class", "out/one/B.class", "out/real/C.class"],
    );
}

#[test]
fn paths_with_spaces_and_accents() {
    let run = Sandbox::new().write("mon été/A b.class", class("A b")).list(&["mon été"]).clean();
    assert_found(&run, &["mon été/A b.class"]);
}

#[test]
#[cfg(target_os = "linux")]
fn paths_that_are_not_utf8() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let sandbox = Sandbox::new();
    sandbox.write(OsStr::from_bytes(b"caf\xE9/\xFF.class"), class("A"));
    let run = sandbox.run(&[&b"analyze"[..], b"--format=jsonl", b"caf\xE9"].map(OsStr::from_bytes));
    assert_found(&run.clean(), &[r"caf\xE9/\xFF.class"]);
}

#[test]
fn odd_names_and_constants() {
    let mut odd = ClassFile::new("p/Odd-Kt")
        .pick("does it <really> work")
        .pick(b"nul\xC0\x80")
        .pick(b"half\xED\xA0\x80");
    odd.text(b"\xED\xB0\x80\xC0\x80");
    let odd = odd.pick(b"pair\xED\xA0\xBD\xED\xB8\x80");
    let run = Sandbox::new().write("A.class", odd.bytes()).list(&["A.class"]).clean();
    assert_found(&run, &["A.class"; 4]);
    let names = run.field("method");
    assert_eq!([&names[0], &names[1], &names[3]], ["does it <really> work", "nul\0", "pair😀"]);
    assert!(names[2].starts_with("half\u{FFFD}"), "{names:?}");
}

#[test]
fn preview_features_and_unknown_attributes() {
    let mut preview = ClassFile::new("A")
        .pick_with("pick", &[("Future", b"?")])
        .attribute("ScalaSig", b"\x05\x00\x00");
    preview.version = (65535, 65);
    assert_found(
        &Sandbox::new().write("A.class", preview.bytes()).list(&["."]).clean(),
        &["./A.class"],
    );
}

#[test]
fn no_debug_information_and_several_line_tables() {
    let split: &[(&str, &[u8])] =
        &[("LineNumberTable", &[0, 1, 0, 0, 0, 9]), ("LineNumberTable", &[0, 1, 0, 4, 0, 7])];
    let joined: &[(&str, &[u8])] = &[("LineNumberTable", &[0, 2, 0, 0, 0, 9, 0, 4, 0, 7])];
    let list = |class: Vec<u8>| Sandbox::new().write("A.class", class).list(&["."]).clean().json();
    let with =
        |tables| list(ClassFile::new("p/A").pick_with("pick", tables).source("A.kt").bytes());
    let (bare, split) = (list(class("p/A")), with(split));
    assert_eq!(json!([bare["source"], bare["line"]]), json!([null, null]));
    assert_eq!(json!([split["source"], split["line"]]), json!(["p/A.kt", 7]));
    assert_eq!(split, with(joined));
}

#[test]
fn trailing_bytes_and_a_future_version_are_warnings() {
    let mut future = ClassFile::new("B").pick("pick");
    future.version = (0, 200);
    let sandbox = Sandbox::new();
    sandbox.write("A.class", [class("A"), vec![0; 3]].concat()).write("B.class", future.bytes());
    let run = sandbox.list(&["A.class", "B.class"]).exits(0);
    assert_found(&run, &["A.class", "B.class"]);
    let lines: Vec<_> = run.stderr.lines().collect();
    assert!(lines[0].starts_with("warning: A.class: 3 trailing bytes"), "{lines:?}");
    assert!(lines[1].starts_with("warning: B.class: class file version 200"), "{lines:?}");
}

fn project() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox
        .write("my classes/A.class", class("A"))
        .write("lib/b.jar", jar(&[("B.class", &class("B"))]));
    sandbox
        .write("lib/deeper/c.jar", jar(&[("C.class", &class("C"))]))
        .write("lib/D.class", class("D"));
    sandbox
}

#[test]
fn a_classpath_with_a_wildcard_and_a_part_that_was_never_built() {
    let classpath = std::env::join_paths(["my classes", "", "resources", "lib/*"]).unwrap();
    let run = project().list(&[classpath.to_str().unwrap()]).exits(0);
    assert_found(&run, &["my classes/A.class", "lib/b.jar!B.class"]);
    run.says("warning: resources: this part of the classpath does not exist");
}

#[test]
fn lists_as_editors_and_shells_save_them() {
    let classpath = std::env::join_paths(["my classes", "lib/b.jar"]).unwrap();
    let windows = "\u{FEFF}# inputs\r\n\r\n  \"my classes\" \r\nlib/b.jar";
    for list in [
        b"my classes\nlib/b.jar\n".to_vec(),
        format!("-cp \"{}\"", classpath.display()).into(),
        format!("-classpath\n{}\n", classpath.display()).into(),
        classpath.into_encoded_bytes(),
        windows.into(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
    ] {
        let run = project().write("list", list).list(&["@list"]).clean();
        assert_found(&run, &["my classes/A.class", "lib/b.jar!B.class"]);
    }
}

#[test]
#[cfg(unix)]
fn a_name_that_exists_is_neither_a_classpath_nor_a_list() {
    let sandbox = Sandbox::new();
    sandbox.write("12:30/A.class", class("A")).write("@scope/B.class", class("B"));
    assert_found(&sandbox.list(&["12:30", "@scope"]).clean(), &["12:30/A.class", "@scope/B.class"]);
}
