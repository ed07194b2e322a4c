//! The hierarchy over folders, jars and jmods.

use std::fs;

use jvmframes::frames::{ClassPath, Hierarchy};

use crate::assembler::ClassFile;
use crate::support::zip::jar;

fn class(name: &str, superclass: &str) -> Vec<u8> {
    let mut class = ClassFile::new(name);
    // The third constant is the name of the superclass.
    class.pool[2] = [&[1, 0, superclass.len() as u8], superclass.as_bytes()].concat();
    class.bytes()
}

#[test]
fn classes_are_found_in_every_kind_of_entry_and_the_first_counts() {
    let scratch = tempfile::tempdir().unwrap();
    let write = |name: &str, bytes: &[u8]| {
        let path = scratch.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, bytes).unwrap();
    };
    write("classes/a/InFolder.class", &class("a/InFolder", "Folder"));
    write("Renamed/Alone.class", &class("a/Alone", "File"));
    let nested = jar(&[
        ("a/InJmod.class", &class("a/InJmod", "Nested")),
        ("a/Deep.class", &class("a/Deep", "Nested")),
    ]);
    write(
        "lib.jar",
        &jar(&[
            ("META-INF/versions/11/a/InJar.class", &class("a/InJar", "Release")),
            ("b/a/InJar.class", &class("b/a/InJar", "OtherPackage")),
            ("a/InJar.class", &class("a/InJar", "Jar")),
            ("a/InFolder.class", &class("a/InFolder", "Jar")),
            ("a/Broken.class", b"\xCA\xFE\xBA\xBE"),
            ("lib/nested.jar", &nested),
        ]),
    );
    let module = jar(&[("classes/a/InJmod.class", &class("a/InJmod", "Jmod"))]);
    write("jmods/a.jmod", &[b"JM\x01\x00", &module[..]].concat());

    let entries = ["classes", "Renamed/Alone.class", "lib.jar", "jmods"];
    let class_path = ClassPath::open(entries.map(|entry| scratch.path().join(entry))).unwrap();
    for (name, superclass) in [
        ("a/InFolder", Some("Folder")),
        ("a/Alone", Some("File")),
        ("a/InJar", Some("Jar")),
        ("a/InJmod", Some("Jmod")),
        ("a/Deep", Some("Nested")),
        ("InJar", None),
        ("a/Nowhere", None),
    ] {
        assert_eq!(class_path.superclass(name).unwrap().as_deref(), superclass, "{name}");
    }
    // A broken class does no harm until it is needed.
    let error = class_path.superclass("a/Broken").unwrap_err().to_string();
    assert!(error.contains("lib.jar!a/Broken.class") && error.contains("cut off"), "{error}");
    let error = ClassPath::open([scratch.path().join("absent.jar")]).unwrap_err();
    assert!(error.to_string().contains("absent.jar"));
}

#[test]
fn a_jdk_without_jmods_is_refused_with_the_command_that_unpacks_it() {
    let scratch = tempfile::tempdir().unwrap();
    let (home, image) = (scratch.path(), scratch.path().join("lib").join("modules"));
    fs::create_dir(home.join("lib")).unwrap();
    fs::write(&image, b"\xDA\xDA\xFE\xCA").unwrap();
    for entry in [home.to_owned(), home.join("jmods"), image] {
        let message = ClassPath::open([entry]).unwrap_err().to_string();
        assert!(
            message.contains("`jimage extract --dir DIR ") && message.contains("lib/modules`"),
            "{message}"
        );
    }
    fs::create_dir(home.join("jmods")).unwrap();
    assert!(ClassPath::open([home]).is_ok());
}
