//! Files that rewriting must leave alone: those that a build changes meanwhile, and hashed modules.

use std::fs::{self, File};
use std::path::Path;

use jvmframes::archive::{Change, Destination, Inputs, rewrite};

use crate::assembler::ClassFile;
use crate::rewriting::{GROWN, GROWS, Outcome, copy, in_place};
use crate::support::Sandbox;
use crate::support::zip::{Entry, Zip};

fn archive(prefix: &'static [u8], entries: &[(&str, &[u8])]) -> Vec<u8> {
    let entries: Vec<_> =
        entries.iter().map(|(name, content)| Entry::stored(name, content)).collect();
    Zip { prefix, ..Zip::default() }.bytes(&entries)
}

/// Calls `build` on `file` after it has been read, and before its new content is written.
fn with_build(file: &Path, destination: &Destination, build: impl Fn(&Path) + Sync) -> Outcome {
    let (mut outcome, mut changes) = (Outcome::default(), Vec::new());
    let work = |(): &mut (), _: &_, _: &[u8]| {
        build(file);
        Ok((Some(GROWN.to_vec()), ()))
    };
    rewrite(
        &Inputs::new([file]),
        destination,
        &mut outcome,
        || (),
        work,
        |class| changes.push(class.change),
    );
    Outcome { changes, ..outcome }
}

#[test]
fn a_file_that_a_build_changes_meanwhile_is_left_alone() {
    type Build = fn(&Path, &[u8]);
    let builds: [(Build, &str); 4] = [
        (
            |path, new| {
                fs::write(path.with_extension("new"), new).unwrap();
                fs::rename(path.with_extension("new"), path).unwrap();
            },
            "changed",
        ),
        (
            |path, new| {
                // Longer than the clock of a file system takes to tick.
                std::thread::sleep(std::time::Duration::from_millis(20));
                let modified = fs::metadata(path).unwrap().modified().unwrap();
                fs::write(path, new).unwrap();
                if cfg!(unix) {
                    File::open(path).unwrap().set_modified(modified).unwrap();
                }
            },
            "changed",
        ),
        (|path, _| fs::write(path, b"").unwrap(), "changed"),
        (|path, _| fs::remove_file(path).unwrap(), "removed"),
    ];
    let jar = |class| archive(b"", &[("A.class", class)]);
    for (name, old, new) in
        [("A.class", GROWS.to_vec(), b"newer".to_vec()), ("a.jar", jar(GROWS), jar(b"newer"))]
    {
        for ((build, fate), is_copy) in builds.into_iter().flat_map(|it| [(it, false), (it, true)])
        {
            let (sandbox, expected) = (Sandbox::new(), Sandbox::new());
            build(&expected.write(name, &old).path(name), &new);
            let out = Destination::Out { path: sandbox.path("out").join(name), overwrite: false };
            let destination = if is_copy { out } else { Destination::InPlace };
            let outcome = with_build(&sandbox.write(name, &old).path(name), &destination, |path| {
                build(path, &new)
            });
            assert!(
                outcome.messages[0].contains(&format!("was {fate} during the run")),
                "{outcome:?}"
            );
            assert_eq!(outcome.says("Error: "), [Change::Refused]);
            assert_eq!(sandbox.files(""), expected.files(""));
        }
    }
}

#[cfg(unix)]
#[test]
fn a_link_that_is_pointed_elsewhere_meanwhile_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("old", GROWS).write("new", crate::rewriting::KEPT).link("A.class", "old");
    let outcome = with_build(&sandbox.path("A.class"), &Destination::InPlace, |path| {
        fs::remove_file(path).unwrap();
        sandbox.link("A.class", "new");
    });
    assert_eq!(outcome.says("Error: "), [Change::Refused]);
    assert_eq!(sandbox.files("")["A.class"], b"-> new");
}

#[test]
fn two_hard_links_to_one_jar_are_both_rewritten() {
    let sandbox = Sandbox::new();
    sandbox.write("in/a.jar", archive(b"", &[("A.class", GROWS)]));
    fs::hard_link(sandbox.path("in/a.jar"), sandbox.path("in/b.jar")).unwrap();
    assert_eq!(in_place(&sandbox, &["in"]).clean(), [Change::Made; 2]);
}

/// A module with one class that changes. It records the hashes of the modules in `hashed`.
fn module(extension: &str, name: &str, hashed: &[&str]) -> Vec<u8> {
    let mut class = ClassFile::new("module-info");
    let mut constant = |name: &str| {
        let [high, low] = class.text(name.as_bytes());
        class.constant(vec![19, high, low])
    };
    let own = [&constant(name)[..], &[0; 14]].concat();
    let hashes = hashed.iter().flat_map(|name| [constant(name), [0, 2], [0xAB, 0xCD]]);
    let hashes = [[0, 1], [0, hashed.len() as u8]].into_iter().chain(hashes).collect::<Vec<_>>();
    let class =
        class.attribute("Module", &own).attribute("ModuleHashes", hashes.as_flattened()).bytes();
    match extension {
        "jmod" => archive(
            b"JM\x01\x00",
            &[("classes/module-info.class", &class), ("classes/A.class", GROWS)],
        ),
        _ => archive(b"", &[("module-info.class", &class), ("A.class", GROWS)]),
    }
}

#[test]
fn a_module_whose_hash_another_records_is_refused() {
    for kind in ["jmod", "jar"] {
        let (leaf, core) = (module(kind, "leaf", &[]), module(kind, "core", &["other", "leaf"]));
        let file = format!("a/leaf.{kind}");
        // The other module lies beside it, or elsewhere in the input.
        for (core_file, paths) in [("a/core", &[&*file][..]), ("b/deep/core", &["a", "b"])] {
            let (sandbox, core_file) = (Sandbox::new(), format!("{core_file}.{kind}"));
            sandbox.write(&file, &leaf).write(&core_file, &core);
            let refusal = format!(
                "Error: {file}: not written: the hash of module leaf is recorded in {core_file}!"
            );
            copy(&sandbox, paths, "out/").says(&refusal);
            in_place(&sandbox, paths).says(&refusal);
            assert_eq!(sandbox.read(&file), leaf);
            assert_eq!(sandbox.read(&core_file) != core, paths.len() > 1);

            fs::remove_file(sandbox.path(&core_file)).unwrap();
            assert_eq!(in_place(&sandbox, &[&file]).clean(), [Change::None, Change::Made]);
        }
    }
}

#[test]
fn hashes_count_between_the_jars_of_a_distribution() {
    let (sandbox, leaf, core) =
        (Sandbox::new(), module("jar", "leaf", &[]), module("jar", "core", &["leaf"]));
    sandbox.write("app.zip", archive(b"", &[("lib/leaf.jar", &leaf), ("lib/core.jar", &core)]));
    let changes = in_place(&sandbox, &["app.zip"])
        .says("Error: app.zip!lib/leaf.jar: not written: the hash of");
    assert_eq!(changes, [Change::None, Change::Refused, Change::None, Change::Made]);
}

#[test]
fn a_jmod_of_a_jdk_is_refused_until_its_base_module_says_otherwise() {
    let sandbox = Sandbox::new();
    sandbox.write("java.compiler.jmod", module("jmod", "java.compiler", &[]));
    in_place(&sandbox, &["java.compiler.jmod"])
        .says("Error: java.compiler.jmod: not written: a JDK records");
    sandbox.write("java.base.jmod", module("jmod", "java.base", &["java.sql"]));
    assert_eq!(in_place(&sandbox, &["java.compiler.jmod"]).clean(), [Change::None, Change::Made]);
}
